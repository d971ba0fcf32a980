/** Server-sent events. Each is the whole overview, so a client that missed some has nothing to catch up on. */
import sse from "@fastify/sse";
import type { FastifyReply } from "fastify";
import { forViewer, sharedOverview } from "./overview.ts";
import { isViewer } from "./roles.ts";
import type { Routes } from "./route-parts.ts";

const EVENT_INTERVAL_MS = 1000;

export const eventRoutes: Routes = async (app, { coordinator }) => {
  await app.register(sse, { serializer: String });
  const latest = sharedOverview(coordinator);
  const listeners = new Set<FastifyReply>();

  /** Reads the ledger once, however many listen. */
  async function announce(replies: FastifyReply[]): Promise<void> {
    const overview = latest();
    const texts = new Map<boolean, string>();
    function eventFor({ request }: FastifyReply): { event: string; data: string } {
      const isHidden = isViewer(request);
      const data = texts.get(isHidden) ?? JSON.stringify(isHidden ? forViewer(overview) : overview);
      texts.set(isHidden, data);
      return { event: "overview", data };
    }
    // A listener that has not read its last event skips this one, so nothing piles up for it.
    await Promise.all(replies.map((reply) => reply.raw.writableNeedDrain || reply.sse.send(eventFor(reply))));
  }

  const timer = setInterval(() => {
    if (listeners.size > 0) announce([...listeners]).catch((error) => app.log.error({ err: error }, "event failed"));
  }, EVENT_INTERVAL_MS).unref();

  app.addHook("preClose", async () => {
    clearInterval(timer);
    for (const reply of listeners) reply.sse.close();
  });

  const schema = { tags: ["fleet"], summary: "Server-sent events: an `overview` event every second" };
  app.get("/events", { schema, sse: { kind: "only", heartbeat: false }, exposeHeadRoute: false }, async (_, reply) => {
    const stream = reply.sse;
    const closed = new Promise<void>((resolve) => stream.onClose(resolve));
    await Promise.race([announce([reply]), closed]);
    listeners.add(reply);
    await closed;
    listeners.delete(reply);
  });
};
