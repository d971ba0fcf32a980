/**
 * Verifying a batch visits each of its exponents and factors, and a large fleet returns tens of thousands of witnesses a
 * second, so both are done beside the event loop. The threads start as the load asks for them, serve every coordinator of
 * the process, and end when they have been idle for a while.
 */
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import type { PackedFactors } from "../ledger/stores/packed-factors.ts";
import type { OpenUnit } from "../ledger/stores/work-store.ts";
import type { Outcome } from "../transport/transport.ts";
import type { Examination } from "./verifier.ts";

/** All that an examination needs, as plain data. */
export interface Case {
  readonly kind: string;
  readonly unit: Pick<OpenUnit, "id" | "unit" | "firstResult">;
  readonly outcome: Outcome;
  readonly known: PackedFactors;
}

/** Four verify more than the event loop can record. */
const MAX_THREADS = Math.min(4, Math.ceil(availableParallelism() / 2));
const IDLE_MS = 60_000;

const idle: { readonly thread: Worker; readonly timer: NodeJS.Timeout }[] = [];
const waiting: (() => void)[] = [];
let busy = 0;

function takeThread(): Worker {
  const resting = idle.pop();
  clearTimeout(resting?.timer);
  resting?.thread.ref();
  return resting?.thread ?? new Worker(new URL("./verifier-thread.js", import.meta.url));
}

function rest(thread: Worker): void {
  // The one that has rested longest is the first in the list.
  const timer = setTimeout(() => void idle.shift()?.thread.terminate(), IDLE_MS).unref();
  thread.unref();
  idle.push({ thread, timer });
}

/** Answers in the order of the cases. Rejects if the thread fails, which says nothing of the results. */
export async function examineInThread(cases: readonly Case[]): Promise<Examination[]> {
  while (busy >= MAX_THREADS) await new Promise<void>((resolve) => waiting.push(resolve));
  busy++;
  try {
    const thread = takeThread();
    thread.postMessage(cases);
    const [examinations] = await once(thread, "message");
    rest(thread);
    return examinations;
  } finally {
    busy--;
    waiting.shift()?.();
  }
}
