/** Drives the CPU's routines over a sweep: two calls for each exponent, and no BigInt. */
import { at } from "@mfleet/codegen";
import {
  ladderOf,
  MAX_SWEEP_ROWS,
  Q_WORDS,
  type SieveMemory,
  SWEEP_MODULUS,
  SWEEP_PRIMES,
  type SweepMemory,
  sweepPatternBytes,
} from "@mfleet/kernels";
import {
  bitsIn,
  FIRST_SWEEP_EXPONENT,
  fitsMod8,
  formOf,
  perForm,
  type SweepCandidates,
  SweepList,
  type SweepSlices,
} from "@mfleet/math";
import type { Callable, Module } from "@mfleet/runtime";
import type { WitnessTarget } from "../backend.ts";
import type { KernelFor, TestKernel } from "./test-kernel.ts";

/** Gives `undefined` if a slice is too long for it. `pause` is as for `FindHits`, and calls must not overlap with those. */
export type FindSweepHits = (
  slices: SweepSlices,
  target: WitnessTarget,
  pause: () => unknown,
) => Promise<SweepCandidates | undefined>;

/** A few milliseconds of the longest slices on WASM. */
const EXPONENTS_PER_PAUSE = 64;
const WORD = 2 ** 32;

/** By p mod 12: its live classes of k, four bits each. */
const CLASSES = perForm((form) =>
  Array.from({ length: SWEEP_MODULUS }, (_, p) => {
    let classes = 0;
    for (let k = 0; k < SWEEP_MODULUS; k++)
      if (fitsMod8(form, 2 * k * p + 1) && (2 * k * p + 1) % 3 > 0) classes = 16 * classes + k;
    return classes;
  }),
);

/** 1 / (96n) modulo the prime, for each n but 0. */
function phasesOf(prime: number): Uint8Array {
  const inverses = new Uint8Array(prime).fill(1);
  for (let n = 2; n < prime; n++) inverses[n] = ((prime - Math.floor(prime / n)) * at(inverses, prime % n)) % prime;
  return inverses.map((_, n) => at(inverses, (8 * SWEEP_MODULUS * n) % prime));
}

/** Returns a function that sets the classes' phases for a k0. */
function writeTables(module: Module, sweep: SweepMemory): (k0: number) => void {
  const patterns = module.memory.subarray(sweep.patterns.address);
  const classPhases = sweep.classPhases.wordsIn(module);
  let [patternStart, tableStart] = [0, sweep.phaseTable.address];
  const primes = Array.from(SWEEP_PRIMES, (prime) => {
    const [phases, start] = [phasesOf(prime), patternStart];
    module.memory.set(phases, tableStart);
    tableStart += prime;
    patternStart += sweepPatternBytes(prime);
    for (let bit = 8 * start; bit < 8 * patternStart; bit += prime) (patterns[bit >> 3] as number) |= 1 << (bit & 7);
    return { prime, start, step: at(phases, 1) };
  });
  return (k0) => {
    for (const [index, { prime, start, step }] of primes.entries()) {
      // As a 32-bit integer it takes a quicker remainder than a double does.
      const residue = (k0 % prime) | 0;
      for (let c = 0; c < SWEEP_MODULUS; c++)
        classPhases[c * primes.length + index] = start + (((residue + c) * step) % prime);
    }
  };
}

/** Of the greatest q between two pauses. It is exact, being below 2^SWEEP_BITS. */
function widestBitsOf({ p, lastK }: SweepSlices, start: number): number {
  let mostQ = 2 * FIRST_SWEEP_EXPONENT;
  for (let index = start; index < Math.min(p.length, start + EXPONENTS_PER_PAUSE); index++) {
    mostQ = Math.max(mostQ, 2 * (p[index] as number) * (lastK[index] as number));
  }
  return bitsIn(mostQ);
}

export function bindSweep(
  module: Module,
  memory: SieveMemory,
  sweep: SweepMemory,
  sieve: Callable,
  ruleWriterOf: (target: WitnessTarget) => () => void,
): (kernelFor: KernelFor, ...call: Parameters<FindSweepHits>) => ReturnType<FindSweepHits> {
  const [progression, survivors] = [memory.progression.wordsIn(module), memory.survivors.wordsIn(module)];
  let setClassPhases: ((k0: number) => void) | undefined;
  let phasedK0 = -1;

  /** Leaves the offsets of the hits from k0 at the front of `survivors`, and returns their number. */
  function search(
    { layout, test }: TestKernel,
    p: number,
    k0: number,
    lastK: number,
    classes: number,
    order: number,
  ): number {
    if (k0 !== phasedK0) {
      setClassPhases ??= writeTables(module, sweep);
      setClassPhases(k0);
      phasedK0 = k0;
    }
    const firstQ = 2 * p * k0 + 1;
    progression[0] = firstQ;
    progression[1] = firstQ / WORD;
    progression[Q_WORDS] = 2 * p;
    progression[Q_WORDS + 1] = (2 * p) / WORD;
    const { startPower, doublingsFirst, doublingsSecond } = ladderOf(order, layout);
    const count = sieve(classes, Math.floor((lastK - k0) / SWEEP_MODULUS) + 1);
    return test(count, startPower, doublingsFirst, doublingsSecond);
  }

  function searchSome(
    kernel: TestKernel,
    slices: SweepSlices,
    start: number,
    target: WitnessTarget,
    hits: SweepList,
  ): void {
    const form = formOf(target);
    const [classes, orderOverP] = [CLASSES[form.name], Number(form.orderOverP)];
    for (let index = start; index < Math.min(slices.p.length, start + EXPONENTS_PER_PAUSE); index++) {
      const p = slices.p[index] as number;
      const firstK = slices.firstK[index] as number;
      const lastK = slices.lastK[index] as number;
      if (firstK > lastK) continue;
      const k0 = SWEEP_MODULUS * Math.floor(firstK / SWEEP_MODULUS);
      const live = classes[p - SWEEP_MODULUS * Math.floor(p / SWEEP_MODULUS)] as number;
      const found = search(kernel, p, k0, lastK, live, p * orderOverP);
      if (found > 1) survivors.subarray(0, found).sort();
      for (let hit = 0; hit < found; hit++) {
        // The first and last rows reach past the slice.
        const k = k0 + (survivors[hit] as number);
        if (k >= firstK && k <= lastK) hits.push(p, k);
      }
    }
  }

  return async (kernelFor, slices, target, pause) => {
    if (
      slices.lastK.some(
        (lastK, index) => lastK - (slices.firstK[index] as number) >= SWEEP_MODULUS * (MAX_SWEEP_ROWS - 1),
      )
    )
      return undefined;
    const hits = new SweepList();
    const writeRule = ruleWriterOf(target);
    for (let start = 0; start < slices.p.length; start += EXPONENTS_PER_PAUSE) {
      const kernel = await kernelFor(bitsIn(2 * FIRST_SWEEP_EXPONENT), widestBitsOf(slices, start));
      progression.fill(0);
      writeRule();
      searchSome(kernel, slices, start, target, hits);
      const pausing = pause();
      if (pausing) await pausing;
    }
    return hits.finish();
  };
}
