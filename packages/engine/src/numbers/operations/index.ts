/** What an engine's thread does for the functions of this folder's parent. */
import type { Range } from "@mfleet/math";
import type { Backend, Checkpoint } from "../../backend.ts";
import { cyclesOf, type Segment } from "./cycles.ts";
import { factorsAmong } from "./divisors.ts";
import { doublingCycles } from "./doubling.ts";
import { type FactoringLimits, factorizations } from "./factoring.ts";
import type { Device } from "./items.ts";
import { ordersOf } from "./orders.ts";
import { anyPowers } from "./powers.ts";
import { primalityFlags } from "./primality.ts";

function operation<Input, Output>(
  compute: (device: Device, input: Input) => Promise<Output>,
): (backend: Backend, input: Input, checkpoint: Checkpoint) => Promise<Output> {
  return (backend, input, checkpoint) => compute({ backend, checkpoint }, input);
}

interface Numbers {
  readonly numbers: readonly bigint[];
}

export const NUMBER_OPERATIONS = {
  primality: operation(primalityFlags),
  powers: operation(anyPowers),
  factorizations: operation((device, input: Numbers & FactoringLimits) => factorizations(device, input.numbers, input)),
  orders: operation((device, input: Numbers & { effort: number }) => ordersOf(device, input.numbers, input.effort)),
  doublings: operation((device, input: Numbers & { maxSteps: number }) =>
    doublingCycles(device, input.numbers, input.maxSteps),
  ),
  cycles: operation(cyclesOf),
  divisors: operation((device, input: Segment & { exponents: Range }) => factorsAmong(device, input, input.exponents)),
};
