/** Enters examined results in the ledger, and holds their workers to account. Call it inside a transaction. */
import { randomUUID } from "node:crypto";
import type { Count, Row, Verified } from "@mfleet/searches";
import { BatchTotals } from "../ledger/batch-totals.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { ERROR_STRIKES } from "../ledger/reopener.ts";
import { rowsOfSweep } from "../ledger/stores/result-store.ts";
import type { OpenUnit } from "../ledger/stores/work-store.ts";
import type { Quarantine } from "../ledger/stores/worker-store.ts";
import type { Settings } from "../settings.ts";
import { accuse } from "./faults.ts";
import type { Member } from "./member.ts";
import { settleSteps } from "./settle-steps.ts";
import { countFactors, isShort } from "./shortfall.ts";
import { judge, type Tally, tallyOf } from "./tally.ts";
import type { Examination } from "./verifier.ts";

export interface Examined {
  readonly member: Member;
  readonly unit: OpenUnit;
  readonly examination: Examination;
  /** The examination knew the factors up to this arrival, at least. */
  readonly lastArrival?: number;
}

export interface Settlement {
  readonly as: "recorded" | "rechecked" | "failed" | "discarded";
  readonly quarantines: readonly Quarantine[];
}

/**
 * Adds a unit's witnesses to its worker's tally and, unless it is a check, the unit to its account.
 * Gives the reason to quarantine the worker, if there is one.
 */
export function weigh(
  ledger: Ledger,
  worker: number,
  before: Tally,
  witnesses?: Count,
  done?: Verified,
): string | undefined {
  const { tally, isShort, isSound } = judge(before, witnesses);
  const { found = 0, expected = 0 } = witnesses ?? {};
  if (done) ledger.workers.countUnit(worker, done.credit ?? 0n, { found, expected }, isShort ? undefined : tally);
  else if (!isShort) ledger.workers.setTally(worker, tally);
  if (isShort) {
    const account = ledger.workers.get(worker);
    const inAll = `${account.witnessesFound} of ${Math.round(account.witnessesExpected)} in all`;
    return `found too few witnesses: ${found} of ${Math.round(expected)} expected in its last unit, ${inAll}`;
  }
  if (isSound) ledger.receipts.markSound(worker);
  return undefined;
}

/** The factors of a unit's exponents that have reached the ledger since it was examined. */
function lateFactorsOf(ledger: Ledger, { unit, lastArrival = 0 }: Examined): Row[] {
  if (ledger.arrivals.last().id === lastArrival) return [];
  const { factors } = ledger.ofSearchForm(unit.search);
  const { kind, selection } = ledger.searches.plan(unit.search);
  return kind.validator.factorsDue(unit.regions, (exponents) =>
    factors.within(exponents, (arrival) => arrival > lastArrival).filter(([p]) => selection?.has(p) ?? true),
  );
}

/** For a unit that is recorded, so that its stops are in the ledger. Gives the reason to quarantine its worker, if any. */
function missingAmong(ledger: Ledger, search: number, late: readonly Row[], verified: Verified): string | undefined {
  if (late.length === 0) return undefined;
  const found = new Set((verified.swept ? rowsOfSweep(verified.swept.factors) : verified.factors).map(String));
  const [p, q] =
    late.find(
      ([p, q]) => !found.has(`${p},${q}`) && q <= (ledger.results.stops(search, { from: p, to: p }).get(p) ?? q),
    ) ?? [];
  if (p === undefined) return undefined;
  return `returned a false result: the known factor ${q} of ${ledger.searches.formOf(search).letter}${p} is missing`;
}

/** Steps are in error unless the disk bears them out. */
function withResiduesSeen({ chains }: Ledger, entry: Examined): Examined {
  const steps = entry.examination.type === "good" ? entry.examination.verified.steps : undefined;
  const reason = steps?.map((answered) => chains.faultOf(answered)).find(Boolean);
  return reason ? { ...entry, examination: { type: "error", reason } } : entry;
}

export function settleAll(ledger: Ledger, settings: Settings, batch: readonly Examined[]): (Examined & Settlement)[] {
  return ledger.missedFactors.after(() => {
    const sums = new BatchTotals(ledger);
    const settled = batch.map((examined) => {
      const entry = withResiduesSeen(ledger, examined);
      return { ...entry, ...settle(ledger, settings, entry, sums) };
    });
    sums.flush();
    return settled;
  });
}

function settle(ledger: Ledger, { checks }: Settings, entry: Examined, sums: BatchTotals): Settlement {
  const { unit, examination } = entry;
  const worker = entry.member.id;
  const quarantines: Quarantine[] = [];
  const blame = (id: number, reason: string | undefined): void => {
    if (reason === undefined) return;
    sums.flush();
    quarantines.push(accuse(ledger, id, reason));
  };

  if (examination.type !== "good") {
    if (!ledger.work.unit(unit.id)) return { as: "discarded", quarantines };
    const { reason } = examination;
    if (examination.type === "error") ledger.reopener.handBack([unit], { strikes: ERROR_STRIKES, reason, worker });
    else blame(worker, `returned a false result: ${reason}`);
    return { as: "failed", quarantines };
  }

  if (!ledger.work.closeUnit(unit.id)) return { as: "discarded", quarantines };
  const { verified, result, faults } = examination;
  if (verified.steps) return { as: "recorded", quarantines: settleSteps(ledger, unit, worker, verified.steps, sums) };
  if (unit.firstWorker !== null) {
    ledger.addFactors(unit.search, verified);
    blame(unit.firstWorker, faults.first);
    blame(worker, faults.second);
    // The first run may be older than its worker's last clean bill, and so not among the units just reopened.
    if (faults.first && !faults.second) {
      ledger.reopener.doubtFindings(unit.search, ledger.searches.plan(unit.search).kind, unit.regions);
      ledger.addFindings(unit.search, verified);
    }
    return { as: "rechecked", quarantines };
  }

  const before = tallyOf(ledger.workers.tallyOf(worker));
  const needsCheck = checks && verified.witnesses !== undefined && !verified.isRecomputed;
  const count = needsCheck ? verified.factorCount : undefined;
  const shortfall = count ? countFactors(before.shortfall, unit.search, count) : before.shortfall;
  const evidence = {
    missingFactors: count ? Math.max(0, count.least - count.found) : 0,
    isShort: isShort(shortfall),
  };
  const late = lateFactorsOf(ledger, entry);
  ledger.record({ ...unit, ...evidence }, worker, verified, needsCheck, sums);
  if (unit.runTwice) {
    const firstResult = JSON.stringify(result);
    ledger.work.addUnit({ ...unit, id: randomUUID(), session: null, strikes: 0, firstWorker: worker, firstResult });
  }
  const fault = weigh(ledger, worker, { ...before, shortfall }, verified.witnesses, verified);
  blame(worker, fault ?? missingAmong(ledger, unit.search, late, verified));
  return { as: "recorded", quarantines };
}
