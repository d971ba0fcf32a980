/** Drives the CPU's sieve and test routines over slices of k. */

import { at } from "@mfleet/codegen";
import {
  CLASS_MODULI,
  chunkBytesOf,
  type Ladder,
  ladderOf,
  layoutsOf,
  MAX_CLASS_BITS,
  MAX_CLASS_MODULUS,
  MemoryMap,
  mapSieveMemory,
  mapSweepMemory,
  PATTERN_PRIMES,
  PIECE,
  Q_WORDS,
  RULE_WORDS,
  ruleWordsOf,
  SIEVE_PRIME_BITS,
  type SieveMemory,
  type SweepMemory,
  sieveRoutines,
  sweepSieveRoutine,
  testRoutine,
} from "@mfleet/kernels";
import { bitLength, type Candidate, countBelow, type Form, formOf, min, primesBelow } from "@mfleet/math";
import { type Callable, type Machine, type Module, routineOf } from "@mfleet/runtime";
import type { FactorTask, WitnessTarget } from "../backend.ts";
import { type ClassSplit, classSplitFor, cyclesAStepOf, sieveDepthFor } from "./sieve-plan.ts";
import { bindSweep, type FindSweepHits } from "./sweep-search.ts";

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

function bindSearch(machine: Machine, module: Module, memory: SieveMemory, sweep: SweepMemory): FactorSearch {
  const layouts = layoutsOf(machine.target);
  const stepCycles = layouts.map((layout) => cyclesAStepOf(machine, layout));
  const tests = module.routines.slice(-layouts.length);
  const sieve = routineOf(module, module.routines.length - tests.length - 2);
  const sweepSieve = routineOf(module, module.routines.length - tests.length - 1);
  // A store keeps the low 64 bits, as two of the routines' words.
  const progression = new BigUint64Array(module.memory.buffer, memory.progression.wordsIn(module).byteOffset, Q_WORDS);
  const [piece, classes] = [memory.piece.wordsIn(module), memory.classes.wordsIn(module)];
  const survivors = memory.survivors.wordsIn(module);
  const countPrimesBelow = primeTable(memory.allPrimes.wordsIn(module));
  /** What the sieve's inverses are of. */
  let prepared = { p: 0n, modulus: 0 };
  writePatterns(machine, module, memory);
  writeBitOffsets(memory.bitOffsets.wordsIn(module));

  function writeRule({ witnessBits, salt }: WitnessTarget): void {
    const words = ruleWordsOf(witnessBits, salt);
    memory.rule.wordsIn(module).set(RULE_WORDS.map((name) => words[name]));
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

  /** Describes a piece to the sieve, and returns what tests its survivors. */
  function startPiece(form: Form, p: bigint, k: bigint, length: number): { test: Callable; ladder: Ladder<number> } {
    const twoP = 2n * p;
    const firstQ = twoP * k + 1n;
    const bits = bitLength(firstQ + twoP * BigInt(length - 1));
    const width = layouts.findIndex((layout) => layout.bits >= bits && (layout.leastBits ?? 0) < bitLength(firstQ));
    const layout = at(layouts, width);
    const ladder = ladderOf(p * form.orderOverP, layout);
    const split = classSplitFor(length, form);
    // Sieve primes stay below every q of the piece, so none strikes itself.
    const depth = Math.min(sieveDepthFor(at(stepCycles, width), ladder.steps, length, split), Number(firstQ));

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
    piece[PIECE.words.place] = Math.ceil(bits / 32);
    // A search that was cut short in a class has left its strikes behind.
    if (piece[PIECE.segmentsDone.place] !== 0) memory.classBitmap.wordsIn(module).fill(0);
    piece[PIECE.classesDone.place] = 0;
    piece[PIECE.segmentsDone.place] = 0;
    return { test: at(tests, width), ladder };
  }

  const findHits: FindHits = async (task, pause) => {
    const [{ slices }, form, pieceLength] = [task, formOf(task), BigInt(PIECE_LENGTH)];
    writeRule(task);
    const hits: Candidate[] = [];
    for (const { p, firstK, lastK } of slices) {
      for (let k = firstK; k <= lastK; k += pieceLength) {
        const { test, ladder } = startPiece(form, p, k, Number(min(lastK - k + 1n, pieceLength)));
        do {
          const found = test(sieve(), ladder.startPower, ladder.doublingsFirst, ladder.doublingsSecond);
          for (let hit = 0; hit < found; hit++) hits.push({ p, k: k + BigInt(at(survivors, hit)) });
          const pausing = pause();
          if (pausing) await pausing;
        } while (piece[PIECE.classesDone.place] !== piece[PIECE.classCount.place]);
      }
    }
    return hits;
  };
  return {
    findHits,
    findSweepHits: bindSweep(module, memory, sweep, { sieve: sweepSieve, layouts, tests, writeRule }),
  };
}

/** Compiles the sieve and a test for every width. `vet` sees native code before it is cached. */
export async function compileFactorSearch(
  machine: Machine,
  vet: (search: FactorSearch) => Promise<void>,
): Promise<FactorSearch> {
  const map = new MemoryMap();
  const memory = mapSieveMemory(map, machine);
  const tests = layoutsOf(machine.target).map((layout) => testRoutine(machine, layout, memory, map));
  const [sieves, sweep] = [sieveRoutines(machine, memory), mapSweepMemory(map)];
  const module = await machine.compile([...sieves, sweepSieveRoutine(machine, memory, sweep), ...tests], {
    memoryBytes: map.bytes,
    vet: (draft) => vet(bindSearch(machine, draft, memory, sweep)),
  });
  return bindSearch(machine, module, memory, sweep);
}
