/**
 * The third pass: a workgroup sieves one segment in local memory, and stores a bit for each survivor.
 *
 * A small prime strikes nearly every word, so each lane applies it to words of its own, in registers. A medium prime
 * is shared by a team of lanes, which evens out their work. A large prime gets one lane.
 */
import {
  ANY_WORD,
  buildShader,
  type Fields,
  MAX_WORKGROUPS,
  type Shader,
  type Target,
  type Word,
  type WordArray,
  type Workgroup,
} from "@mfleet/codegen";
import { Counters } from "./counters.ts";
import { MAX_CLASSES, PATTERN, RATIO_BITS, ROOT, type RootField, SEGMENT, STRIP } from "./records.ts";
import { reduceSmall } from "./residues.ts";
import { sievePrimesBelow } from "./sieve-primes.ts";

export interface SieveShape {
  readonly lanes: number;
  /** An odd number keeps neighbouring lanes on different banks of local memory. */
  readonly laneWords: number;
}

export const segmentBitsOf = ({ lanes, laneWords }: SieveShape): number => 32 * lanes * laneWords;

/** As many as a word has bits, so that each lane of a team strikes the same bit of every word that it visits. */
const TEAM_LANES = 32;
/** Sharing a prime repays each lane's set-up while it has this many strikes to make. */
const LEAST_TEAM_STRIKES = 4;
/** A lane asks for this many large primes' roots before it strikes with any, so that their waits for memory overlap. */
const ROOTS_AT_ONCE = 4;

interface Sieve {
  readonly group: Workgroup;
  readonly struck: WordArray;
  readonly wordCount: Word;
  readonly bitCount: Word;
  /** A prime of the strip, with `first` moved to this segment. */
  rootOf(index: Word): Fields<RootField>;
}

/** (first + count * step) mod prime. The ratio gives a quotient that is short by less than 1.1, with no division. */
function stepped({ prime, first, step, ratio }: Fields<RootField>, count: Word): Word {
  const quotient = count.times(ratio).shiftRight(RATIO_BITS);
  return reduceSmall(count.times(step).plus(first).minus(quotient.times(prime)), prime, 3);
}

const bitOf = (group: Workgroup, position: Word): Word => group.word(1).shiftLeft(position.and(31));

/** Also sets up the lane's words of local memory, starting from `blank`. */
function strikeSmall(sieve: Sieve, laneWords: number, blank: Word, firstPrime: Word, endPrime: Word): void {
  const { group, struck } = sieve;
  const patterns = group.records("patterns", "read", PATTERN);
  const firstWord = group.lane.times(laneWords);
  group.when(firstWord.isBelow(sieve.wordCount), () => {
    const words = Array.from({ length: laneWords }, () => group.variable(blank));
    group.count(firstPrime, endPrime, 1, (index) => {
      const [root, pattern] = [sieve.rootOf(index), patterns.read(index)];
      const bits = root.step.equals(0).choose(0, pattern.bits);
      let bit = stepped({ ...root, step: pattern.step, ratio: pattern.ratio }, group.lane);
      for (const word of words) {
        word.set(word.or(bit.isBelow(32).choose(bits.shiftLeft(bit.atMost(31)).wrapped(), 0)));
        const earlier = bit.minus(pattern.retreat);
        bit = earlier.wrapped().min(earlier.plus(root.prime).wrapped()).atMost(root.prime);
      }
    });
    for (const [position, word] of words.entries()) struck.write(firstWord.plus(position), word);
  });
}

function strikeMedium({ group, struck, wordCount, rootOf }: Sieve, firstPrime: Word, endPrime: Word): void {
  const [team, member] = [group.lane.over(TEAM_LANES), group.lane.modulo(TEAM_LANES)];
  group.count(firstPrime.plus(team), endPrime, group.lanes / TEAM_LANES, (index) => {
    const { prime, first, step } = rootOf(index);
    const bit = member.times(prime).plus(first);
    const mask = bitOf(group, bit);
    group.count(bit.shiftRight(5), step.equals(0).choose(0, wordCount), prime, (word) => struck.atomicOr(word, mask));
  });
}

