import { ghzDaysOfCredit } from "@mfleet/gimps/credit";
import type { FleetView, RatePoint, WorkerView, WorkRate } from "@mfleet/protocol";
import type { Member } from "../dispatch/member.ts";
import type { Amounts } from "../dispatch/meter.ts";
import type { Rates } from "../dispatch/rates.ts";
import { MINUTES_KEPT } from "../ledger/batch-totals.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { WorkerRecord } from "../ledger/stores/worker-store.ts";
import { engineView } from "./engine-view.ts";
import { SECONDS_PER_DAY, timeOf } from "./search-view.ts";

const MAX_RATE_POINTS = 360;
const MINUTE_MS = 60_000;

function speedOf(members: readonly Member[], rates?: Rates): Pick<FleetView, "kPerSecond" | "ghzDaysPerDay" | "rates"> {
  const measured = members.flatMap((member) => [...(rates?.ofWorker(member) ?? [])]);
  const total = (workUnit: string, amount: keyof Amounts): number =>
    measured.reduce((sum, [unit, rate]) => sum + (unit === workUnit ? rate[amount] : 0), 0);
  const units = new Set(measured.filter(([, { work }]) => work > 0).map(([unit]) => unit));
  return {
    kPerSecond: total("k", "work"),
    ghzDaysPerDay: total("k", "ghzDays") * SECONDS_PER_DAY,
    rates: Array.from(units, (workUnit): WorkRate => ({ workUnit, perSecond: total(workUnit, "work") })),
  };
}

export function workerView(ledger: Ledger, account: WorkerRecord, member?: Member, rates?: Rates): WorkerView {
  const units = member ? ledger.work.unitsOfSession(member.session) : [];
  const running = units.filter(({ id }) => member?.heartbeat?.units.includes(id));
  const activity = account.paused ? "paused" : member ? (units.length > 0 ? "working" : "idle") : "offline";
  return {
    id: String(account.id),
    name: account.name,
    host: account.host,
    key: ledger.keys.get(account.key ?? 0)?.name ?? null,
    engine: engineView(account.engine),
    state: account.refusal ? "refused" : account.quarantine ? "quarantined" : activity,
    online: member !== undefined,
    reason: account.refusal ?? account.quarantine,
    lastSeenAt: timeOf(member?.heardAtWallMs ?? account.lastSeenAt),
    ...speedOf(member && units.length > 0 ? [member] : [], rates),
    currentUnits: running.map(({ id, search }) => ({
      searchId: String(search),
      summary: ledger.searches
        .plan(search)
        .kind.labels.describe(ledger.searches.plan(search).spec, ledger.work.unit(id)?.regions ?? []),
    })),
    unitsDone: account.unitsDone,
    witnessesFound: account.witnessesFound,
    witnessesExpected: account.witnessesExpected,
  };
}

export function fleetTotals(
  ledger: Ledger,
  members: readonly Member[],
  rates?: Rates,
): Omit<FleetView, "mode" | "counters"> {
  const counts = ledger.work.unitCounts();
  const unitsOf = ({ session }: Member): number => counts.get(session) ?? 0;
  const sum = (amounts: Iterable<number>): number => [...amounts].reduce((a, b) => a + b, 0);
  const unitsRunning = sum(members.map((member) => Math.min(unitsOf(member), member.heartbeat?.units.length ?? 0)));
  return {
    ...speedOf(members.filter(unitsOf), rates),
    workersOnline: members.filter(({ refusal }) => !refusal).length,
    workersQuarantined: ledger.workers.quarantines().size,
    unitsRunning,
    unitsWaiting: sum(counts.values()) - unitsRunning,
    searches: ledger.searches.counts(),
    factorCount: ledger.arrivals.last().total,
    ghzDays: ghzDaysOfCredit(ledger.searches.totalCredit()),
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
