/** A gcd is one call of up to minutes, and an engine's thread must go on answering. So it has a thread of its own. */
import { availableParallelism } from "node:os";
import { Tinypool } from "tinypool";
import type { GcdAnswer } from "./gcd.ts";
import type { GcdQuestion } from "./gcd-main.ts";

const CHECKPOINT_MS = 50;

let threads: Tinypool | undefined;

/** If `checkpoint` throws, the gcd's thread is ended. */
export async function gcdInThread(question: GcdQuestion, checkpoint: () => void): Promise<GcdAnswer> {
  threads ??= new Tinypool({
    filename: new URL("./gcd-thread.js", import.meta.url).href,
    execArgv: [],
    minThreads: 0,
    // Only a card's thread has several steps at once.
    maxThreads: Math.min(4, availableParallelism()),
    // WASM's memory never shrinks, so only the thread's end frees it.
    idleTimeout: 10_000,
  });
  const unwanted = new AbortController();
  const watch = setInterval(() => {
    try {
      checkpoint();
    } catch (error) {
      unwanted.abort(error);
    }
  }, CHECKPOINT_MS);
  try {
    return await threads.run(question, { signal: unwanted.signal });
  } catch (error) {
    throw unwanted.signal.reason ?? error;
  } finally {
    clearInterval(watch);
  }
}
