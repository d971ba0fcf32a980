/** Interval arithmetic: the least and greatest integer that a value can be. */
import { max, min } from "@mfleet/math";

export interface Bounds {
  readonly min: bigint;
  readonly max: bigint;
}

export const unsigned = (bits: number): Bounds => ({ min: 0n, max: (1n << BigInt(bits)) - 1n });
export const signed = (bits: number): Bounds => ({
  min: -(1n << BigInt(bits - 1)),
  max: (1n << BigInt(bits - 1)) - 1n,
});
export const upTo = (limit: number | bigint): Bounds => ({ min: 0n, max: BigInt(limit) });
export const sumOf = (a: Bounds, b: Bounds): Bounds => ({ min: a.min + b.min, max: a.max + b.max });
export const isWithin = (inner: Bounds, outer: Bounds): boolean => inner.min >= outer.min && inner.max <= outer.max;

/** For a function that is monotonic in each argument while the other is fixed. */
export function corners(a: Bounds, b: Bounds, combine: (x: bigint, y: bigint) => bigint): Bounds {
  const values = [combine(a.min, b.min), combine(a.min, b.max), combine(a.max, b.min), combine(a.max, b.max)];
  return { min: values.reduce(min), max: values.reduce(max) };
}

export const productOf = (a: Bounds, b: Bounds): Bounds => corners(a, b, (x, y) => x * y);

/** All ones or all zeros. */
export const MASK: Bounds = { min: -1n, max: 0n };
