/** Holds a device's answers against the BigInt reference, at the top of every kernel's range. */
import { randomBytes } from "node:crypto";
import {
  type Candidate,
  classify,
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
import { DEEP_FACTOR, KNOWN_FACTORS } from "./known-factors.ts";

export interface SelfTestReport {
  readonly knownFactors: number;
  /** Random prime candidates whose residues were compared. */
  readonly residues: number;
  readonly widths: number;
}

type Search = (task: FactorTask) => Promise<Candidate[]>;

/** Up to 128 bits. A failure names its slice, which is all that it takes to repeat it. */
const random = (bits: number): bigint => BigInt.asUintN(bits, BigInt(`0x${randomBytes(16).toString("hex")}`));

/** With one witness bit, each prime's residue is a coin that a faulty kernel calls wrongly half the time. */
const PRIMES_A_WIDTH = 32;

function randomSlice(bits: number): Slice {
  // Candidates with q = 1 or 7 (mod 8) are prime with chance 1/ln q for each k.
  const length = BigInt(Math.ceil(PRIMES_A_WIDTH * bits * Math.LN2));
  const exponentBits = Math.min(bits - 14, 64);
  let p = random(9 + Number(random(16) % BigInt(exponentBits - 8))) | 257n;
  while (!isPrime(p)) p -= 2n;
  const top = lastKBelow(p, bits);
  const lastK = top - (random(128) % (top / 4n));
  return { p, firstK: lastK - length + 1n, lastK };
}

function fail({ p, firstK, lastK }: Slice, fault: string): never {
  throw new Error(`self-test failed: for M${p} with k ${firstK}..${lastK}, the device ${fault}`);
}

/** Returns how many primes the slice holds. */
async function expectReference(search: Search, slice: Slice): Promise<number> {
  const primes = referenceWitnesses([slice], 0);
  const expectedQ = primes.filter((prime) => residueOf(prime) & 1n).map(divisorOf);
  const foundQ = (await search({ slices: [slice], witnessBits: 1 })).map(divisorOf);
  if (foundQ.join() === expectedQ.join()) return primes.length;
  const missed = expectedQ.find((q) => !foundQ.includes(q));
  const fault = missed ? `missed ${missed}` : `wrongly gave ${foundQ.find((q, index) => q !== expectedQ[index])}`;
  return fail(slice, fault);
}

/** Long slices get more classes and a deeper sieve than the reference could follow, so their witnesses are counted. */
async function expectDeepWitnesses(search: Search, lengthBits: number): Promise<void> {
  const [p, q] = DEEP_FACTOR;
  const factorK = (q - 1n) / (2n * p);
  const firstK = factorK - random(lengthBits);
  const slice = { p, firstK, lastK: firstK + (1n << BigInt(lengthBits)) };
  // 2^12 / ln q = 82 are expected, and an honest device gives under 32 once in 10^10 runs.
  const witnessBits = lengthBits - 12;
  const found = await search({ slices: [slice], witnessBits });
  const wrong = found.find((witness) => !classify(witness, witnessBits));
  if (wrong) fail(slice, `wrongly gave ${divisorOf(wrong)}`);
  if (!found.some(({ k }) => k === factorK)) fail(slice, `missed the factor ${q}`);
  if (found.length < 32) fail(slice, `gave ${found.length} witnesses where 82 are expected`);
}

/** The longest slice has 2^deepBits k: as many as the device does in a fraction of a second. */
export async function testFactoring(target: Target, search: Search, deepBits = 24): Promise<SelfTestReport> {
  for (const [p, q] of KNOWN_FACTORS) {
    const k = (q - 1n) / (2n * p);
    const slice = { p, firstK: max(1n, k - random(16)), lastK: min(lastPossibleK(p), k + random(16)) };
    const found = await search({ slices: [slice], witnessBits: MAX_WITNESS_BITS });
    if (!found.some((witness) => witness.k === k)) fail(slice, `missed the factor ${q}`);
  }

  // A tuned device may use any one limb width, so the widths of all of them are tried.
  const choices = [undefined, ...target.limbBits].flatMap((limbBits) => layoutsOf(target, { limbBits }));
  const widths = new Set(choices.map(({ bits }) => bits));
  let residues = 0;
  for (const bits of widths) residues += await expectReference(search, randomSlice(bits));
  await expectDeepWitnesses(search, deepBits);
  return { knownFactors: KNOWN_FACTORS.length, residues, widths: widths.size };
}

/** Rejects, naming the first wrong answer, unless the engine finds every known factor and matches the reference. */
export const selfTest = (engine: Engine): Promise<SelfTestReport> => engine.run("selfTest", undefined);
