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
import type { Outcome, Transport } from "./transport.ts";

/** Hands jobs straight to an engine in this process. */
export class EmbeddedTransport implements Transport {
  readonly embedded = true;
  readonly #name: string;
  readonly #engine: Engine;
  readonly #session = randomUUID();
  readonly #waiting = new Map<string, UnitJob>();
  readonly #running = new Map<string, AbortController>();
  readonly #ended = new Map<string, Outcome>();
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

  async send(_session: string, jobs: readonly UnitJob[]): Promise<void> {
    for (const job of jobs) if (!this.#running.has(job.id) && !this.#ended.has(job.id)) this.#waiting.set(job.id, job);
    this.#startWaiting();
  }

  async collect(): Promise<Outcome[]> {
    return [...this.#ended.values()];
  }

  async remove(_session: string, ids: readonly string[]): Promise<void> {
    for (const id of ids) {
      this.#waiting.delete(id);
      this.#running.get(id)?.abort();
      this.#ended.delete(id);
    }
  }

  async instruct(): Promise<void> {}

  async keepOnly(): Promise<void> {}

  queues(): undefined {}

  async close(): Promise<void> {
    clearInterval(this.#timer);
    this.#onHeartbeat = undefined;
    this.#waiting.clear();
    for (const job of this.#running.values()) job.abort();
  }

  #startWaiting(): void {
    const before = this.#running.size;
    for (const [id, job] of this.#waiting) {
      if (this.#running.size >= UNITS_IN_FLIGHT) break;
      this.#waiting.delete(id);
      void this.#run(job);
    }
    if (this.#running.size > before) this.#beat();
  }

  async #run(job: UnitJob): Promise<void> {
    const { id } = job;
    const controller = new AbortController();
    this.#running.set(id, controller);
    const outcome = await computeJob(job, this.#engine, controller.signal).then(
      (returned) => ({ id, returned }),
      (error) => ({ id, error: messageOf(error) }),
    );
    this.#running.delete(id);
    if (!controller.signal.aborted) this.#ended.set(id, outcome);
    this.#startWaiting();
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
