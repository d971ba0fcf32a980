/**
 * Distant workers, ten thousand to a process. Each says over HTTP what the real link says and holds what it holds, but
 * through Node's own client, as `fetch` would take the core that the coordinator needs. Their results are real.
 */
import { randomUUID } from "node:crypto";
import { Agent, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { POLL_MS, PROTOCOL_VERSION, UNITS_IN_FLIGHT, type UnitJob, type WorkOffer } from "@mfleet/protocol";
import { ENGINE, resultOf } from "./quick-results.ts";

const RETRY_MS = 1000;

interface StandInOptions {
  readonly url: string;
  readonly key: string;
  /** How long a job keeps the pretended device busy, one job after another. One of 0 is done as soon as it starts. */
  readonly msOf: (job: UnitJob) => number;
  /** For each job that took any time. */
  readonly onDone: (job: UnitJob) => void;
  readonly roundTripMs: number;
}

export class HttpStandIn {
  failedRequests = 0;
  /** The time for which its device has had, or has been promised, a unit to work on. */
  #bookedMs = 0;
  #busyUntilMs = 0;
  readonly #options: StandInOptions;
  readonly #agent = new Agent({ keepAlive: true });
  readonly #session = randomUUID();
  readonly #held = new Set<string>();
  readonly #running = new Set<string>();
  readonly #waiting: UnitJob[] = [];
  #sequence = 0;

  constructor(options: StandInOptions) {
    this.#options = options;
  }

  get busyMs(): number {
    return this.#bookedMs - Math.max(0, this.#busyUntilMs - performance.now());
  }

  /** Until its process ends. */
  async run(): Promise<never> {
    for (let waitMs = POLL_MS; ; ) {
      const { jobs, orders }: WorkOffer = JSON.parse(await this.#post("/work", { held: [...this.#held], waitMs }));
      waitMs = orders.beatMs ?? waitMs;
      for (const id of orders.abandon) this.#held.delete(id);
      for (const job of jobs) this.#held.add(job.id);
      this.#waiting.push(...jobs);
      this.#startWaiting();
    }
  }

  #startWaiting(): void {
    for (const job of this.#waiting.splice(0, UNITS_IN_FLIGHT - this.#running.size)) void this.#answer(job);
  }

  async #answer(job: UnitJob): Promise<void> {
    // A fleet that has run for a while is not in step, so each starts somewhere within its first unit.
    const unitMs = this.#options.msOf(job) * (this.#bookedMs === 0 ? Math.random() : 1);
    this.#running.add(job.id);
    const fromMs = performance.now();
    this.#busyUntilMs = Math.max(this.#busyUntilMs, fromMs) + unitMs;
    this.#bookedMs += unitMs;
    if (unitMs > 0) await sleep(this.#busyUntilMs - fromMs);
    const returned = await resultOf(job);
    if (unitMs > 0) this.#options.onDone(job);
    this.#running.delete(job.id);
    this.#startWaiting();
    const ran = { fromMs, toMs: performance.now() };
    await this.#post("/work/results", { outcome: { id: job.id, returned: { ...returned, ran } } });
    this.#held.delete(job.id);
  }

  async #post(path: string, fields: object): Promise<string> {
    for (;;) {
      const answer = await this.#try(path, fields).catch(() => undefined);
      if (answer !== undefined) return answer;
      this.failedRequests++;
      await sleep(RETRY_MS);
    }
  }

  async #try(path: string, fields: object): Promise<string> {
    const { url, key, roundTripMs } = this.#options;
    const identity = { protocol: PROTOCOL_VERSION, session: this.#session, name: this.#session, host: "stand-in" };
    const heartbeat = { ...identity, engine: ENGINE, units: [...this.#running] };
    const body = JSON.stringify({ heartbeat, sequence: this.#sequence++, ...fields });
    const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
    await sleep(roundTripMs / 2);
    const answer = await new Promise<string>((resolve, reject) => {
      const sent = request(`${url}/api/v1${path}`, { method: "POST", agent: this.#agent, headers }, (response) => {
        let text = "";
        response.setEncoding("utf8").on("data", (part) => {
          text += part;
        });
        response.on("end", () => (response.statusCode === 200 ? resolve(text) : reject(new Error(text))));
      });
      sent.on("error", reject).end(body);
    });
    await sleep(roundTripMs / 2);
    return answer;
  }
}
