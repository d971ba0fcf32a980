/**
 * The last pass: a workgroup packs the survivors of a block of a segment into a list, so that every lane has one,
 * and tests them. All share an exponent, so the lanes never part ways in the ladder.
 */
import {
  ANY_WORD,
  at,
  buildShader,
  type Fields,
  type Shader,
  type Target,
  type Value,
  type Word,
  type Workgroup,
} from "@mfleet/codegen";
import { hitTestsFor } from "../arithmetic/ladder.ts";
import { regroup } from "../arithmetic/limbs.ts";
import type { Layout } from "../arithmetic/montgomery.ts";
import { emitRule } from "../arithmetic/verdict.ts";
import { Counters } from "./counters.ts";
import { DIGIT_BITS, firstQOf, MAX_SEGMENT_WORDS, SEGMENT, STRIP, type StripField, twoPOf } from "./records.ts";

export const BLOCK_WORDS = 256;
/** A deep sieve leaves a quarter of the bits at most. A denser block is tested in several rounds. */
const LIST_LENGTH = 10 * BLOCK_WORDS;

export interface TestShape {
  readonly lanes: number;
  /** Candidates that a lane tests at once. */
  readonly interleave: number;
}

/** Sets up for a strip, and gives the test of its offsets, which answers with a mask for each. */
type TestOf = (group: Workgroup, strip: Fields<StripField>) => (offsets: readonly Word[]) => Word[];

/** Workgroup (x, y) takes the x-th block of segment y. */
export function packingPass(target: Target, { lanes, interleave }: TestShape, testOf: TestOf): Shader {
  return buildShader(target, lanes, (group) => {
    const counters = new Counters(group);
    const segment = group.records("segments", "read", SEGMENT).read(group.y);
    const blockWord = group.x.times(BLOCK_WORDS);
    group.returnUnless(blockWord.isBelow(segment.wordCount));
    const strip = group.records("strips", "read", STRIP).read(segment.strip);
    const survivors = group.buffer("survivors", "read");
    const forEachOwnWord = (build: (word: Word, alive: Word) => void): void =>
      group.count(blockWord.plus(group.lane), blockWord.plus(BLOCK_WORDS).min(segment.wordCount), lanes, (word) =>
        build(word, survivors.read(segment.firstWord.plus(word))),
      );

    const list = group.local("list", "write", LIST_LENGTH, 32 * MAX_SEGMENT_WORDS);
    const listed = group.local("listed", "atomic", 1, 32 * BLOCK_WORDS);
    const tested = group.local("tested", "atomic", 1);
    group.when(group.lane.equals(0), () => {
      listed.write(0, 0);
      tested.write(0, 0);
    });
    group.barrier();

    // Each lane draws a run of places for the survivors in its own words.
    const ownCount = group.variable(0);
    forEachOwnWord((_, alive) => ownCount.set(ownCount.plus(alive.countOnes()).wrapped()));
    const firstPlace = listed.atomicAdd(0, ownCount);
    const total = listed.readShared();

    const test = testOf(group, strip);
    const testCount = group.variable(0);
    group.count(0, total, LIST_LENGTH, (done) => {
      // The places of earlier rounds wrap past the end of the list.
      const place = group.variable(firstPlace.minus(done).wrapped());
      forEachOwnWord((word, alive) => {
        const left = group.variable(alive);
        group.untilZero(left, () => {
          const bit = left.highestBit();
          group.when(place.isBelow(LIST_LENGTH), () =>
            list.write(place.atMost(LIST_LENGTH - 1), word.shiftLeft(5).plus(bit)),
          );
          place.set(place.plus(1).wrapped());
          left.set(left.xor(group.word(1).shiftLeft(bit)));
        });
      });
      group.barrier();
      const end = total.minus(done).atMost(total).min(LIST_LENGTH);
      group.count(group.lane, end, lanes * interleave, (first) => {
        // Past the end of the list, a lane tests its first candidate again and ignores the answer.
        const places = Array.from({ length: interleave }, (_, index) => first.plus(index * lanes));
        const areListed = places.map((place) => (place === places[0] ? group.word(-1) : place.isBelow(end)));
        const offsets = places.map((place, index) => {
          const bit = list.read(
            at(areListed, index)
              .choose(place, first)
              .atMost(LIST_LENGTH - 1),
          );
          return bit.times(strip.modulus).plus(segment.classOffset).atMost(ANY_WORD);
        });
        for (const [index, isHit] of test(offsets).entries()) {
          const isListed = at(areListed, index);
          group.when(isHit.and(isListed), () => counters.recordHit(segment.strip, at(offsets, index)));
          testCount.set(testCount.plus(isListed.and(1)).wrapped());
        }
      });
      group.barrier();
    });
    counters.checkLoops(strip.two);
    tested.atomicAdd(0, testCount);
    group.barrier();
    group.when(group.lane.equals(0), () => counters.add("tested", tested.read(0)));
  });
}

export function testPass(target: Target, shape: TestShape, layout: Layout): Shader {
  return packingPass(target, shape, (group, strip) => {
    const limbsOf = (digits: Word[]): Value[] =>
      regroup(
        group.code,
        digits.map(({ value }) => value),
        DIGIT_BITS,
        layout.limbBits,
        layout.limbCount,
      );
    const shared = {
      first: limbsOf(firstQOf(strip)),
      stride: limbsOf(twoPOf(strip)),
      ladder: {
        startPower: strip.startPower.value,
        doublingsFirst: strip.doublingsFirst.value,
        doublingsSecond: strip.doublingsSecond.value,
      },
      rule: emitRule(group.code, layout, (word) => strip[word].value),
    };
    const test = hitTestsFor(group.code, layout, shared);
    return (offsets) => test(offsets.map(({ value }) => value)).map((mask) => group.word(mask));
  });
}
