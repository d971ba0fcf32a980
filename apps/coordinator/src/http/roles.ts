/** Which role may call which route. A route that says nothing, and is not listed here, is the operator's alone. */
import type { FastifyContextConfig, FastifyRequest } from "fastify";
import type { Caller } from "./callers.ts";
import { API_PREFIX } from "./route-parts.ts";

declare module "fastify" {
  interface FastifyContextConfig {
    openTo?: "anyone" | "worker";
  }
}

/** Not the keys, nor the queue board, which would show a worker the results that it is about to repeat. */
const READ_BY_VIEWERS = new Set([
  "/metrics",
  ...[
    "/overview",
    "/events",
    "/rates",
    "/workers",
    "/workers/:id/stake",
    "/feeds",
    "/feeds/:id/assignments",
    "/sources",
    "/searches",
    "/searches/:id",
    "/searches/:id/map",
    "/searches/:id/results",
    "/searches/:id/proofs/:p",
    "/searches/:id/survivors",
    "/searches/:id/skipped",
    "/searches/:id/results.json.txt",
    "/searches/:id/worktodo",
    "/searches/:id/worktodo.txt",
    "/exponents/:p",
    "/exponents/:p/perfect.txt",
    "/ranges/:range",
    "/ranges/:range/open",
    "/ranges/:range/factors",
    "/ranges/:range/worktodo",
    "/ranges/:range/worktodo.txt",
    "/cycles/:divisor",
  ].map((path) => API_PREFIX + path),
]);

/** Why a role may not call a route, if it may not. */
export function objectionTo(
  role: Caller["role"],
  route: { readonly method: string; readonly url: string; readonly config: FastifyContextConfig },
): string | undefined {
  if (route.config.openTo === "worker") {
    return role === "worker" ? undefined : "work is given only to a worker's key: mfleet keys add NAME --role worker";
  }
  if (role === "operator") return undefined;
  if (role === "worker") return "a worker's key can only take and return its own units";
  if (route.method !== "GET" && route.method !== "HEAD") return "a viewer's key can only read";
  return READ_BY_VIEWERS.has(route.url) ? undefined : "this needs the token, and not a viewer's key";
}

/** A viewer is shown no assignment id. */
export const isViewer = ({ caller }: FastifyRequest): boolean => caller?.role === "viewer";
