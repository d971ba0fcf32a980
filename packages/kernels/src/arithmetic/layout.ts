/** Chooses limbs for a width of modulus, by generating each choice and counting its instructions. */

import { Code, type Statement, type Target, upTo } from "@mfleet/codegen";
import { FACTOR_BITS } from "@mfleet/math";
import { BARRETT_LAYOUTS, barrettBounds, barrettConstants, FloatBarrett } from "./float-barrett.ts";
import { anyFloats, anyModulus } from "./float-proofs.ts";
import type { Limbs } from "./limbs.ts";
import { type Layout, Montgomery, type ResidueRange, residueBounds, SPARE_BITS } from "./montgomery.ts";
import { ShortBarrett } from "./short-barrett.ts";

export interface InstructionCount {
  /** A multiply-add counts as one multiply. */
  readonly multiplies: number;
  readonly others: number;
}

const isMultiply = (line: Statement): boolean => line.kind === "compute" && /multiply|Half/i.test(line.operation);

function integerStep(code: Code, layout: Layout, modulus: Limbs): () => unknown {
  const x = residueBounds(layout).map((bounds) => code.input("x", bounds, "lanes"));
  const field = new Montgomery(code, layout, modulus);
  return () => field.square(x, code.input("doubling", upTo(1)));
}

function floatStep(code: Code, layout: Layout, modulus: Limbs): () => unknown {
  if (layout.floatDigits === 1) {
    const field = new ShortBarrett(code, ShortBarrett.constantsOf(code, modulus));
    return () => field.square(anyFloats(code, ShortBarrett.residue()), 1);
  }
  const field = new FloatBarrett(code, layout, barrettConstants(code, layout, modulus));
  return () => field.reduce(field.square(anyFloats(code, barrettBounds(layout).residue), 1));
}

/** What one step of the ladder costs, a squaring with its doubling and reduction, before any compiler sees it. */
export function countStep(target: Target, layout: Layout): InstructionCount {
  const code = new Code(target);
  const modulus = anyModulus(code, layout);
  const emitStep = (layout.floatDigits ? floatStep : integerStep)(code, layout, modulus);
  const setUp = code.body.length;
  emitStep();
  const step = code.body.slice(setUp);
  const multiplies = step.filter(isMultiply).length;
  // Any other result of two words takes an instruction for each.
  const secondWords = step.filter((line) => line.kind === "compute" && line.result.wide && !isMultiply(line)).length;
  return { multiplies, others: step.length - multiplies + secondWords };
}

function choicesFor(target: Target, limbBits: number, range: ResidueRange): Layout[] {
  const spareBits = SPARE_BITS[range];
  const longest = Math.ceil((FACTOR_BITS + spareBits) / limbBits);
  // A split multiplier has no room for a doubled limb, and 64-bit sums have room to spare.
  const sumBits = target.multiplier === "wide" ? 2 * target.wordBits : target.wordBits;
  const ways: Layout["doubles"][] =
    target.multiplier === "split" ? ["columns"] : sumBits === 64 ? ["factors"] : ["factors", "columns"];
  const layouts: Layout[] = [];
  // Under 24 bits there are too few candidates to repay compiling a kernel.
  let shortest = Math.ceil(24 / limbBits);
  // Folding two limbs saves one multiply, which a CPU spends on loading the extra constants.
  if (range === "folded" && target.multiplier === "word" && !target.lanesBranchApart) shortest = 3;
  for (let limbCount = shortest; limbCount <= longest; limbCount++) {
    const bits = Math.min(limbBits * limbCount - spareBits, FACTOR_BITS);
    for (const doubles of ways) layouts.push({ limbBits, limbCount, bits, range, doubles });
    // Where a residue's top limb is half empty, its square has no high half.
    const shorter = limbBits * (limbCount - 0.5) - 2;
    if (target.multiplier === "split" && range === "folded" && limbCount > 1 && shorter < bits) {
      layouts.push({ limbBits, limbCount, bits: shorter, range, doubles: "columns" });
    }
  }
  // Four times a product of 15-bit limbs fills a word, which leaves no room for a sign.
  return layouts
    .filter(({ doubles }) => doubles === "columns" || 2 * limbBits + 2 < sumBits)
    .map((layout) =>
      target.multiplier === "split" && layout.limbCount > 1
        ? { ...layout, startBits: 2 * limbBits * layout.limbCount }
        : layout,
    );
}

export interface LayoutOptions {
  /** One of the target's limb widths; by default, whichever is cheapest for each modulus. */
  readonly limbBits?: number | undefined;
  /** Leave out the other ranges, whose residues only Montgomery's own methods understand. */
  readonly unsigned?: boolean;
}

const knownLayouts = new Map<string, Layout[]>();

/** From narrowest to widest, each cheaper than the next. The last reaches 2^128. */
export function layoutsOf(target: Target, { limbBits, unsigned = false }: LayoutOptions = {}): Layout[] {
  const widths = limbBits === undefined ? target.limbBits : [limbBits];
  const ranges: ResidueRange[] = ["unsigned"];
  if (!unsigned && target.multipliesSigned) ranges.push("signed");
  // On a narrow GPU, folding saves too little to repay a second kernel for each count of limbs.
  if (!unsigned && (target.multiplier === "wide" || !target.lanesBranchApart || limbBits !== undefined))
    ranges.push("folded");
  const key = JSON.stringify([target, widths, ranges]);
  let layouts = knownLayouts.get(key);
  if (layouts) return layouts;

  const priced = widths
    .flatMap((width) => ranges.flatMap((range) => choicesFor(target, width, range)))
    .concat(target.fusesFloats && !unsigned ? [ShortBarrett.layout, ...BARRETT_LAYOUTS] : [])
    .map((layout) => {
      // GPUs issue integer multiplies at half the rate of other instructions, or less. Beside a split multiplier the
      // others are nearly free: they have units of their own, and its factors need no mask.
      const { multiplies, others } = countStep(target, layout);
      return { layout, price: 2 * multiplies + (target.multiplier === "split" ? others / 4 : others) };
    })
    .sort((a, b) => b.layout.bits - a.layout.bits || a.price - b.price);
  layouts = [];
  let priceToBeat = Number.POSITIVE_INFINITY;
  for (const { layout, price } of priced) {
    if (price >= priceToBeat) continue;
    layouts.unshift(layout);
    // Each kernel costs a compilation, so a narrower one has to save a twentieth, or half that where a CPU's is cached.
    priceToBeat = (target.lanesBranchApart ? 0.95 : 0.975) * price;
  }
  knownLayouts.set(key, layouts);
  return layouts;
}

/** The cheapest layout for moduli below 2^bits. */
export function layoutFor(target: Target, bits: number, options?: LayoutOptions): Layout {
  const layout = layoutsOf(target, options).find((candidate) => candidate.bits >= bits);
  if (!layout) throw new RangeError(`no kernel reaches ${bits} bits`);
  return layout;
}

/** Tells apart all the layouts of a target. */
export function nameOfLayout({ limbCount, limbBits, bits, floatDigits }: Layout): string {
  return floatDigits ? `${floatDigits}xfloat_${bits}` : `${limbCount}x${limbBits}_${bits}`;
}
