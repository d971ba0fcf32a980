/** Brent's schedule for a batch. All its walks are at the same step, and those that have ended leave the batch. */
import { floatRhoKernel, MAX_RHO_STEPS, rhoKernel } from "@mfleet/kernels";
import { byWidth, type Device, FLOAT_END, hasFloats, Items, itself } from "./items.ts";

/** The gcd that ends a dispatch costs about as much as this many steps. */
const FIRST_ROUND_STEPS = 64;

/**
 * For each odd composite n: a proper factor, or n where this increment fails, or 1 after `effort` steps in vain.
 * Each n must be at least 16 increments.
 */
export function rhoFactors(
  device: Device,
  composites: readonly bigint[],
  increment: number,
  effort: number,
): Promise<bigint[]> {
  return byWidth(composites, itself, async (group, width) => {
    const factors = group.map(() => 1n);
    // Another walk may end within an effort where this one does not, and every engine must give the same answer.
    const isFloat = effort === Number.POSITIVE_INFINITY && hasFloats(device) && group.every((n) => n < FLOAT_END);
    let items = Items.of(isFloat ? () => floatRhoKernel : rhoKernel, width, group);
    let owners = group.map((_, index) => index);
    const { words } = items;
    items.column(2 * words).fill(2);

    const collect = (): void => {
      const open: number[] = [];
      for (let index = 0; index < owners.length; index++) {
        if (items.isOne(3 * words, index)) open.push(index);
        else factors[owners[index] ?? 0] = items.getNumber(3 * words, index);
      }
      if (open.length === owners.length) return;
      items = items.subset(open);
      owners = open.map((index) => owners[index] ?? 0);
    };

    let stepsLeft = effort;
    const walk = async (length: number, compares: boolean): Promise<void> => {
      for (let taken = 0; taken < length && stepsLeft > 0 && items.count > 0; taken += MAX_RHO_STEPS) {
        const steps = Math.min(length, MAX_RHO_STEPS, stepsLeft);
        await items.run(device, [steps, increment, Number(compares)]);
        stepsLeft -= steps;
        if (compares) collect();
      }
    };

    for (let length = FIRST_ROUND_STEPS; stepsLeft > 0 && items.count > 0; length *= 2) {
      items.fields.copyWithin(words * items.count, 2 * words * items.count, 3 * words * items.count);
      await walk(length, false);
      await walk(length, true);
    }
    return factors;
  });
}
