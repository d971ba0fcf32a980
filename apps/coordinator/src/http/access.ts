/** Who may call: checks on where a request comes from, the token, and a browser's session. */
import { Session, SignIn } from "@mfleet/protocol";
import type { FastifyRequest, onRequestAsyncHookHandler } from "fastify";
import type { FastifyPluginAsyncZod } from "fastify-type-provider-zod";
import { HttpError } from "./errors.ts";
import { isLoopback, isSameToken } from "./token.ts";

const SESSION_SECONDS = 30 * 24 * 3600;

/** Browsers share cookies between the ports of a host, so each port's server keeps its own. */
const cookieName = ({ port }: FastifyRequest): string => `mfleet_session_${port ?? "default"}`;

function isFromAnotherSite({ headers, host, method }: FastifyRequest): boolean {
  // Following a link changes nothing, and the linking page cannot read the answer.
  if (method === "GET" && headers["sec-fetch-mode"] === "navigate") return false;
  // This header survives a proxy that rewrites Host, but browsers send it only over TLS or to loopback.
  const site = headers["sec-fetch-site"];
  if (site !== undefined) return site !== "same-origin" && site !== "none";
  if (headers.origin === undefined) return false;
  const origin = URL.parse(headers.origin);
  return origin === null || origin.origin !== URL.parse(`${origin.protocol}//${host}`)?.origin;
}

/** Keeps a foreign web page from using a browser's reach or its cookie. */
export function refuseForeignPages(token: string | undefined): onRequestAsyncHookHandler {
  return async (request) => {
    // A page whose own name has been pointed at 127.0.0.1 passes every test of origin; only Host gives it away.
    if (token === undefined && !isLoopback(request.hostname)) {
      throw new HttpError(403, "without a token, the Host must be localhost or a loopback address; set MFLEET_TOKEN");
    }
    if (isFromAnotherSite(request)) throw new HttpError(403, "requests from a page of another Origin are refused");
  };
}

function isAdmitted(request: FastifyRequest, token: string): boolean {
  const bearer = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1];
  if (bearer !== undefined) return isSameToken(bearer, token);
  // The cookie is its own expiry time, signed with the token: it outlives a restart, but not a change of token.
  const cookie = request.unsignCookie(request.cookies[cookieName(request)] ?? "");
  return cookie.valid && Number(cookie.value) > Date.now();
}

export function requireToken(token: string): onRequestAsyncHookHandler {
  return async (request, reply) => {
    if (isAdmitted(request, token)) return;
    reply.header("www-authenticate", "Bearer");
    const fault = request.headers.authorization ? "the token is wrong" : "a token is required";
    throw new HttpError(401, `${fault}: send "Authorization: Bearer <token>", or sign in on the dashboard`);
  };
}

/** A cookie serves where a browser can set no header: the event stream, downloads and the queue board. */
export const sessionRoutes: FastifyPluginAsyncZod<{ token: string | undefined }> = async (app, { token }) => {
  const common = { tags: ["access"], security: [], response: { 200: Session } };
  const cookie = { path: "/", httpOnly: true, sameSite: "strict", secure: "auto" } as const;
  const tokenRequired = token !== undefined;

  app.get("/session", { schema: { ...common, summary: "Whether this caller is let in" } }, async (request) => ({
    tokenRequired,
    signedIn: token === undefined || isAdmitted(request, token),
  }));

  app.post(
    "/session",
    { schema: { ...common, summary: "Exchange the token for a session cookie", body: SignIn } },
    async (request, reply) => {
      if (token !== undefined) {
        if (!isSameToken(request.body.token, token)) throw new HttpError(401, "the token is wrong");
        const expiresAtMs = String(Date.now() + SESSION_SECONDS * 1000);
        reply.setCookie(cookieName(request), expiresAtMs, { ...cookie, signed: true, maxAge: SESSION_SECONDS });
      }
      return { tokenRequired, signedIn: true };
    },
  );

  app.delete("/session", { schema: { ...common, summary: "Drop the session cookie" } }, async (request, reply) => {
    reply.clearCookie(cookieName(request), cookie);
    return { tokenRequired, signedIn: !tokenRequired };
  });
};
