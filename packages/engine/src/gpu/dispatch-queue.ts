import type { Checkpoint } from "../backend.ts";
import { NAP_MS, Throttle } from "../throttle.ts";
import { DutyAccount } from "./duty-account.ts";

/** One runs, one is ready behind it, and one covers a pause of the host. */
const LEAST_IN_FLIGHT = 3;
/** Short ones must last from one tick of the host's timers to the next, which may take more. */
const MOST_IN_FLIGHT = 8;

/** One call's work, which hands itself to the device a dispatch at a time. */
export interface Work {
  /** May turn true again when a dispatch ends, if that one has to be done over. */
  hasMore(): boolean;
  /** Gives how long the device was busy with it. */
  dispatchNext(): Promise<number>;
  checkpoint?: Checkpoint;
  /** Short work that someone waits for goes ahead of a long search. */
  urgent?: boolean;
}

interface Call {
  readonly work: Work;
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
  inFlight: number;
  /** The first of its dispatches to fail. The call waits for the others, which may still write to the caller's memory. */
  failure?: Error;
}

/**
 * Keeps the device fed from overlapping calls. The oldest goes first: calls that took turns would end together,
 * and leave the device idle until their callers came back.
 *
 * Below full duty, dispatches start only as fast as the duty pays for them.
 */
export class DispatchQueue {
  private readonly calls = new Set<Call>();
  private readonly throttle: Throttle;
  private readonly account: DutyAccount;
  private inFlight = 0;
  /** What the last dispatch took, which is the guess for the next. */
  private expectedMs: number | undefined;
  private isNapping = false;

  constructor(throttle = new Throttle()) {
    this.throttle = throttle;
    this.account = new DutyAccount(throttle);
  }

  run(work: Work): Promise<void> {
    return new Promise((resolve, reject) => {
      this.calls.add({ work, resolve, reject, inFlight: 0 });
      this.feed();
    });
  }

  private feed(): void {
    const urgentFirst = [...this.calls].sort((a, b) => Number(b.work.urgent ?? 0) - Number(a.work.urgent ?? 0));
    for (const call of urgentFirst) {
      try {
        call.work.checkpoint?.();
        while (!call.failure && call.work.hasMore() && this.mayStart()) this.start(call);
        if (call.inFlight > 0) continue;
        if (call.failure) throw call.failure;
        if (call.work.hasMore()) continue;
        this.calls.delete(call);
        call.resolve();
      } catch (error) {
        this.calls.delete(call);
        call.reject(error);
      }
    }
  }

  /** If only the duty forbids it, the queue is fed again after a rest. */
  private mayStart(): boolean {
    const { timerLateMs, isGentle, clock } = this.throttle;
    const toBridgeTicks = 1 + (2 * timerLateMs) / (this.expectedMs || Number.POSITIVE_INFINITY);
    if (this.inFlight >= Math.min(Math.max(toBridgeTicks, LEAST_IN_FLIGHT), MOST_IN_FLIGHT)) return false;
    const restMs = isGentle ? this.account.restMs() : 0;
    if (restMs > 0 && !this.isNapping) {
      this.isNapping = true;
      void clock.sleep(Math.min(Math.ceil(restMs), NAP_MS)).then(() => {
        this.isNapping = false;
        this.feed();
      });
    }
    return restMs <= 0;
  }

  private start(call: Call): void {
    const dispatch = call.work.dispatchNext();
    const chargedMs = this.account.charge(this.expectedMs ?? this.throttle.mostDispatchMs);
    this.inFlight++;
    call.inFlight++;
    dispatch
      .then((busyMs) => {
        this.expectedMs = busyMs;
        this.account.charge(busyMs - chargedMs);
      })
      .catch((error: Error) => {
        call.failure ??= error;
      })
      .finally(() => {
        call.inFlight--;
        this.inFlight--;
        this.feed();
      });
  }
}
