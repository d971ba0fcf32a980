import type { UnitJob } from "@mfleet/protocol";
import type { Outcome, Queues } from "./transport.ts";

interface Queue {
  readonly open: Map<string, UnitJob>;
  readonly ended: Map<string, Outcome>;
}

/** The queues of a coordinator without Redis. After a restart the dispatcher fills them again from the ledger. */
export class MemoryQueues implements Queues {
  readonly #queues = new Map<string, Queue>();

  async add(session: string, jobs: readonly UnitJob[]): Promise<void> {
    const { open, ended } = this.#queueOf(session);
    for (const job of jobs) if (!ended.has(job.id)) open.set(job.id, job);
  }

  async take(session: string, isWanted: (id: string) => boolean, count: number): Promise<UnitJob[]> {
    return [...this.#queueOf(session).open.values()].filter(({ id }) => isWanted(id)).slice(0, count);
  }

  async end(session: string, outcome: Outcome): Promise<void> {
    const { open, ended } = this.#queueOf(session);
    open.delete(outcome.id);
    if (!ended.has(outcome.id)) ended.set(outcome.id, outcome);
  }

  async collect(session: string): Promise<Outcome[]> {
    return [...this.#queueOf(session).ended.values()];
  }

  async remove(session: string, ids: readonly string[]): Promise<void> {
    const { open, ended } = this.#queueOf(session);
    for (const id of ids) {
      open.delete(id);
      ended.delete(id);
    }
  }

  async keepOnly(sessions: ReadonlySet<string>): Promise<void> {
    for (const session of this.#queues.keys()) if (!sessions.has(session)) this.#queues.delete(session);
  }

  #queueOf(session: string): Queue {
    const queue = this.#queues.get(session) ?? { open: new Map(), ended: new Map() };
    this.#queues.set(session, queue);
    return queue;
  }
}
