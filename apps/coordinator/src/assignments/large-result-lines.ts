/** The `PRP-3` and `P-1` lines of a search, from what its chains have concluded. */
import { setImmediate } from "node:timers/promises";
import { pminus1ResultLine, prpResultLine, type Reporter } from "@mfleet/gimps";
import { MAX_LARGE_EXPONENT } from "@mfleet/math";
import type { Ledger } from "../ledger/ledger.ts";
import type { ConclusionRecord } from "../ledger/stores/conclusion-store.ts";

const LINES_PER_TURN = 500;

/** Not `verify`, whose test is another program's to report, nor a hunt, which keeps no composite's proof to hand in. */
export const hasLargeLines = (kind: string): boolean => kind === "prp" || kind === "pminus1";

function lineOf({ p, conclusion, concludedAt }: ConclusionRecord, reporter: Reporter): string {
  const run = { p: BigInt(p), finishedAt: new Date(concludedAt) };
  const factors = conclusion.factors.map(BigInt);
  if (conclusion.type === "pminus1") return pminus1ResultLine({ ...conclusion, ...run, factors }, reporter);
  const isProbablePrime = conclusion.result !== "composite";
  return prpResultLine({ ...conclusion, ...run, isProbablePrime, knownFactors: factors, proof: conclusion }, reporter);
}

export async function* largeResultLines(
  ledger: Ledger,
  id: number,
  names: Omit<Reporter, "version">,
): AsyncGenerator<string> {
  const reporter = { ...names, version: ledger.searches.get(id).version };
  const to = BigInt(MAX_LARGE_EXPONENT);
  for (let from = 0n; ; await setImmediate()) {
    const records = ledger.conclusions.ofSearch(id, { from, to }, LINES_PER_TURN);
    const last = records.at(-1);
    if (!last) return;
    yield records.map((record) => `${lineOf(record, reporter)}\n`).join("");
    from = BigInt(last.p + 1);
  }
}
