/** How fast each search and each worker goes now. Time in which nothing could be done is part of no rate. */
import type { RunTime } from "@mfleet/protocol";
import { kindOf } from "@mfleet/searches";
import type { SearchRecord } from "../ledger/stores/search-store.ts";
import type { Member } from "./member.ts";
import { type Amounts, Meter } from "./meter.ts";

function meterIn<Key>(meters: Map<Key, Meter>, key: Key): Meter {
  const meter = meters.get(key) ?? new Meter();
  meters.set(key, meter);
  return meter;
}

export class Rates {
  readonly #ofSearches = new Map<number, Meter>();
  /** A worker has a meter for each unit of work, since k and divisors do not add up. */
  #ofWorkers = new WeakMap<Member, Map<string, Meter>>();
  /** GHz-days a second, as at each worker's last trial factoring. Reading 10,000 meters takes 70 ms. */
  readonly #factoringRates = new WeakMap<Member, number>();
  /** The unit of work of each search that can advance. */
  #workUnits = new Map<number, string>();
  /** By search, the time that it has been worked on since `takeRunTimes`. */
  #runMs = new Map<number, number>();

  ofSearch(id: number): Amounts | undefined {
    return this.#ofSearches.get(id)?.perSecond();
  }

  /** By unit of work. */
  ofWorker(member: Member): Map<string, Amounts> {
    return new Map(Array.from(this.#ofWorkers.get(member) ?? [], ([unit, meter]) => [unit, meter.perSecond()]));
  }

  /** The GHz-days a second that these workers can do, also while they are idle or at other work. */
  factoringRateOf(members: readonly Member[]): number {
    return members.reduce((sum, member) => sum + (this.#factoringRates.get(member) ?? 0), 0);
  }

  /** Only these searches can advance. Every other rate ends, and starts afresh when work does. */
  keepOnly(searches: readonly SearchRecord[]): void {
    this.#workUnits = new Map(searches.map(({ id, kind }) => [id, kindOf(kind).labels.workUnit]));
    for (const id of this.#ofSearches.keys()) if (!this.#workUnits.has(id)) this.#ofSearches.delete(id);
    if (searches.length === 0) this.#ofWorkers = new WeakMap();
  }

  /** Ends a worker's rates for work that no search has, or all of them if it gets no work. */
  review(member: Member, isTrusted: boolean): void {
    const meters = this.#ofWorkers.get(member);
    for (const unit of meters?.keys() ?? []) {
      if (!isTrusted || ![...this.#workUnits.values()].includes(unit)) meters?.delete(unit);
    }
  }

  /** A worker was given a unit. */
  begin(member: Member, search: number, wasIdle: boolean): void {
    meterIn(this.#ofSearches, search).begin(true);
    meterIn(this.#metersOf(member), this.#workUnits.get(search) ?? "").begin(!wasIdle);
  }

  /** `search` is left out for a second run, which takes its worker's time and gets the search no further. */
  add(member: Member, done: { search?: number; workUnit: string; amounts: Amounts; ran: RunTime }): void {
    const { search, workUnit, amounts, ran } = done;
    const meter = meterIn(this.#metersOf(member), workUnit);
    meter.add(amounts, member.session, ran);
    if (workUnit === "k") this.#factoringRates.set(member, meter.perSecond().ghzDays);
    if (search === undefined) return;
    const elapsedMs = meterIn(this.#ofSearches, search).add(amounts, member.session, ran);
    this.#runMs.set(search, (this.#runMs.get(search) ?? 0) + elapsedMs);
  }

  takeRunTimes(): ReadonlyMap<number, number> {
    const taken = this.#runMs;
    this.#runMs = new Map();
    return taken;
  }

  #metersOf(member: Member): Map<string, Meter> {
    const meters = this.#ofWorkers.get(member) ?? new Map<string, Meter>();
    this.#ofWorkers.set(member, meters);
    return meters;
  }
}
