/** A stand-in for a card that computes nothing, and answers with the counts that the host expects. */
import { CHUNK, COUNTERS, type Counter, HIT_CAPACITY, ROOT, SEGMENT, STRIP } from "@mfleet/kernels";
import type { GpuAbilities, Submission } from "@mfleet/runtime";

export const LARGE_CARD: GpuAbilities = {
  software: false,
  wideMultiply: true,
  localBytes: 48 * 1024,
  workgroupLanes: 1024,
  bufferWords: 2 ** 27,
};

const output = new Uint32Array(COUNTERS.length + 2 * HIT_CAPACITY);

/** `hits` has a strip's index and an offset for each. The words are valid until the next call. */
export function outputOf({ buffers }: Submission, hits: readonly number[] = []): Uint32Array {
  const counts: Partial<Record<Counter, number>> = {
    items: (buffers.chunk as Uint32Array | undefined)?.[CHUNK.fields.indexOf("itemCount")] ?? 0,
    strips: Number(buffers.strips) / STRIP.words,
    roots: Number(buffers.roots) / ROOT.words,
    segments: Number(buffers.segments) / SEGMENT.words,
    hits: hits.length / 2,
  };
  const blank = buffers.counters as Uint32Array;
  output.set(blank.map((word, index) => counts[COUNTERS[index] as Counter] ?? word));
  output.set(hits, COUNTERS.length);
  return output;
}
