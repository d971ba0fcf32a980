/**
 * A *step* is a piece of arithmetic modulo 2^p - 1 that needs nothing but the residues that it names. Long work, such as
 * a primality test, is a chain of steps. A residue is named by the SHA-256 of its bytes, and never travels in a job.
 */
import { MAX_DIVISOR_BITS, MAX_LARGE_EXPONENT, MAX_PROOF_POWER } from "@mfleet/math";
import { z } from "zod";

export const ResidueId = z.string().regex(/^[\da-f]{64}$/);
export type ResidueId = z.output<typeof ResidueId>;

/** Where a step finds its residues and leaves its own. Each has the bytes of `residueBytesOf(p)`. */
export interface Residues {
  /** `undefined` if the coordinator has lost it. */
  get(p: number, id: ResidueId, signal: AbortSignal): Promise<Uint8Array | undefined>;
  /** Resolves once the coordinator has it on disk. */
  put(p: number, bytes: Uint8Array, signal: AbortSignal): Promise<ResidueId>;
}

export { MAX_PROOF_POWER };
export const MAX_STEPS_A_UNIT = 256;
/** The most residues that a step reads or gives. */
export const MAX_RESIDUES_A_STEP = 256;

const p = z.int().min(2).max(MAX_LARGE_EXPONENT);
const Squarings = z.int().min(1);
const Bound = z.int().min(1);
/** Of a Mersenne number, in decimal. */
const Divisor = z
  .string()
  .regex(/^[1-9]\d*$/)
  .max(Math.ceil(MAX_DIVISOR_BITS * Math.log10(2)));
const ResidueIds = z.array(ResidueId).max(MAX_RESIDUES_A_STEP);
/** 64 bits, as a number in 16 capital hex digits. */
const Hex64 = z.string().regex(/^[\dA-F]{16}$/);
/** A proof's power. */
export const ProofPower = z.int().min(1).max(MAX_PROOF_POWER);

export const Step = z.discriminatedUnion("op", [
  /** Squares `start`, or else 3, under Gerbicz's check. Gives the residue after each of the runs, which follow each other. */
  z.object({ op: z.literal("square"), p, start: ResidueId.optional(), runs: z.array(Squarings).min(1) }),
  /** A whole PRP test at once. Gives its proof: B, then the middles. */
  z.object({ op: z.literal("test"), p, power: ProofPower }),
  /** Gives one residue of 2^n, for n challenges h: fold(first half)^h[0] x fold(second half), each with the other h. */
  z.object({ op: z.literal("fold"), p, residues: ResidueIds, challenges: z.array(Hex64) }),
  /** Lucas-Lehmer from `start`, or else from 4. Gives the last residue, and `isZero`. */
  z.object({ op: z.literal("lucas"), p, start: ResidueId.optional(), squarings: Squarings }),
  /** Gives the `challenges` of the front of a proof: one for each middle. */
  z.object({ op: z.literal("hash"), p, proof: ResidueIds }),
  /** Gives a proof's `claim` and one residue, or refuses it. `factors` are those that the number is divided by. */
  z.object({ op: z.literal("reduce"), p, proof: ResidueIds, factors: z.array(z.string()) }),
  /**
   * P-1 raises 3 to E = 2p lcm(1..b1). This takes `start`, which is 3^(E >> high), on to 3^(E >> low), under Li's check.
   * The first piece has neither `start` nor `high`.
   */
  z.object({
    op: z.literal("stage1"),
    p,
    b1: Bound,
    start: ResidueId.optional(),
    high: Bound.optional(),
    low: z.int().min(0),
  }),
  /** Takes stage 1's residue for B1 = `from` on to that for B1 = `to`, under Li's check. */
  z.object({ op: z.literal("extend"), p, start: ResidueId, from: Bound, to: Bound }),
  /** From stage 1's residue, gives stage 2's product for the primes above `from` and up to `to`, times those in `onto`. */
  z.object({ op: z.literal("stage2"), p, start: ResidueId, from: Bound, to: Bound, onto: ResidueIds }),
  /** Gives the `factors` that stage 1's residue and stage 2's products have found, or refuses those. */
  z.object({ op: z.literal("gcd"), p, start: ResidueId, products: ResidueIds, b1: Bound, b2: Bound }),
]);
export type Step = z.output<typeof Step>;
export type StepOf<Op extends Step["op"]> = Extract<Step, { op: Op }>;

/** The residues that a step reads. A worker may fetch no others. */
export function inputsOf(step: Step): ResidueId[] {
  switch (step.op) {
    case "square":
    case "lucas":
    case "stage1":
    case "extend":
      return step.start ? [step.start] : [];
    case "test":
      return [];
    case "fold":
      return step.residues;
    case "hash":
    case "reduce":
      return step.proof;
    case "stage2":
      return [step.start, ...step.onto];
    case "gcd":
      return [step.start, ...step.products];
  }
}

/** How many residues it gives. */
export function outputCountOf(step: Step): number {
  if (step.op === "square") return step.runs.length;
  if (step.op === "test") return step.power + 1;
  return step.op === "hash" || step.op === "gcd" ? 0 : 1;
}

/**
 * What a proof says. It holds if the residue that comes with this, squared `squarings` times, is the residue `expected`.
 * Both were raised to one secret power, so nobody can tell `expected` from the proof.
 */
export const Claim = z.object({
  isProbablePrime: z.boolean(),
  /** The low bits of 3^(M - 1) mod M, in capital hex. */
  res64: Hex64,
  res2048: z.string().regex(/^[\dA-F]{512}$/),
  /** Of the proof's file, in lower-case hex. */
  md5: z.string().length(32),
  squarings: Squarings,
  expected: ResidueId,
});
export type Claim = z.output<typeof Claim>;

/** Times that a check failed and the work was rolled back. Round-off that only called for a longer transform is none. */
const Faults = z.int().min(0).max(1000);

export const StepDone = z.object({
  type: z.literal("done"),
  residues: ResidueIds,
  faults: Faults,
  /** Words of the transform. */
  length: z
    .int()
    .min(0)
    .max(2 ** 30),
  isZero: z.boolean().optional(),
  challenges: z.array(Hex64).max(MAX_PROOF_POWER).optional(),
  claim: Claim.optional(),
  /** The primes that `gcd` has found, in order, and a product of others that it could not split. */
  factors: z.array(Divisor).max(64).optional(),
  composite: Divisor.optional(),
  /** Why `reduce` gives no claim and no residue, or `gcd` no factors. */
  refusal: z.string().max(300).optional(),
});
export type StepDone = z.output<typeof StepDone>;

export const StepOutcome = z.discriminatedUnion("type", [
  StepDone,
  z.object({ type: z.literal("missing"), residue: ResidueId }),
  /** Its check failed again and again. */
  z.object({ type: z.literal("faulty"), faults: Faults.min(1) }),
]);
export type StepOutcome = z.output<typeof StepOutcome>;

/** The job named `steps`. Its steps do not depend on each other, and its result has their outcomes in order. */
export const STEPS_JOB = "steps";
export const StepsUnit = z.object({ steps: z.array(Step).min(1).max(MAX_STEPS_A_UNIT) });
export type StepsUnit = z.output<typeof StepsUnit>;
export const StepsResult = z.array(StepOutcome).max(MAX_STEPS_A_UNIT);
export type StepsResult = z.output<typeof StepsResult>;

/** From here on a CPU takes one step at a time, on all its threads. Below, each thread takes a step of its own. */
export const LEAST_THREADED_EXPONENT = 4_000_000;
