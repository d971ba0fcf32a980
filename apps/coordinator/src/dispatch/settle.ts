/** Enters examined results in the ledger, and holds their workers to account. Call it inside a transaction. */
import { randomUUID } from "node:crypto";
import type { Verified } from "@mfleet/searches";
import type { Ledger } from "../ledger/ledger.ts";
import { Progress } from "../ledger/progress.ts";
import { ERROR_STRIKES } from "../ledger/reopener.ts";
import type { OpenUnit } from "../ledger/work-store.ts";
import type { Settings } from "../settings.ts";
import type { Member } from "./member.ts";
import { type Counts, judge, tallyOf } from "./tally.ts";
import type { Examination } from "./verifier.ts";

interface Quarantine {
  readonly worker: string;
  readonly reason: string;
  readonly unitsReopened: number;
}

export interface Examined {
  readonly member: Member;
  readonly unit: OpenUnit;
  readonly examination: Examination;
}

export interface Settlement {
  readonly as: "recorded" | "rechecked" | "failed" | "discarded";
  readonly quarantines: readonly Quarantine[];
}

export function accuse(ledger: Ledger, worker: number, reason: string): Quarantine {
  const account = ledger.workers.get(worker);
  return { worker: account.name, reason, unitsReopened: ledger.reopener.quarantine(account, reason) };
}

/**
 * Adds a unit's counts to its worker's tally and, unless it is a check, the unit to its account.
 * Gives the reason to quarantine the worker, if there is one.
 */
export function weigh(ledger: Ledger, worker: number, counts: Counts, done?: Verified): string | undefined {
  const { tally, short, isSound } = judge(tallyOf(ledger.workers.tallyOf(worker)), counts);
  if (done) {
    const { credit = 0n, witnesses = { found: 0, expected: 0 } } = done;
    ledger.workers.countUnit(worker, credit, witnesses, short ? undefined : tally);
  } else if (!short) ledger.workers.setTally(worker, tally);
  if (short) {
    const account = ledger.workers.get(worker);
    const { found = 0, expected = 0 } = counts[short] ?? {};
    const inAll = `, ${account.witnessesFound} of ${Math.round(account.witnessesExpected)} in all`;
    const last = `${found} of ${Math.round(expected)} expected in its last unit`;
    return `found too few ${short}: ${last}${short === "witnesses" ? inAll : ""}`;
  }
  if (isSound) ledger.receipts.markSound(worker);
  return undefined;
}

/**
 * Factors have no salt, so a range's luck is the same each time, and counts only the first. From then on the ledger
 * holds them, and the verifier asks for every one.
 */
function countsOf(ledger: Ledger, { search, regions }: OpenUnit, { witnesses, factorCount }: Verified): Counts {
  const { kind, spec } = ledger.searches.plan(search);
  const { coverage } = ledger.holdingsOfSearch(search);
  const isFirstLook = (): boolean => regions.every((region) => coverage.othersCovering(search, region).length === 0);
  return { witnesses, factors: kind.countsFactors?.(spec) && isFirstLook() ? factorCount : undefined };
}

export function settleAll(ledger: Ledger, settings: Settings, batch: readonly Examined[]): (Examined & Settlement)[] {
  const progress = new Progress(ledger);
  const settled = batch.map((entry) => ({ ...entry, ...settle(ledger, settings, entry, progress) }));
  progress.flush();
  return settled;
}

function settle(ledger: Ledger, { checks }: Settings, entry: Examined, progress: Progress): Settlement {
  const { unit, examination } = entry;
  const worker = entry.member.id;
  const quarantines: Quarantine[] = [];
  const blame = (id: number, reason: string | undefined): void => {
    if (reason === undefined) return;
    progress.flush();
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

  ledger.record(unit, worker, verified, checks && verified.witnesses !== undefined && !verified.isRecomputed, progress);
  if (unit.runTwice) {
    const firstResult = JSON.stringify(result);
    ledger.work.addUnit({ ...unit, id: randomUUID(), session: null, strikes: 0, firstWorker: worker, firstResult });
  }
  blame(worker, weigh(ledger, worker, countsOf(ledger, unit, verified), verified));
  return { as: "recorded", quarantines };
}
