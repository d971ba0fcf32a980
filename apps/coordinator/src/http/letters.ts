import { takeFormFromLetters, takeFormOfSearch } from "@mfleet/protocol";
import type { FastifyRequest } from "fastify";

/** A `preValidation` hook: the letter of an exponent, in the path or in a search, says the form. */
export async function readLetters({ params, query, body }: FastifyRequest): Promise<void> {
  takeFormFromLetters(query as Record<string, unknown>, [
    [params, "p"],
    [params, "range"],
  ]);
  if (body && typeof body === "object") takeFormOfSearch(body as Record<string, unknown>);
}
