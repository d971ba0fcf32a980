/** How far the factoring of one exponent has gone, which is what P-1's bounds are chosen from. */
import type { Factoring } from "@mfleet/searches";
import { bestPminus1 } from "../ledger/statements.ts";
import type { FormStores } from "../ledger/stores/form-stores.ts";
import { reachOf } from "./depth.ts";

/** With the sources that its depth and its bounds rest on. */
export function factoringOf(stores: FormStores, p: bigint): Factoring & { readonly sources: readonly number[] } {
  const [coverage, statements] = [stores.coverage.readCleared({ from: p, to: p }), stores.statements.of(p)];
  const depths = coverage.patchesOf(p).map(({ depth }) => depth);
  const best = bestPminus1(statements);
  const [kept] = (stores.conclusions?.ofExponent(Number(p)) ?? []).flatMap(({ conclusion, residues: [residue] }) =>
    conclusion.type === "pminus1" && residue ? { residue, b1: conclusion.b1, workers: conclusion.workers } : [],
  );
  const { bits, sources } = reachOf(p, depths, coverage.searchedK(p), statements);
  return {
    bits,
    sources: best ? [...sources, best.source] : sources,
    done: best && { b1: Number(best.low), b2: Math.max(Number(best.low), Number(best.high)) },
    kept,
  };
}
