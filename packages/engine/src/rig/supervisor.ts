/** Keeps several devices open. One that fails is opened again, ever more slowly, while the others carry on. */
import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "@mfleet/math";
import { selfTest } from "../devices/vetting.ts";
import type { Engine, Rig } from "../threads/engine.ts";

const FIRST_RESTART_MS = 2000;
const SLOWEST_RESTART_MS = 600_000;
/** Once one device is open, the start waits this long for the others. A later one joins the work under way. */
const LATECOMER_MS = 10_000;
/** After this many failures to open in a row, a device is still tried, but nobody counts on it. */
const HOPELESS_TRIES = 3;

export interface Device {
  /** Such as "the card 0000:01:00.0". */
  readonly title: string;
  /** `signal` cuts the opening short. */
  open(signal?: AbortSignal): Promise<Engine>;
}

interface Slot {
  readonly device: Device;
  engine?: Engine;
  /** Ends the present engine's turn. */
  drop?(reason: Error): void;
  examination?: Promise<void>;
  /** Since it was last open. */
  failedTries: number;
  failure?: Error;
}

export class Supervisor implements Rig {
  readonly #slots: readonly Slot[];
  readonly #warn: (line: string) => void;
  readonly #events = new EventEmitter<{ open: [Slot, Engine]; change: [] }>().setMaxListeners(0);
  readonly #closed = new AbortController();
  #isClosing = false;

  private constructor(devices: readonly Device[], warn: (line: string) => void) {
    this.#slots = devices.map((device) => ({ device, failedTries: 0 }));
    this.#warn = warn;
    for (const slot of this.#slots) void this.#keepOpen(slot);
  }

  /** Rejects if no device opens at its first try, unless it `keepsTrying`. */
  static async start(
    devices: readonly Device[],
    warn: (line: string) => void,
    keepsTrying = false,
  ): Promise<Supervisor> {
    const supervisor = new Supervisor(devices, warn);
    let patience: AbortSignal | undefined;
    while (!patience?.aborted && supervisor.#slots.some(({ engine, failure }) => !engine && !failure)) {
      if (supervisor.engines.length > 0) patience ??= AbortSignal.timeout(LATECOMER_MS);
      await supervisor.changed(patience).catch(() => {});
    }
    if (supervisor.engines.length > 0 || keepsTrying) return supervisor;
    await supervisor.close();
    // Devices that are all missing are bad input, as one would be.
    const isMissing = supervisor.#slots.every(({ failure }) => failure instanceof InputError);
    throw new (isMissing ? InputError : Error)("no device could be opened");
  }

  /** Those that are open now. */
  get engines(): Engine[] {
    return this.#slots.flatMap(({ engine }) => engine ?? []);
  }

  /** Resolves when a device next opens or fails. */
  async changed(signal?: AbortSignal): Promise<void> {
    await once(this.#events, "change", { signal });
  }

  each(work: (engine: Engine) => Promise<void>): void {
    const begin = ({ drop }: Slot, engine: Engine): void => void work(engine).catch(drop);
    for (const slot of this.#slots) if (slot.engine) begin(slot, slot.engine);
    this.#events.on("open", begin);
  }

  async survives(engine: Engine, error: Error): Promise<boolean> {
    const slot = this.#slots.find((each) => each.engine === engine);
    if (!slot) return false;
    const { drop } = slot;
    slot.examination ??= selfTest(engine)
      .catch(() => drop?.(error))
      .then(() => void Object.assign(slot, { examination: undefined }));
    await slot.examination;
    return slot.engine === engine;
  }

  isAnyComing(): boolean {
    return this.#slots.some(({ engine, failedTries }) => !engine && failedTries < HOPELESS_TRIES);
  }

  fault(): Error | undefined {
    return this.engines.length > 0 || this.isAnyComing() ? undefined : new Error("every device has failed");
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    await Promise.all(this.engines.map((engine) => engine.close()));
    this.#closed.abort();
    this.#events.emit("change");
  }

  get isClosed(): boolean {
    return this.#isClosing;
  }

  async #keepOpen(slot: Slot): Promise<void> {
    const { signal } = this.#closed;
    for (let delayMs = FIRST_RESTART_MS; !this.#isClosing; delayMs = Math.min(2 * delayMs, SLOWEST_RESTART_MS)) {
      const startedMs = performance.now();
      const before = slot.failure?.message;
      let fate = "has failed, and will be started again";
      try {
        slot.failure = await this.#useUntilLost(slot, await slot.device.open(signal));
      } catch (error) {
        slot.failure = error as Error;
        slot.failedTries++;
        fate = "is passed over";
      }
      if (this.#isClosing) return;
      if (slot.failedTries <= 1 || slot.failure.message !== before)
        this.#warn(`${slot.device.title} ${fate}: ${slot.failure.message}`);
      this.#events.emit("change");
      if (performance.now() - startedMs > SLOWEST_RESTART_MS) delayMs = FIRST_RESTART_MS;
      await sleep(delayMs, undefined, { signal }).catch(() => {});
    }
  }

  /** Gives the reason. */
  async #useUntilLost(slot: Slot, engine: Engine): Promise<Error> {
    const reason = await new Promise<Error>((resolve) => {
      if (this.#isClosing) return resolve(new Error("the engine is closed"));
      const drop = (error: Error): void => {
        if (slot.engine === engine) slot.engine = undefined;
        resolve(error);
      };
      Object.assign(slot, { engine, drop, failedTries: 0 });
      void engine.failed.then(drop);
      this.#events.emit("open", slot, engine);
      this.#events.emit("change");
    });
    await engine.close();
    return reason;
  }
}
