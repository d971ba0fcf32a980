/**
 * An audit runs some of a worker's uncleared work again, on the coordinator's own CPU and beside its event loop, to see
 * whether the factors that the work lacks are there. Audits are not in the ledger: after a restart a check begins another.
 */
import { randomUUID } from "node:crypto";
import { PROTOCOL_VERSION } from "@mfleet/protocol";
import type { AuditPlan, Kind, Random, Row } from "@mfleet/searches";
import type { Ledger } from "../ledger/ledger.ts";
import { rowsOfSweep } from "../ledger/stores/result-store.ts";
import { OwnCpu } from "../transport/own-cpu.ts";
import { isUnproven } from "./shortfall.ts";
import { tallyOf } from "./tally.ts";
import { examine } from "./verifier.ts";

/** All audits share a budget of six seconds of a CPU thread, which fills again at a twentieth of one. */
const FULL_BUDGET = 6e9;
const BUDGET_A_MS = 5e4;
/** Every audit gets this much, so that no worker's can use up another's. */
const LEAST_BUDGET = 2e8;

export interface Audit {
  readonly worker: number;
  /** How many of the missing factors are expected in what it runs. */
  readonly expected: number;
  readonly findings: { readonly search: number; readonly factors: readonly Row[] }[];
  error?: unknown;
}

/** What an audit runs of one search. */
interface Rerun {
  readonly search: number;
  readonly kind: Kind;
  /** As JSON. */
  readonly unit: unknown;
}

export class Auditor {
  readonly #ledger: Ledger;
  readonly #random: Random;
  readonly #wake: () => void;
  readonly #ended = new Set<Audit>();
  readonly #cpu: OwnCpu;
  #budget = FULL_BUDGET;
  #budgetAt = 0;

  constructor(ledger: Ledger, random: Random, wake: () => void) {
    this.#ledger = ledger;
    this.#cpu = new OwnCpu(ledger.residues);
    this.#random = random;
    this.#wake = wake;
  }

  /** Gives `undefined` if the worker's uncleared work needs no audit, or is too deep for one. */
  begin(worker: number, now: number): Audit | undefined {
    const receipts = this.#ledger.receipts.unclearedOf(worker);
    if (!receipts.some(({ isShort }) => isShort) && !this.#isEarly(worker, receipts)) return undefined;
    this.#budget = Math.min(FULL_BUDGET, this.#budget + BUDGET_A_MS * (now - this.#budgetAt));
    this.#budgetAt = now;
    const { searches } = this.#ledger;
    const byJob = [
      ...searches.byJob(receipts.map((each) => ({ ...each, selection: searches.selectionOf(each.search) }))),
    ];
    const budget = Math.max(LEAST_BUDGET, this.#budget) / byJob.length;
    const plans = byJob.map(([{ checker }, own]) => checker.planAudit(own, budget, this.#random));
    const pieces = plans.flatMap((plan) => plan.pieces);
    if (pieces.length === 0) return undefined;
    const sum = (amount: "cost" | "missing"): number => plans.reduce((total, plan) => total + plan[amount], 0);
    this.#budget = Math.max(0, this.#budget - sum("cost"));

    const reruns = [...new Set(pieces.map(({ search }) => search))].map((search) => this.#rerunOf(search, pieces));
    const audit: Audit = { worker, expected: sum("missing"), findings: [] };
    void this.#run(audit, reruns);
    return audit;
  }

  ended(): Audit[] {
    return [...this.#ended];
  }

  /** A new factor becomes a row of its search, and the ledger quarantines the worker that missed it. */
  enter({ findings }: Audit): void {
    const ledger = this.#ledger;
    for (const { search, factors } of findings) {
      const held = ledger.ofSearchForm(search).factors;
      const rows = factors.filter(([p, q]) => !held.within({ from: p, to: p }).some(([, known]) => known === q));
      if (rows.length === 0) continue;
      if (ledger.searches.kindOfDeleted(search)) held.add(null, rows);
      else {
        const { kind, spec } = ledger.searches.plan(search);
        ledger.addFindings(search, { rows, factors: rows, stops: kind.cutter.stopsOf(spec, rows) });
      }
    }
  }

  forget(audit: Audit): void {
    this.#ended.delete(audit);
  }

  close(): Promise<void> {
    return this.#cpu.close();
  }

  /** A search that has more to come would let these units' lines leave before its count could tell. */
  #isEarly(worker: number, receipts: readonly { readonly search: number }[]): boolean {
    const { searches, workers } = this.#ledger;
    if (receipts.length === 0 || !isUnproven(tallyOf(workers.tallyOf(worker)).shortfall)) return false;
    const ending = searches.withoutWork();
    return receipts.some(({ search }) => !ending.includes(search));
  }

  #rerunOf(search: number, pieces: AuditPlan["pieces"]): Rerun {
    const regions = pieces
      .filter((piece) => piece.search === search)
      .map(({ from, to, depth }) => ({ from, to, depth }));
    const stops = regions.flatMap((region) => [...this.#ledger.results.stops(search, region)]);
    const { searches } = this.#ledger;
    const kind = searches.kindOf(search);
    const work = { form: searches.formOf(search), regions, selection: searches.selectionOf(search) };
    const unit = kind.checker.auditUnit(work, stops, this.#random);
    return { search, kind, unit: kind.job.unitSchema.encode(unit) };
  }

  async #run(audit: Audit, reruns: readonly Rerun[]): Promise<void> {
    try {
      for (const rerun of reruns) audit.findings.push({ search: rerun.search, factors: await this.#factorsOf(rerun) });
    } catch (error) {
      audit.error = error;
    }
    this.#ended.add(audit);
    this.#wake();
  }

  async #factorsOf({ kind, unit }: Rerun): Promise<readonly Row[]> {
    const id = randomUUID();
    const returned = await this.#cpu.compute({ protocol: PROTOCOL_VERSION, id, kind: kind.job.name, unit });
    const examination = await examine(kind, { id, unit: JSON.stringify(unit), firstResult: null }, { id, returned });
    if (examination.type !== "good") throw new Error(examination.reason);
    const { swept, factors } = examination.verified;
    return swept ? rowsOfSweep(swept.factors) : factors;
  }
}
