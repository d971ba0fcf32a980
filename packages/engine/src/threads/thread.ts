import { InputError } from "@mfleet/math";
import { type BirpcReturn, createBirpc } from "birpc";
import type { EngineInfo } from "../engine-info.ts";
import type { OperationName } from "../operations.ts";
import { type CallerCalls, type Channel, NO_TIMEOUT, type Reply, type ThreadCalls } from "./messages.ts";

/** A GPU's thread only feeds its device, so its longest pause is the driver's compiling one kernel. */
const STALL_SECONDS = 300;

function outputOf<Output>(reply: Reply<Output>): Output {
  if ("inputError" in reply) throw new InputError(reply.inputError);
  return reply.output;
}

/** The caller's end of one engine thread. Once the thread has ended, for whatever reason, every request fails. */
export abstract class EngineThread {
  readonly opened: Promise<EngineInfo>;
  readonly failed: Promise<Error>;
  protected readonly calls: BirpcReturn<ThreadCalls, CallerCalls>;
  protected failure: Error | undefined;
  private watchdog: ReturnType<typeof setInterval> | undefined;
  private callCount = 0;
  private onFailure?: (error: Error) => void;

  constructor(channel: Channel, setup: { readonly kind: "cpu" | "gpu" }, warn: CallerCalls["warn"] = () => {}) {
    this.calls = createBirpc<ThreadCalls, CallerCalls>({ warn }, { ...channel, timeout: NO_TIMEOUT });
    this.failed = new Promise((resolve) => {
      this.onFailure = resolve;
    });
    if (setup.kind === "gpu") this.watchForStalls();
    this.opened = this.answerTo(() => this.calls.open(setup));
  }

  abstract close(): Promise<void>;

  /** The thread must have opened, or failed to. */
  request(operation: OperationName, input: unknown): { output: Promise<unknown>; abandon(): void } {
    const call = this.callCount++;
    return {
      output: this.answerTo(() => this.calls.run(call, operation, input)),
      abandon: () => this.tell(() => this.calls.abandon(call)),
    };
  }

  setDuty(duty: number): void {
    this.tell(() => this.calls.setDuty(duty));
  }

  protected fail(error: Error): void {
    this.failure ??= error;
    this.onFailure?.(error);
    clearInterval(this.watchdog);
    this.calls.$close();
  }

  /** A thread that has ended says so to its requests. */
  private tell(call: () => Promise<void>): void {
    if (!this.failure) call().catch(() => {});
  }

  /** A call into a driver that never returns also stops the thread's own timers. */
  private watchForStalls(): void {
    let secondsSilent = 0;
    this.watchdog = setInterval(() => {
      const heard = (): void => {
        secondsSilent = 0;
      };
      if (secondsSilent++ === 0) this.calls.ping().then(heard, heard);
      if (secondsSilent > STALL_SECONDS)
        this.fail(new Error(`the GPU's driver has not answered for ${STALL_SECONDS} s`));
    }, 1000);
  }

  private async answerTo<Output>(call: () => Promise<Reply<Output>>): Promise<Output> {
    if (this.failure) throw this.failure;
    try {
      return outputOf(await call());
    } catch (error) {
      throw this.failure ?? error;
    }
  }
}
