/**
 * The length of a unit, and every interval that follows from it. Each unit, poll and check costs the coordinator about
 * the same whatever its length, so all three grow with the fleet, and the coordinator's load stops rising at `SMALL_FLEET`.
 */
import { HEARTBEAT_MS, LONGEST_POLL_MS, POLL_MS } from "@mfleet/protocol";
import { DEFAULT_UNIT_MS, type Settings } from "../settings.ts";

/** Up to this many workers, the default settings hold as they are. Ten thousand get units of two minutes. */
export const SMALL_FLEET = 250;
/** A healthy worker needs four at most: it holds three units, and computes two of them at once. */
export const UNITS_OF_PATIENCE = 5;
const BEATS_OF_SILENCE = 4;
const LONGEST_BEAT_MS = 10_000;
/** Just under five units. A check then goes out with the next unit, so ten thousand clear their work in about 12 minutes. */
const CHECK_MS_PER_WORKER = 57;
/** Results that come within this time share a round, and so a commit. */
const ROUND_MS_PER_WORKER = 0.5;
const LONGEST_ROUND_MS = 500;

export class Timing {
  readonly settings: Settings;
  /** The dispatcher keeps it up. */
  workers = 0;

  constructor(settings: Settings) {
    this.settings = settings;
  }

  /** How many times a small fleet this one is, and at least 1. */
  get stretch(): number {
    return Math.max(1, this.workers / SMALL_FLEET);
  }

  /** How long a unit should last its worker. */
  get unitMs(): number {
    return this.#grown(this.settings.unitMs, DEFAULT_UNIT_MS);
  }

  /** How long a keyed worker's poll is held, and so the most time between its heartbeats. */
  get pollMs(): number {
    return Math.min(LONGEST_POLL_MS, this.#intervalMs(POLL_MS));
  }

  /** The time between the heartbeats of a worker on Redis. */
  get beatMs(): number {
    return Math.min(LONGEST_BEAT_MS, this.#intervalMs(HEARTBEAT_MS));
  }

  /** A worker that is silent for this long is taken for dead. */
  get workerTimeoutMs(): number {
    return Math.max(this.settings.workerTimeoutMs, BEATS_OF_SILENCE * this.pollMs);
  }

  /** A job that is older than this is late. */
  get stragglerMs(): number {
    return Math.max(this.settings.stragglerMs, UNITS_OF_PATIENCE * this.unitMs);
  }

  /** The least time from one of a busy worker's checks to its next. */
  get checkGapMs(): number {
    return CHECK_MS_PER_WORKER * Math.max(0, this.workers - 1);
  }

  /** The least time from the start of one round to the next, unless work is left over. */
  get roundMs(): number {
    return Math.min(LONGEST_ROUND_MS, ROUND_MS_PER_WORKER * this.workers);
  }

  /** The time between looks at a feed's work: none in a small fleet, and ten seconds for ten thousand. */
  get feedRestMs(): number {
    return Math.max(0, this.workers - SMALL_FLEET);
  }

  #intervalMs(usualMs: number): number {
    return this.#grown(Math.min(usualMs, this.settings.workerTimeoutMs / BEATS_OF_SILENCE), usualMs);
  }

  #grown(givenMs: number, usualMs: number): number {
    return Math.max(givenMs, (usualMs * this.workers) / SMALL_FLEET);
  }
}
