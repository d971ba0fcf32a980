/** Tests the sieve's survivors, a block at a time. */

import { type Routine, upTo, type Value, type VectorUnit } from "@mfleet/codegen";
import { proveBarrett } from "../arithmetic/float-barrett.ts";
import { emitCandidate, type HitTest } from "../arithmetic/ladder.ts";
import { nameOfLayout } from "../arithmetic/layout.ts";
import { regroup } from "../arithmetic/limbs.ts";
import type { Layout } from "../arithmetic/montgomery.ts";
import { ShortBarrett } from "../arithmetic/short-barrett.ts";
import { emitRule, emitVerdict, RULE_WORDS } from "../arithmetic/verdict.ts";
import { BLOCK_LENGTH, type Block, barrettLadder, integerLadder, shortBarrettLadder } from "./block-ladder.ts";
import { buildRoutine, lesserOf, type MemoryMap, WORD } from "./memory.ts";
import { Q_WORDS, type SieveMemory } from "./sieve-memory.ts";

/** By the doubles that hold a residue. */
const LADDERS = [integerLadder, shortBarrettLadder, barrettLadder] as const;

/** Proves what `testRoutine` leaves unproved for doubles. It takes a tenth of a second, so it is for a newly compiled kernel. */
export function proveTest({ target }: VectorUnit, layout: Layout): void {
  if (layout.floatDigits === 1) ShortBarrett.prove(target);
  if (layout.floatDigits === 2) proveBarrett(target, layout);
}

/** More vectors fill more of the waits, until the registers run out. WASM multiplies vectors in pairs. */
function vectorsFor({ vectorLanes }: VectorUnit, { floatDigits, limbCount }: Layout): number {
  if (floatDigits) return 4 / floatDigits;
  if (vectorLanes === 2) return limbCount <= 2 ? 4 : 2;
  if (vectorLanes === 8 && limbCount === 2) return 4;
  return limbCount <= 3 ? 3 : 2;
}

/** Moves the hits among the first `count` survivors to the front of the list, and returns their number. */
export function testRoutine(unit: VectorUnit, layout: Layout, memory: SieveMemory, map: MemoryMap): Routine {
  const vectors = vectorsFor(unit, layout);
  const lanes = vectors * unit.vectorLanes;
  const verdicts = map.array(lanes, 32);
  const listed = upTo(memory.survivors.length);
  const parameters = {
    count: listed,
    startPower: WORD,
    doublingsFirst: WORD,
    doublingsSecond: WORD,
  };
  return buildRoutine(unit.target, { name: `test_${nameOfLayout(layout)}`, vectors, parameters }, (code, given) => {
    const limbsAt = (lowest: number): Value[] => {
      const words = Array.from({ length: Q_WORDS }, (_, index) => memory.progression.load(code, lowest + index));
      return regroup(code, words, 32, layout.limbBits, layout.limbCount);
    };
    const rule = emitRule(code, layout, (word) => memory.rule.load(code, RULE_WORDS.indexOf(word)));
    const test: HitTest = { first: limbsAt(0), stride: limbsAt(Q_WORDS), ladder: given, rule };
    const hits = code.variable(0, listed);
    const moveHits = (from: Value, isHit: Value): void => {
      verdicts.store(code, 0, code.and(isHit, 1));
      code.count(0, lanes, 1, (lane) => {
        const source = code.add(from, lane);
        code.when(code.and(code.lessThan(source, given.count), code.equal(verdicts.load(code, lane), 1)), () => {
          memory.survivors.store(code, hits, memory.survivors.load(code, source));
          code.assign(hits, code.assume(code.add(hits, 1), listed));
        });
      });
    };
    code.count(0, given.count, BLOCK_LENGTH, (first) => {
      const left = code.assume(code.subtract(given.count, first), listed);
      const sets = code.divide(code.add(lesserOf(code, left, BLOCK_LENGTH), lanes - 1), lanes);
      const length = code.multiply(sets, lanes);
      const block: Block = {
        code,
        map,
        rule,
        lanes,
        length,
        each: (build) => code.count(0, length, lanes, build),
        candidateAt: (place) =>
          emitCandidate(code, layout, test, memory.survivors.load(code, code.add(first, place), "lanes")),
        report(place, hash) {
          const isHit = emitVerdict(code, hash, rule);
          code.when(code.anyLane(isHit), () => moveHits(code.add(first, place), isHit));
        },
      };
      LADDERS[layout.floatDigits ?? 0](block, layout, given);
    });
    return hits;
  });
}
