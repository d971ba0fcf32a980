/** What the arithmetic needs to know of the machine that it is generated for. */
export interface Target {
  /** Bits in a lane, and in a scalar. */
  readonly wordBits: 32 | 64;
  /**
   * `word`: a product of operands below 2^32 is one instruction, and must fit a word.
   * `wide`: one instruction adds the product of two words to a sum of two words.
   * `split`: operands are below 2^limbBits, and the two halves of a product are an instruction each.
   */
  readonly multiplier: "word" | "wide" | "split";
  /** The limb widths that suit it. A `split` multiplier has exactly one. */
  readonly limbBits: readonly number[];
  /** Each lane is a thread, with its own branches, addresses and shift counts. Otherwise lanes are a vector's. */
  readonly lanesBranchApart?: boolean;
  /** Lanes of doubles, which every CPU has, have a fused multiply-add. */
  readonly hasFloats?: boolean;
  /** That multiply-add is quicker for long numbers than the `multiplier`. */
  readonly fusesFloats?: boolean;
  /** Negative factors cost no more than others. */
  readonly multipliesSigned?: boolean;
  /** A product is several times quicker where the compiler can see that its factors have at most this many bits. */
  readonly quickFactorBits?: number;
}

/** A CPU's target, with the 64-bit lanes in one of its vectors. */
export interface VectorUnit {
  readonly target: Target;
  readonly vectorLanes: number;
}

/** A GPU with no wide product, where two limbs and a column of sums must share 32 bits. */
export const NARROW_GPU: Target = {
  wordBits: 32,
  multiplier: "word",
  limbBits: [13, 14, 15],
  lanesBranchApart: true,
  multipliesSigned: true,
};

/** The same with a quick multiplier for short factors, as AMD's cards have. */
export const NARROW_GPU_24: Target = { ...NARROW_GPU, quickFactorBits: 24 };

/** Three 30-bit limbs reach 87 bits. Five would crowd a column, so the widest kernel has 28. */
export const WIDE_GPU: Target = { wordBits: 32, multiplier: "wide", limbBits: [28, 30], lanesBranchApart: true };
