/** Each key has an allowance of requests, wherever it is used. Any other caller shares that of its address. */
import rateLimit, { normalizeIP } from "@fastify/rate-limit";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { HttpError } from "./errors.ts";

declare module "fastify" {
  interface FastifyContextConfig {
    /** A key's requests to this route count apart, so that they cannot crowd out its heartbeats. */
    hasOwnAllowance?: boolean;
  }
}

/** A worker that had to wait out a minute would be taken for dead, so its allowance comes by the second. */
const isWorker = ({ caller }: FastifyRequest): boolean => caller?.role === "worker";

export async function limitRequests(app: FastifyInstance, perMinute: number): Promise<void> {
  await app.register(rateLimit, {
    global: false,
    keyGenerator: ({ caller, ip, routeOptions: { url, config } }) =>
      caller?.key ? `key ${caller.key.id} ${config.hasOwnAllowance ? url : ""}` : normalizeIP(ip),
    // Supervisors and load balancers must never be throttled, and a page's own files cost little.
    allowList: ({ routeOptions: { url = "", config } }) => config.openTo === "anyone" && !url.startsWith("/api/"),
    max: (request) => (isWorker(request) ? Math.ceil(perMinute / 60) : perMinute),
    timeWindow: (request) => (isWorker(request) ? 1000 : 60_000),
    errorResponseBuilder: (_, { after }) =>
      new HttpError(429, `past the limit of ${perMinute} requests a minute: try again in ${after}`),
  });
  app.addHook("onRequest", app.rateLimit());
}
