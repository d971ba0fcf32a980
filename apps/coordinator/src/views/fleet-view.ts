import { bitLength } from "@mfleet/math";
import type { FleetView, RatePoint, WorkerState, WorkerView } from "@mfleet/protocol";
import type { Region } from "@mfleet/searches";
import type { Context } from "../context.ts";
import type { Member } from "../dispatch/member.ts";
import type { Amounts } from "../dispatch/meter.ts";
import { MINUTES_KEPT } from "../ledger/batch-totals.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Bar, WorkerRecord } from "../ledger/stores/worker-store.ts";
import { engineView } from "./engine-view.ts";
import { SECONDS_PER_DAY, timeOf } from "./search-view.ts";

const MAX_RATE_POINTS = 360;
const MINUTE_MS = 60_000;

/** Amounts a second, in one unit of work. */
export type UnitRate = readonly [workUnit: string, perSecond: Amounts];

export function speedOf(rates: Iterable<UnitRate>): Pick<FleetView, "kPerSecond" | "ghzDaysPerDay" | "rates"> {
  const byUnit = new Map<string, number>();
  let ghzDaysPerSecond = 0;
  for (const [unit, { work, ghzDays }] of rates) {
    if (work > 0) byUnit.set(unit, (byUnit.get(unit) ?? 0) + work);
    ghzDaysPerSecond += ghzDays;
  }
  return {
    kPerSecond: byUnit.get("k") ?? 0,
    ghzDaysPerDay: ghzDaysPerSecond * SECONDS_PER_DAY,
    rates: Array.from(byUnit, ([workUnit, perSecond]) => ({ workUnit, perSecond })),
  };
}

function placeOf(region: Region | undefined): { exponent: string | null; level: number | null } {
  if (!region?.depth) return { exponent: null, level: null };
  const { from: p, depth } = region;
  return { exponent: `${p}`, level: depth.unit === "bits" ? Number(depth.to) : bitLength(2n * depth.to * p + 1n) };
}

/** Without Redis, only a worker with a key can be heard. */
export function activityOf(member: Member | undefined, hasUnits: boolean, isDeaf: boolean): WorkerState {
  if (isDeaf && member?.key === undefined) return "unknown";
  return !member ? "offline" : hasUnits ? "working" : "idle";
}

/** A quarantine or a refusal needs seeing to even once its process is gone. A pause does not. */
export const stateOf = (activity: WorkerState, bar: Bar | undefined): WorkerState =>
  bar === "paused" && (activity === "offline" || activity === "unknown") ? activity : (bar ?? activity);

function barOf({ quarantine, refusal, paused }: WorkerRecord): Bar | undefined {
  return quarantine ? "quarantined" : refusal ? "refused" : paused ? "paused" : undefined;
}

export function workerView(context: Context, account: WorkerRecord, member?: Member): WorkerView {
  const { ledger, dispatcher } = context;
  const units = member ? ledger.work.outlinesOfSession(member.session) : [];
  const running = units.filter(({ id }) => member?.heartbeat?.units.includes(id));
  const isRevoked = account.key !== null && ledger.keys.isRevoked(account.key);
  return {
    id: String(account.id),
    name: account.name,
    host: account.host,
    key: ledger.keys.get(account.key ?? 0)?.name ?? null,
    engine: engineView(account.engine),
    version: account.version,
    state: stateOf(activityOf(member, units.length > 0, context.isDeaf()), isRevoked ? undefined : barOf(account)),
    online: member !== undefined,
    paused: account.paused === 1 && !isRevoked,
    reason: isRevoked ? "its key is revoked" : (account.quarantine ?? account.refusal),
    lastSeenAt: timeOf(member?.heardAtWallMs ?? account.lastSeenAt),
    ...speedOf(member && dispatcher && units.length > 0 ? dispatcher.rates.ofWorker(member) : []),
    currentUnits: running.map(({ search, regions }) => {
      const { kind, spec } = ledger.searches.plan(search);
      return { searchId: String(search), summary: kind.labels.describe(spec, regions), ...placeOf(regions[0]) };
    }),
    unitsDone: account.unitsDone,
    witnessesFound: account.witnessesFound,
    witnessesExpected: account.witnessesExpected,
    faults: account.faults,
  };
}

/** Evenly spaced, oldest first, up to the last whole minute; then the rate now. */
export function rateHistory(ledger: Ledger, minutes: number, ghzDaysPerDayNow: number): RatePoint[] {
  const span = Math.min(Math.max(1, minutes), MINUTES_KEPT);
  const step = Math.ceil(span / (MAX_RATE_POINTS - 1));
  const sums = new Array<number>(Math.floor(span / step)).fill(0);
  const now = Date.now();
  const first = Math.floor(now / MINUTE_MS) - sums.length * step;
  for (const { minute, ghzDays } of ledger.ghzDaysByMinute(first)) {
    const index = Math.floor((minute - first) / step);
    if (index < sums.length) sums[index] = (sums[index] ?? 0) + ghzDays;
  }
  const points = sums.map((ghzDays, index) => ({
    at: timeOf((first + (index + 0.5) * step) * MINUTE_MS),
    ghzDaysPerDay: (ghzDays * SECONDS_PER_DAY) / (60 * step),
  }));
  return [...points, { at: timeOf(now), ghzDaysPerDay: ghzDaysPerDayNow }];
}
