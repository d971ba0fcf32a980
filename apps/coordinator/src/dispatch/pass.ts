/** One go at handing units to the workers, as the planner and the cutter both see it. */
import { UNITS_IN_FLIGHT } from "@mfleet/protocol";
import type { Kind } from "@mfleet/searches";
import type { SearchRecord } from "../ledger/stores/search-store.ts";
import type { UnitHead } from "../ledger/stores/work-store.ts";
import type { Frontier } from "./frontier.ts";
import { type Member, takersOf } from "./member.ts";

/** One more than it computes at once, so that it never waits for the coordinator. */
export const UNITS_PER_WORKER = UNITS_IN_FLIGHT + 1;

/** The workers that take a kind. */
export interface Takers {
  readonly all: readonly Member[];
  readonly has: Test;
  /** The sum of their unit costs. */
  fleetCost?: number;
  /** And of their rates. */
  fleetRate?: number;
}

export type Test = (worker: Member) => boolean;

/** Whether a worker passes the first of some tests that any worker passes. If none passes any, all do. */
export function isPreferred(member: Member, workers: readonly Member[], ...tests: Test[]): boolean {
  return tests.find((test) => test(member) || workers.some(test))?.(member) ?? true;
}

export interface Pass {
  /** All that may be given work, though only some are topped up in this pass. */
  readonly workers: readonly Member[];
  /** By kind. */
  readonly takers: Map<Kind, Takers>;
  readonly units: Map<string, string[]>;
  readonly searches: readonly SearchRecord[];
  readonly secondRuns: Set<UnitHead>;
  /** By search. */
  readonly frontiers: Map<number, Frontier>;
  /** Set at its first cut. A pass must get somewhere, or the workers last in line might never be reached. */
  endsAt: number;
}

export const hold = ({ units }: Pass, { session }: Member, id: string): unknown =>
  units.set(session, [...(units.get(session) ?? []), id]);

export const isOver = ({ endsAt }: Pass): boolean => performance.now() > endsAt;

export function takersIn(kind: Kind, { workers, takers }: Pass): Takers {
  let known = takers.get(kind);
  if (!known) {
    const all = takersOf(kind, workers);
    const some = all.length < workers.length ? new Set(all) : undefined;
    known = { all, has: (worker) => some?.has(worker) ?? true };
    takers.set(kind, known);
  }
  return known;
}
