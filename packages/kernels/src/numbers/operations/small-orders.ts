/** The order of 2 modulo primes so small that trial division alone factors p - 1, and doubles hold everything. */
import { powerKernel } from "../kernels/power.ts";
import { primeTable } from "../kernels/prime-table.ts";
import { TRIAL_SLOTS, trialKernel } from "../kernels/trial.ts";
import { type Device, Items } from "./items.ts";
import { oddPrimesUpTo } from "./small-primes.ts";

/** The primes up to its square root still fit one table. */
export const SMALL_BITS = 36;
const WIDTH = 40;
/** Below this, a dispatch for each length of prime costs more than it saves. */
const LEAST_GROUP_BITS = 16;

/** Questions: is the order of primes[owner] a factor smaller than it is known to be? */
class Questions {
  owners: Uint32Array;
  factors: Float64Array;
  count = 0;

  constructor(capacity: number) {
    this.owners = new Uint32Array(capacity);
    this.factors = new Float64Array(capacity);
  }

  add(owner: number, factor: number): void {
    this.owners[this.count] = owner;
    this.factors[this.count++] = factor;
  }
}

/** The indices of the primes of each bit length. */
function groupByLength(primes: Float64Array): number[][] {
  const groups = Array.from({ length: SMALL_BITS + 1 }, (): number[] => []);
  for (let index = 0; index < primes.length; index++) {
    const bits = LEAST_GROUP_BITS + 32 - Math.clz32((primes[index] ?? 0) / 2 ** LEAST_GROUP_BITS);
    groups[bits]?.push(index);
  }
  return groups;
}

/** One question for each prime factor of each p - 1. */
async function firstQuestions(device: Device, primes: Float64Array): Promise<Questions> {
  // 2, the slots, and what trial division leaves.
  const questions = new Questions(primes.length * (TRIAL_SLOTS[WIDTH] + 2));
  const factorGroup = async (owners: number[], bits: number): Promise<void> => {
    if (owners.length === 0) return;
    const items = new Items(trialKernel, WIDTH, owners.length);
    const { fields, count, words } = items;
    for (let index = 0; index < count; index++) items.setDouble(0, index, (primes[owners[index] ?? 0] ?? 0) - 1);
    await items.run(device, primeTable(oddPrimesUpTo(2 ** ((bits - 1) / 2))));
    for (let index = 0; index < count; index++) {
      const owner = owners[index] ?? 0;
      // 2 is a square just for p = 1 or 7 (mod 8).
      if ((((primes[owner] ?? 0) + 1) & 4) === 0) questions.add(owner, 2);
      for (let at = words * count + index; at < fields.length && fields[at]; at += count) {
        questions.add(owner, fields[at] ?? 0);
      }
      const rest = items.getDouble(0, index);
      if (rest > 1) questions.add(owner, rest);
    }
  };
  await Promise.all(groupByLength(primes).map(factorGroup));
  return questions;
}

/** For odd primes below 2^SMALL_BITS. */
export async function smallPrimeOrders(device: Device, primes: Float64Array): Promise<Float64Array> {
  const orders = primes.map((prime) => prime - 1);
  const questions = await firstQuestions(device, primes);
  const { owners, factors } = questions;
  const bits = Math.ceil(Math.log2(primes.reduce((a, b) => Math.max(a, b), 1)));
  while (questions.count > 0) {
    const items = new Items(powerKernel, WIDTH, questions.count);
    for (let index = 0; index < items.count; index++) {
      const owner = owners[index] ?? 0;
      items.setDouble(0, index, primes[owner] ?? 0);
      items.setDouble(items.words, index, (orders[owner] ?? 0) / (factors[index] ?? 0));
    }
    await items.run(device, [bits]);
    // The answers about different prime factors do not depend on each other.
    questions.count = 0;
    for (let index = 0; index < items.count; index++) {
      if (items.getDouble(items.words, index) !== 1) continue;
      const owner = owners[index] ?? 0;
      const factor = factors[index] ?? 0;
      const order = (orders[owner] ?? 0) / factor;
      orders[owner] = order;
      if (Number.isInteger(order / factor)) questions.add(owner, factor);
    }
  }
  return orders;
}
