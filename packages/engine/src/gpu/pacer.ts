import type { Timing } from "@mfleet/runtime";
import { Throttle } from "../throttle.ts";

/** Besides a late timer, the host sees a dispatch's end this much late: a nap, and the transfers. */
const SIGHTING_MS = 5;
/** A dispatch that only the host can time lasts this many times a timer's lateness, so that its time means something. */
const LEAST_LATENESSES = 8;

/** Sizes dispatches from the measured rate. Cost is in any unit that is roughly proportional to device time. */
export class Pacer {
  /** What the next dispatch may cost. */
  budget: number;
  private readonly leastBudget: number;
  private readonly targetMs: number;
  private readonly throttle: Throttle;

  /** The least budget is also the first, so it must be brief on the slowest device. */
  constructor(leastBudget: number, targetMs: number, throttle = new Throttle()) {
    this.budget = leastBudget;
    this.leastBudget = leastBudget;
    this.targetMs = targetMs;
    this.throttle = throttle;
  }

  /**
   * Gives how long the device was busy. Its own clock says that best, since the host looks only when a timer fires.
   * The host's time still counts where it is far longer, as a clock that runs slow would lead to ever longer dispatches.
   *
   * One reading moves the budget twofold at most: a driver that compiles on first use makes that one look slow.
   */
  record(cost: number, { elapsedMs, passMs }: Timing): number {
    const { timerLateMs, mostDispatchMs } = this.throttle;
    const ownMs = passMs.reduce((a, b) => a + b, 0);
    const busyMs = ownMs > 0 ? Math.max(ownMs, elapsedMs - SIGHTING_MS - 2 * timerLateMs) : elapsedMs;
    const targetMs = Math.max(Math.min(this.targetMs, mostDispatchMs), ownMs > 0 ? 0 : LEAST_LATENESSES * timerLateMs);
    const fitting = (cost * targetMs) / busyMs;
    this.budget =
      busyMs > targetMs
        ? Math.max(Math.min(this.budget, fitting), this.budget / 2, this.leastBudget)
        : Math.max(this.budget, Math.min(fitting, 2 * cost));
    return busyMs;
  }
}
