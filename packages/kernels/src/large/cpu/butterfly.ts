/**
 * Butterflies, as lists of terms a + i^k c b with a real c, each of which is two fused multiply-adds.
 *
 * A twiddle e^(it) is cos t times (1 + i tan t). The second factor is a term. The first is never multiplied out: it is
 * remembered as the value's *scale*, and joins the coefficient of the term that adds the value to another (Linzer and
 * Feig). So a butterfly of radix 4 with its twiddles takes 22 instructions, not 28, and one of radix 8 takes 66, not 80.
 */
import { at } from "@mfleet/codegen";

/** Input j is twiddled by the j-th power of one root of unity. These are made of the cosines and tangents of its powers. */
export type Coefficient =
  | { readonly kind: "tangent"; readonly power: number }
  /** factor * cos(over * t) / cos(under * t) */
  | { readonly kind: "ratio"; readonly factor: number; readonly over: number; readonly under: number };

/** Values are numbered: first the inputs, then the results of the terms. */
export interface Term {
  readonly a: number;
  readonly b: number;
  readonly quarterTurns: number;
  readonly coefficient: Coefficient;
}

/** Output s is the sum of input j times e^(2 pi i j s / radix), after any twiddles. */
export interface Butterfly {
  readonly radix: number;
  readonly terms: readonly Term[];
  readonly outputs: readonly number[];
}

/** The value that is meant is factor * cos(power * t) times the one that is held. */
interface Scaled {
  readonly index: number;
  readonly factor: number;
  readonly power: number;
}

export const cosineOf = (power: number): Coefficient => ({ kind: "ratio", factor: 1, over: power, under: 0 });

/** Its value, if it is the same for every root. */
export const constantOf = (coefficient: Coefficient): number | undefined =>
  coefficient.kind === "ratio" && coefficient.over === coefficient.under ? coefficient.factor : undefined;

export const nameOfCoefficient = (coefficient: Coefficient): string => Object.values(coefficient).join(" ");

/** The cosine and sine of `part / whole` of a turn. Only an angle up to 45 degrees is rounded, which loses least. */
export function rootOfUnity(part: number, whole: number): [cos: number, sin: number] {
  const quarters = Math.round((4 * part) / whole);
  const angle = (Math.PI / 2) * ((4 * part - quarters * whole) / whole);
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  if (quarters & 1) return quarters & 2 ? [sin, -cos] : [-sin, cos];
  return quarters & 2 ? [-cos, -sin] : [cos, sin];
}

/** Cosines and sines of 1, 2, 3 parts of a turn, each the nearest double, as every butterfly repeats their errors. */
const ODD_ROOTS: Record<number, readonly (readonly [cos: number, sin: number])[]> = {
  3: [[-0.5, 0.8660254037844386]],
  5: [
    [0.30901699437494745, 0.9510565162951535],
    [-0.8090169943749475, 0.5877852522924731],
  ],
  7: [
    [0.6234898018587335, 0.7818314824680298],
    [-0.2225209339563144, 0.9749279121818236],
    [-0.9009688679024191, 0.4338837391175581],
  ],
};

export function butterflyOf(radix: number, isTwiddled: boolean): Butterfly {
  const terms: Term[] = [];
  const append = (term: Term): number => radix + terms.push(term) - 1;

  /** a + i^quarterTurns * times * b, in the scale of a. */
  function plus(a: Scaled, b: Scaled, quarterTurns = 0, times = 1): Scaled {
    const factor = (times * b.factor) / a.factor;
    const coefficient = { kind: "ratio", factor: Math.abs(factor), over: b.power, under: a.power } as const;
    const turns = (quarterTurns + (factor < 0 ? 2 : 0)) % 4;
    return { ...a, index: append({ a: a.index, b: b.index, quarterTurns: turns, coefficient }) };
  }

  function oddTransform(inputs: readonly Scaled[], roots: (typeof ODD_ROOTS)[number]): Scaled[] {
    const count = inputs.length;
    const rootAt = (power: number): readonly [number, number] => {
      const [cos, sin] = at(roots, Math.min(power % count, count - (power % count)) - 1);
      return [cos, 2 * (power % count) < count ? sin : -sin];
    };
    const pairs = roots.map((_, j) => [0, 2].map((turns) => plus(at(inputs, j + 1), at(inputs, count - 1 - j), turns)));
    const outputs = [pairs.reduce((sum, pair) => plus(sum, at(pair, 0)), at(inputs, 0))];
    for (let s = 1; 2 * s < count; s++) {
      const even = pairs.reduce((sum, pair, j) => plus(sum, at(pair, 0), 0, rootAt(s * (j + 1))[0]), at(inputs, 0));
      const odd = pairs
        .map((pair, j) => ({ ...at(pair, 1), factor: rootAt(s * (j + 1))[1] }))
        .reduce((sum, next) => plus(sum, next));
      [outputs[s], outputs[count - s]] = [plus(even, odd, 1), plus(even, odd, 3)];
    }
    return outputs;
  }

  /** Of an odd prime, or a power of 2 up to 8. */
  function transform(powers: readonly number[]): Scaled[] {
    const count = powers.length;
    const roots = ODD_ROOTS[count];
    if (roots) return oddTransform(powers.map(input), roots);
    if (count === 1) return powers.map(input);
    const [even, odd] = [transform(powers.filter((_, j) => j % 2 === 0)), transform(powers.filter((_, j) => j % 2))];
    const outputs: Scaled[] = [];
    for (const [s, value] of odd.entries()) {
      const eighths = (8 * s) / count;
      const turned = eighths % 2 ? { ...plus(value, value, 1), factor: value.factor * Math.SQRT1_2 } : value;
      outputs[s] = plus(at(even, s), turned, eighths >> 1);
      outputs[s + count / 2] = plus(at(even, s), turned, (eighths >> 1) + 2);
    }
    return outputs;
  }

  function input(power: number): Scaled {
    if (!isTwiddled || power === 0) return { index: power, factor: 1, power: 0 };
    const index = append({ a: power, b: power, quarterTurns: 1, coefficient: { kind: "tangent", power } });
    return { index, factor: 1, power };
  }

  const outputs = transform(Array.from({ length: radix }, (_, power) => power)).map(({ index }) => index);
  return { radix, terms, outputs };
}

/** What a table holds for each root, in order. One that also serves to undo the twiddles needs every cosine. */
export function tableOf(radix: number, isUndone: boolean): Coefficient[] {
  const cosines = Array.from({ length: isUndone ? radix - 1 : 0 }, (_, j) => cosineOf(j + 1));
  const all = [...butterflyOf(radix, true).terms.map(({ coefficient }) => coefficient), ...cosines];
  const varying = all.filter((coefficient) => constantOf(coefficient) === undefined);
  return [...new Map(varying.map((coefficient) => [nameOfCoefficient(coefficient), coefficient])).values()];
}
