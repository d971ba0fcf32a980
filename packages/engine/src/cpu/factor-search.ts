/** Drives the CPU's sieve and test routines over slices of k. */

import { at } from "@mfleet/codegen";
import {
  CLASS_MODULI,
  chunkBytesOf,
  type Ladder,
  ladderOf,
  MAX_CLASS_BITS,
  MAX_CLASS_MODULUS,
  PATTERN_PRIMES,
  PIECE,
  Q_WORDS,
  RULE_WORDS,
  ruleWordsOf,
  SIEVE_PRIME_BITS,
  type SieveMemory,
  type SweepMemory,
} from "@mfleet/kernels";
import { bitLength, type Candidate, countBelow, type Form, formOf, min, primesBelow } from "@mfleet/math";
import type { Callable, Machine, Module } from "@mfleet/runtime";
import type { FactorTask, WitnessTarget } from "../backend.ts";
import { type ClassSplit, classSplitFor, sieveDepthFor } from "./sieve-plan.ts";
import { bindSweep, type FindSweepHits } from "./sweep-search.ts";
import type { KernelFor, TestKernel } from "./test-kernel.ts";

/** A checkpoint that may also give a promise, for the search to wait on. */
type Pause = () => unknown;
/** Calls must not overlap. */
export type FindHits = (task: FactorTask, pause: Pause) => Promise<Candidate[]>;

export interface FactorSearch {
  readonly findHits: FindHits;
  readonly findSweepHits: FindSweepHits;
}

const PIECE_LENGTH = MAX_CLASS_MODULUS * MAX_CLASS_BITS;

function writePatterns(machine: Machine, module: Module, memory: SieveMemory): void {
  const patterns = module.memory.subarray(memory.patterns.address);
  const starts = memory.allPatternStarts.wordsIn(module);
  let start = 0;
  for (const [index, prime] of PATTERN_PRIMES.entries()) {
    const end = start + prime + chunkBytesOf(machine);
    for (let bit = 8 * start; bit < 8 * end; bit += prime)
      patterns[bit >> 3] = at(patterns, bit >> 3) | (1 << (bit & 7));
    starts[index] = start;
    start = end;
  }
}

function writeBitOffsets(table: Uint32Array): void {
  for (let row = 0; row < table.length / 8; row++) {
    const places = [0, 1, 2, 3, 4, 5, 6, 7].filter((place) => (row >> place) & 1);
    table.set(
      places.map((place) => place * at(CLASS_MODULI, row >> 8)),
      8 * row,
    );
  }
}

/** Returns a function that counts the odd primes below a limit, having put them in the module's table. */
function primeTable(table: Uint32Array): (limit: number) => number {
  let filled = { limit: 0, primes: table.subarray(0, 0) };
  return (limit) => {
    // Growing the table only on demand keeps a trivial search from paying for a million-long sieve.
    if (limit > filled.limit) {
      const grown = Math.min(Math.max(2 * limit, 1024), 2 ** SIEVE_PRIME_BITS);
      const primes = primesBelow(Math.ceil(grown)).subarray(1);
      table.set(primes);
      filled = { limit: grown, primes };
    }
    return countBelow(filled.primes, limit);
  };
}

