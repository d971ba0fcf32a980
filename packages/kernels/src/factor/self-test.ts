/** Holds a device's answers against the BigInt reference, at the top of every kernel's range. */
import { randomBytes } from "node:crypto";
import {
  type Candidate,
  divisorOf,
  isPrime,
  lastKBelow,
  lastPossibleK,
  MAX_WITNESS_BITS,
  max,
  min,
  referenceWitnesses,
  residueOf,
  type Slice,
} from "@mfleet/numbers";
import { layoutsOf } from "../arithmetic/layout.ts";
import type { FactorTask } from "../engine/backend.ts";
import type { Engine } from "../engine/engine.ts";
import type { Target } from "../generator/target.ts";
import { KNOWN_FACTORS } from "./known-factors.ts";

export interface SelfTestReport {
  readonly knownFactors: number;
  /** Random prime candidates whose residues were compared. */
  readonly residues: number;
  readonly widths: number;
}

type Search = (task: FactorTask) => Promise<Candidate[]>;
/** An integer of at most this many bits, up to 128. */
export type RandomBits = (bits: number) => bigint;

const systemRandom: RandomBits = (bits) => BigInt.asUintN(bits, BigInt(`0x${randomBytes(16).toString("hex")}`));

/** With one witness bit, each prime's residue is a coin that a faulty kernel calls wrongly half the time. */
const PRIMES_A_WIDTH = 32;

function randomSlice(bits: number, random: RandomBits): Slice {
  // Candidates with q = 1 or 7 (mod 8) are prime with chance 1/ln q for each k.
  const length = BigInt(Math.ceil(PRIMES_A_WIDTH * bits * Math.LN2));
  const exponentBits = Math.min(bits - 14, 64);
  let p = random(9 + Number(random(16) % BigInt(exponentBits - 8))) | 257n;
  while (!isPrime(p)) p -= 2n;
  const top = lastKBelow(p, bits);
  const lastK = top - (random(128) % (top / 4n));
  return { p, firstK: lastK - length + 1n, lastK };
}

/** Returns how many primes the slice holds. */
async function expectReference(search: Search, slice: Slice): Promise<number> {
  const primes = referenceWitnesses([slice], 0);
  const expectedQ = primes.filter((prime) => residueOf(prime) & 1n).map(divisorOf);
  const foundQ = (await search({ slices: [slice], witnessBits: 1 })).map(divisorOf);
  if (foundQ.join() === expectedQ.join()) return primes.length;
  const missed = expectedQ.find((q) => !foundQ.includes(q));
  const fault = missed ? `missed ${missed}` : `wrongly gave ${foundQ.find((q, index) => q !== expectedQ[index])}`;
  throw new Error(`self-test failed: for M${slice.p} with k ${slice.firstK}..${slice.lastK}, the device ${fault}`);
}

export async function testFactoring(target: Target, search: Search, random = systemRandom): Promise<SelfTestReport> {
  for (const [p, q] of KNOWN_FACTORS) {
    const k = (q - 1n) / (2n * p);
    const slice = { p, firstK: max(1n, k - random(16)), lastK: min(lastPossibleK(p), k + random(16)) };
    const found = await search({ slices: [slice], witnessBits: MAX_WITNESS_BITS });
    if (!found.some((witness) => witness.k === k))
      throw new Error(`self-test failed: the device missed the factor ${q} of M${p}`);
  }

  // A tuned device may use any one limb width, so the widths of all of them are tried.
  const choices = [undefined, ...target.limbBits].flatMap((limbBits) => layoutsOf(target, { limbBits }));
  const widths = new Set(choices.map(({ bits }) => bits));
  let residues = 0;
  for (const bits of widths) residues += await expectReference(search, randomSlice(bits, random));
  return { knownFactors: KNOWN_FACTORS.length, residues, widths: widths.size };
}

/** Rejects, naming the first wrong answer, unless the engine finds every known factor and matches the reference. */
export const selfTest = (engine: Engine): Promise<SelfTestReport> => engine.run("selfTest", undefined);
