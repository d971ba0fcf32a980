/**
 * The transform across the lines of a row, where there are 3, 7 or 9. Each lane takes one element of each line.
 *
 * Their number m is odd, so a word's number j is known by j modulo m and j modulo the rest of the length, and the two
 * are transformed apart. An m-th root of 1 is real in both fields.
 */
import { at, buildShader, Long, type Place, type Shader, toValue, WIDE_GPU, Word } from "@mfleet/codegen";
import { powMod } from "@mfleet/math";
import { type Complex, FIELDS, type Field, mapParts, sumAndDifference } from "./fields.ts";
import { Elements } from "./memory.ts";
import { inverseOf, keptRowsOf, rowStrideOf, type Shape } from "./shape.ts";

export const acrossLanesOf = ({ lineBits }: Shape): number => Math.min(128, 2 ** lineBits);

/** The powers of a root of 1 whose order is m. */
function powersOfRoot(q: bigint, m: number): bigint[] {
  for (let base = 2n; ; base++) {
    const powers = Array.from({ length: m }, (_, k) => powMod(base, (BigInt(k) * (q - 1n)) / BigInt(m), q));
    if (powers.lastIndexOf(1n) === 0) return powers;
  }
}

function sumsAndDifferences(field: Field, a: Complex, b: Complex): [sum: Complex, difference: Complex] {
  const [re, im] = [sumAndDifference(field, a.re, b.re), sumAndDifference(field, a.im, b.im)];
  return [
    { re: re[0], im: im[0] },
    { re: re[1], im: im[1] },
  ];
}

function scaled(field: Field, z: Complex, by: bigint): Complex {
  const limbsOf = (x: bigint): Word[] => field.wordsOfFactor(x).map((limb) => new Word(z.re.code, toValue(limb)));
  return mapParts(field.multiply(z, { re: limbsOf(by % field.modulus), im: limbsOf(0n) }), field.shorten);
}

/** Points k and -k enter as their sum and difference, which halves the products. */
function fourier(field: Field, points: readonly Complex[], powers: readonly bigint[]): Complex[] {
  const [m, q] = [points.length, field.modulus];
  const half = (q + 1n) / 2n;
  const total = (terms: readonly Complex[]): Complex => terms.reduce((a, b) => sumsAndDifferences(field, a, b)[0]);
  const firstHalf = Array.from({ length: (m - 1) / 2 }, (_, index) => index + 1);
  const paired = firstHalf.map((k) => sumsAndDifferences(field, at(points, k), at(points, m - k)));
  const first = mapParts(at(points, 0), field.lift);
  const outputs = firstHalf.map((output) => {
    const termsOf = (sign: bigint, side: number): Complex[] =>
      firstHalf.map((k) => {
        const [root, inverse] = [at(powers, (k * output) % m), at(powers, (k * (m - output)) % m)];
        return scaled(field, at(at(paired, k - 1), side), (q + root + sign * inverse) * half);
      });
    return sumsAndDifferences(field, total([first, ...termsOf(1n, 0)]), total(termsOf(-1n, 1)));
  });
  const zeroth = total([first, ...paired.map(([sum]) => sum)]);
  return [zeroth, ...outputs.map(([sum]) => sum), ...outputs.map(([, difference]) => difference).reverse()];
}

/** Each element moves on by `count` places, one bit of the count at a time, so that all stay in registers. */
function rotated(elements: readonly Complex[], count: Word, direction: 1 | -1): readonly Complex[] {
  const m = elements.length;
  let held = elements;
  for (let step = 1; step < m; step *= 2) {
    const [stays, before] = [count.and(step).equals(0), held];
    held = before.map(({ re, im }, place) => {
      const other = at(before, (place + m - direction * step) % m);
      return { re: Long.choose(stays, re, other.re), im: Long.choose(stays, im, other.im) };
    });
  }
  return held;
}

/** In place in `transform`. Workgroup x, y takes part x of every line of row y. */
export function acrossPass(shape: Shape, direction: "forward" | "inverse"): Shader {
  const { lines, lineBits } = shape;
  return buildShader(WIDE_GPU, acrossLanesOf(shape), (group) => {
    const inLine = group.x.times(group.lanes).plus(group.lane);
    const start = group.y
      .atMost(keptRowsOf(shape) - 1)
      .times(rowStrideOf(shape))
      .plus(inLine);
    const places = Array.from({ length: lines }, (_, line): Place => [start, line << lineBits]);
    // Modulo m, the word's number is the line's length times its line plus this.
    const shift = inLine.times(inverseOf(2 ** lineBits, lines)).modulo(lines);
    for (const field of FIELDS) {
      const q = field.modulus;
      const transform = new Elements(group, "transform", "write", field);
      const powers = powersOfRoot(q, lines);
      if (direction === "forward") {
        const points = transform.readEach(places, "stored").map((z) => mapParts(z, field.shorten));
        transform.writeEach(places, fourier(field, rotated(points, shift, 1), powers), "stored");
        continue;
      }
      const overLines = powMod(BigInt(lines), q - 2n, q);
      const points = transform.readEach(places, "reduced").map((z) => scaled(field, z, overLines));
      const outputs = fourier(field, points, [1n, ...powers.slice(1).reverse()]).map((z) => mapParts(z, field.reduce));
      transform.writeEach(places, rotated(outputs, shift, -1), "reduced");
    }
  });
}
