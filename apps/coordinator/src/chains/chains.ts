/**
 * Moves chains on in the ledger. Every change belongs inside a transaction.
 *
 * Invariant: a chain whose next step is a worker's has a pending region, one whose next step is the coordinator's is
 * marked as own, and any other has steps in hand, each in an open unit.
 */
import { isDeepStrictEqual } from "node:util";
import { residueBytesOf } from "@mfleet/math";
import { inputsOf, type ResidueId, type SearchSpec, type Step, StepsUnit } from "@mfleet/protocol";
import {
  type Advance,
  type Answered,
  type Blame,
  CHAIN_POSITION,
  type Cut,
  type Findings,
  faultsOf,
  type History,
  type Procedure,
  regionOfChain,
  stepsInHand,
} from "@mfleet/searches";
import { primeFound } from "../alerts/prime-alert.ts";
import type { ChainRecord } from "../ledger/stores/chain-store.ts";
import type { SearchRecord } from "../ledger/stores/search-store.ts";
import type { Stores } from "../ledger/stores/stores.ts";
import { freshAt, type OpenUnit, type WorkState } from "../ledger/stores/work-store.ts";
import type { ResidueStore } from "../residues/residue-store.ts";
import { HeldResidues } from "./held-residues.ts";
import { Pminus1Runs } from "./pminus1-runs.ts";

type Ledger = Stores & {
  readonly residues: ResidueStore;
  readonly reopener: { halt(search: number, state: "failed", error: string): void };
  addFindings(search: number, findings: Findings): void;
  historyOf(spec: SearchSpec, search: SearchRecord): History;
};

/** How a chain's last step fared, if it came to nothing. */
type Setbacks = Pick<WorkState, "strikes" | "failedOn">;
const NO_SETBACKS: Setbacks = { strikes: 0, failedOn: [] };

/** What a step's outcome came to. */
export interface Accepted {
  /** Of the work that was done. */
  readonly cost: number;
  readonly blames: readonly Blame[];
}

/** Steps have been through JSON on their way, which drops what is undefined. */
const isSame = (a: Step, b: Step): boolean =>
  isDeepStrictEqual(JSON.parse(JSON.stringify(a)), JSON.parse(JSON.stringify(b)));

function released(chain: ChainRecord, step: Step): ChainRecord {
  return { ...chain, inHand: chain.inHand.filter((held) => !isSame(held.step, step)) };
}