function strikeLarge({ group, struck, bitCount, rootOf }: Sieve, firstPrime: Word, endPrime: Word): void {
  group.count(group.lane.plus(firstPrime), endPrime, ROOTS_AT_ONCE * group.lanes, (lowest) => {
    const strikes = Array.from({ length: ROOTS_AT_ONCE }, (_, turn) => {
      const index = lowest.plus(turn * group.lanes);
      // Past the last prime, a lane reads its first again and strikes nothing.
      const isListed = turn === 0 ? group.word(-1) : index.isBelow(endPrime);
      const { prime, first, step } = rootOf(isListed.choose(index, lowest));
      return { prime, first, end: isListed.and(step.equals(0).not()).choose(bitCount, 0) };
    });
    for (const { prime, first, end } of strikes) {
      group.count(first, end, prime, (bit) => struck.atomicOr(bit.shiftRight(5), bitOf(group, bit)));
    }
  });
}

/** Gives how many of them this lane stored. */
function storeSurvivors({ group, struck, wordCount, bitCount }: Sieve, firstWord: Word): Word {
  const survivors = group.buffer("survivors", "write");
  const count = group.variable(0);
  group.count(group.lane, wordCount, group.lanes, (word) => {
    const bitsLeft = bitCount.minus(word.shiftLeft(5)).atMost(bitCount).min(32);
    const inSegment = group.word(ANY_WORD).shiftRight(group.word(32).minus(bitsLeft).atMost(31));
    const alive = struck.read(word).xor(ANY_WORD).and(inSegment);
    survivors.write(firstWord.plus(word), alive);
    count.set(count.plus(alive.countOnes()).wrapped());
  });
  return count;
}

/** Workgroup x takes the dispatch's x-th segment. Primes below `patternDepth` are small. */
export function sievePass(target: Target, shape: SieveShape, patternDepth: number): Shader {
  const segmentBits = segmentBitsOf(shape);
  const teamDepth = Math.max(patternDepth, Math.floor(segmentBits / TEAM_LANES / LEAST_TEAM_STRIKES));

  return buildShader(target, shape.lanes, (group) => {
    const counters = new Counters(group);
    const stripIndex = group.buffer("stripOfSegment", "read", MAX_WORKGROUPS).read(group.x);
    const strip = group.records("strips", "read", STRIP).read(stripIndex);
    const place = group.x.minus(strip.firstSegment).atMost(MAX_CLASSES);
    const product = group.buffer("classes", "read", MAX_CLASSES).read(strip.firstClass.plus(place));
    const modulus = strip.modulus.atLeast(1);
    const classOffset = product.times(strip.pInverse).plus(strip.classShift).modulo(modulus);
    const span = strip.length.plus(modulus).minus(1).minus(classOffset).atMost(ANY_WORD);
    const bitCount = span.over(modulus).atMost(segmentBits);
    const wordCount = bitCount.plus(31).shiftRight(5);
    const firstWord = place.times(strip.segmentWords).plus(strip.firstWord).atMost(strip.firstWord);

    const roots = group.records("roots", "read", ROOT);
    const rootOf = (index: Word): Fields<RootField> => {
      const root = roots.read(strip.firstRoot.plus(index));
      return { ...root, first: stepped(root, classOffset) };
    };
    const sieve = { group, struck: group.local("struck", "atomic", segmentBits / 32), wordCount, bitCount, rootOf };
    const smallEnd = strip.primeCount.min(sievePrimesBelow(patternDepth).length);
    const mediumEnd = strip.primeCount.min(sievePrimesBelow(teamDepth).length);
    const survivorCount = group.local("survivorCount", "atomic", 1);
    const isFirstLane = group.lane.equals(0);

    group.when(isFirstLane, () => survivorCount.write(0, 0));
    strikeSmall(sieve, shape.laneWords, strip.wrongMod8, strip.firstPrime, smallEnd);
    group.barrier();
    strikeMedium(sieve, smallEnd, mediumEnd);
    strikeLarge(sieve, mediumEnd, strip.primeCount);
    group.barrier();
    survivorCount.atomicAdd(0, storeSurvivors(sieve, firstWord));
    counters.checkLoops(strip.two);
    group.barrier();
    group.when(isFirstLane, () => {
      group
        .records("segments", "write", SEGMENT)
        .write(group.x, { strip: stripIndex, classOffset, firstWord, wordCount });
      counters.add("survivors", survivorCount.read(0));
      counters.add("segments", 1);
    });
  });
}
