/** Who may call: checks on where a request comes from, and on the role of its caller. */
import type { FastifyInstance, FastifyReply, FastifyRequest, onRequestAsyncHookHandler } from "fastify";
import { bearerOf, type Caller, type Callers } from "./callers.ts";
import { HttpError } from "./errors.ts";
import { objectionTo } from "./roles.ts";
import { isLoopback } from "./token.ts";

declare module "fastify" {
  interface FastifyRequest {
    caller: Caller | undefined;
  }
}

const RECHECK_MS = 500;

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

export function identifyCallers(app: FastifyInstance, callers: Callers): void {
  app.decorateRequest("caller");
  app.addHook("onRequest", async (request) => {
    request.caller = callers.of(request);
  });
}

/** Holds every route to `roles.ts`, for as long as its answer lasts: a stream is cut once its caller's access ends. */
export function enforceRoles(app: FastifyInstance, callers: Callers): void {
  const answering = new Map<FastifyReply["raw"], Caller>();
  let revocations = 0;
  const timer = setInterval(() => {
    // A whole fleet's polls are here, and only a revocation ends their access.
    const mayBeRevoked = revocations !== callers.keys.revocations;
    ({ revocations } = callers.keys);
    answering.forEach((caller, response) => {
      if ((mayBeRevoked || caller.session) && !caller.isValid()) response.destroy();
    });
  }, RECHECK_MS).unref();
  app.addHook("onClose", async () => clearInterval(timer));

  app.addHook("onRequest", async (request, reply) => {
    const { caller, method, routeOptions } = request;
    const { url, config } = routeOptions;
    if (url === undefined || config.openTo === "anyone") return;
    if (!caller) {
      reply.header("www-authenticate", "Bearer");
      const fault = request.headers.authorization ? callers.faultOf(bearerOf(request) ?? "") : "a token is required";
      const advice = config.openTo ? "" : ': send "Authorization: Bearer <token>", or sign in on the dashboard';
      throw new HttpError(401, fault + advice);
    }
    const objection = objectionTo(caller.role, { method, url, config });
    if (objection) throw new HttpError(403, objection);
    if (!caller.key && !caller.session) return;
    answering.set(reply.raw, caller);
    reply.raw.once("close", () => answering.delete(reply.raw));
  });
}

/** For routes that a plugin adds, and that hold nothing of the ledger's. */
export async function openToAnyone(
  app: FastifyInstance,
  add: (scope: FastifyInstance) => Promise<unknown>,
): Promise<void> {
  await app.register(async (scope) => {
    scope.addHook("onRoute", (route) => {
      route.config = { ...route.config, openTo: "anyone" };
    });
    await add(scope);
  });
}
