/** Cycles as text. Through BigInt and strings, printing a cycle would cost several times as much as finding it. */
import type { CycleRun } from "@mfleet/engine";

/** The ASCII around a row's two numbers, and the widths to which spaces before them fill. */
export interface RowPattern {
  readonly before: string;
  readonly between: string;
  readonly after: string;
  readonly widths?: readonly number[];
}

export const CSV_PATTERN: RowPattern = { before: "", between: ",", after: "\n" };

const MOST_DIGITS = 20;
const GROUP_END = 10_000;
const SPACES = 0x2020_2020;

/** The four digits of each number below 10,000, as the bytes of one word. */
const GROUPS = new Int32Array(GROUP_END);
/** How many of them are left without leading zeros. */
const LENGTHS = new Uint8Array(GROUP_END);

function fillGroups(): void {
  for (let n = 0; n < GROUP_END; n++) {
    GROUPS[n] = ((GROUPS[(n / 10) | 0] || 0x3030_3030) >> 8) | ((48 + (n % 10)) << 24);
    LENGTHS[n] = n && (LENGTHS[(n / 10) | 0] ?? 0) + 1;
  }
}

/** Text in pieces of eight bytes, from its end. Doubles only carry them: no ASCII is a NaN, whose bits might change. */
interface Ascii {
  readonly length: number;
  readonly lastEight: number;
  readonly earlier: readonly number[];
}

function asciiOf(text: string): Ascii {
  const padded = text.padStart(8 * Math.ceil(text.length / 8));
  const [lastEight = 0, ...earlier] = new Float64Array(new TextEncoder().encode(padded).buffer).reverse();
  return { length: text.length, lastEight, earlier };
}

// Digits come lowest first, so text is written from its end, a word at a time. Each function below takes where its text
// is to end and returns where it starts. It may spoil some bytes before that.

function prependAscii(text: DataView, end: number, { length, lastEight, earlier }: Ascii): number {
  text.setFloat64(end - 8, lastEight, true);
  if (length > 8) {
    for (let index = 0; index < earlier.length; index++)
      text.setFloat64(end - 8 * index - 16, earlier[index] ?? 0, true);
  }
  return end - length;
}

/** For n from 1 and below 2^32. It writes every group, since a branch on the length could not be predicted. */
function prependShort(text: DataView, end: number, n: number): number {
  const upper = (n / GROUP_END) >>> 0;
  const top = (upper / GROUP_END) >>> 0;
  const middle = (upper - top * GROUP_END) | 0;
  const low = (n - upper * GROUP_END) | 0;
  text.setInt32(end - 4, GROUPS[low] ?? 0, true);
  text.setInt32(end - 8, GROUPS[middle] ?? 0, true);
  text.setInt32(end - 12, GROUPS[top] ?? 0, true);
  const hasTop = -top >> 31;
  const hasUpper = -upper >> 31;
  const leading = top | (middle & ~hasTop) | (low & ~hasUpper);
  return end - (LENGTHS[leading] ?? 0) - (hasTop & 4) - (hasUpper & 4);
}

/** For high * 2^32 + low, by long division. */
function prependLong(text: DataView, end: number, high: number, low: number): number {
  for (; high > 0; end -= 4) {
    const higher = (high / GROUP_END) >>> 0;
    const rest = (high - higher * GROUP_END) * 2 ** 32 + low;
    low = Math.floor(rest / GROUP_END);
    text.setInt32(end - 4, GROUPS[rest - low * GROUP_END] ?? 0, true);
    high = higher;
  }
  return prependShort(text, end, low);
}

/** Rows whose divisors differ only in their last group of digits. `head` is what precedes that group. */
function prependRows(
  text: DataView,
  end: number,
  cycles: Uint32Array,
  firstGroup: number,
  head: string,
  { between, after, widths: [, width = 0] = [] }: RowPattern,
): number {
  const [headAscii, betweenAscii, afterAscii] = [asciiOf(head), asciiOf(between), asciiOf(after)];
  for (let index = cycles.length - 2; index >= 0; index -= 2) {
    const cycleEnd = prependAscii(text, end, afterAscii);
    const low = cycles[index] ?? 0;
    const high = cycles[index + 1] ?? 0;
    end = high === 0 ? prependShort(text, cycleEnd, low) : prependLong(text, cycleEnd, high, low);
    if (width > 0) {
      for (let filled = 0; filled < width; filled += 4) text.setInt32(end - filled - 4, SPACES, true);
      end = cycleEnd - width;
    }
    end = prependAscii(text, end, betweenAscii) - 4;
    text.setInt32(end, GROUPS[firstGroup + index] ?? 0, true);
    end = prependAscii(text, end, headAscii);
  }
  return end;
}

let bytes = new Uint8Array(0);

/** A row for each cycle. No number may be longer than a width that is given. The next call overwrites the result. */
export function cycleText({ first, cycles }: CycleRun, pattern: RowPattern): Uint8Array {
  const { before, between, after, widths: [divisorWidth = 0, cycleWidth = 0] = [] } = pattern;
  if (bytes.length === 0) fillGroups();
  const widest = Math.max(MOST_DIGITS, divisorWidth, cycleWidth);
  // One more row's room takes the spoilt bytes.
  const room = (cycles.length + 1) * (before.length + between.length + after.length + 2 * widest);
  if (bytes.length < room) bytes = new Uint8Array(room);
  const text = new DataView(bytes.buffer);
  const words = new Uint32Array(cycles.buffer, cycles.byteOffset, 2 * cycles.length);

  let start = room;
  for (let end = cycles.length; end > 0; ) {
    const last = `${first + BigInt(2 * (end - 1))}`;
    const lastGroup = Number(last.slice(-4));
    if (last.length < 4) {
      const cycle = `${cycles[--end]}`.padStart(cycleWidth);
      const row = `${before}${last.padStart(divisorWidth)}${between}${cycle}${after}`;
      start = prependAscii(text, start, asciiOf(row));
      continue;
    }
    const count = Math.min(end, (lastGroup + 1 - (last.length === 4 ? 1000 : 0)) / 2);
    const head = before + last.padStart(divisorWidth).slice(0, -4);
    start = prependRows(
      text,
      start,
      words.subarray(2 * (end - count), 2 * end),
      lastGroup - 2 * (count - 1),
      head,
      pattern,
    );
    end -= count;
  }
  return bytes.subarray(start, room);
}

/** The digits of the last divisor, and of the longest cycle. */
export function widthsOf({ first, cycles }: CycleRun): number[] {
  const words = new Uint32Array(cycles.buffer, cycles.byteOffset, 2 * cycles.length);
  let [longest, high, low] = [0, 0, 0];
  for (let index = 0; index < cycles.length; index++) {
    const ownLow = words[2 * index] ?? 0;
    const ownHigh = words[2 * index + 1] ?? 0;
    if (ownHigh > high || (ownHigh === high && ownLow > low)) [longest, high, low] = [index, ownHigh, ownLow];
  }
  return [first + BigInt(2 * (cycles.length - 1)), cycles[longest]].map((n) => `${n}`.length);
}
