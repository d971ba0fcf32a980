/** Computes the steps that are the coordinator's own, on its CPU and beside the rounds. One that a crash cuts short is run again. */
import { isDeepStrictEqual } from "node:util";
import { PROTOCOL_VERSION, STEPS_JOB, type Step, StepsResult } from "@mfleet/protocol";
import { type Answered, stepsInHand } from "@mfleet/searches";
import type { Logger } from "pino";
import { layBlames } from "../dispatch/faults.ts";
import { type Member, takersOf } from "../dispatch/member.ts";
import { messageOf, StorageError } from "../errors.ts";
import { BatchTotals } from "../ledger/batch-totals.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { ChainRecord } from "../ledger/stores/chain-store.ts";
import type { SearchRecord } from "../ledger/stores/search-store.ts";
import { OWN_THREADS, OwnCpu } from "../transport/own-cpu.ts";
import { totalsOfSteps } from "./step-totals.ts";

/** Of a worker's step that the coordinator takes over: a few seconds. */
const TAKEN_OVER_COST = 3e9;
const MOST_FAILURES = 3;
const SWEEP_MS = 3_600_000;
/** A second for each thread is ready when the first ends. */
const AT_ONCE = 2 * OWN_THREADS;

export class OwnSteps {
  readonly #ledger: Ledger;
  readonly #log: Logger | undefined;
  readonly #wake: () => void;
  readonly #cpu: OwnCpu;
  readonly #closing = new AbortController();
  /** These two are by search and exponent. */
  readonly #running = new Map<string, Promise<void>>();
  readonly #failures = new Map<string, number>();
  #sweptAtMs = Number.NEGATIVE_INFINITY;

  constructor({ ledger, log }: { ledger: Ledger; log?: Logger }, wake: () => void) {
    this.#ledger = ledger;
    this.#log = log;
    this.#wake = wake;
    this.#cpu = new OwnCpu(ledger.residues);
  }

  /** Starts as many as there is room for. `workers` are all that may be given work. */
  review(searches: readonly SearchRecord[], workers: readonly Member[]): void {
    // A search that always has steps waiting must not keep every place from the others.
    const countOf = ({ id }: SearchRecord): number =>
      [...this.#running.keys()].filter((key) => key.startsWith(`${id} `)).length;
    for (const search of searches.toSorted((a, b) => countOf(a) - countOf(b))) {
      const { kind } = this.#ledger.searches.plan(search.id);
      if (!kind.chaining) continue;
      if (kind.chaining.needsNoTaker && workers.length > 0 && takersOf(kind, workers).length === 0)
        this.#ledger.transaction(() => this.#takeOver(search));
      for (const p of this.#ledger.chainStore.ownOf(search.id, AT_ONCE)) this.#start(search, p);
    }
    if (performance.now() < this.#sweptAtMs + SWEEP_MS) return;
    this.#sweptAtMs = performance.now();
    this.#ledger.chains.held.sweep(this.#closing.signal).catch((error) => this.#log?.warn(messageOf(error)));
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#cpu.close();
    await Promise.all(this.#running.values());
  }

  #takeOver(search: SearchRecord): void {
    const { chains, chainStore } = this.#ledger;
    for (let count = chainStore.ownOf(search.id, AT_ONCE).length; count < AT_ONCE; count++) {
      if (!chains.takeOverNext(search)) return;
      this.#wake();
    }
  }

  #start({ id, state }: SearchRecord, p: number): void {
    const key = `${id} ${p}`;
    if (this.#running.size >= AT_ONCE || this.#running.has(key)) return;
    const chain = this.#ledger.chainStore.get(id, p);
    const planned = chain && this.#ledger.chains.procedureOf(id).next(chain.state, stepsInHand(chain), TAKEN_OVER_COST);
    if (!chain || !planned) return;
    if (state === "queued") this.#ledger.searches.setState(id, "running");
    const run = async (): Promise<void> => {
      const answered = await this.#compute(planned.step);
      if (this.#closing.signal.aborted) return;
      this.#ledger.transaction(() => this.#record(chain, answered, planned.cost));
      this.#failures.delete(key);
      this.#wake();
    };
    const ended = run()
      .catch((error) => this.#fail(id, key, p, error))
      .catch((error) => this.#log?.error(messageOf(error)))
      .finally(() => this.#running.delete(key));
    this.#running.set(key, ended);
  }

  async #compute(step: Step): Promise<Answered> {
    const job = { protocol: PROTOCOL_VERSION, id: "own", kind: STEPS_JOB, unit: { steps: [step] } };
    const [outcome] = StepsResult.parse((await this.#cpu.compute(job)).result);
    if (!outcome || outcome.type === "faulty") throw new Error("its check failed again and again");
    return { step, outcome };
  }

  /** The outcome counts only if the chain is still as it was when the step was planned. */
  #record(chain: ChainRecord, answered: Answered, cost: number): void {
    const [ledger, { search, p }] = [this.#ledger, chain];
    if (!isDeepStrictEqual(ledger.chainStore.get(search, p), chain)) return;
    const fault = ledger.chains.faultOf(answered);
    if (fault) throw new Error(fault);
    const { blames } = ledger.chains.accept(search, answered, undefined);
    const sums = new BatchTotals(ledger);
    if (cost > 0) sums.add(search, totalsOfSteps([{ p, cost }]));
    sums.flush();
    for (const quarantine of layBlames(ledger, blames)) this.#log?.warn(quarantine, "worker quarantined");
  }

  /** The next tick tries again. A full disk is no fault of the search's. */
  #fail(search: number, key: string, p: number, error: unknown): void {
    if (this.#closing.signal.aborted || error instanceof StorageError) return;
    const reason = `the coordinator's own step on M${p} failed: ${messageOf(error)}`;
    this.#log?.warn({ search }, reason);
    const failures = (this.#failures.get(key) ?? 0) + 1;
    this.#failures.set(key, failures);
    if (failures < MOST_FAILURES) return;
    this.#failures.delete(key);
    const ledger = this.#ledger;
    if (ledger.chainStore.get(search, p)) ledger.transaction(() => ledger.reopener.halt(search, "failed", reason));
    this.#wake();
  }
}
