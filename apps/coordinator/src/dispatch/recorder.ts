/** Enters a round's results in the ledger as their examinations end, and then in the counters, rates and paces. */
import { setImmediate } from "node:timers/promises";
import { ghzDaysOfCredit } from "@mfleet/gimps/credit";
import type { FleetView } from "@mfleet/protocol";
import type { Logger } from "pino";
import { totalsOfSteps } from "../chains/step-totals.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Answer, Examiner } from "./examiner.ts";
import type { Rates } from "./rates.ts";
import { type Examined, settleAll } from "./settle.ts";
import { pacedCostOf } from "./step-shape.ts";
import type { Timing } from "./timing.ts";

/** Results share a transaction, and so a disk flush, up to this many rows or results. */
const ROWS_PER_COMMIT = 2000;
const RESULTS_PER_COMMIT = 32;

interface RecorderOptions {
  readonly ledger: Ledger;
  readonly timing: Timing;
  readonly log?: Logger;
}

export class Recorder {
  readonly counters: FleetView["counters"] = { recorded: 0, rechecked: 0, failed: 0, reclaimed: 0, discarded: 0 };
  readonly #options: RecorderOptions;
  readonly #examiner: Examiner;
  readonly #rates: Rates;

  constructor(options: RecorderOptions, examiner: Examiner, rates: Rates) {
    this.#options = options;
    this.#examiner = examiner;
    this.#rates = rates;
  }

  /** `now` gives the dispatcher's time, which moves on meanwhile. */
  async recordAll(units: readonly Answer[], now: () => number): Promise<void> {
    let batch: Examined[] = [];
    let rows = 0;
    for (const { member, unit, outcome } of units) {
      // Requests are served between answers, and one may have deleted this unit's search.
      if (!this.#options.ledger.work.isOpen(unit.id)) {
        this.counters.discarded++;
        continue;
      }
      const examination = await this.#examiner.examine(member, unit, outcome);
      if (!examination) continue;
      batch.push({ member, unit, examination, lastArrival: this.#examiner.lastArrivalFor(unit) });
      if (examination.type === "good")
        rows += (examination.verified.swept?.factors.p ?? examination.verified.rows).length;
      if (rows >= ROWS_PER_COMMIT || batch.length >= RESULTS_PER_COMMIT) {
        this.#record(batch, now());
        [batch, rows] = [[], 0];
      }
      await setImmediate();
    }
    if (batch.length > 0) this.#record(batch, now());
    this.#examiner.forgetClosedUnits();
  }

  #record(batch: readonly Examined[], now: number): void {
    const { ledger, timing, log } = this.#options;
    const settled = ledger.transaction(() => settleAll(ledger, timing.settings, batch));
    for (const { member, unit, examination, as, quarantines } of settled) {
      this.counters[as]++;
      for (const quarantine of quarantines) log?.warn(quarantine, "worker quarantined");
      if (as === "discarded") continue;
      const { kind, spec } = ledger.searches.plan(unit.search);
      const about = { search: unit.search, worker: member.name, unit: kind.labels.describe(spec, unit.regions) };
      if (examination.type !== "good") {
        member.failed(now);
        log?.warn({ ...about, reason: examination.reason }, "unit failed");
        continue;
      }
      const { credit, rows, steps } = examination.verified;
      // A step whose residue is lost comes back at once, and says nothing of any speed.
      const share = steps ? steps.filter(({ outcome }) => outcome.type === "done").length / steps.length : 1;
      const cost = share * unit.cost;
      const { work } = steps?.[0] ? totalsOfSteps([{ p: steps[0].step.p, cost }]) : examination.verified;
      const amounts = { cost, work: Number(work), ghzDays: ghzDaysOfCredit(credit ?? 0n) };
      member.answered(unit.id, now);
      if (share === 0) member.progressAt = now;
      else member.finished(now, kind, share * pacedCostOf(kind, member.heartbeat, unit), examination.ran);
      const search = as === "recorded" ? unit.search : undefined;
      this.#rates.add(member, { search, workUnit: kind.labels.workUnit, amounts, ran: examination.ran });
      log?.debug({ ...about, rows: rows.length }, `unit ${as}`);
    }
  }
}
