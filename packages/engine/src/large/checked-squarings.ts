/**
 * Squarings under Gerbicz's check.
 *
 * A *stretch* of them is cut into n blocks of L, of which the first has only l. If x0 is the start, xi the residue after
 * block i, and d the product of x1 to x(n-1), then d xn = (d^(2^(L - l)) x0)^(2^l). A wrong residue breaks that, unless
 * it is 0, which is tested too. The check takes n products and L squarings, about 2.5 sqrt(N) squarings for N.
 *
 * A stretch goes from bytes to bytes, and every residue that is given out is written back before the work goes on.
 * So the check covers the conversions too.
 */
import { residueBytesOf } from "@mfleet/math";
import { isSame, isZero, leastOf } from "./bytes.ts";
import { multiplyBy } from "./powers.ts";
import type { Registers } from "./registers.ts";
import { CheckFailed, type Workbench } from "./workbench.ts";

const [VALUE, PRODUCT, SPARE] = [0, 1, 2];
/** A product, with the transform of its multiplier, in squarings. */
const PRODUCT_COST = 1.6;
/** Its check adds 0.25%. */
const LONGEST_STRETCH = 2 ** 20;
/** Each fault cuts the stretches by this, down to the shortest, so that a device that often errs still gets on. */
const CUT_A_FAULT = 4;
const SHORTEST_STRETCH = 256;
/**
 * Below this a wrong residue may, by chance, be right again a few squarings later. The check holds only the end of a
 * stretch to be exact, so there each run is one.
 */
const LEAST_EXPONENT_OF_JOINED_RUNS = 128;

async function readAndWriteBack(registers: Registers): Promise<Uint8Array> {
  const bytes = await registers.read(VALUE);
  await registers.write(VALUE, bytes);
  return bytes;
}

/** Squares once more, and gives the result. The next squaring would hide a wrong sign, so this one is done twice. */
async function squareAndKeep(registers: Registers): Promise<Uint8Array> {
  await registers.copy(SPARE, VALUE);
  await registers.square(VALUE, 1);
  await registers.square(SPARE, 1);
  const bytes = await readAndWriteBack(registers);
  if (!isSame(bytes, await registers.read(SPARE))) throw new CheckFailed("one squaring gave two results");
  return bytes;
}

/** The residues after each of `stops` squarings, which ascend and are below `count`, and then that after `count`. */
async function runStretch(
  registers: Registers,
  start: Uint8Array,
  count: number,
  stops: readonly number[],
): Promise<Uint8Array[]> {
  const block = Math.ceil(count / Math.round(Math.sqrt(count / PRODUCT_COST)));
  const firstBlock = count % block || block;
  const kept: Uint8Array[] = [];
  let done = 0;
  async function squareTo(position: number): Promise<void> {
    if (position > done) await registers.square(VALUE, position - done);
    done = position;
  }

  await registers.write(VALUE, start);
  for (let end = firstBlock; end <= count; end += block) {
    for (let stop = stops[kept.length]; stop !== undefined && stop <= end; stop = stops[kept.length]) {
      await squareTo(stop - 1);
      kept.push(await squareAndKeep(registers));
      done++;
    }
    await squareTo(end);
    if (end === count) break;
    if (end === firstBlock) await registers.copy(PRODUCT, VALUE);
    else await multiplyBy(registers, PRODUCT, VALUE, SPARE);
  }
  kept.push(await readAndWriteBack(registers));

  if (count === firstBlock) await registers.write(PRODUCT, Uint8Array.of(1));
  await multiplyBy(registers, VALUE, PRODUCT, SPARE);
  if (block > firstBlock) await registers.square(PRODUCT, block - firstBlock);
  await registers.write(SPARE, start);
  // A fault that spoils every writing of these bytes alike would spoil both sides alike.
  if (!isSame(await registers.read(SPARE), start)) throw new CheckFailed("a residue was altered");
  await multiplyBy(registers, PRODUCT, SPARE, SPARE);
  await registers.square(PRODUCT, firstBlock);
  const product = await registers.read(VALUE);
  if (isZero(product) || !isSame(product, await registers.read(PRODUCT))) {
    throw new CheckFailed("Gerbicz's check failed");
  }
  return kept;
}

/** The residues after each of `points` squarings of `start`, or else of 3. The points ascend from at least 1. */
export async function checkedSquarings(
  bench: Workbench,
  start: Uint8Array | undefined,
  points: readonly number[],
): Promise<Uint8Array[]> {
  const { p } = bench;
  let from = leastOf(start ?? new Uint8Array(residueBytesOf(p)).fill(3, 0, 1), p);
  // The check cannot tell a true 0 from a fault.
  if (isZero(from)) return points.map(() => new Uint8Array(residueBytesOf(p)));

  const total = points.at(-1) ?? 0;
  const residues: Uint8Array[] = [];
  for (let done = 0; done < total; ) {
    const ahead = points.slice(residues.length).map((point) => point - done);
    const left = (p < LEAST_EXPONENT_OF_JOINED_RUNS ? ahead[0] : undefined) ?? total - done;
    const { count, kept } = await bench.attempt({ count: 3 }, async (registers) => {
      const longest = Math.ceil(Math.min(total, LONGEST_STRETCH) / CUT_A_FAULT ** bench.faults);
      const count = Math.min(left, Math.max(longest, SHORTEST_STRETCH));
      const stops = ahead.filter((point) => point < count);
      return { count, kept: await runStretch(registers, from, count, stops) };
    });
    from = kept.at(-1) as Uint8Array;
    residues.push(...(ahead.includes(count) ? kept : kept.slice(0, -1)));
    done += count;
  }
  return residues;
}
