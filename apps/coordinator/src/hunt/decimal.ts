/** Perfect numbers in decimal. The largest known has 82 million digits, so a thread writes them, one number at a time. */
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { InputError, isKnownPrime, MERSENNE } from "@mfleet/math";
import type { ExponentView } from "@mfleet/protocol";

/** A BigInt has at most 2^30 bits. */
const MAX_EXPONENT = 2n ** 29n;

const PROGRAM = `
  const { parentPort, workerData: p } = require("node:worker_threads");
  const bytes = new TextEncoder().encode((((1n << p) - 1n) << (p - 1n)) + "\\n");
  parentPort.postMessage(bytes, [bytes.buffer]);`;

let lastInLine: Promise<unknown> = Promise.resolve();

async function writeOut(p: bigint, signal: AbortSignal | undefined): Promise<Uint8Array> {
  signal?.throwIfAborted();
  const thread = new Worker(PROGRAM, { eval: true, workerData: p, execArgv: [] });
  try {
    return (await once(thread, "message", { signal }))[0];
  } finally {
    await thread.terminate();
  }
}

/** 2^(p - 1) (2^p - 1) as a line of text, for an exponent that is prime in the ledger or is one of the known ones. */
export async function perfectDecimal(
  { exponent, state }: Pick<ExponentView, "exponent" | "state">,
  signal?: AbortSignal,
): Promise<Uint8Array> {
  const p = BigInt(exponent);
  if (state !== "prime" && !isKnownPrime(MERSENNE, p)) {
    const why = state === "open" ? `is not known to be prime: "mfleet perfect ${p}" tests it` : `is ${state}`;
    throw new InputError(`there is no perfect number to write out, as M${p} ${why}`);
  }
  if (p > MAX_EXPONENT) throw new InputError(`perfect numbers are written out only up to exponent ${MAX_EXPONENT}`);
  const written = lastInLine.then(() => writeOut(p, signal));
  lastInLine = written.then(
    () => {},
    () => {},
  );
  return written;
}
