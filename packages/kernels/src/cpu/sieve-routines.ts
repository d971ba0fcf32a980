/** Takes the sieve through a piece. A call from the host costs as much as sieving a short class, so there are few. */

import { at, type Routine, toValue, upTo, type Value, type VectorUnit } from "@mfleet/codegen";
import { buildRoutine, lesserOf } from "./memory.ts";
import { strikeClassRoutine } from "./sieve-class.ts";
import {
  CLASS_MODULI,
  MAX_CLASS_BITS,
  PATTERN_PRIMES,
  PIECE,
  SEGMENT_BITS,
  SEGMENT_PRIMES,
  type SieveMemory,
} from "./sieve-memory.ts";
import { prepareRoutine, rootsRoutine, startClassRoutine } from "./sieve-roots.ts";
import { listRoutine, strikeRoutine } from "./sieve-segment.ts";

/** Survivors wait until there are this many, so that short classes still fill the lanes. */
const SURVIVORS_WORTH_TESTING = 4096;

/** The last is the host's. It goes on with the piece until that is done or has enough survivors, and counts them. */
export function sieveRoutines(unit: VectorUnit, memory: SieveMemory): Routine[] {
  const [prepare, roots] = [prepareRoutine(unit, memory), rootsRoutine(unit, memory)];
  const [strikeClass, startClass] = [strikeClassRoutine(unit, memory), startClassRoutine(unit, memory)];
  const [strike, list] = [strikeRoutine(unit, memory), listRoutine(unit, memory)];
  const sieve = buildRoutine(unit.target, { name: "sieve", vectors: 2, parameters: {} }, (code) => {
    type Field = keyof typeof PIECE;
    const read = (field: Field): Value => code.assume(memory.piece.load(code, PIECE[field].place), PIECE[field].bounds);
    const write = (field: Field, value: Value | number): void => memory.piece.store(code, PIECE[field].place, value);
    const split = read("split");
    const modulus = CLASS_MODULI.reduce<Value>(
      (sofar, each, index) => code.select(code.equal(split, index), each, sofar),
      toValue(at(CLASS_MODULI, 0)),
    );

    const isNewPiece = code.equal(code.or(read("classesDone"), read("segmentsDone")), 0);
    const prepareTo = (depth: Value, counts: readonly Field[]): void =>
      code.when(code.lessThan(read("prepared"), depth), () => {
        const kept = code.call(prepare, read("prepared"), depth, read("kept"), modulus, read("words"));
        for (const field of counts) write(field, kept);
        write("prepared", depth);
      });
    prepareTo(lesserOf(code, read("depth"), PATTERN_PRIMES.length), ["kept", "patternsKept"]);
    prepareTo(read("depth"), ["kept"]);
    // More may have been prepared for an earlier piece. If all that were left out count against this one, none passes its depth.
    const leftOut = code.assume(code.subtract(read("prepared"), read("kept")), PIECE.prepared.bounds);
    const depth = read("depth");
    const primeCount = code.assume(code.subtract(depth, lesserOf(code, leftOut, depth)), PIECE.depth.bounds);
    const primesInUse = [lesserOf(code, primeCount, read("patternsKept")), lesserOf(code, primeCount, SEGMENT_PRIMES)];
    code.when(isNewPiece, () => code.call(roots, primeCount, read("words")));
    const count = code.variable(0, list.result);
    code.loop(() => {
      const [classesDone, segmentsDone] = [read("classesDone"), read("segmentsDone")];
      code.breakWhen(
        code.or(code.equal(classesDone, read("classCount")), code.lessThan(SURVIVORS_WORTH_TESTING, count)),
      );
      const residue = memory.classes.load(code, classesDone);
      // A class that is not done has an offset left in the piece.
      const offset = code.assume(
        code.multiply(segmentsDone, code.multiply(modulus, SEGMENT_BITS), residue),
        PIECE.length.bounds,
      );
      const beyondFirst = code.assume(code.subtract(code.subtract(read("length"), 1), offset), PIECE.length.bounds);
      const bitsLeft = code.add(code.divide(beyondFirst, modulus), 1);
      const bits = lesserOf(code, bitsLeft, SEGMENT_BITS);
      code.when(code.equal(segmentsDone, 0), () => {
        code.call(strikeClass, residue, code.assume(bitsLeft, upTo(MAX_CLASS_BITS)), primeCount);
        code.call(startClass, residue, ...primesInUse);
      });
      const firstByte = code.assume(code.multiply(segmentsDone, SEGMENT_BITS / 8), upTo(MAX_CLASS_BITS / 8));
      code.call(strike, bits, firstByte, ...primesInUse);
      code.assign(count, code.call(list, bits, offset, modulus, split, count));
      const isLast = code.equal(bits, bitsLeft);
      write("classesDone", code.select(isLast, code.add(classesDone, 1), classesDone));
      write("segmentsDone", code.select(isLast, 0, code.add(segmentsDone, 1)));
    });
    return count;
  });
  return [prepare, roots, strikeClass, startClass, strike, list, sieve];
}
