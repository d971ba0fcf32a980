/** What a search's page says of it. Each sentence must hold in every state that it is shown in. */

import { holdsNoPrime, MAX_OPEN_SHARE, type SearchView } from "@mfleet/protocol";
import { amount, percent } from "../format.ts";
import { hasShare } from "../parts/search-table.tsx";

const STOPS: Record<string, string> = {
  level: "stops an exponent after its first factor's bit level",
  factor: "stops an exponent at its first factor",
};

/** The options that make it do less than its title says. */
export function optionsOf({ kind, spec }: SearchView): string[] {
  return [
    STOPS[kind === "deepen" || kind === "feed" ? "level" : String(spec.stopAfter)],
    (spec.skipKnown || kind === "deepen") && "skips exponents with a known factor",
    (spec.skipSearched || spec.carryOver || kind === "deepen") && "skips what is already searched",
  ].filter((option) => typeof option === "string");
}

/** Factors that were copied from other searches are among those found, and not among those expected. */
export function expectationOf({ spec, progress: { expectedFactors } }: SearchView): string | undefined {
  if (expectedFactors === 0) return undefined;
  return `about ${amount(expectedFactors)} expected${spec.skipSearched || spec.carryOver ? " of its own work" : ""}`;
}

export function hasNoExponent({ spec }: SearchView): boolean {
  const range = spec.exponents as { from: string; to: string } | undefined;
  return range !== undefined && holdsNoPrime({ from: BigInt(range.from), to: BigInt(range.to) });
}

export function whyNoTimeLeft(search: SearchView): string {
  const { state, progress } = search;
  if (state === "paused") return "while it is paused";
  const isAllSearched = hasShare(search) && progress.unitsOpen === 0 && progress.share >= MAX_OPEN_SHARE;
  return isAllSearched ? "it ends once its workers pass a check" : "until work comes in";
}

function cutShort(search: SearchView): string | undefined {
  const { state, progress } = search;
  if (state !== "cancelled" && state !== "failed") return undefined;
  const where = hasShare(search) ? `, at ${percent(progress.share)}` : "";
  return `before it ${state === "failed" ? "failed" : "was cancelled"}${where}`;
}

export function whyNoResults(search: SearchView): string {
  if (hasNoExponent(search)) return "No prime exponent, so there is nothing to find.";
  if (search.state === "done") {
    return search.progress.work === "0" ? "There was nothing to search." : "The search is complete and found none.";
  }
  return cutShort(search) ? `None was found ${cutShort(search)}.` : "None has been found so far.";
}

export function whyNoSkipped(search: SearchView): string {
  if (search.state === "done") return "No exponent was skipped.";
  return cutShort(search) ? `None had been skipped ${cutShort(search)}.` : "No exponent has been skipped so far.";
}

export function whyNoSurvivors(search: SearchView): string {
  if (search.state === "done") return "No exponent is left: each gave a factor, or was skipped.";
  const end = cutShort(search);
  return end ? `No exponent had survived ${end}.` : "Exponents that end with no factor in this search are listed here.";
}
