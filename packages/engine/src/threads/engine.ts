/** A device behind threads of its own, so that computing never blocks the caller's event loop. */
import { Duty, FULL_DUTY } from "@mfleet/protocol";
import type { EngineInfo } from "../engine-info.ts";
import type { InputOf, OperationName, OutputOf } from "../operations.ts";
import type { EngineThread } from "./thread.ts";

/** The devices behind an engine that has several. */
export interface Rig {
  /** Starts `work` on each device that is open, and on each as it opens. If that rejects, the device is started again. */
  each(work: (engine: Engine) => Promise<void>): void;
  /** After a call has failed: whether its device still passes the self-test. If not, it is started again. */
  survives(engine: Engine, error: Error): Promise<boolean>;
  /** Whether a device that is not open now may soon be. */
  isAnyComing(): boolean;
  /** Set while none is open, and none is coming. */
  fault(): Error | undefined;
}

export interface Engine {
  readonly info: EngineInfo;
  readonly rig?: Rig;
  /** Resolves, with the reason, once its thread or process has ended or hangs. Closing it counts too. */
  readonly failed: Promise<Error>;
  /** How many operations it takes to keep the device busy: the CPU's threads, or 1 for a GPU. */
  readonly threads: number;
  /** Calls may overlap. An aborted call rejects once its thread has let go of it. */
  run<Name extends OperationName>(operation: Name, input: InputOf<Name>, signal?: AbortSignal): Promise<OutputOf<Name>>;
  /** The engine for a sweep of so many k an exponent, where that may be another. It closes with this one. */
  sweeperFor?(kAnExponent: number): Promise<Engine>;
  /** The percentage of the time in which it computes. */
  duty(): number;
  /** Holds for calls that are under way too. */
  setDuty(duty: number): void;
  /** Calls that are still open reject. */
  close(): Promise<void>;
  isClosed(): boolean;
}

const reactions = new WeakMap<AbortSignal, Set<() => void>>();

/** What to call when it aborts. One signal may serve a call on every thread, and Node warns of over ten listeners. */
function reactionsTo(signal: AbortSignal): Set<() => void> {
  const known = reactions.get(signal);
  if (known) return known;
  const fresh = new Set<() => void>();
  reactions.set(signal, fresh);
  signal.addEventListener("abort", () => {
    for (const react of fresh) react();
  });
  return fresh;
}

export async function poolThreads(startThread: () => EngineThread, threadLimit: number): Promise<Engine> {
  const first = startThread();
  const info = await first.opened.catch(async (error: unknown) => {
    await first.close();
    throw error;
  });
  const threads = [first];
  const idle = [first];
  const waiting: ((thread: EngineThread) => void)[] = [];
  let duty = FULL_DUTY;
  let isClosed = false;

  /** A GPU's thread takes every call at once, to keep its queue full. CPU threads start as the load asks for them. */
  async function acquire(): Promise<EngineThread> {
    if (info.isGpu) return first;
    const ready = idle.pop();
    if (ready) return ready;
    const next = new Promise<EngineThread>((resolve) => waiting.push(resolve));
    if (threads.length < threadLimit && !isClosed) {
      const thread = startThread();
      thread.setDuty(duty);
      threads.push(thread);
      // One that failed to open joins too, and its requests report why.
      const join = (): void => release(thread);
      thread.opened.then(join, join);
    }
    return next;
  }

  function release(thread: EngineThread): void {
    if (info.isGpu) return;
    const next = waiting.shift();
    if (next) next(thread);
    else idle.push(thread);
  }

  return {
    info,
    failed: first.failed,
    threads: threadLimit,
    async run(operation, input, signal) {
      const thread = await acquire();
      try {
        signal?.throwIfAborted();
        if (isClosed) throw new Error("the engine is closed");
        const { output, abandon } = thread.request(operation, input);
        const onAbort = signal && reactionsTo(signal).add(abandon);
        return (await output.finally(() => onAbort?.delete(abandon))) as OutputOf<typeof operation>;
      } catch (error) {
        throw signal?.aborted ? signal.reason : error;
      } finally {
        release(thread);
      }
    },
    duty: () => duty,
    setDuty(wanted) {
      duty = Duty.parse(wanted);
      for (const thread of threads) thread.setDuty(duty);
    },
    isClosed: () => isClosed,
    async close() {
      isClosed = true;
      await Promise.all(threads.map((thread) => thread.close()));
    },
  };
}
