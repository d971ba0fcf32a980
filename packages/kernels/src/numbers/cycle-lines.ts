/** Cycles as text. Through BigInt and strings, printing a cycle would cost more than finding it. */
import type { CycleRun } from "./cycles.ts";

const [NEWLINE, COMMA, ZERO] = [10, 44, 48];
const MAX_DIGITS = 15;
const BILLION = 1e9;

/** Writes n < 2^31 so that it ends before `end`, with zeros up to `length`. Returns where it starts. */
function prependDigits(bytes: Uint8Array, end: number, n: number, length: number): number {
  let start = end;
  for (let rest = n | 0; rest > 0 || end - start < length; ) {
    const tens = (rest / 10) | 0;
    bytes[--start] = ZERO + rest - 10 * tens;
    rest = tens;
  }
  return start;
}

/** The same for n < 2^53. */
function prependNumber(bytes: Uint8Array, end: number, n: number): number {
  if (n < 2 ** 31) return prependDigits(bytes, end, n, 1);
  const billions = Math.floor(n / BILLION);
  return prependDigits(bytes, prependDigits(bytes, end, n - billions * BILLION, 9), billions, 1);
}

/** A line `divisor,cycle` for each, in ASCII. */
export function cycleLines({ first, cycles }: CycleRun): Uint8Array {
  // A cycle is at most its divisor. Below 2^48, dividing a double by a billion never rounds up to a whole number.
  if (first + BigInt(2 * cycles.length) >= 2 ** 48) {
    const lines = Array.from(cycles, (cycle, index) => `${first + BigInt(2 * index)},${cycle}\n`);
    return new TextEncoder().encode(lines.join(""));
  }
  const words = new Uint32Array(cycles.buffer, cycles.byteOffset, 2 * cycles.length);
  const bytes = new Uint8Array(cycles.length * 2 * (MAX_DIGITS + 1));
  const firstDivisor = Number(first);
  let start = bytes.length;
  // Digits come lowest first, so the text is written from its end.
  for (let index = cycles.length - 1; index >= 0; index--) {
    bytes[--start] = NEWLINE;
    start = prependNumber(bytes, start, (words[2 * index] ?? 0) + (words[2 * index + 1] ?? 0) * 2 ** 32);
    bytes[--start] = COMMA;
    start = prependNumber(bytes, start, firstDivisor + 2 * index);
  }
  return bytes.subarray(start);
}
