/**
 * The pending work of one search, while a pass cuts it. A large fleet takes one slice after another of the same exponent,
 * so what is left of that is held here, and written once. `flush` must come before the pass's transaction ends.
 */
import type { Region } from "@mfleet/searches";
import type { Ledger } from "../ledger/ledger.ts";
import type { Plan, SearchRecord } from "../ledger/stores/search-store.ts";
import { freshAt, type PendingRegion } from "../ledger/stores/work-store.ts";

export class Frontier {
  readonly #ledger: Ledger;
  readonly #plan: Plan;
  /** The search's next region. It is in no table, and its cost is not in the search's row. */
  #held?: PendingRegion;
  /** These two are as the ledger has them, and are read again after any write. */
  #search?: SearchRecord;
  #retries?: PendingRegion[];
  #isExhausted = false;

  constructor(ledger: Ledger, plan: Plan) {
    this.#ledger = ledger;
    this.#plan = plan;
  }

  get costs(): Pick<SearchRecord, "pendingCost" | "totalCost"> {
    this.#search ??= this.#ledger.searches.get(this.#plan.id);
    return { pendingCost: this.#search.pendingCost + (this.#held?.cost ?? 0), totalCost: this.#search.totalCost };
  }

  /** Some of the regions on which a worker has failed. */
  get retries(): readonly PendingRegion[] {
    this.#retries ??= this.#ledger.work.retries(this.#plan.id);
    return this.#retries;
  }

  /** The first on which none has. */
  next(): PendingRegion | undefined {
    if (this.#held || this.#isExhausted) return this.#held;
    const first = this.#ledger.work.nextPending(this.#plan.id);
    this.#isExhausted = !first;
    return first;
  }

  /** Puts what a cut has left of a region in its place. */
  replace(pending: PendingRegion, rest: readonly Region[]): void {
    if (pending !== this.#held) {
      this.flush();
      this.#ledger.work.removePending(pending);
      this.#search = this.#retries = undefined;
    }
    this.#held = undefined;
    const [region] = rest;
    if (region && rest.length === 1 && this.#staysFirst(pending, region)) {
      const { cost } = this.#plan.kind.cutter.size(this.#plan.spec, region, this.#plan.selection);
      this.#held = { ...pending, ...freshAt(pending.position), region, cost };
    } else this.#write(rest, pending.position);
  }

  flush(): void {
    if (this.#held) this.#write([this.#held.region], this.#held.position);
    this.#held = undefined;
  }

  /** Pending regions are ordered by position and then by exponent, and this one keeps both. */
  #staysFirst({ region, position, failedOn }: PendingRegion, rest: Region): boolean {
    const isInPlace = (this.#plan.kind.cutter.rank(rest) ?? rest.position ?? position) === position;
    return isInPlace && failedOn.length === 0 && rest.from === region.from && rest.to === region.from;
  }

  #write(regions: readonly Region[], position: number): void {
    this.#ledger.work.addPending(this.#plan, regions, () => freshAt(position));
    this.#search = undefined;
    this.#isExhausted = false;
  }
}
