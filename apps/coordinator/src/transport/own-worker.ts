import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { cardMarksOf, computeJob, type Engine, type Rig, stepThreadsOf } from "@mfleet/engine";
import {
  HEARTBEAT_MS,
  type Heartbeat,
  PROTOCOL_VERSION,
  type Residues,
  UNITS_IN_FLIGHT,
  type UnitJob,
  VERSION,
} from "@mfleet/protocol";
import { messageOf } from "../errors.ts";
import type { Queues } from "./transport.ts";

const FAILURE_LENGTH = 200;

/** One device of the coordinator's own, working on its queue. */
export class OwnWorker {
  readonly session: string = randomUUID();
  readonly #name: string;
  readonly #engine: Engine;
  readonly #queues: Queues;
  readonly #residues: Residues;
  readonly #rig?: Rig;
  readonly #running = new Map<string, AbortController>();
  #onHeartbeat?: (heartbeat: Heartbeat) => void;
  #cardMarks?: string[];
  #timer?: NodeJS.Timeout;

  /** `rig` is given if it is one of several. */
  constructor(
    engine: Engine,
    queues: Queues,
    residues: Residues,
    onHeartbeat: (heartbeat: Heartbeat) => void,
    rig?: Rig,
  ) {
    this.#engine = engine;
    this.#queues = queues;
    this.#residues = residues;
    this.#onHeartbeat = onHeartbeat;
    this.#rig = rig;
    this.#name = `${hostname()}/${engine.info.label}`;
  }

  async start(): Promise<void> {
    this.#cardMarks = await cardMarksOf(this.#name);
    if (this.#onHeartbeat) this.#timer = setInterval(() => this.#beat(), HEARTBEAT_MS);
    this.#beat();
  }

  abandon(ids: readonly string[]): void {
    for (const id of ids) this.#running.get(id)?.abort();
  }

  /** With a failure it says farewell, so that its units go to the other devices at once, and are not blamed. */
  stop(failure?: Error): void {
    if (failure) this.#beat({ leaving: true, failure: failure.message.slice(0, FAILURE_LENGTH) });
    clearInterval(this.#timer);
    this.#onHeartbeat = undefined;
    this.abandon([...this.#running.keys()]);
  }

  async startWaiting(): Promise<void> {
    const isWanted = (id: string): boolean => !this.#running.has(id);
    const jobs = await this.#queues.take(this.session, isWanted, UNITS_IN_FLIGHT);
    // Another call may have started some meanwhile.
    const started = jobs.filter(({ id }) => isWanted(id)).slice(0, UNITS_IN_FLIGHT - this.#running.size);
    if (started.length === 0 || !this.#onHeartbeat) return;
    for (const job of started) void this.#run(job);
    this.#beat();
  }

  async #run(job: UnitJob): Promise<void> {
    const { id } = job;
    const controller = new AbortController();
    const { signal } = controller;
    this.#running.set(id, controller);
    const outcome = await computeJob(job, this.#engine, signal, this.#residues).then(
      (returned) => ({ id, returned }),
      async (error) => {
        if (!signal.aborted && this.#rig && !(await this.#rig.survives(this.#engine, error))) this.stop(error);
        return { id, error: messageOf(error) };
      },
    );
    if (!signal.aborted) await this.#queues.end(this.session, outcome);
    this.#running.delete(id);
    await this.startWaiting();
    this.#beat();
  }

  #beat(farewell?: Pick<Heartbeat, "leaving" | "failure">): void {
    this.#onHeartbeat?.({
      protocol: PROTOCOL_VERSION,
      version: VERSION,
      session: this.session,
      name: this.#name,
      host: hostname(),
      cardMarks: this.#cardMarks,
      engine: this.#engine.info,
      stepThreads: stepThreadsOf(this.#engine),
      duty: this.#engine.duty(),
      units: [...this.#running.keys()],
      ...farewell,
    });
  }
}
