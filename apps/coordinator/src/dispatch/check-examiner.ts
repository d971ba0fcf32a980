/**
 * Examines the answers to checks, each of which takes as long as ten units' results. In a crowd they take turns in one
 * thread, beside the rounds, so that no worker waits for its next unit behind them. An answer stays in its worker's queue
 * until its verdict is entered, so one whose examination fails is simply collected again.
 */
import type { UnitJob } from "@mfleet/protocol";
import { kindOf } from "@mfleet/searches";
import type { Outcome } from "../transport/transport.ts";
import type { Member } from "./member.ts";
import { type Examination, examine } from "./verifier.ts";
import { examineInThread } from "./verifier-threads.ts";

export interface CheckAnswer {
  readonly member: Member;
  readonly check: UnitJob;
  readonly outcome: Outcome;
}

export interface Verdict {
  readonly member: Member;
  readonly job: string;
  readonly examination: Examination;
}

export class CheckExaminer {
  readonly #wake: (member: Member, mustCollect: boolean) => void;
  #verdicts: Verdict[] = [];
  #turns = Promise.resolve();
  #isClosed = false;

  constructor(wake: (member: Member, mustCollect: boolean) => void) {
    this.#wake = wake;
  }

  /** Outside a crowd, the verdicts are ready when it resolves. */
  async examine(answers: readonly CheckAnswer[], isCrowd: boolean): Promise<void> {
    for (const { member, check, outcome } of answers) {
      const { id: job, kind } = check;
      if (member.checksBeingExamined.has(job)) continue;
      const unit = { id: job, unit: JSON.stringify(check.unit), firstResult: null };
      if (!isCrowd) {
        const examination = await examine(kindOf(kind), unit, outcome);
        this.#verdicts.push({ member, job, examination });
        continue;
      }
      member.checksBeingExamined.add(job);
      this.#turns = this.#turns.then(async () => {
        if (this.#isClosed) return;
        const [examination] = await examineInThread([{ kind, unit, outcome, known: [] }]).catch(() => []);
        if (examination) this.#verdicts.push({ member, job, examination });
        else member.checksBeingExamined.delete(job);
        this.#wake(member, !examination);
      });
    }
  }

  /** Gives those of some workers, each once. */
  takeVerdicts(isWanted: (member: Member) => boolean = () => true): Verdict[] {
    const taken = this.#verdicts.filter(({ member }) => isWanted(member));
    this.#verdicts = this.#verdicts.filter(({ member }) => !isWanted(member));
    for (const { member, job } of taken) member.checksBeingExamined.delete(job);
    return taken;
  }

  close(): void {
    this.#isClosed = true;
  }
}
