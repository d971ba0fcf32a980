/** Removes the residues that no chain and no conclusion names, and only once the ledger has committed to that. */
import { setImmediate } from "node:timers/promises";
import type { ResidueId } from "@mfleet/protocol";
import type { Procedure } from "@mfleet/searches";
import type { ChainRecord } from "../ledger/stores/chain-store.ts";
import type { Stores } from "../ledger/stores/stores.ts";
import type { ResidueStore } from "../residues/residue-store.ts";

/** A file that nothing names may be from a step that is still in hand, or a proof whose search is yet to come. */
const ORPHAN_AGE_MS = 6 * 3_600_000;
/** Longer than a step takes, with its transfers, on all but the slowest lines. */
const STEP_AGE_MS = 15 * 60_000;

type Ledger = Stores & { readonly residues: ResidueStore };

export class HeldResidues {
  readonly #ledger: Ledger;
  readonly #procedureOf: (search: number) => Procedure;

  constructor(ledger: Ledger, procedureOf: (search: number) => Procedure) {
    this.#ledger = ledger;
    this.#procedureOf = procedureOf;
  }

  /** Removes those of these that are no longer named. `search` is the one that has done with them. */
  mayDrop(p: number, residues: readonly ResidueId[], search?: number): void {
    if (residues.length === 0) return;
    this.#ledger.sql.afterCommit(() => {
      const { named, chains } = this.#namedOf(p);
      // Two tests of one exponent give the same residues, and the other's step may have stored these for itself.
      if (search !== undefined && chains.some((other) => other.search !== search && other.inHand.length > 0))
        return this.#ledger.residues.keepOnly(p, named, { olderThanMs: STEP_AGE_MS });
      this.#ledger.residues.remove(
        p,
        residues.filter((residue) => !named.has(residue)),
      );
    });
  }

  /** Removes all that is not named of some exponents, but what a chain that is under way may just have stored. */
  tidy(exponents: readonly number[]): void {
    this.#ledger.sql.afterCommit(() => {
      for (const p of exponents) this.#keepNamed(p, 0);
    });
  }

  /** For what a crash, or a unit that was given up, has left behind. */
  async sweep(signal: AbortSignal): Promise<void> {
    for (const p of this.#ledger.residues.exponents()) {
      if (signal.aborted) return;
      this.#keepNamed(p, ORPHAN_AGE_MS);
      await setImmediate();
    }
  }

  #keepNamed(p: number, leastAgeMs: number): void {
    const { named, chains } = this.#namedOf(p);
    this.#ledger.residues.keepOnly(p, named, { olderThanMs: chains.length > 0 ? ORPHAN_AGE_MS : leastAgeMs });
  }

  #namedOf(p: number): { named: Set<ResidueId>; chains: ChainRecord[] } {
    const chains = this.#ledger.chainStore.ofExponent(p);
    const named = new Set([
      ...chains.flatMap(({ search, state }) => this.#procedureOf(search).residuesOf(state)),
      ...this.#ledger.conclusions.ofExponent(p).flatMap(({ residues }) => residues),
    ]);
    return { named, chains };
  }
}
