/** How a thread gives orders to a helper, through a few shared words. */

/** The order's number, the number of the last one done, the routine, and its arguments. */
export const ORDER = { given: 0, done: 1, routine: 2, count: 3, arguments: 4, words: 16 } as const;

/** Waking a thread takes tens of microseconds, which is about as long as this many looks. */
const SPINS = 3000;

/** Whether the word has left that value, within the time. */
export function awaitChange(words: Int32Array, index: number, value: number, timeoutMs: number): boolean {
  for (let spin = 0; spin < SPINS; spin++) if (Atomics.load(words, index) !== value) return true;
  Atomics.wait(words, index, value, timeoutMs);
  return Atomics.load(words, index) !== value;
}
