/** From Start until Stop: an engine, and the worker's loop on it over HTTP. */
import { openBrowserEngine } from "@mfleet/engine/browser";
import { computeJob, type Engine } from "@mfleet/engine/portable";
import { type Orders, POLL_MS, UnitJob, type UnitReturn } from "@mfleet/protocol";
import { httpLink, type Log, runLoop } from "@mfleet/worker/portable";
import type { Phase, Start, Status } from "../messages.ts";
import type { Contribution } from "./contribution.ts";

const log: Log = {
  debug() {},
  info: (fields, message) => console.info(message, fields),
  warn: (fields, message) => console.warn(message, fields),
  error: (fields, message) => console.error(message, fields),
};

export class Shift {
  /** Never rejects: `status` says why it ended. */
  readonly ended: Promise<void>;
  readonly #key: string;
  readonly #tabId: string;
  readonly #contribution: Contribution;
  readonly #stop = new AbortController();
  #duty: number;
  #engine?: Engine;
  #orders?: Orders;
  #heardAtMs = 0;
  #running = 0;
  #outcome?: Pick<Status, "phase" | "reason">;

  constructor({ key, tabId, duty }: Start, contribution: Contribution) {
    this.#key = key;
    this.#tabId = tabId;
    this.#duty = duty;
    this.#contribution = contribution;
    this.ended = this.#run();
  }

  get status(): Status {
    const engine = this.#engine && { ...this.#engine.info, threads: this.#engine.threads };
    const state = this.#outcome ?? { phase: this.#phase(), reason: this.#orders?.quarantine };
    return { ...state, engine, figures: this.#contribution.figures };
  }

  setDuty(duty: number): void {
    this.#duty = duty;
    this.#engine?.setDuty(duty);
  }

  stop(): void {
    this.#stop.abort();
  }

  #phase(): Phase {
    if (this.#stop.signal.aborted) return "stopping";
    if (!this.#engine || this.#engine.isClosed()) return "testing";
    const silenceMs = 2 * Math.max(POLL_MS, this.#orders?.beatMs ?? 0);
    if (performance.now() - this.#heardAtMs > silenceMs) return "disconnected";
    if (!this.#orders) return "connecting";
    if (this.#orders.quarantine) return "quarantined";
    if (this.#running > 0) return "working";
    return this.#orders.paused ? "paused" : "idle";
  }

  async #run(): Promise<void> {
    try {
      while ((await this.#workOnNewEngine()) === "lost") log.warn({}, "The device was lost; opening it again");
    } catch (error) {
      if (!this.#stop.signal.aborted) this.#outcome = { phase: "failed", reason: (error as Error).message };
    }
    this.#outcome ??= { phase: "stopped" };
  }

  /** A browser takes the GPU away when the machine sleeps or the driver restarts, and gives a new one if asked. */
  async #workOnNewEngine(): Promise<"lost" | "stopped"> {
    const stop = this.#stop.signal;
    const { engine, report } = await openBrowserEngine(stop);
    engine.setDuty(this.#duty);
    this.#engine = engine;
    this.#orders = undefined;
    this.#heardAtMs = performance.now();
    let tests = 0;
    let isLost = false;
    const testAgain = (): Promise<object> =>
      engine.run("selfTest", undefined).catch((error: unknown) => {
        isLost = true;
        throw error;
      });
    try {
      await runLoop({
        device: {
          info: engine.info,
          duty: () => engine.duty(),
          selfTest: async () => (tests++ === 0 ? report : testAgain()),
          computeJob: (job, signal) => this.#compute(job, engine, signal),
        },
        link: httpLink({ server: location.origin, key: this.#key, log }),
        name: `browser-${this.#tabId}/${engine.info.label}`,
        host: "browser",
        log,
        stop,
        onOrders: (orders) => {
          this.#orders = orders;
          this.#heardAtMs = performance.now();
        },
      });
      return "stopped";
    } catch (error) {
      if (isLost && engine.info.isGpu) return "lost";
      throw error;
    } finally {
      await engine.close();
    }
  }

  async #compute(job: unknown, engine: Engine, signal: AbortSignal): Promise<UnitReturn> {
    this.#running++;
    const returned = await computeJob(job, engine, signal).finally(() => this.#running--);
    this.#contribution.add(UnitJob.parse(job), returned).catch(({ message }: Error) => log.error({}, message));
    return returned;
  }
}
