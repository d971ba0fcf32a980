/** All that a worker's key can do: take its own units and return them. */
import { WorkOffer, WorkPoll, WorkReport } from "@mfleet/protocol";
import type { FastifyRequest, onRequestAsyncHookHandler } from "fastify";
import { z } from "zod";
import { HttpError } from "./errors.ts";
import { type Routes, refusals } from "./route-parts.ts";

const tags = ["work"];
/** A heartbeat and the ids of a few jobs. */
const MAX_POLL_BYTES = 16 * 1024;
/** What one key may have sent in the last second, or still be sending. Polls count apart, so uploads silence nobody. */
const BYTES_PER_KEY = 16 * 1024 * 1024;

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
};
