/**
 * How hard one engine thread runs. Work comes in turns, and below full duty each is followed by a rest in proportion.
 * The end of a turn is also when a thread that computes reads its messages.
 */
import { nextTurn } from "@mfleet/math";
import { FULL_DUTY } from "@mfleet/protocol/duty";

/** Half a frame at 60 Hz, so a desktop that waits for the card still draws every frame. */
const GENTLE_TURN_MS = 8;
const FULL_TURN_MS = 20;
/** A turn that calls for more was spent compiling a kernel, or in a machine that slept. */
export const LONGEST_REST_MS = 2000;
/** A change of duty cuts a rest short within this time. */
export const NAP_MS = 100;
/** Timers fire late, by up to 16 ms on Windows. That much is taken off later rests. */
const MOST_OVERSLEPT_MS = 20;
/** The shortest that a browser grants. */
const SAMPLE_NAP_MS = 4;
const SAMPLE_NAPS = 8;

export interface Clock {
  nowMs(): number;
  sleep(ms: number): Promise<void>;
}

const REAL_CLOCK: Clock = {
  nowMs: () => performance.now(),
  sleep: (ms) => new Promise((resolve) => setTimeout(resolve, ms)),
};

export class Throttle {
  /** The percentage of the time in which to compute. */
  duty = FULL_DUTY;
  /** How late this host's timers are at best, once that is measured. On Windows they tick every 15.6 ms. */
  timerLateMs = 0;
  readonly clock: Clock;
  private exemptions = 0;
  private countedToMs = 0;
  private busyMs = 0;
  private oversleptMs = 0;
  private pausing: Promise<void> | undefined;

  constructor(clock = REAL_CLOCK) {
    this.clock = clock;
  }

  get isGentle(): boolean {
    return this.duty < FULL_DUTY && this.exemptions === 0;
  }

  /** The longest that a GPU's dispatch should take. */
  get mostDispatchMs(): number {
    return this.isGentle ? GENTLE_TURN_MS : Number.POSITIVE_INFINITY;
  }

  async measureTimers(): Promise<void> {
    let leastMs = MOST_OVERSLEPT_MS;
    // The first nap only ends on a tick, so that the others begin on one.
    await this.clock.sleep(SAMPLE_NAP_MS);
    for (let nap = 0; nap < SAMPLE_NAPS; nap++) {
      const dueMs = this.clock.nowMs() + SAMPLE_NAP_MS;
      await this.clock.sleep(SAMPLE_NAP_MS);
      leastMs = Math.min(leastMs, this.clock.nowMs() - dueMs);
    }
    this.timerLateMs = Math.max(leastMs, 0);
  }

  /** For what times the device, or has to end before any work begins. */
  async atFullDuty<Result>(act: () => Promise<Result>): Promise<Result> {
    this.exemptions++;
    try {
      return await act();
    } finally {
      this.exemptions--;
    }
  }

  /** The thread takes up work: the time since it last paused was idle. */
  wake(): void {
    this.countedToMs = this.clock.nowMs();
  }

  /** Work on the thread itself calls this often, and awaits what it gets at the end of a turn. */
  pause(): Promise<void> | undefined {
    if (this.pausing) return this.pausing;
    const nowMs = this.clock.nowMs();
    this.busyMs += nowMs - this.countedToMs;
    this.countedToMs = nowMs;
    if (this.busyMs < (this.isGentle ? GENTLE_TURN_MS : FULL_TURN_MS)) return undefined;
    this.pausing = Promise.all([nextTurn(), this.restAfter(this.busyMs)]).then(() => {
      this.busyMs = 0;
      this.pausing = undefined;
      this.wake();
    });
    return this.pausing;
  }

  async restAfter(busyMs: number): Promise<void> {
    const fromMs = this.clock.nowMs() - this.oversleptMs;
    while (this.isGentle) {
      const restMs = Math.min(busyMs * (FULL_DUTY / this.duty - 1), LONGEST_REST_MS);
      const leftMs = fromMs + restMs - this.clock.nowMs();
      if (leftMs <= 0) {
        this.oversleptMs = Math.min(-leftMs, MOST_OVERSLEPT_MS);
        return;
      }
      await this.clock.sleep(Math.min(Math.ceil(leftMs), NAP_MS));
    }
  }
}
