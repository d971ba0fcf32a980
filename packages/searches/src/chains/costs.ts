/** What arithmetic modulo 2^p - 1 costs, as `Size` counts it: in about nanoseconds of a CPU thread. */

/** A squaring or a product. With AVX2 it takes 0.016 ms at p = 110,503 and 40 ms at 136 million. */
export const squaringCost = (p: number): number => 300 + 0.0105 * p * Math.log2(p);

/** Any step, for its tables, its residues and its way through the queue. */
export const stepOverhead = (p: number): number => 1e6 + 10 * squaringCost(p);
