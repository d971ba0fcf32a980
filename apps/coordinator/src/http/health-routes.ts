/** For supervisors and load balancers, which hold no token and must never be throttled. */
import { Readiness } from "@mfleet/protocol";
import { z } from "zod";
import { readinessOf } from "./overview.ts";
import type { Routes } from "./route-parts.ts";

const common = { tags: ["operations"], security: [] };

export const healthRoutes: Routes = async (app, { coordinator }) => {
  const health = { ...common, summary: "The process answers", response: { 200: z.object({ alive: z.boolean() }) } };
  app.get("/healthz", { schema: health }, async () => ({ alive: true }));

  const ready = { ...common, summary: "Whether searches can advance", response: { 200: Readiness, 503: Readiness } };
  app.get("/readyz", { schema: ready }, async (_, reply) => {
    const readiness = readinessOf(coordinator);
    return reply.code(readiness.ready ? 200 : 503).send(readiness);
  });
};