export class Chains {
  readonly held: HeldResidues;
  readonly pminus1: Pminus1Runs;
  readonly #ledger: Ledger;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
    this.held = new HeldResidues(ledger, (search) => this.procedureOf(search));
    this.pminus1 = new Pminus1Runs(ledger, this.held);
  }

  procedureOf(search: number): Procedure {
    const { chaining } = this.#ledger.searches.plan(search).kind;
    if (!chaining) throw new Error(`search ${search} has no chains`);
    return chaining.procedure;
  }

  /** The room for a new chain, beside what those under way will yet take. */
  freeBytes(): number {
    return Math.max(0, this.#ledger.residues.freeBytes() - this.#ledger.chainStore.reservedBytes());
  }

  /** Keeps what a cut has done to a chain. The cut's own `rest` has any pending region that it still needs. */
  keepCut(search: number, { chain }: Cut): void {
    if (chain) this.#save({ faults: 0, ...chain, search });
  }

  /** Makes the next step of a search the coordinator's, which plans it again. Gives false if there is none for now. */
  takeOverNext(search: SearchRecord): boolean {
    const ledger = this.#ledger;
    const { id } = search;
    const plan = ledger.searches.plan(id);
    const pending = ledger.work.retries(id)[0] ?? ledger.work.nextPending(id);
    if (!pending) return false;
    const history = ledger.historyOf(plan.spec, search);
    const { taken, rest, findings, chain, mustWait } = plan.kind.cutter.cut(plan.spec, pending.region, 0, history);
    ledger.work.removePending(pending);
    ledger.work.addPending(plan, rest, () => freshAt(pending.position));
    if (findings) ledger.addFindings(id, findings);
    const [record, step] = [chain && { faults: 0, ...chain, search: id }, taken[0]?.step];
    if (record) this.#save(step ? released(record, step) : record, step !== undefined);
    // The coordinator has one step of a chain at a time, though stage 2 of P-1 offers many.
    if (record) this.#unpend(id, record.p);
    return !mustWait;
  }

  /** For a unit that has closed without a result. */
  handBack({ search, unit }: OpenUnit, setbacks: Setbacks): void {
    for (const step of StepsUnit.parse(JSON.parse(unit)).steps) {
      const chain = this.#ledger.chainStore.get(search, step.p);
      if (!chain) continue;
      // Steps of one chain may fail side by side, and the last must not wipe out the strikes of the others.
      const [other = NO_SETBACKS] = this.#ledger.work.pendingOfExponent(search, BigInt(step.p));
      const strikes = Math.max(other.strikes, setbacks.strikes);
      this.#place(released(chain, step), { strikes, failedOn: [...other.failedOn, ...setbacks.failedOn] });
    }
  }

  /** Why an outcome cannot be believed, by what is on the disk. */
  faultOf({ step, outcome }: Answered): string | undefined {
    const isHeld = (residue: ResidueId): boolean => this.#ledger.residues.has(step.p, residue);
    if (outcome.type === "done" && !outcome.residues.every(isHeld)) return `a residue of M${step.p} did not arrive`;
    if (outcome.type === "missing" && (isHeld(outcome.residue) || !inputsOf(step).includes(outcome.residue)))
      return `a residue of M${step.p} could not be fetched`;
    return undefined;
  }

  /** `worker` is none for the coordinator's own step, which is never in hand. */
  accept(search: number, { step, outcome }: Answered, worker: number | undefined): Accepted {
    const before = this.#ledger.chainStore.get(search, step.p);
    const held = before?.inHand.find((each) => isSame(each.step, step));
    if (outcome.type === "done") this.held.mayDrop(step.p, outcome.residues, search);
    if (!before || (worker !== undefined && !held)) return { cost: 0, blames: [] };

    const faults = faultsOf({ step, outcome });
    if (faults > 0) this.#ledger.searches.addFaults(search, faults);
    const chain = { ...released(before, step), faults: before.faults + faults };
    const procedure = this.procedureOf(search);
    if (outcome.type === "faulty") {
      this.#place(chain, { strikes: 0, failedOn: worker === undefined ? [] : [worker] });
      return { cost: 0, blames: [] };
    }
    const advance =
      outcome.type === "missing"
        ? procedure.lose(chain.state, outcome.residue)
        : procedure.accept(chain.state, { step, outcome, worker });
    // Work that turned out wrong shows among the errors, also where nobody can be blamed for it.
    const { blames = [] } = advance;
    if (blames.length > 0) this.#ledger.searches.addFaults(search, blames.length);
    this.advance({ ...chain, faults: chain.faults + blames.length }, advance);
    return { cost: outcome.type === "done" ? (held?.cost ?? 0) : 0, blames };
  }

  /** Its blames are the caller's to lay. */
  advance(chain: ChainRecord, { state, findings, concluded, news, failure }: Advance<unknown>): void {
    const { search, p } = chain;
    const ledger = this.#ledger;
    this.held.mayDrop(p, this.procedureOf(search).residuesOf(chain.state), search);
    if (state === undefined) this.#end(chain);
    else this.#place({ ...chain, state });
    if (concluded) ledger.conclusions.add(search, p, concluded);
    if (concluded?.conclusion.type === "pminus1") this.pminus1.noteRun(p);
    if (findings) ledger.addFindings(search, findings);
    if (news) ledger.alerts.raise(primeFound(p, news, search));
    if (failure) ledger.reopener.halt(search, "failed", failure);
  }

  /** For workers that have just gone into quarantine, and hold no units. */
  distrust(workers: readonly number[]): void {
    for (const chain of this.#ledger.chainStore.all()) {
      const procedure = this.procedureOf(chain.search);
      const state = workers.reduce((trusted, worker) => procedure.distrust(trusted, worker), chain.state);
      if (state !== chain.state) this.advance(chain, { state });
    }
  }

  /** Gives up the chains of a search that is cancelled or deleted. */
  endAllOf(search: number): void {
    for (const chain of this.#ledger.chainStore.ofSearch(search)) this.#end(chain);
  }

  /** Forgets how their steps have fared, but not whom they avoid. */
  forgive(search: number): void {
    for (const chain of this.#ledger.chainStore.ofSearch(search)) this.#place(chain);
  }

  #end({ search, p }: ChainRecord): void {
    this.#ledger.chainStore.remove(search, p);
    this.#unpend(search, p);
    this.held.tidy([p]);
  }

  #unpend(search: number, p: number): void {
    const { work } = this.#ledger;
    for (const pending of work.pendingOfExponent(search, BigInt(p))) work.removePending(pending);
  }

  /** Saves it, and pends it if it has a step for a worker. */
  #place(chain: ChainRecord, { strikes, failedOn }: Setbacks = NO_SETBACKS): void {
    const { search, p } = chain;
    const planned = this.#save(chain);
    this.#unpend(search, p);
    if (!planned || planned.isOwn) return;
    // The planner gives a region to a worker on which it has not failed, which is just what avoiding asks for.
    const avoided = [...(planned.avoid ?? []), ...failedOn];
    const state = {
      position: CHAIN_POSITION,
      strikes,
      failedOn: [...new Set(avoided.reverse())].reverse(),
    };
    this.#ledger.work.addPending(this.#ledger.searches.plan(search), [regionOfChain(BigInt(p))], () => state);
  }

  #save(chain: ChainRecord, isTakenOver = false): ReturnType<Procedure["next"]> {
    const { state, p } = chain;
    const procedure = this.procedureOf(chain.search);
    const planned = procedure.next(state, stepsInHand(chain), 0);
    const toCome = Math.max(0, procedure.mostResiduesOf(state) - procedure.residuesOf(state).length);
    this.#ledger.chainStore.put(chain, {
      isOwn: isTakenOver || planned?.isOwn === true,
      // The steps in hand are counted with their units.
      cost: Math.max(
        0,
        chain.inHand.reduce((left, { cost }) => left - cost, procedure.costLeft(state)),
      ),
      reservedBytes: toCome * residueBytesOf(p),
    });
    return planned;
  }
}
