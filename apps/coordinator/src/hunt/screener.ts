/**
 * The trial factoring of hunts. A hunt's whole range is pending from the start, but held back. The screener takes the
 * next part of it, submits a `deepen` as the hunt's child if an open exponent there is not as deep as pays on this fleet,
 * and releases the part for testing once that is done.
 *
 * It decides from the ledger alone, so a restart loses nothing, and a part that is reopened is screened again.
 */
import { min, type Range } from "@mfleet/math";
import { DeepenSpec } from "@mfleet/protocol";
import {
  bandOf,
  factoringCost,
  HELD_BACK,
  huntDepth,
  overlapOf,
  type Speeds,
  subtractRanges,
  withoutEmptyFront,
} from "@mfleet/searches";
import { type Context, change } from "../context.ts";
import { exponentsIn, LISTING_WIDTH, stretchesOf } from "../exponents/statuses.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Plan, SearchRecord } from "../ledger/stores/search-store.ts";
import { freshAt } from "../ledger/stores/work-store.ts";
import { speedsOf } from "./speeds.ts";

const RELEASED = 0;
/** Trial factoring keeps this far ahead of the tests, so that they never wait, and its depth follows the fleet. */
const REGIONS_AHEAD = 2;
/** A child lasts the fleet about this long at most, unless that leaves a worker fewer exponents than this. */
const CHILD_SECONDS = 600;
const EXPONENTS_A_WORKER = 8;
/** A second or so of reading the ledger. */
const WIDEST_PART = 1n << 22n;

interface Part extends Range {
  /** The depth that some of its exponents lack, if any does. */
  readonly toBits: number | undefined;
}

async function frontOf(
  ledger: Ledger,
  { selection }: Plan,
  { from, to }: Range,
  speeds: Speeds,
  workers: number,
): Promise<Part> {
  const front = { from, to: min(min(to, bandOf(Number(from)).to), from + WIDEST_PART) };
  const toBits = huntDepth(Number(from), speeds);
  let [lacking, cost] = [0, 0];
  for await (const stretch of stretchesOf(ledger.mersenne, front, LISTING_WIDTH)) {
    for (const { p, status } of exponentsIn(stretch)) {
      if (status.state !== "open" || status.bits >= toBits || selection?.has(p) === false) continue;
      cost += factoringCost(Number(p), status.bits, toBits);
      const isFull = ++lacking >= EXPONENTS_A_WORKER * workers && cost >= CHILD_SECONDS * speeds.factoring;
      if (isFull) return { from, to: p, toBits };
    }
  }
  return { ...front, toBits: lacking > 0 ? toBits : undefined };
}

export class Screener {
  readonly #context: Context;
  readonly #ledger: Ledger;
  readonly #runs: (search: number) => boolean;
  #tending?: Promise<void>;
  #isStopped = false;

  constructor(context: Context, runs: (search: number) => boolean) {
    this.#context = context;
    this.#ledger = context.ledger;
    this.#runs = runs;
    const { dispatcher, log } = context;
    dispatcher?.on("round", () => {
      if (dispatcher.fault || this.#isStopped) return;
      this.#tending ??= this.#tendAll()
        .catch((error) => log?.error({ err: error }, "a hunt could not be taken further"))
        .finally(() => {
          this.#tending = undefined;
        });
    });
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#tending;
  }

  async #tendAll(): Promise<void> {
    for (const id of this.#ledger.searches.runnableIdsOf("perfect")) if (this.#runs(id)) await this.#tend(id);
  }

  /** Gives the hunt, if it runs and waits for no child. */
  #free(id: number): SearchRecord | undefined {
    const { searches } = this.#ledger;
    const isFree = searches.runnableIdsOf("perfect").includes(id) && searches.unfinishedChildrenOf(id).length === 0;
    return isFree && !this.#isStopped ? searches.get(id) : undefined;
  }

  async #tend(id: number): Promise<void> {
    const { searches, work } = this.#ledger;
    if (!this.#free(id)) return;
    const child = searches.lastChildOf(id);
    if (child) this.#release(id, DeepenSpec.parse(JSON.parse(child.briefSpec)).exponents);

    if (work.pendingAt(id, RELEASED, REGIONS_AHEAD).length === REGIONS_AHEAD) return;
    const [next] = work.pendingAt(id, HELD_BACK, 1);
    const workers = next ? (this.#context.dispatcher?.roster.trusted() ?? []) : [];
    const speeds = speedsOf(workers);
    if (!next || !speeds) return;
    const plan = searches.plan(id);
    const { toBits, ...exponents } = await frontOf(this.#ledger, plan, next.region, speeds, workers.length);
    const hunt = this.#free(id);
    if (!hunt) return;
    if (toBits === undefined) return this.#release(id, exponents);
    const [{ priority }, selection] = [hunt, plan.kind.cutter.selectionOf(plan.spec)];
    change(this.#context, () => {
      searches.adopt(hunt, this.#ledger.createSearch({ kind: "deepen", exponents, selection, toBits, priority }));
      searches.setState(id, "running");
    });
  }

  #release(id: number, exponents: Range): void {
    const { searches, work } = this.#ledger;
    const parts = work.pendingWithin(id, exponents).filter(({ position }) => position === HELD_BACK);
    if (parts.length === 0) return;
    const plan = searches.plan(id);
    change(this.#context, () => {
      for (const pending of parts) {
        work.removePending(pending);
        const rest = subtractRanges(pending.region, [exponents]).flatMap((part) =>
          withoutEmptyFront(part, plan.selection),
        );
        work.addPending(plan, withoutEmptyFront(overlapOf(pending.region, exponents), plan.selection), () =>
          freshAt(RELEASED),
        );
        work.addPending(plan, rest, () => pending);
      }
    });
  }
}
