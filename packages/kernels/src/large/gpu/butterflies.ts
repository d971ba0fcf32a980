/**
 * One stage of the transform, in a lane's registers.
 *
 * A *block* is a polynomial modulo x^n - t^r. A stage of radix r splits it into its remainders modulo
 * x^(n / r) - t w^k, where w is an r-th root of 1: it multiplies the m-th of the block's r parts by the *twiddle* t^m,
 * and takes an r-point transform across them. The remainders take the parts' places, with the bits of k reversed, and
 * are the blocks of the next stage. Nothing is ever put back in order, as the inverse takes the same steps backwards.
 */
import { at } from "@mfleet/codegen";
import { type Complex, type Factor, type Field, mapParts, sumAndDifference } from "./fields.ts";

const reversed = (index: number, count: number): number =>
  count === 1 ? 0 : (index % 2) * (count / 2) + reversed(index >> 1, count / 2);

/** a + b w and a - b w, where w is the eighth root of 1 to this power, from -3 to 3. */
function butterfly(field: Field, a: Complex, b: Complex, eighths: number): [Complex, Complex] {
  if (eighths < 0 && eighths % 2 === 0) return butterfly(field, a, b, eighths + 4).reverse() as [Complex, Complex];
  if (eighths % 2 !== 0) {
    // The eighth root is (1 + i) over the root of 2.
    const { re, im } = mapParts(b, field.overRootOfTwo);
    return butterfly(field, a, { re: re.minus(im), im: re.plus(im) }, eighths - 1);
  }
  const isTurned = eighths === 2;
  const [re, im] = [
    sumAndDifference(field, a.re, isTurned ? b.im : b.re),
    sumAndDifference(field, a.im, isTurned ? b.re : b.im),
  ];
  if (isTurned) re.reverse();
  return [
    { re: re[0], im: im[0] },
    { re: re[1], im: im[1] },
  ];
}

/** Of 1, 2, 4 or 8 points, both ways in natural order. */
function fourier(field: Field, points: readonly Complex[], direction: 1 | -1): Complex[] {
  if (points.length === 1) return [...points];
  const halfOf = (parity: number): Complex[] => {
    const half = points.filter((_, index) => index % 2 === parity);
    return fourier(field, half, direction);
  };
  const [evens, odds] = [halfOf(0), halfOf(1)];
  const pairs = evens.map((even, k) => butterfly(field, even, at(odds, k), (direction * 8 * k) / points.length));
  return [...pairs.map(([sum]) => sum), ...pairs.map(([, difference]) => difference)];
}

const lifted = (field: Field, points: readonly Complex[]): Complex[] =>
  points.map((point, index) => (index === 0 ? mapParts(point, field.lift) : point));

/** `twiddles` are t to t^(r - 1), or none where t = 1. */
function twiddled(field: Field, parts: readonly Complex[], twiddles: readonly Factor[], conjugate: boolean): Complex[] {
  return parts.map((part, m) => {
    const twiddle = twiddles[m - 1];
    return twiddle ? field.multiply(part, twiddle, conjugate) : part;
  });
}

export function split(field: Field, parts: readonly Complex[], twiddles: readonly Factor[]): Complex[] {
  const points = twiddled(field, parts, twiddles, false).map((point) => mapParts(point, field.shorten));
  const outputs = fourier(field, lifted(field, points), 1);
  return outputs.map((_, place) => at(outputs, reversed(place, outputs.length)));
}

/** r times what `split` was given. A twiddle's conjugate is its inverse. */
export function join(field: Field, remainders: readonly Complex[], twiddles: readonly Factor[]): Complex[] {
  const points = remainders.map((_, k) => at(remainders, reversed(k, remainders.length)));
  return twiddled(field, fourier(field, lifted(field, points), -1), twiddles, true);
}
