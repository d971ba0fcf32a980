import { constants } from "node:os";
import { basename } from "node:path";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;

const hangUp = new AbortController();
const onHangUp = (): void => hangUp.abort();
let wasAskedToStop = false;

/** Node undoes what `nohup` does before any script runs. But bash and zsh name the program that they started in `_`. */
const isUnderNohup = basename(process.env._ ?? "") === "nohup";

export function honourNohup(): void {
  if (isUnderNohup) process.on("SIGHUP", () => {});
}

export const wasStopped = (): boolean => wasAskedToStop;

/**
 * While `work` runs, SIGINT, SIGTERM or SIGHUP aborts `stop`, so that it can end in good order. A second SIGINT or
 * SIGTERM ends the process at once.
 *
 * SIGHUP never does, even after `work`: a terminal that closes sends it twice, by the shell and by the kernel, and the
 * second may come while the results are written.
 */
export async function untilStopped<T>(work: (stop: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const stop = (): void => {
    wasAskedToStop = true;
    controller.abort();
  };
  let count = 0;
  const onSignal = (name: NodeJS.Signals): void => {
    if (++count > 1) process.exit(128 + constants.signals[name]);
    stop();
  };
  for (const name of SIGNALS) process.on(name, onSignal);
  if (!isUnderNohup && !process.listeners("SIGHUP").includes(onHangUp)) process.on("SIGHUP", onHangUp);
  hangUp.signal.addEventListener("abort", stop);
  if (hangUp.signal.aborted) stop();
  try {
    return await work(controller.signal);
  } finally {
    for (const name of SIGNALS) process.off(name, onSignal);
    hangUp.signal.removeEventListener("abort", stop);
  }
}
