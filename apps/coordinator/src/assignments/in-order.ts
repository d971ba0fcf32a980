import { setImmediate } from "node:timers/promises";
import { compare } from "@mfleet/math";
import { pacer } from "@mfleet/searches";
import type { Ledger } from "../ledger/ledger.ts";

/** Items are sorted this many at a time, so that a file in no order still adds many to each block that it rewrites. */
const SORTED_AT_ONCE = 100_000;
const SORTED_PER_TURN = 4000;
/** Slices grow and shrink to hold the event loop for about this long. */
const SLICE_MS = 15;
const FIRST_SLICE_LENGTH = 100;
const MAX_SLICE_LENGTH = 5000;

/** Quicksort by a sample's medians, as one call of `sort` on them all would hold the event loop for too long. */
async function* sortedPieces<Item>(items: Item[], keyOf: (item: Item) => bigint): AsyncGenerator<Item[]> {
  const pace = pacer();
  const stack = [items];
  for (let piece = stack.pop(); piece; piece = stack.pop(), await pace()) {
    const sample = piece
      .filter((_, index) => index % 97 === 0)
      .map(keyOf)
      .sort(compare);
    const pivot = sample[sample.length >> 1] ?? 0n;
    const below = piece.length > SORTED_PER_TURN ? piece.filter((item) => keyOf(item) < pivot) : [];
    if (below.length > 0)
      stack.push(
        piece.filter((item) => keyOf(item) >= pivot),
        below,
      );
    else yield piece.sort((a, b) => compare(keyOf(a), keyOf(b)));
  }
}

/** Gives a stream's items to `write` in short transactions, in flat memory, and nearly in the order of their keys. */
export async function writeInOrder<Item>(
  ledger: Ledger,
  batches: AsyncIterable<readonly Item[]>,
  keyOf: (item: Item) => bigint,
  write: (items: Item[]) => void,
): Promise<void> {
  let held: Item[] = [];
  let sliceLength = FIRST_SLICE_LENGTH;

  async function flush(): Promise<void> {
    const items = held;
    held = [];
    for await (const piece of sortedPieces(items, keyOf)) {
      for (let start = 0; start < piece.length; await setImmediate()) {
        const slice = piece.slice(start, start + sliceLength);
        start += slice.length;
        const spentMs = ledger.transaction(() => {
          const startedAt = performance.now();
          write(slice);
          return performance.now() - startedAt;
        });
        const fitting = Math.ceil((slice.length * SLICE_MS) / Math.max(spentMs, 0.1));
        sliceLength = Math.max(FIRST_SLICE_LENGTH, Math.min(fitting, 2 * sliceLength, MAX_SLICE_LENGTH));
      }
    }
  }

  for await (const batch of batches) {
    for (const item of batch) held.push(item);
    if (held.length >= SORTED_AT_ONCE) await flush();
  }
  await flush();
}
