/** Workers that speak the real protocol, and share one way of computing their short units. */
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import {
  HEARTBEAT_MS,
  HEARTBEAT_STREAM,
  HEARTBEAT_STREAM_LENGTH,
  type Heartbeat,
  KEY_PREFIX,
  PROTOCOL_VERSION,
  queueName,
  UNITS_IN_FLIGHT,
  type UnitJob,
  type UnitReturn,
} from "@mfleet/protocol";
import { type Job, Worker } from "bullmq";
import { Redis } from "ioredis";

/** The benchmarks search one exponent. A unit of several is a check, which takes a card no time to speak of. */
function pretendedMs({ unit }: UnitJob, unitMs: number): number {
  const { regions } = unit as { regions: { from: string }[] };
  return new Set(regions.map(({ from }) => from)).size > 1 ? 0 : unitMs;
}

type Result = Omit<UnitReturn, "ran">;
type Hold = (job: UnitJob, compute: () => Promise<Result>) => Promise<Result>;

interface Device {
  readonly info: Heartbeat["engine"];
  compute(job: UnitJob): Promise<Result>;
}

export class StandIns {
  readonly #device: Device;
  readonly #url: string;
  readonly #redis: Redis;
  readonly #leave: ((isAbrupt: boolean) => Promise<unknown>)[] = [];

  constructor(device: Device, url: string) {
    this.#device = device;
    this.#url = url;
    this.#redis = new Redis(url);
  }

  /**
   * Each unit keeps this one's pretended device busy for `unitMs`, one unit after another. `hold` decides when a unit
   * is computed and answered, and the time that it takes is not told.
   */
  join(name: string, unitMs: number, hold?: Hold): void {
    const session = randomUUID();
    const units = new Set<string>();
    let busyUntilMs = 0;

    const beat = (leaving = false): Promise<unknown> => {
      const { info: engine } = this.#device;
      const identity = { protocol: PROTOCOL_VERSION, session, name, host: "stand-in", engine };
      const json = JSON.stringify({ ...identity, units: [...units], leaving } satisfies Heartbeat);
      return this.#redis.xadd(HEARTBEAT_STREAM, "MAXLEN", "~", HEARTBEAT_STREAM_LENGTH, "*", "json", json);
    };
    const answer = async ({ data }: Job<UnitJob>): Promise<UnitReturn> => {
      units.add(data.id);
      const fromMs = performance.now();
      busyUntilMs = Math.max(busyUntilMs, fromMs) + pretendedMs(data, unitMs);
      if (unitMs > 0) await sleep(busyUntilMs - performance.now());
      const compute = (): Promise<Result> => this.#device.compute(data);
      const returned = await (hold ? hold(data, compute) : compute());
      units.delete(data.id);
      return { ...returned, ran: { fromMs, toMs: hold ? fromMs + 1 : performance.now() } };
    };

    const options = { connection: { url: this.#url }, prefix: KEY_PREFIX, concurrency: UNITS_IN_FLIGHT };
    const worker = new Worker(queueName(session), answer, options).on("completed", () => void beat());
    const timer = setInterval(beat, HEARTBEAT_MS);
    this.#leave.push(async (isAbrupt) => {
      clearInterval(timer);
      await worker.close(isAbrupt);
      await beat(true);
    });
  }

  /** If abrupt, without waiting for the units that they hold. */
  async leave(isAbrupt = false): Promise<void> {
    await Promise.all(this.#leave.splice(0).map((leave) => leave(isAbrupt)));
  }

  async close(isAbrupt = false): Promise<void> {
    await this.leave(isAbrupt);
    this.#redis.disconnect();
  }
}
