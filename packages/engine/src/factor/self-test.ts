import type { Layout } from "@mfleet/kernels";
import {
  type Candidate,
  candidatesOfSweep,
  classify,
  DEEP_FACTOR,
  divisorOf,
  FORMS,
  type Form,
  fitsMod8,
  HASH_BITS,
  isHit,
  knownFactorsOf,
  lastPossibleK,
  MAX_WITNESS_BITS,
  MERSENNE,
  max,
  min,
  possibleWitnesses,
  residueOf,
  type Slice,
  type Sweep,
  saltOf,
  slicesOfSweep,
  sweepSlicesOf,
  WAGSTAFF,
} from "@mfleet/math";
import type { Backend, Checkpoint, FactorTask } from "../backend.ts";
import { longSlice, type Random, randomFrom, shortSlices } from "./probing-slices.ts";
import { keepWitnesses } from "./witnesses.ts";

export interface SelfTestReport {
  readonly knownFactors: number;
  /** The device's hits among random candidates, each of whose residues was compared. */
  readonly residues: number;
  readonly widths: number;
}

type FindHits = (task: FactorTask) => Promise<Candidate[]>;

const saltFrom = (random: Random): number => saltOf(random(HASH_BITS));

function fail({ p, firstK, lastK }: Slice, fault: string, form = MERSENNE): never {
  throw new Error(`self-test failed: for ${form.letter}${p} with k ${firstK}..${lastK}, the device ${fault}`);
}

/** Composite hits are checked too: they are the most, and need no proof of primality. Returns the k of the hits. */
async function expectTrueHits(
  findHits: FindHits,
  slice: Slice,
  witnessBits: number,
  salt: number,
): Promise<Set<bigint>> {
  const found = new Set<bigint>();
  for (const hit of await findHits({ slices: [slice], witnessBits, salt })) {
    const q = divisorOf(hit);
    const isInSlice = hit.k >= slice.firstK && hit.k <= slice.lastK && fitsMod8(MERSENNE, Number(q & 7n));
    if (!isInSlice || !isHit(q, residueOf(hit), witnessBits, salt)) fail(slice, `wrongly gave ${q}`);
    if (found.has(hit.k)) fail(slice, `gave ${q} twice`);
    found.add(hit.k);
  }
  return found;
}

/** Returns the number of hits. */
async function expectReference(findHits: FindHits, slice: Slice, salt: number): Promise<number> {
  const found = await expectTrueHits(findHits, slice, 1, salt);
  for (const candidate of possibleWitnesses(slice)) {
    if (!found.has(candidate.k) && classify(candidate, 1, salt)) fail(slice, `missed ${divisorOf(candidate)}`);
  }
  return found.size;
}

/** Deep slices get more classes and a deeper sieve than the reference could follow, so their witnesses are counted. */
async function expectDeepWitnesses(findHits: FindHits, random: Random, lengthBits: number): Promise<void> {
  const [p, q] = DEEP_FACTOR;
  const factorK = (q - 1n) / (2n * p);
  const firstK = factorK - random(lengthBits);
  const slice = { p, firstK, lastK: firstK + (1n << BigInt(lengthBits)) };
  // 2^12 / ln q = 82 are expected, and an honest device gives under 32 once in 10^10 runs.
  const witnessBits = lengthBits - 12;
  const salt = saltFrom(random);
  const found = keepWitnesses(await findHits({ slices: [slice], witnessBits, salt }));
  const wrong = found.find((witness) => !classify(witness, witnessBits, salt));
  if (wrong) fail(slice, `wrongly gave ${divisorOf(wrong)}`);
  if (!found.some(({ k }) => k === factorK)) fail(slice, `missed the factor ${q}`);
  if (found.length < 32) fail(slice, `gave ${found.length} witnesses where 82 are expected`);
}

/** A sweep has its own sieve on the CPU, and on a GPU strips that share a run. It must give the witnesses of its slices. */
async function expectSweep(
  backend: Pick<Backend, "findHits" | "findSweepHits">,
  { form, from, depth }: Pick<Sweep, "from" | "depth"> & { readonly form: Form },
  salt: number,
  checkpoint: Checkpoint,
): Promise<void> {
  const slices = sweepSlicesOf({ from, to: from + 300, depth, stops: [], stopAfter: "never" });
  const target = { witnessBits: 5, salt, form: form.name };
  const swept = await backend.findSweepHits?.(slices, target, checkpoint);
  if (!swept) return;
  const found = keepWitnesses(candidatesOfSweep(swept));
  for (const slice of slicesOfSweep(slices)) {
    const expected = keepWitnesses(await backend.findHits({ ...target, slices: [slice] }, checkpoint));
    const ks = (witnesses: Candidate[]): string => witnesses.flatMap(({ p, k }) => (p === slice.p ? [k] : [])).join();
    if (ks(found) !== ks(expected)) fail(slice, "gave other witnesses in a sweep", form);
  }
}

/** The part of the self-test that is for one kernel. Returns the number of residues that it compared. */
export async function testLayout(
  findHits: FindHits,
  layout: Layout,
  random = randomFrom(String(Math.random())),
): Promise<number> {
  let residues = 0;
  for (const slice of shortSlices(random, layout)) residues += await expectReference(findHits, slice, saltFrom(random));
  const { slice, witnessBits } = longSlice(random, layout);
  return residues + (await expectTrueHits(findHits, slice, witnessBits, saltFrom(random))).size;
}

/** A failure names its slice, which is all that it takes to repeat it. A seed fixes the slices. */
export async function testFactoring(
  backend: Pick<Backend, "layouts" | "briefBits" | "findHits" | "findSweepHits">,
  checkpoint: Checkpoint,
  seed: string = String(Math.random()),
): Promise<SelfTestReport> {
  const { layouts, briefBits } = backend;
  const findHits: FindHits = (task) => backend.findHits(task, checkpoint);
  const random = randomFrom(seed);
  const known = Object.values(FORMS).flatMap((form) => knownFactorsOf(form).map(([p, q]) => ({ form, p, q })));
  for (const { form, p, q } of known) {
    const k = (q - 1n) / (2n * p);
    const slice = { p, firstK: max(1n, k - random(16)), lastK: min(lastPossibleK(p), k + random(16)) };
    const salt = saltFrom(random);
    const found = keepWitnesses(
      await findHits({ slices: [slice], witnessBits: MAX_WITNESS_BITS, salt, form: form.name }),
    );
    if (!found.some((witness) => witness.k === k)) fail(slice, `missed the factor ${q}`, form);
  }

  let residues = 0;
  for (const layout of layouts) residues += await testLayout(findHits, layout, random);
  await expectDeepWitnesses(findHits, random, briefBits);
  // In the first all exponents have the same k, and in the second every few have their own.
  for (const sweep of [
    { form: MERSENNE, from: 2 ** 26 + Number(random(30)), depth: { unit: "k", from: Number(random(8)), to: 14_000 } },
    { form: WAGSTAFF, from: 2 ** 17 + Number(random(15)), depth: { unit: "bits", from: 27, to: 30 } },
  ] as const) {
    await expectSweep(backend, sweep, saltFrom(random), checkpoint);
  }
  return { knownFactors: known.length, residues, widths: new Set(layouts.map(({ bits }) => bits)).size };
}
