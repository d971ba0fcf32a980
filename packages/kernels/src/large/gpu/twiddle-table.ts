/** The host's side of the twiddles: their values, laid out as stages.ts says. */
import { at } from "@mfleet/codegen";
import type { Complex, Field } from "./fields.ts";
import type { Shape } from "./shape.ts";
import { POWERS, sectionsOf } from "./stages.ts";

type Element = Complex<bigint>;

const ONE: Element = { re: 1n, im: 0n };
/** So many blocks take a few milliseconds. */
const BLOCKS_A_TURN = 1024;

const times = (a: Element, b: Element, q: bigint): Element => ({
  re: (a.re * b.re + (q - a.im) * b.im) % q,
  im: (a.re * b.im + a.im * b.re) % q,
});

function power(base: Element, exponent: bigint, q: bigint): Element {
  if (exponent === 0n) return ONE;
  const half = power(times(base, base, q), exponent >> 1n, q);
  return exponent & 1n ? times(half, base, q) : half;
}

/**
 * Roots of 1 of orders 1, 2, 4 and so on to q + 1, each the square of the next. Their conjugates are their inverses,
 * and the eighth is the one that the butterflies assume.
 */
function rootsOf({ bits, modulus: q }: Field): Element[] {
  const eighth = 1n << BigInt((bits - 1) / 2);
  for (let re = 1n; ; re++) {
    const roots = [power({ re, im: 1n }, q - 1n, q)];
    while (roots.length <= bits) roots.unshift(times(at(roots, 0), at(roots, 0), q));
    if (at(roots, 3).re === eighth && at(roots, 3).im === eighth) return roots;
  }
}

export const twiddleWordsOf = (shape: Shape, field: Field): number =>
  2 * field.longs * POWERS * sectionsOf(shape).all.reduce((sum, { blocks }) => sum + blocks, 0);

/** It yields now and then, since the longest table takes a good part of a second. */
export function* twiddleTable(shape: Shape, field: Field): Generator<void, Uint32Array> {
  const q = field.modulus;
  const roots = rootsOf(field);
  const known = new Map([[0, ONE]]);
  /** Block 0 has t = 1, and each bit of a block's number turns t by half as much as the bit below it. */
  function twiddleOf(block: number): Element {
    const lowest = block & -block;
    const twiddle = known.get(block) ?? times(twiddleOf(block - lowest), at(roots, 35 - Math.clz32(lowest)), q);
    known.set(block, twiddle);
    return twiddle;
  }
  const { all } = sectionsOf(shape);
  const width = 2 * field.longs;
  const table = new Uint32Array(twiddleWordsOf(shape, field));
  for (const { start, blocks, blockAt } of all) {
    for (let place = 0; place < blocks; place++) {
      const twiddle = twiddleOf(blockAt(place));
      for (let row = 0, value = twiddle; row < POWERS; row++, value = times(value, twiddle, q)) {
        const first = width * (start + row * blocks + place);
        table.set(field.wordsOfFactor(value.re), first);
        table.set(field.wordsOfFactor(value.im), first + field.longs);
      }
      if (place % BLOCKS_A_TURN === BLOCKS_A_TURN - 1) yield;
    }
  }
  return table;
}
