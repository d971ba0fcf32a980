/**
 * Decides where each result is examined: on the event loop, or in a thread if it is wide or one of a crowd. A long
 * examination, such as a repeated Lucas-Lehmer test, goes on beside the rounds, so that it stalls no worker.
 */
import type { Range } from "@mfleet/math";
import type { Ledger } from "../ledger/ledger.ts";
import type { OpenUnit } from "../ledger/stores/work-store.ts";
import type { Outcome } from "../transport/transport.ts";
import type { Member } from "./member.ts";
import { type Examination, examine } from "./verifier.ts";
import { type Case, examineInThread } from "./verifier-threads.ts";

/** How long a round waits for an examination. */
const PATIENCE_MS = 1000;
/** Each takes a few milliseconds of every turn of the event loop, which requests then wait for. */
const MAX_SET_ASIDE = 4;

/**
 * Fewer results than this are verified in less time than a thread takes to start.
 * Rounds grow as the event loop falls behind, so the threads take over as they are needed.
 */
export const CROWD = 12;
/** Narrow results cross to a thread this many at a time, since it waits for the event loop between messages. */
const PARCEL = 16;

/** An outcome, with the open unit that it answers. */
export interface Answer {
  readonly member: Member;
  readonly outcome: Outcome;
  readonly unit: OpenUnit;
}

interface SetAside {
  readonly member: Member;
  readonly lastArrival: number;
  examination?: Examination;
}

export class Examiner {
  readonly #ledger: Ledger;
  readonly #wake: (member: Member) => void;
  /** By unit. Its result stays in its worker's queue, and so is collected again. */
  readonly #setAside = new Map<string, SetAside>();
  /** For one round: a transport may give the same outcome again, and a thread that failed must then be tried anew. */
  readonly #begun = new Map<Outcome, Promise<Examination>>();
  #lastArrival = 0;

  constructor(ledger: Ledger, wake: (member: Member) => void) {
    this.#ledger = ledger;
    this.#wake = wake;
  }

  /** Whether a job of this worker is waiting for the coordinator. */
  keepsWaiting(member: Member): boolean {
    return member.checksBeingExamined.size > 0 || [...this.#setAside.values()].some((entry) => entry.member === member);
  }

  /** The examination of a unit knew the factors up to this arrival, at least. */
  lastArrivalFor({ id }: OpenUnit): number {
    return this.#setAside.get(id)?.lastArrival ?? this.#lastArrival;
  }

  forgetClosedUnits(): void {
    for (const [id, { examination }] of this.#setAside) {
      if (examination && !this.#ledger.work.unit(id)) this.#setAside.delete(id);
    }
  }

  /** Lets the threads work on a round's results at once, while it records them one after another. */
  begin(answers: readonly Answer[], isCrowd: boolean): void {
    this.#begun.clear();
    if (answers.length > 0) this.#lastArrival = this.#ledger.arrivals.last().id;
    const parcel: Case[] = [];
    for (const answer of answers) {
      const { outcome } = answer;
      if (!this.#setAside.has(outcome.id)) {
        const { validator } = this.#ledger.searches.plan(answer.unit.search).kind;
        const { exponents: spans, isHeavy } = validator.needsOf(answer.unit.regions);
        const [first, last] = [spans[0], spans.at(-1)];
        if (!first || !last) continue;
        const caseOf = (): Case => this.#caseOf(answer.unit, outcome, { from: first.from, to: last.to });
        if (isHeavy) this.#send([caseOf()]);
        // Between a few scattered exponents may lie millions of known factors, which would all have to cross.
        else if (isCrowd && spans.length === 1) parcel.push(caseOf());
      }
      if (parcel.length >= PARCEL) this.#send(parcel.splice(0));
    }
    if (parcel.length > 0) this.#send(parcel);
  }

  #caseOf({ id, search, unit, firstResult }: OpenUnit, outcome: Outcome, exponents: Range): Case {
    const known = this.#ledger.ofSearchForm(search).factors.packedWithin(exponents);
    return { kind: this.#ledger.searches.plan(search).spec.kind, unit: { id, unit, firstResult }, outcome, known };
  }

  #send(cases: readonly Case[]): void {
    const all = examineInThread(cases);
    for (const [index, { outcome }] of cases.entries()) {
      const examining = all.then((examinations) => examinations[index] as Examination);
      // The round meets any failure when it comes to this result.
      examining.catch(() => {});
      this.#begun.set(outcome, examining);
    }
  }

  #examineHere(unit: OpenUnit, outcome: Outcome): Promise<Examination> {
    const { kind } = this.#ledger.searches.plan(unit.search);
    const { factors } = this.#ledger.ofSearchForm(unit.search);
    return examine(kind, unit, outcome, (exponents) => factors.within(exponents));
  }

  /** Gives `undefined` for as long as the examination is set aside. Its end wakes the worker and the dispatcher. */
  async examine(member: Member, unit: OpenUnit, outcome: Outcome): Promise<Examination | undefined> {
    const earlier = this.#setAside.get(unit.id);
    if (earlier) return earlier.examination;
    const examining = this.#begun.get(outcome) ?? this.#examineHere(unit, outcome);
    if (this.#setAside.size >= MAX_SET_ASIDE) return examining;

    let timer: NodeJS.Timeout | undefined;
    const patience = new Promise<undefined>((resolve) => {
      timer = setTimeout(() => resolve(undefined), PATIENCE_MS);
    });
    const prompt = await Promise.race([examining, patience]).finally(() => clearTimeout(timer));
    if (prompt) return prompt;

    const entry: SetAside = { member, lastArrival: this.#lastArrival };
    this.#setAside.set(unit.id, entry);
    void examining
      .then((examination) => Object.assign(entry, { examination }))
      // The ledger could not be read. The result is collected again, and that round meets the fault.
      .catch(() => this.#setAside.delete(unit.id))
      .then(() => this.#wake(member));
    return undefined;
  }
}
