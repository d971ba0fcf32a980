/**
 * The sieve for one exponent of a sweep, which is too short to repay finding any root. Where a small prime strikes depends
 * only on 2p modulo that prime, so it is read from a table.
 *
 * Bit t of class c stands for k = k0 + c + 12t. The prime r strikes it where t = -(1/2p + k0 + c) / 12 (mod r). A pattern
 * that is read from byte b has the bits t with r | 8b + t, so b = 1 / (96 * 2p) + (k0 + c) / 96 (mod r). The first term is
 * the exponent's *phase*, and the second the class's. The patterns are long enough for their sum to need no reduction.
 */

import { type Routine, toValue, unsigned, upTo, type Value, type VectorUnit } from "@mfleet/codegen";
import { primesBelow, SWEEP_BITS } from "@mfleet/math";
import { buildRoutine, type MemoryArray, type MemoryMap } from "./memory.ts";
import { CLASS_MODULI, Q_WORDS, type SieveMemory } from "./sieve-memory.ts";
import { listRoutine } from "./sieve-segment.ts";

export const SWEEP_MODULUS = 12;
/** Of the classes modulo 12, those whose q fits modulo 8 and is no multiple of 3. */
const SWEEP_CLASSES = 4;
/** All are below FIRST_SWEEP_EXPONENT, so none is p or q. A deeper sieve costs as much as it saves. */
export const SWEEP_PRIMES = primesBelow(256).subarray(2);
/** Bits in a class. A longer slice is worth the deeper sieve that any other gets. */
export const MAX_SWEEP_ROWS = 4096;
const CHUNK_BYTES = 128;

export interface SweepMemory {
  readonly patterns: MemoryArray;
  /** For each prime in turn, the phase of each residue of 2p. */
  readonly phaseTable: MemoryArray;
  /** For each class and prime, its phase plus the start of the prime's pattern. */
  readonly classPhases: MemoryArray;
}

const SUM_OF_PRIMES = SWEEP_PRIMES.reduce((sum, prime) => sum + prime);
export const sweepPatternBytes = (prime: number): number => 2 * prime + MAX_SWEEP_ROWS / 8;

export function mapSweepMemory(map: MemoryMap): SweepMemory {
  const patternBytes = SWEEP_PRIMES.reduce((sum, prime) => sum + sweepPatternBytes(prime), 0);
  return {
    patterns: map.array(patternBytes, 8),
    phaseTable: map.array(SUM_OF_PRIMES, 8),
    classPhases: map.array(SWEEP_MODULUS * SWEEP_PRIMES.length, 32, upTo(patternBytes)),
  };
}

/** Lists the survivors of `rows` bits of each class, and counts them. `classes` holds one in each four bits. It calls `list`, which its module must hold. */
export function sweepSieveRoutine(unit: VectorUnit, memory: SieveMemory, sweep: SweepMemory): Routine {
  const list = listRoutine(unit, memory);
  const parameters = { classes: unsigned(4 * SWEEP_CLASSES), rows: { min: 1n, max: BigInt(MAX_SWEEP_ROWS) } };
  const header = { name: "sweep_sieve", vectors: CHUNK_BYTES / 8 / unit.vectorLanes, parameters };
  return buildRoutine(unit.target, header, (code, { classes, rows }) => {
    const twoP = code.assume(code.load(memory.progression.addressOf(code, Q_WORDS), 64), unsigned(SWEEP_BITS));
    let tableStart = 0;
    const phases = Array.from(SWEEP_PRIMES, (prime): Value => {
      tableStart += prime;
      return sweep.phaseTable.load(code, code.add(tableStart - prime, code.remainder(twoP, prime)));
    });
    const count = code.variable(0, list.result);
    code.count(0, 4 * SWEEP_CLASSES, 4, (shift) => {
      const residue = code.assume(code.lowBits(code.shiftRight(classes, shift), 4), upTo(SWEEP_MODULUS - 1));
      const firstPhase = code.multiply(residue, SWEEP_PRIMES.length);
      code.count(0, code.shiftRight(code.add(rows, 7), 3), CHUNK_BYTES, (byte) => {
        const patterns = sweep.patterns.addressOf(code, byte);
        const chunk = phases.reduce((struck, phase, index) => {
          const place = code.add(phase, sweep.classPhases.load(code, code.add(firstPhase, index)));
          return code.or(struck, code.load(code.add(patterns, place), 64, "lanes"));
        }, toValue(0));
        code.store(memory.segment.addressOf(code, byte), 64, chunk);
      });
      code.assign(count, code.call(list, rows, residue, SWEEP_MODULUS, CLASS_MODULI.indexOf(SWEEP_MODULUS), count));
    });
    return count;
  });
}
