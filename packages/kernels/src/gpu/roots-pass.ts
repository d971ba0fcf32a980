/** The second pass: for each strip and sieve prime, where that prime strikes. A lane takes one pair. */
import {
  buildShader,
  ESTIMATE_ERROR,
  operandOf,
  type Shader,
  type Target,
  type Word,
  type WordOperand,
  type Workgroup,
} from "@mfleet/codegen";
import { Counters } from "./counters.ts";
import { DIGIT_BITS, firstQOf, MAX_SIEVE_DEPTH, RATIO_BITS, ROOT, STRIP, twoPOf } from "./records.ts";
import { reduceSmall } from "./residues.ts";

export const ROOTS_LANES = 64;

/** Arithmetic modulo one sieve prime, on numbers no greater than it. */
class Residues {
  private readonly group: Workgroup;
  private readonly prime: Word;

  constructor(group: Workgroup, prime: Word) {
    this.group = group;
    this.prime = prime;
  }

  /** x * y + z. The products wrap, but what the estimated quotient leaves of them is a few primes at most. */
  multiplyAdd(x: Word, y: WordOperand, z: WordOperand = 0): Word {
    const quotient = this.estimateQuotient(x, y, z).minus(ESTIMATE_ERROR);
    return reduceSmall(x.times(y).plus(z).minus(quotient.times(this.prime)), this.prime, 2 * ESTIMATE_ERROR + 1);
  }

  of(digits: readonly Word[]): Word {
    const halfBits = DIGIT_BITS / 2;
    const halves = digits.flatMap((digit) => [digit.and(2 ** halfBits - 1), digit.shiftRight(halfBits)]);
    // The top digit is short, so its high half is none.
    return halves
      .slice(0, -1)
      .reduceRight((residue, half) => this.multiplyAdd(residue, 2 ** halfBits, half), this.group.word(0));
  }

  /** By Fermat: n^(prime - 2). A multiple of the prime gives 0. */
  inverse(n: Word): Word {
    const { group } = this;
    const [result, power] = [group.variable(1, MAX_SIEVE_DEPTH), group.variable(n, MAX_SIEVE_DEPTH)];
    const exponent = group.variable(this.prime.minus(2).atMost(this.prime));
    group.untilZero(exponent, () => {
      result.set(this.multiplyAdd(result, exponent.and(1).equals(0).choose(1, power)));
      power.set(this.multiplyAdd(power, power));
      exponent.set(exponent.shiftRight(1));
    });
    return result;
  }

  /** n / prime as a ratio: never too large, and too small by at most 2 * ESTIMATE_ERROR + 1 units. */
  ratioOf(n: Word): Word {
    const estimate = this.estimateQuotient(n, 2 ** RATIO_BITS, 0);
    return estimate.minus(estimate.min(ESTIMATE_ERROR)).atMost(2 ** RATIO_BITS);
  }

  private estimateQuotient(x: Word, y: WordOperand, z: WordOperand): Word {
    return this.group.word(this.group.code.estimateQuotient(x.value, operandOf(y), operandOf(z), this.prime.value));
  }
}

/** Workgroup (x, y) takes the x-th run of primes for strip y. */
export function rootsPass(target: Target): Shader {
  return buildShader(target, ROOTS_LANES, (group) => {
    const counters = new Counters(group);
    const strip = group.records("strips", "read", STRIP).read(group.y);
    const index = group.x.times(ROOTS_LANES).plus(group.lane);
    group.returnUnless(index.isBelow(strip.primeCount));
    const prime = group.buffer("primes", "read", ROOT.limits.prime).read(index);
    const residues = new Residues(group, prime);

    // q = firstQ + 2p * c + 2pM * j is a multiple of the prime where j = (firstQ + 2p * c) / -2pM.
    const twoP = residues.of(twoPOf(strip));
    const firstQ = residues.of(firstQOf(strip));
    const inverse = residues.inverse(prime.minus(residues.multiplyAdd(twoP, strip.modulus)).atMost(prime));
    const [first, step] = [residues.multiplyAdd(firstQ, inverse), residues.multiplyAdd(twoP, inverse)];
    const root = { prime, first, step, ratio: residues.ratioOf(step) };
    group.records("roots", "write", ROOT).write(strip.firstRoot.plus(index), root);
    counters.checkLoops(strip.two);
    counters.add("roots", 1);
  });
}
