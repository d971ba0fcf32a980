/** All that a worker's key can do: take its own units, move their residues, and return them. */
import {
  Exchange,
  MOST_MESSAGE_BYTES,
  packMessage,
  unpackMessage,
  WorkOffer,
  WorkPoll,
  WorkReport,
} from "@mfleet/protocol";
import type { FastifyRequest, onRequestAsyncHookHandler } from "fastify";
import { z } from "zod";
import { keyedSession } from "../transport/transport.ts";
import { HttpError } from "./errors.ts";
import { type Routes, refusals } from "./route-parts.ts";

const tags = ["work"];
/** A heartbeat and the ids of a few jobs. */
const MAX_POLL_BYTES = 16 * 1024;
/** What one key may have sent in the last second, or still be sending. Polls count apart, so uploads silence nobody. */
const BYTES_PER_KEY = 16 * 1024 * 1024;
/** Each holds a message of about a MiB, in one direction or the other. */
const EXCHANGES_PER_KEY = 64;
const BYTES = "application/octet-stream";

function keyOf({ caller }: FastifyRequest): number {
  const key = caller?.key;
  // The key was good when the headers came, which for a slow upload may be long ago.
  if (!key || !caller.isValid()) throw new HttpError(401, "it has been revoked");
  return key.id;
}

/** Bounds the memory that a key's slow uploads can take, and the time that parsing its quick ones can. */
function limitBytesByKey(): onRequestAsyncHookHandler {
  const arriving = new Map<number, number>();
  return async (request, reply) => {
    const key = keyOf(request);
    const { bodyLimit } = request.routeOptions;
    const bytes = Number(request.headers["content-length"] ?? bodyLimit);
    // It is about to be refused, unread.
    if (bytes > bodyLimit) return;
    const count = (change: number): unknown => arriving.set(key, (arriving.get(key) ?? 0) + change);
    const limit = Math.max(BYTES_PER_KEY, bodyLimit);
    if ((arriving.get(key) ?? 0) + bytes > limit) {
      throw new HttpError(429, `past the limit of ${limit} bytes a second from one key`);
    }
    count(bytes);
    reply.raw.once("close", () => setTimeout(count, 1000, -bytes).unref());
  };
}

function limitExchangesByKey(): onRequestAsyncHookHandler {
  const open = new Map<number, number>();
  return async (request, reply) => {
    const key = keyOf(request);
    const count = (change: number): unknown => open.set(key, (open.get(key) ?? 0) + change);
    if (open.get(key) === EXCHANGES_PER_KEY) {
      throw new HttpError(429, `past the limit of ${EXCHANGES_PER_KEY} exchanges of residues at once with one key`);
    }
    count(1);
    reply.raw.once("close", () => count(-1));
  };
}

export const workRoutes: Routes = async (app, { coordinator }) => {
  // No page is made of these answers, and the headers that guard one would be most of their bytes.
  const common = { config: { openTo: "worker" }, helmet: false } as const;

  const poll = {
    tags,
    summary: "A worker's heartbeat, answered once it has new jobs or orders, or after `waitMs` at most",
    body: WorkPoll,
    response: { 200: WorkOffer, ...refusals },
  };
  app.post("/work", { ...common, schema: poll, bodyLimit: MAX_POLL_BYTES, onRequest: limitBytesByKey() }, (request) =>
    coordinator.gateway.poll(keyOf(request), request.body),
  );

  const report = {
    tags,
    summary: "Return the outcome of a job. Sending it twice does no harm.",
    body: WorkReport,
    response: { 200: z.object({}), ...refusals },
  };
  app.post("/work/results", { ...common, schema: report, onRequest: limitBytesByKey() }, async (request) => {
    await coordinator.gateway.report(keyOf(request), request.body);
    return {};
  });

  const exchange = {
    tags,
    summary: "Fetch and store pieces of the residues of a worker's own units",
    consumes: [BYTES],
    body: z.unknown().meta({ type: "string", format: "binary" }),
    response: { 200: z.unknown().meta({ type: "string", format: "binary" }), ...refusals },
  };
  await app.register(async (binary: typeof app) => {
    binary.removeAllContentTypeParsers();
    // In an object, as the hooks that look through a body would take each byte for a field.
    binary.addContentTypeParser("*", { parseAs: "buffer" }, (_, bytes, done) => done(null, { bytes }));
    const config = { ...common.config, hasOwnAllowance: true };
    const options = {
      ...common,
      config,
      schema: exchange,
      bodyLimit: MOST_MESSAGE_BYTES,
      onRequest: limitExchangesByKey(),
    };
    binary.post("/work/residues", options, async (request, reply) => {
      const { bytes = new Uint8Array() } = (request.body ?? {}) as { bytes?: Uint8Array };
      const { session, pieces } = unpackMessage(Exchange, bytes);
      const answer = await coordinator.residueDesk.answer({ session: keyedSession(keyOf(request), session), pieces });
      return reply.type(BYTES).send(Buffer.from(packMessage(answer).buffer));
    });
  });
};
