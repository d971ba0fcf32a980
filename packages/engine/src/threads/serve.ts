/** An engine's thread, in Node or in a browser: opens one backend and serves operations on it. */
import { InputError } from "@mfleet/math";
import { createBirpc } from "birpc";
import type { OpenBackend } from "../backend.ts";
import { OPERATIONS, type Operations } from "../operations.ts";
import { Throttle } from "../throttle.ts";
import { type CallerCalls, type Channel, NO_TIMEOUT, type Reply, type ThreadCalls } from "./messages.ts";

export function serveBackend<Setup>(
  channel: Channel,
  open: (setup: Setup, throttle: Throttle, warn: CallerCalls["warn"]) => Promise<OpenBackend>,
  exit: () => void,
  moreOperations: Partial<Operations> = {},
): void {
  const operations = { ...OPERATIONS, ...moreOperations };
  const throttle = new Throttle();
  const wanted = new Set<number>();
  let opening: Promise<OpenBackend>;

  async function reply<Output>(compute: (backend: OpenBackend) => Output | Promise<Output>): Promise<Reply<Output>> {
    try {
      return { output: await compute(await opening) };
    } catch (error) {
      if (error instanceof InputError) return { inputError: error.message };
      throw error;
    }
  }

  const calls: ThreadCalls = {
    open(setup) {
      opening = open(setup as Setup, throttle, (message) => void caller.warn.asEvent(message));
      return reply(({ info }) => info);
    },
    run(call, operation, input) {
      wanted.add(call);
      const checkpoint = (): void => {
        if (!wanted.has(call)) throw new Error("the caller gave up");
      };
      return reply<unknown>(async (backend) => {
        throttle.wake();
        const operate = operations[operation];
        if (!operate) throw new InputError("a browser takes no primality tests and no P-1");
        const output = await operate(backend, input as never, checkpoint);
        // A GPU's thread has spent the time waiting.
        if (!backend.gpu) await throttle.pause();
        return output;
      }).finally(() => wanted.delete(call));
    },
    abandon: (call) => void wanted.delete(call),
    setDuty(duty) {
      throttle.duty = duty;
    },
    ping() {},
    close() {
      wanted.clear();
      void reply((backend) => backend.close()).then(exit, exit);
    },
  };
  const caller = createBirpc<CallerCalls, ThreadCalls>(calls, { ...channel, timeout: NO_TIMEOUT });
}
