/**
 * The finished runs of P-1. Each is a conclusion, and the ledger's own statement of an exponent's bounds follows from
 * those that stand. Every change belongs inside a transaction.
 */
import { residueBytesOf } from "@mfleet/math";
import type { ConclusionRecord } from "../ledger/stores/conclusion-store.ts";
import type { Stores } from "../ledger/stores/stores.ts";
import type { HeldResidues } from "./held-residues.ts";

/** Stage 1's residues are kept for the latest runs, up to both of these. */
const MOST_KEPT = 256;
const MOST_KEPT_BYTES = 2 ** 30;

export class Pminus1Runs {
  readonly #ledger: Stores;
  readonly #held: HeldResidues;

  constructor(ledger: Stores, held: HeldResidues) {
    this.#ledger = ledger;
    this.#held = held;
  }

  /** For a run that has just joined the conclusions. */
  noteRun(p: number): void {
    this.#restate(p);
    const kept = new Set<number>();
    let bytes = 0;
    // An exponent's latest run began from the residue before it, or found it cheaper to pass it from the start.
    for (const { id, exponent } of this.#ledger.conclusions.keptRuns()) {
      if (!kept.has(exponent) && kept.size < MOST_KEPT && bytes + residueBytesOf(exponent) <= MOST_KEPT_BYTES) {
        kept.add(exponent);
        bytes += residueBytesOf(exponent);
      } else {
        this.#held.mayDrop(exponent, this.#ledger.conclusions.forgetResiduesOf(id));
      }
    }
  }

  /** Takes back and gives the runs that rest on some workers. Their factors stay, as each was verified. */
  takeBack(workers: readonly number[]): ConclusionRecord[] {
    const runs = this.#ledger.conclusions.runsOf(workers);
    for (const { id, p, residues } of runs) {
      this.#ledger.conclusions.remove(id);
      this.#restate(p);
      this.#held.mayDrop(p, residues);
    }
    return runs;
  }

  #restate(p: number): void {
    const runs = this.#ledger.conclusions.ofExponent(p).map(({ conclusion }) => conclusion);
    this.#ledger.mersenne.statements.setOwnPminus1(
      BigInt(p),
      runs.filter((run) => run.type === "pminus1"),
    );
  }
}
