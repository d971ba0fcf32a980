/**
 * The link over HTTP. The worker opens every connection, so it works from behind NAT, and in a browser.
 *
 * One poll is always open: it is the heartbeat, and is answered when there are jobs or orders. Outcomes go up beside
 * it, one at a time, so a slow upload silences nobody. The worker holds a job in reserve, which hides the round trip.
 */
import { InputError } from "@mfleet/math";
import {
  type Heartbeat,
  type JobOutcome,
  POLL_MS,
  UNITS_IN_FLIGHT,
  type UnitJob,
  WorkOffer,
  type WorkPoll,
  type WorkReport,
} from "@mfleet/protocol";
import { HttpClient, type HttpOptions, TooLarge, TooMany } from "./http-client.ts";
import { FAREWELL_MS, type Link, type LinkedWorker, type OpenLink } from "./link.ts";
import { rest } from "./signals.ts";

/** A poll that a cut has left open is given up this long after its answer was due, in time to keep the worker alive. */
const LATE_MS = 5000;
/** The coordinator gives a worker up after four polls' time, so a short poll is waited for no longer than three. */
const pollTimeoutMs = (waitMs: number): number => Math.min(waitMs + LATE_MS, 3 * waitMs);
/** An upload is first given the time that it takes at 160 kbit/s, and twice as long after each try that ran out. */
const SLOW_BYTES_PER_MS = 20;
const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 2000;
/** A key's allowances are by the second, so a request that was one too many would be so again before then. */
const ALLOWANCE_MS = 1000;
const MAX_ERROR_LENGTH = 1000;

/** Spread out, so that a fleet does not return to a restarted coordinator in step. */
const retryMs = (failures: number, pollMs: number): number =>
  Math.min(FIRST_RETRY_MS * 2 ** failures, LAST_RETRY_MS) * Math.max(1, pollMs / POLL_MS) * (0.5 + Math.random() / 2);

const failure = (id: string, reason: string): JobOutcome => ({ id, error: reason.slice(0, MAX_ERROR_LENGTH) });

export const httpLink =
  (options: HttpOptions): OpenLink =>
  (worker) =>
    new HttpLink(new HttpClient(options), worker);

class HttpLink implements Link {
  readonly address: Link["address"];
  readonly #client: HttpClient;
  readonly #worker: LinkedWorker;
  /** Every job from its arrival until its outcome is delivered. Its signal aborts when nobody waits for it. */
  readonly #held = new Map<string, AbortController>();
  #waiting: UnitJob[] = [];
  #running = 0;
  #uploads = Promise.resolve();
  #sequence = 0;
  #waitMs = POLL_MS;

  constructor(client: HttpClient, worker: LinkedWorker) {
    this.address = { server: client.base };
    this.#client = client;
    this.#worker = worker;
    void this.#keepPolling();
  }

  exchange(packed: Uint8Array<ArrayBuffer>, timeoutMs: number): Promise<Uint8Array> {
    return this.#client.post("/work/residues", packed, timeoutMs, this.#worker.ending);
  }

  async close(farewell: Heartbeat): Promise<void> {
    this.#drop([...this.#held.keys()]);
    await this.#client.post("/work", this.#poll(farewell), FAREWELL_MS).catch(() => {});
  }

  #poll(heartbeat: Heartbeat): string {
    const poll: WorkPoll = {
      heartbeat,
      sequence: this.#sequence++,
      held: [...this.#held.keys()],
      waitMs: this.#waitMs,
    };
    return JSON.stringify(poll);
  }

  async #keepPolling(): Promise<void> {
    const { ending } = this.#worker;
    for (let failures = 0; !ending.aborted; ) {
      try {
        const poll = this.#poll(this.#worker.heartbeat());
        const answer = await this.#client.post("/work", poll, pollTimeoutMs(this.#waitMs), ending);
        this.#take(this.#offerIn(answer));
        failures = 0;
      } catch (error) {
        await this.#survive(error as Error, failures++, ending);
      }
    }
  }

  #offerIn(answer: Uint8Array): WorkOffer {
    try {
      return WorkOffer.parse(JSON.parse(new TextDecoder().decode(answer)));
    } catch {
      throw this.#client.strange("did not answer as an mfleet coordinator of this release does");
    }
  }

  #take({ jobs, orders }: WorkOffer): void {
    if (this.#worker.ending.aborted) return;
    this.#client.accepted();
    this.#waitMs = orders.beatMs ?? POLL_MS;
    this.#drop(orders.abandon);
    this.#worker.obey(orders);
    for (const job of jobs.filter(({ id }) => !this.#held.has(id))) {
      this.#held.set(job.id, new AbortController());
      this.#waiting.push(job);
    }
    this.#startWaiting();
  }

  #drop(ids: readonly string[]): void {
    this.#waiting = this.#waiting.filter(({ id }) => !ids.includes(id));
    for (const id of ids) {
      this.#held.get(id)?.abort();
      this.#held.delete(id);
    }
  }

  #startWaiting(): void {
    for (const job of this.#waiting.splice(0, UNITS_IN_FLIGHT - this.#running)) void this.#run(job);
  }

  async #run(job: UnitJob): Promise<void> {
    const { id } = job;
    const unwanted = this.#held.get(id)?.signal ?? AbortSignal.abort();
    this.#running++;
    const outcome = await this.#worker.compute(id, job).then(
      (returned): JobOutcome => ({ id, returned }),
      (error: Error) => failure(id, error.message),
    );
    this.#running--;
    if (this.#worker.ending.aborted) return;
    this.#startWaiting();
    this.#uploads = this.#uploads.then(() => this.#upload(outcome, unwanted));
  }

  /** Until it has arrived or is no longer wanted. */
  async #upload(outcome: JobOutcome, unwanted: AbortSignal): Promise<void> {
    for (let failures = 0, timeouts = 0; !unwanted.aborted; failures++) {
      const report: WorkReport = { heartbeat: this.#worker.heartbeat(), sequence: this.#sequence++, outcome };
      const body = JSON.stringify(report);
      const timeoutMs = this.#waitMs + LATE_MS + (body.length / SLOW_BYTES_PER_MS) * 2 ** timeouts;
      const startedMs = performance.now();
      try {
        await this.#client.post("/work/results", body, timeoutMs, unwanted);
        return void this.#held.delete(outcome.id);
      } catch (error) {
        if (error instanceof TooLarge && "returned" in outcome) {
          return this.#upload(failure(outcome.id, `its result could not be sent: ${error.message}`), unwanted);
        }
        if (performance.now() - startedMs >= timeoutMs - 1) timeouts++;
        await this.#survive(error as Error, failures, unwanted);
      }
    }
  }

  async #survive(error: Error, failures: number, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    if (error instanceof InputError) this.#worker.giveUp(error);
    else this.#client.complain(error);
    await rest(retryMs(failures, this.#waitMs) + (error instanceof TooMany ? ALLOWANCE_MS : 0), signal);
  }
}
