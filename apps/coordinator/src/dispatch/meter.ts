import type { RunTime } from "@mfleet/protocol";
import { BusyTime } from "./run-time.ts";

const SAMPLE_MS = 1000;
/** A shorter silence says nothing about the rate, and neither does one as short as the last unit took. */
const LEAST_GRACE_MS = 10_000;
/** Bounds the samples that a worker's own clock can have kept. */
const MOST_GRACE_MS = 1_200_000;
/** The rate is that of this many times the grace, and ends after a silence of four times that. */
const GRACES_IN_WINDOW = 3;

export interface Amounts {
  readonly cost: number;
  readonly work: number;
  readonly ghzDays: number;
}

const NOTHING: Amounts = { cost: 0, work: 0, ghzDays: 0 };

/**
 * A recent rate, measured from one result to another so that it does not sag between them.
 *
 * Results may be of units that began before the meter did, as after a restart. So its start moves back until it spans
 * all the time that any one worker computed for them. Its wait for the coordinator in between does not count.
 */
export class Meter {
  /** Running totals, oldest first. */
  #samples: (Amounts & { at: number })[] = [];
  /** By session, the time over which each worker has computed, for as long as the first sample is the start. */
  #sinceStart?: Map<string, BusyTime>;
  #graceMs = LEAST_GRACE_MS;

  /** Work has been handed out. Unless some is already under way, the time until now does not count. */
  begin(underWay: boolean): void {
    const at = performance.now();
    const last = this.#samples.at(-1);
    if (last && (underWay || at - last.at <= SAMPLE_MS)) return;
    this.#samples = [{ ...NOTHING, at }];
    this.#sinceStart = new Map();
  }

  /** Gives the milliseconds that this result adds to the time measured. */
  add({ cost, work, ghzDays }: Amounts, session: string, ran: RunTime): number {
    this.begin(true);
    const at = performance.now();
    this.#graceMs = Math.max(LEAST_GRACE_MS, Math.min(MOST_GRACE_MS, ran.toMs - ran.fromMs));
    const samples = this.#samples;
    const [start] = samples;
    let elapsedMs = at - (samples.at(-1)?.at ?? at);
    if (start && this.#sinceStart) {
      const busy = this.#sinceStart.get(session) ?? new BusyTime();
      this.#sinceStart.set(session, busy);
      busy.add(ran);
      const earlierMs = Math.max(0, busy.totalMs - (at - start.at));
      start.at -= earlierMs;
      elapsedMs += earlierMs;
    }

    const last = samples.at(-1) ?? NOTHING;
    if (samples.length > 1 && at - (samples.at(-2)?.at ?? 0) < SAMPLE_MS) samples.pop();
    samples.push({ cost: last.cost + cost, work: last.work + work, ghzDays: last.ghzDays + ghzDays, at });
    while (at - (samples[1]?.at ?? at) > GRACES_IN_WINDOW * this.#graceMs) {
      samples.shift();
      this.#sinceStart = undefined;
    }
    return elapsedMs;
  }

  perSecond(): Amounts {
    const [first, last] = [this.#samples[0], this.#samples.at(-1)];
    const now = performance.now();
    if (!first || !last || last.at <= first.at || now - last.at > 4 * GRACES_IN_WINDOW * this.#graceMs) return NOTHING;
    const seconds = (Math.max(last.at, now - this.#graceMs) - first.at) / 1000;
    const rateOf = (amount: keyof Amounts): number => (last[amount] - first[amount]) / seconds;
    return { cost: rateOf("cost"), work: rateOf("work"), ghzDays: rateOf("ghzDays") };
  }
}
