/** Thousands of assignments would hold the event loop for a second, so they are checked and made a list piece by piece. */
import { setImmediate } from "node:timers/promises";
import { type Assignment, FactorSpec } from "@mfleet/protocol";
import type { FastifyRequest } from "fastify";
import type { Coordinator } from "../coordinator.ts";
import { QUICKLY_CHECKED } from "./bodies.ts";
import { HttpError } from "./errors.ts";

const PIECE_LENGTH = 200;

/** Each piece is checked as a whole search, and a fault is named as the route's own validation would name it. */
async function* checkedPieces(body: object, assignments: readonly unknown[]): AsyncGenerator<Assignment[]> {
  for (let start = 0; start < assignments.length; start += PIECE_LENGTH) {
    await setImmediate();
    const { data, error } = FactorSpec.safeParse({
      ...body,
      assignments: assignments.slice(start, start + PIECE_LENGTH),
    });
    if (error) {
      const validation = error.issues.map(({ path, code, message, ...params }) => ({
        instancePath: path.map((part) => (typeof part === "number" ? start + part : String(part))).join("/"),
        keyword: code,
        message,
        params,
      }));
      throw Object.assign(new HttpError(400, "the body is not valid"), { validation });
    }
    yield data.assignments ?? [];
  }
}

/** A `preValidation` hook, for a route whose body is a search. */
export function listLongAssignments(coordinator: Coordinator): (request: FastifyRequest) => Promise<void> {
  return async (request) => {
    const { assignments, ...rest } = (request.body ?? {}) as { kind?: unknown; assignments?: unknown };
    if (rest.kind !== "factor" || !Array.isArray(assignments) || assignments.length <= QUICKLY_CHECKED) return;
    request.body = { ...rest, list: await coordinator.searches.takeAssignments(checkedPieces(rest, assignments)) };
  };
}
