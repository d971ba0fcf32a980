/** The source of the test pass, as a typical device of each sort would compile it before any tuning. */
import { ladderOf } from "@mfleet/kernels";
import { assert } from "@mfleet/math";
import { TYPICAL_CARDS, type TypicalCard } from "@mfleet/runtime/registry";
import { KernelSet } from "./kernel-set.ts";
import { defaultSettings } from "./settings.ts";

/** What the typical cards have in common. */
const ANY_CARD = { software: false, workgroupLanes: 1024, bufferWords: 2 ** 25 };

export function kernelsOf({ wideMultiply, localBytes }: TypicalCard): KernelSet {
  const abilities = { ...ANY_CARD, wideMultiply, localBytes };
  return new KernelSet(abilities, defaultSettings(abilities));
}

/** For q just below 2^bits. The exponent reaches a kernel as data, so it decides only the heading's count of steps. */
export function printKernel(target: string, p: bigint, bits: number): string {
  const card = TYPICAL_CARDS.get(target);
  assert(card, `there is no kernel target "${target}"`);
  const kernels = kernelsOf(card);
  const layout = kernels.layoutFor(bits);
  const limbs = `${layout.limbCount} limbs of ${layout.limbBits} bits`;
  const heading = `// The test pass for q < 2^${layout.bits}, in ${limbs}. M${p} takes ${ladderOf(p, layout).steps} steps of its ladder.`;
  return `${heading}\n${card.print(kernels.test(layout).shader())}`;
}
