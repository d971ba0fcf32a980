import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { cardMarksOf, computeJob, type Engine } from "@mfleet/engine";
import {
  HEARTBEAT_MS,
  type Heartbeat,
  PROTOCOL_VERSION,
  UNITS_IN_FLIGHT,
  type UnitJob,
  VERSION,
} from "@mfleet/protocol";
import { messageOf } from "../errors.ts";
import { MemoryQueues } from "./memory-queues.ts";
import { type Backend, changeQueue, type Supply } from "./transport.ts";

/** Queues in memory, one of which an engine in this process works on. */
export class EmbeddedBackend implements Backend {
  readonly embedded = true;
  readonly queues = new MemoryQueues();
  readonly #name: string;
  readonly #engine: Engine;
  readonly #session = randomUUID();
  readonly #running = new Map<string, AbortController>();
  #onHeartbeat?: (heartbeat: Heartbeat) => void;
  #cardMarks?: string[];
  #timer?: NodeJS.Timeout;

  constructor(engine: Engine) {
    this.#engine = engine;
    this.#name = `${hostname()}/${engine.info.label}`;
  }

  async start(onHeartbeat: (heartbeat: unknown) => void): Promise<void> {
    this.#cardMarks = await cardMarksOf(this.#name);
    this.#onHeartbeat = onHeartbeat;
    this.#timer = setInterval(() => this.#beat(), HEARTBEAT_MS);
    this.#beat();
  }

  problem(): undefined {}

  async supply(session: string, supply: Supply): Promise<void> {
    for (const id of supply.stale) this.#running.get(id)?.abort();
    await changeQueue(this.queues, session, supply);
    await this.#startWaiting();
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    this.#onHeartbeat = undefined;
    for (const job of this.#running.values()) job.abort();
  }

  async #startWaiting(): Promise<void> {
    const isWanted = (id: string): boolean => !this.#running.has(id);
    const jobs = await this.queues.take(this.#session, isWanted, UNITS_IN_FLIGHT);
    // Another call may have started some meanwhile.
    const started = jobs.filter(({ id }) => isWanted(id)).slice(0, UNITS_IN_FLIGHT - this.#running.size);
    if (started.length === 0 || !this.#onHeartbeat) return;
    for (const job of started) void this.#run(job);
    this.#beat();
  }

  async #run(job: UnitJob): Promise<void> {
    const { id } = job;
    const controller = new AbortController();
    this.#running.set(id, controller);
    const outcome = await computeJob(job, this.#engine, controller.signal).then(
      (returned) => ({ id, returned }),
      (error) => ({ id, error: messageOf(error) }),
    );
    if (!controller.signal.aborted) await this.queues.end(this.#session, outcome);
    this.#running.delete(id);
    await this.#startWaiting();
    this.#beat();
  }

  #beat(): void {
    this.#onHeartbeat?.({
      protocol: PROTOCOL_VERSION,
      version: VERSION,
      session: this.#session,
      name: this.#name,
      host: hostname(),
      cardMarks: this.#cardMarks,
      engine: this.#engine.info,
      duty: this.#engine.duty(),
      units: [...this.#running.keys()],
    });
  }
}
