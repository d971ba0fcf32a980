/** Pietrzak's proof of a PRP test, as GIMPS has it: B = 3^(2^p), and then a middle for each level. */
import { createHash } from "node:crypto";
import { at } from "@mfleet/codegen";
import { assert, InputError, keptPointsOf, proofPointsOf, residueBytesOf } from "@mfleet/math";
import { leastOf } from "./bytes.ts";
import { checkedSquarings } from "./checked-squarings.ts";
import { multiplyBy, raise, type Scratch } from "./powers.ts";
import type { Register } from "./registers.ts";
import type { Workbench } from "./workbench.ts";

const SCRATCH: Scratch = [0, 1];
/** A whole test holds all its residues in memory. */
const MOST_KEPT_BYTES = 2 ** 30;

/** Takes the residues of a proof in order, and gives the challenge that follows each middle. */
function challenger(end: Uint8Array): (middle: Uint8Array) => bigint {
  let hash = createHash("sha3-256").update(end).digest();
  return (middle) => {
    hash = createHash("sha3-256").update(hash).update(middle).digest();
    return hash.readBigUInt64LE();
  };
}

/** One for each middle of a proof, or of its front. */
export const challengesOf = (proof: readonly Uint8Array[]): bigint[] => proof.slice(1).map(challenger(at(proof, 0)));

/** One residue of 2^n: the first half's fold to the power of the first challenge, times the second half's. */
export async function fold(
  bench: Workbench,
  residues: readonly Uint8Array[],
  challenges: readonly bigint[],
): Promise<Uint8Array> {
  assert(residues.length === 2 ** challenges.length, "a fold takes 2^n residues for n challenges");
  if (challenges.length === 0) return leastOf(at(residues, 0), bench.p);
  return bench.attempt({ count: SCRATCH.length + challenges.length + 1 }, async (registers) => {
    async function foldInto(to: Register, first: number, level: number): Promise<void> {
      if (level === challenges.length) return registers.write(to, leastOf(at(residues, first), bench.p));
      await foldInto(to, first, level + 1);
      await raise(registers, to, at(challenges, level), SCRATCH);
      await foldInto(to + 1, first + 2 ** (challenges.length - level - 1), level + 1);
      await multiplyBy(registers, to, to + 1, to + 1);
    }
    await foldInto(SCRATCH.length, 0, 0);
    return registers.read(SCRATCH.length);
  });
}

/** A whole test and its proof. The folds need no check, as the proof's verification is one. */
export async function provedTest(bench: Workbench, power: number): Promise<Uint8Array[]> {
  const { p } = bench;
  if (2 ** power * residueBytesOf(p) > MOST_KEPT_BYTES) {
    throw new InputError(`a test of M${p} with a proof of power ${power} is too large for one step`);
  }
  const points = keptPointsOf(p, power);
  const kept = await checkedSquarings(bench, undefined, points);
  const residueAt = (point: number): Uint8Array => at(kept, points.indexOf(point));
  const proof = [residueAt(p)];
  const challengeAfter = challenger(residueAt(p));
  const challenges: bigint[] = [];
  for (let level = 0; level < power; level++) {
    const middle = await fold(bench, proofPointsOf(p, power, level).map(residueAt), challenges);
    proof.push(middle);
    challenges.push(challengeAfter(middle));
  }
  return proof;
}
