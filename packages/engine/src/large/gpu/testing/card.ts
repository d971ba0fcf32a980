import { deepStrictEqual } from "node:assert";
import { isExact, LEAST_EXPONENT, lengthOf, SHAPES } from "@mfleet/kernels/large/gpu";
import { DispatchQueue } from "../../../gpu/dispatch-queue.ts";
import { Throttle } from "../../../throttle.ts";
import { bigintRegisters } from "../../bigint-registers.ts";
import { cardArithmetic } from "../arithmetic.ts";

/** The arithmetic of a backend's device, with this shape whatever the exponent. */
export function withShape({ gpu }, shape) {
  const card = { memory: gpu.device.kept, queue: new DispatchQueue(), throttle: new Throttle(), dispatchMs: 30 };
  return cardArithmetic(card, () => shape);
}

/** The greatest p for which the shape is exact. */
export function reachOf(shape, withDifferences = false) {
  let [low, high] = [24 * lengthOf(shape), 43 * lengthOf(shape)];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (isExact(shape, middle, withDifferences)) low = middle;
    else high = middle;
  }
  return low;
}

/** The least and the greatest p that it is chosen for. */
export function endsOf(shape, withDifferences = false) {
  const shorter = SHAPES[SHAPES.indexOf(shape) - 1];
  return [shorter ? reachOf(shorter, withDifferences) + 1 : LEAST_EXPONENT, reachOf(shape, withDifferences)];
}

/** Two numbers whose balanced words are all as negative as can be, and all as positive. The second is M less the first. */
export function extremeResidues(p, length) {
  const lowest = new Uint8Array(Math.ceil(p / 8));
  for (let word = 1; word <= length; word++) {
    const topBit = Math.floor(p / length) * word + Math.ceil(((p % length) * word) / length) - 1;
    lowest[topBit >> 3] |= 1 << (topBit & 7);
  }
  const highest = lowest.map((byte) => ~byte);
  highest[highest.length - 1] &= 0xff >> (8 * highest.length - p);
  return [lowest, highest];
}

/** Products whose coefficients are the largest of either sign, each followed by a squaring that has to settle them. */
export async function compareExtremes(arithmetic, wanted) {
  const registers = await arithmetic.open({ ...wanted, count: 4 }, () => {});
  const [lowest, highest] = extremeResidues(wanted.p, registers.length);
  async function exercise(each) {
    await each.write(1, lowest);
    await each.write(2, highest);
    await each.copy(0, 1);
    await each.copy(3, 1);
    await each.square(0, 2, { triples: Uint8Array.of(1, 1), minusTwo: true });
    await each.toMultiplier(1, 1);
    await each.toMultiplier(2, 2);
    await each.multiply(3, 2, wanted.withDifferences ? 1 : undefined);
    await each.square(3, 1);
    return [await each.read(0), await each.read(3)];
  }
  try {
    const [found, expected] = [await exercise(registers), await exercise(bigintRegisters({ ...wanted, count: 4 }))];
    const areSame = found.map((bytes, index) => Buffer.compare(bytes, expected[index]) === 0);
    deepStrictEqual(areSame, [true, true], `p = ${wanted.p} is wrong for extreme words`);
  } finally {
    await registers.close();
  }
}
