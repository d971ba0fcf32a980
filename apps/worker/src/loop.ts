/** A worker's life over either link: self-test, then units and orders until it is stopped. It also runs in a browser. */
import {
  type Heartbeat,
  type Orders,
  PROTOCOL_VERSION,
  type Residues,
  type UnitReturn,
  VERSION,
} from "@mfleet/protocol";
import type { Link, LinkedWorker, Log, OpenLink } from "./link.ts";
import { RemoteResidues } from "./remote-residues.ts";
import { aborted } from "./signals.ts";
import { Transfers } from "./transfers.ts";
import { Abandoned, Units } from "./units.ts";

const LABEL_LENGTH = 200;

/** An engine, as far as the loop knows it. */
export interface Device {
  readonly info: Heartbeat["engine"];
  /** Rejects unless the device is sound. What it gives is logged. */
  selfTest(): Promise<object>;
  computeJob(job: unknown, signal: AbortSignal, residues: Residues): Promise<UnitReturn>;
  /** How many steps it computes at once. It is given none, if absent. */
  readonly stepThreads?: number;
  /** Resolves if it is lost, which an idle worker would not notice otherwise. */
  readonly failed?: Promise<Error>;
  /** The percentage of the time in which it computes now. All of it, if absent. */
  duty?(): number;
}

export interface LoopOptions {
  readonly device: Device;
  readonly link: OpenLink;
  readonly name: string;
  readonly host: string;
  readonly cardMarks?: Heartbeat["cardMarks"];
  readonly log: Log;
  readonly stop: AbortSignal;
  /** Called at each answer from the coordinator's side. If it fails, so does the worker. */
  readonly onOrders?: (orders: Orders) => Promise<void> | void;
}

/** Resolves when `stop` has aborted and the units are handed back. Rejects if the worker cannot go on. */
export async function runLoop(options: LoopOptions): Promise<void> {
  const { device, log, stop } = options;
  log.info({ engine: device.info }, `Testing ${device.info.name}`);
  const passed = await Promise.race([device.selfTest(), aborted(stop)]);
  if (stop.aborted) return;
  log.info({ ...passed }, "Passed the self-test");
  await new Session(options).run();
}

/** Not `randomUUID`, which a page that came over plain HTTP lacks. */
const randomSession = (): string =>
  Array.from(crypto.getRandomValues(new Uint32Array(4)), (word) => word.toString(16).padStart(8, "0")).join("");

class Session implements LinkedWorker {
  readonly #options: LoopOptions;
  readonly #log: Log;
  readonly #id = randomSession();
  readonly #ending = new AbortController();
  readonly #units: Units;
  readonly #link: Link;
  #failure?: Error;
  #orders?: Orders;

  constructor(options: LoopOptions) {
    this.#options = options;
    this.#log = options.log;
    const exchange: Link["exchange"] = (packed, timeoutMs) => this.#link.exchange(packed, timeoutMs);
    const remote = new RemoteResidues(new Transfers({ exchange }, this.#id, this.#log, this.ending));
    this.#units = new Units((job, signal) =>
      remote.during(job, signal, (residues) => options.device.computeJob(job, signal, residues)),
    );
    this.#link = options.link(this);
    void options.device.failed?.then(({ message }) => this.#loseDevice(message));
  }

  get ending(): AbortSignal {
    return this.#ending.signal;
  }

  async run(): Promise<void> {
    await Promise.race([aborted(this.#options.stop), aborted(this.ending)]);
    this.#ending.abort();
    const units = this.#units.ids;
    const failure = this.#failure?.message.slice(0, LABEL_LENGTH);
    const closed = this.#link.close({ ...this.heartbeat(), leaving: true, failure });
    this.#units.abandon(units);
    await closed;
    this.#log.info({ units }, units.length > 0 ? "Handed units back and stopped" : "Stopped");
    if (this.#failure) throw this.#failure;
  }

  heartbeat(): Heartbeat {
    const { device, target, name, isGpu, software } = this.#options.device.info;
    return {
      protocol: PROTOCOL_VERSION,
      version: VERSION,
      session: this.#id,
      name: this.#options.name,
      host: this.#options.host.slice(0, LABEL_LENGTH),
      cardMarks: this.#options.cardMarks,
      engine: { device, target, name: name.slice(0, LABEL_LENGTH), isGpu, software },
      stepThreads: this.#options.device.stepThreads,
      units: this.#units.ids,
      duty: this.#options.device.duty?.(),
    };
  }

  async compute(id: string, job: unknown): Promise<UnitReturn> {
    const startedMs = performance.now();
    try {
      this.ending.throwIfAborted();
      const returned = await this.#units.compute(id, job);
      this.#log.debug({ unit: id, elapsedMs: Math.round(performance.now() - startedMs) }, "Computed a unit");
      return returned;
    } catch (error) {
      if (!(error instanceof Abandoned) && !this.ending.aborted) await this.#examineDevice(id, error as Error);
      throw error;
    }
  }

  obey(orders: Orders): void {
    if (this.ending.aborted) return;
    const { refusal, quarantine, paused, abandon } = orders;
    const before = this.#orders;
    this.#orders = orders;
    void this.#announce(orders, before === undefined);
    if (refusal) this.giveUp(new Error(`the coordinator refuses this worker: ${refusal}`));
    if (quarantine && !before?.quarantine) {
      this.#log.error({ reason: quarantine }, "Quarantined: no work until an operator runs mfleet release");
    }
    if (!quarantine && before?.quarantine) this.#log.info({}, "Released from quarantine");
    if (!paused !== !before?.paused) this.#log.info({}, paused ? "Paused by an operator" : "Resumed");
    this.#units.abandon(abandon);
  }

  giveUp(reason: Error): void {
    if (this.ending.aborted) return;
    this.#failure = reason;
    this.#ending.abort();
  }

  async #announce(orders: Orders, isFirst: boolean): Promise<void> {
    try {
      await this.#options.onOrders?.(orders);
      if (isFirst) this.#log.info({ ...this.#link.address, session: this.#id }, "Ready for work");
    } catch (error) {
      this.giveUp(error as Error);
    }
  }

  /** A unit failed. The self-test tells a bad unit, which the coordinator deals with, from a lost device. */
  async #examineDevice(unit: string, { message, cause }: Error): Promise<void> {
    const { device } = this.#options;
    this.#log.warn({ unit, reason: message }, "A unit failed; testing the device again");
    if (cause) this.#log.debug({ unit, cause }, "What the driver said");
    await device.selfTest().catch(() => this.#loseDevice(message));
  }

  #loseDevice(reason: string): void {
    const { device, name } = this.#options.device.info;
    this.giveUp(new Error(`${device} (${name}) has stopped working: ${reason}. Check its driver, cooling and power`));
  }
}
