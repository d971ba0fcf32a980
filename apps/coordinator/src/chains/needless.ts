/** Gives up the chains whose exponents have been settled meanwhile, by another search or by an import. */
import type { Ledger } from "../ledger/ledger.ts";
import type { SearchRecord } from "../ledger/stores/search-store.ts";

const LEAST_REST_MS = 1000;
/** Looking visits every chain, so a large fleet's are looked at less often. */
const REST_FACTOR = 100;

export class NeedlessChains {
  readonly #ledger: Ledger;
  #nextAtMs = 0;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** Call it in a transaction. */
  review(searches: readonly SearchRecord[]): void {
    const startMs = performance.now();
    if (startMs < this.#nextAtMs) return;
    for (const search of searches) this.#endIn(search);
    this.#nextAtMs = startMs + Math.max(LEAST_REST_MS, REST_FACTOR * (performance.now() - startMs));
  }

  #endIn(search: SearchRecord): void {
    const ledger = this.#ledger;
    const { spec, kind } = ledger.searches.plan(search.id);
    if (!kind.chaining?.provedOf) return;
    const history = ledger.historyOf(spec, search);
    const ended = new Set<bigint>();
    for (const p of ledger.chainStore.exponentsOf(search.id)) {
      const findings = kind.chaining.provedOf(BigInt(p), history);
      const chain = findings && ledger.chainStore.get(search.id, p);
      if (!chain) continue;
      ledger.chains.advance(chain, { state: undefined, findings });
      ended.add(BigInt(chain.p));
    }
    if (ended.size === 0) return;
    const isNeedless = ({ id }: { id: string }): boolean =>
      ledger.work.unit(id)?.regions.every(({ from }) => ended.has(from)) === true;
    ledger.reopener.handBack(ledger.work.unitsOfSearch(search.id).filter(isNeedless));
  }
}
