/** Every shader that a card may be given with its default settings. */
import type { BatchKernel } from "@mfleet/codegen";
import * as kernels from "@mfleet/kernels";
import type { Pass } from "@mfleet/runtime";
import type { KernelSet } from "../../packages/engine/src/gpu/kernel-set.ts";

const WIDTHS: readonly kernels.Width[] = [40, 64, 128];
/** The builder of the others, and the kernels that need a CPU's doubles. */
const NOT_FOR_CARDS = /^(numberKernel$|float)/;

/** Found by their names, so that a new one is not forgotten. */
function numberKernels(): BatchKernel[] {
  const exported = Object.entries(kernels).filter(([name]) => name.endsWith("Kernel") && !NOT_FOR_CARDS.test(name));
  return exported.flatMap(([, kernel]) =>
    typeof kernel === "function" ? WIDTHS.map(kernel as typeof kernels.powerKernel) : [kernel as BatchKernel],
  );
}

export const everyKernelOf = (set: KernelSet): Omit<Pass, "workgroups">[] => [
  set.strips(),
  set.roots(),
  ...[set.shallowShape, set.deepShape].map((shape) => set.sieve(shape)),
  ...set.layouts.map((layout) => set.test(layout)),
  ...numberKernels().map((kernel) => set.batch(kernel)),
];
