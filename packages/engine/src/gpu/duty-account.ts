import { FULL_DUTY } from "@mfleet/protocol/duty";
import { LONGEST_REST_MS, type Throttle } from "../throttle.ts";

/**
 * The device time that has been taken beyond the duty's share of the clock. A dispatch is charged as it starts, so the
 * next need not wait until the host has seen it end, which with coarse timers would leave the device idle half the time.
 */
export class DutyAccount {
  private readonly throttle: Throttle;
  private owedMs = 0;
  private settledToMs: number;

  constructor(throttle: Throttle) {
    this.throttle = throttle;
    this.settledToMs = throttle.clock.nowMs();
  }

  /** A negative charge corrects an earlier one. Gives what was charged: nothing at full duty, and no more than a rest repays. */
  charge(busyMs: number): number {
    this.settle();
    const chargedMs = this.throttle.isGentle ? Math.min(busyMs, this.share * LONGEST_REST_MS - this.owedMs) : 0;
    this.owedMs += chargedMs;
    return chargedMs;
  }

  /** Until the next dispatch may start, if that is above 0. */
  restMs(): number {
    this.settle();
    // Timers are late, so a dispatch is queued that much early.
    return this.owedMs / this.share - this.throttle.timerLateMs;
  }

  private get share(): number {
    return this.throttle.duty / FULL_DUTY;
  }

  private settle(): void {
    const { clock, isGentle, timerLateMs } = this.throttle;
    const nowMs = clock.nowMs();
    // What a late timer left unused may be made up. Longer idleness earns nothing.
    const leastMs = -this.share * (timerLateMs + 1);
    this.owedMs = isGentle ? Math.max(this.owedMs - this.share * (nowMs - this.settledToMs), leastMs) : 0;
    this.settledToMs = nowMs;
  }
}
