/** Primality in three dispatches. Between them the host only gathers the numbers that are still open. */
import type { BatchKernel } from "@mfleet/codegen";
import {
  COMPOSITE,
  floatStrongTestKernel,
  lucasKernel,
  primeTable,
  SCREEN_PRIME_BITS,
  sieveKernel,
  strongTestKernel,
  type Width,
} from "@mfleet/kernels";
import { byWidth, type Device, hasFloats, Items, itself } from "./items.ts";
import { oddPrimesUpTo } from "./small-primes.ts";

/** Sinclair (2011): no composite below 2^64 passes base 2 and these. */
const FURTHER_BASES = [325, 9375, 28178, 450775, 9780504, 1795265022];

/** Runs a further stage on the items that have passed so far, and brings its verdicts back. */
async function refine(
  items: Items,
  kernelOf: (width: Width) => BatchKernel,
  stage: (open: Items) => Promise<void>,
): Promise<void> {
  const verdicts = items.column(items.words);
  const indices = new Uint32Array(items.count);
  let count = 0;
  for (let index = 0; index < verdicts.length; index++) {
    // No branch, since none could be predicted.
    indices[count] = index;
    count += (verdicts[index] ?? 0) >> 1;
  }
  const open = items.subset(indices.subarray(0, count), kernelOf);
  await stage(open);
  const refined = open.column(open.words);
  for (let index = 0; index < count; index++) verdicts[indices[index] ?? 0] = refined[index] ?? COMPOSITE;
}

/** Wide items must be at least 2^64. */
async function verdictsOf(device: Device, items: Items): Promise<Uint32Array> {
  await items.run(device, primeTable(oddPrimesUpTo(2 ** SCREEN_PRIME_BITS)));
  const strongTest = hasFloats(device) && items.fitsFloats ? () => floatStrongTestKernel : strongTestKernel;
  await refine(items, strongTest, async (sieved) => {
    await sieved.run(device, [1, 2]);
    const finalKernel = items.width === 128 ? () => lucasKernel : strongTest;
    await refine(sieved, finalKernel, (likely) => likely.run(device, [FURTHER_BASES.length, ...FURTHER_BASES]));
  });
  return items.column(items.words);
}

export function primalityOf(device: Device, numbers: readonly bigint[]): Promise<boolean[]> {
  return byWidth(numbers, itself, async (group, width) => {
    const verdicts = await verdictsOf(device, Items.of(sieveKernel, width, group));
    return group.map((_, index) => verdicts[index] !== COMPOSITE);
  });
}

/** 0 for each number that is not prime. Those below 2^64 may come packed, which spares a BigInt for each. */
export async function primalityFlags(device: Device, numbers: readonly bigint[] | BigUint64Array): Promise<Uint8Array> {
  if (!(numbers instanceof BigUint64Array)) return Uint8Array.from(await primalityOf(device, numbers), Number);
  const words = new Uint32Array(numbers.buffer, numbers.byteOffset, 2 * numbers.length);
  const items = new Items(sieveKernel, 64, numbers.length);
  const [low, high] = [items.column(0), items.column(1)];
  for (let index = 0; index < low.length; index++) {
    low[index] = words[2 * index] ?? 0;
    high[index] = words[2 * index + 1] ?? 0;
  }
  return new Uint8Array(await verdictsOf(device, items));
}