/** Gives the search by any choice of tests. All of them share the module's memory, so no two may overlap. */
export function bindSearch(
  machine: Machine,
  module: Module,
  memory: SieveMemory,
  sweep: SweepMemory,
  { sieve, sweepSieve }: Readonly<Record<"sieve" | "sweepSieve", Callable>>,
): (kernelFor: KernelFor) => FactorSearch {
  // A store keeps the low 64 bits, as two of the routines' words.
  const progression = new BigUint64Array(module.memory.buffer, memory.progression.wordsIn(module).byteOffset, Q_WORDS);
  const [piece, classes] = [memory.piece.wordsIn(module), memory.classes.wordsIn(module)];
  const survivors = memory.survivors.wordsIn(module);
  const countPrimesBelow = primeTable(memory.allPrimes.wordsIn(module));
  /** What the sieve's inverses are of. */
  let prepared = { p: 0n, modulus: 0 };
  writePatterns(machine, module, memory);
  writeBitOffsets(memory.bitOffsets.wordsIn(module));

  function ruleWriterOf({ witnessBits, salt }: WitnessTarget): () => void {
    const named = ruleWordsOf(witnessBits, salt);
    const [words, rule] = [RULE_WORDS.map((name) => named[name]), memory.rule.wordsIn(module)];
    return () => rule.set(words);
  }

  /** Returns how many classes the piece has. */
  function writeClasses({ modulus, isPossible }: ClassSplit, firstQ: bigint, twoP: bigint, length: number): number {
    const period = BigInt(2 * modulus);
    const [firstResidue, residueStep] = [Number(firstQ % period), Number(twoP % period)];
    let count = 0;
    for (let offset = 0; offset < Math.min(modulus, length); offset++) {
      if (isPossible[(firstResidue + offset * residueStep) % (2 * modulus)]) classes[count++] = offset;
    }
    return count;
  }

  /** Describes a piece to the sieve, and returns the ladder for its survivors. */
  function startPiece(form: Form, p: bigint, k: bigint, length: number, kernel: TestKernel): Ladder<number> {
    const twoP = 2n * p;
    const firstQ = twoP * k + 1n;
    const ladder = ladderOf(p * form.orderOverP, kernel.layout);
    const split = classSplitFor(length, form);
    // Sieve primes stay below every q of the piece, so none strikes itself.
    const depth = Math.min(sieveDepthFor(kernel.cyclesAStep, ladder.steps, length, split), Number(firstQ));

    progression[0] = firstQ;
    progression[1] = firstQ >> 64n;
    progression[2] = twoP;
    progression[3] = twoP >> 64n;
    if (p !== prepared.p || split.modulus !== prepared.modulus) {
      for (const { place } of [PIECE.prepared, PIECE.kept, PIECE.patternsKept]) piece[place] = 0;
      prepared = { p, modulus: split.modulus };
    }
    piece[PIECE.length.place] = length;
    piece[PIECE.split.place] = CLASS_MODULI.indexOf(split.modulus);
    piece[PIECE.classCount.place] = writeClasses(split, firstQ, twoP, length);
    piece[PIECE.depth.place] = countPrimesBelow(depth);
    piece[PIECE.words.place] = Math.ceil(bitLength(firstQ + twoP * BigInt(length - 1)) / 32);
    // A search that was cut short in a class has left its strikes behind.
    if (piece[PIECE.segmentsDone.place] !== 0) memory.classBitmap.wordsIn(module).fill(0);
    piece[PIECE.classesDone.place] = 0;
    piece[PIECE.segmentsDone.place] = 0;
    return ladder;
  }

  async function findHits(kernelFor: KernelFor, task: FactorTask, pause: Pause): Promise<Candidate[]> {
    const [form, pieceLength, writeRule] = [formOf(task), BigInt(PIECE_LENGTH), ruleWriterOf(task)];
    const hits: Candidate[] = [];
    for (const { p, firstK, lastK } of task.slices) {
      for (let k = firstK; k <= lastK; k += pieceLength) {
        const endK = min(lastK, k + pieceLength - 1n);
        const kernel = await kernelFor(bitLength(2n * p * k), bitLength(2n * p * endK));
        writeRule();
        const ladder = startPiece(form, p, k, Number(endK - k) + 1, kernel);
        do {
          const found = kernel.test(sieve(), ladder.startPower, ladder.doublingsFirst, ladder.doublingsSecond);
          for (let hit = 0; hit < found; hit++) hits.push({ p, k: k + BigInt(at(survivors, hit)) });
          const pausing = pause();
          if (pausing) await pausing;
        } while (piece[PIECE.classesDone.place] !== piece[PIECE.classCount.place]);
      }
    }
    return hits;
  }

  const findSweepHits = bindSweep(module, memory, sweep, sweepSieve, ruleWriterOf);
  return (kernelFor) => ({
    findHits: (...call) => findHits(kernelFor, ...call),
    findSweepHits: (...call) => findSweepHits(kernelFor, ...call),
  });
}
