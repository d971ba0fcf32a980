/**
 * Verifying a batch visits each of its exponents and factors, and a large fleet returns thousands of witnesses a second,
 * so both are done beside the event loop. The threads start as the load asks for them, serve every coordinator of the
 * process, and end when they have been idle for a while.
 */
import { availableParallelism } from "node:os";
import type { Tinypool } from "tinypool";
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

let threads: Promise<Tinypool> | undefined;

/** Not at import, as a small search needs none, and would start more slowly. */
async function openThreads(): Promise<Tinypool> {
  const { Tinypool } = await import("tinypool");
  return new Tinypool({
    filename: new URL("./verifier-thread.js", import.meta.url).href,
    minThreads: 0,
    // Four verify more than the event loop can record.
    maxThreads: Math.min(4, Math.ceil(availableParallelism() / 2)),
    idleTimeout: 60_000,
  });
}

/** Answers in the order of the cases. Rejects if the thread fails, which says nothing of the results. */
export async function examineInThread(cases: readonly Case[]): Promise<Examination[]> {
  threads ??= openThreads();
  return (await threads).run(cases);
}
