/**
 * The ladder for a block of candidates. Each step is one short loop over the block, whose numbers wait in the L1 cache.
 * The turns of that loop are independent, so the processor overlaps their chains of products however few registers it
 * has, and whether a step doubles is decided outside it.
 */

import {
  at,
  type Bounds,
  type Code,
  type Float,
  isWithin,
  type Scaled,
  toValue,
  unsigned,
  upTo,
  type Value,
} from "@mfleet/codegen";
import { assert } from "@mfleet/math";
import { barrettBounds, barrettConstants, FloatBarrett } from "../arithmetic/float-barrett.ts";
import { expectAmong } from "../arithmetic/float-proofs.ts";
import { emitSteps, type Ladder, startBitsOf } from "../arithmetic/ladder.ts";
import type { Limbs } from "../arithmetic/limbs.ts";
import { type Layout, Montgomery, residueBounds } from "../arithmetic/montgomery.ts";
import { ShortBarrett } from "../arithmetic/short-barrett.ts";
import { emitHash, type HitRule } from "../arithmetic/verdict.ts";
import { lesserOf, type MemoryMap } from "./memory.ts";

/** A multiple of every count of lanes. The widest kernel keeps 16 words for each candidate, which makes 24 KiB. */
export const BLOCK_LENGTH = 192;

/** Sets of lanes between the two halves of a Barrett step, which lets one finish before the other reads it. */
const LEAD_SETS = 4;

export interface Block {
  readonly code: Code;
  readonly map: MemoryMap;
  readonly rule: HitRule;
  /** Loops over the block, a set of lanes at a time. */
  each(build: (place: Value) => void): void;
  readonly lanes: number;
  /** Rounded up to whole sets of lanes. */
  readonly length: Value;
  candidateAt(place: Value): Limbs;
  report(place: Value, hash: Limbs): void;
}

/** Some values of each candidate, which come back with the bounds that they are proven to go in with. */
interface Kept<Item> {
  load(place: Value): Item[];
  store(place: Value, items: readonly Item[]): void;
}

function keptIntegers({ code, map }: Block, bounds: readonly Bounds[]): Kept<Value> {
  const arrays = bounds.map((each) => map.array(BLOCK_LENGTH, 64, each));
  return {
    load: (place) => arrays.map((array) => array.load(code, place, "lanes")),
    store(place, values) {
      for (const [index, array] of arrays.entries()) {
        assert(isWithin(at(values, index), at(bounds, index)), "a kept integer passes its bounds");
        array.store(code, place, at(values, index), "lanes");
      }
    },
  };
}

/** A split multiplier ignores all but a factor's low limb, so the mask that cuts a limb is left to those who need it. */
function keptLimbs(block: Block, bounds: readonly Bounds[]): Kept<Value> {
  const { code } = block;
  if (code.target.multiplier !== "split") return keptIntegers(block, bounds);
  const limbBits = at(code.target.limbBits, 0);
  const isFull = bounds.map(({ min, max }) => min === 0n && max === unsigned(limbBits).max);
  const words = keptIntegers(
    block,
    bounds.map((each, index) => (isFull[index] ? unsigned(64) : each)),
  );
  return {
    load: (place) => words.load(place).map((word, index) => (isFull[index] ? code.lowBits(word, limbBits) : word)),
    store(place, limbs) {
      assert(
        limbs.every((limb, index) => isWithin(limb, at(bounds, index))),
        "a kept limb passes its bounds",
      );
      words.store(
        place,
        limbs.map((limb, index) => (isFull[index] ? code.uncut(limb, limbBits) : limb)),
      );
    },
  };
}

function keptFloats(block: Block, bounds: readonly Scaled[]): Kept<Float> {
  const words = keptIntegers(
    block,
    bounds.map(() => unsigned(64)),
  );
  return {
    load: (place) => words.load(place).map((bits, index) => ({ ...at(bounds, index), bits })),
    store(place, digits) {
      expectAmong(digits, bounds);
      words.store(
        place,
        digits.map(({ bits }) => bits),
      );
    },
  };
}

/** One loop that works something out for each candidate, and keeps it with the bounds that it turns out to have. */
function keepEach<Item>(
  block: Block,
  keep: (block: Block, bounds: readonly Item[]) => Kept<Item>,
  build: (place: Value) => readonly Item[],
): Kept<Item> {
  let kept: Kept<Item> | undefined;
  block.each((place) => {
    const items = build(place);
    kept = keep(block, items);
    kept.store(place, items);
  });
  assert(kept);
  return kept;
}

function eachStep(code: Code, ladder: Ladder<Value>, step: (doubling: number) => void): void {
  emitSteps(code, ladder, (doubling) => {
    for (const bit of [0, 1]) code.when(code.equal(doubling, bit), () => step(bit));
  });
}

/** The start, as a power of two within the low limb that is then reduced a digit at a time. */
function emitStart(field: Montgomery, ladder: Ladder<Value>): Value[] {
  const { code, layout } = field;
  const { limbBits } = layout;
  const startPower = code.assume(ladder.startPower, upTo(startBitsOf(layout) - 1));
  const bounds = residueBounds(layout);
  const x = bounds.map((limb, index) =>
    index === 0
      ? code.variable(code.shiftLeft(1, code.remainder(startPower, limbBits)), unsigned(limbBits), "lanes")
      : code.variable(0, limb, "lanes"),
  );
  code.count(code.divide(startPower, limbBits), startBitsOf(layout) / limbBits, 1, () =>
    field.assign(x, field.reduce(field.columnsOf(x), 1)),
  );
  // The loop has run at least once.
  return x.map((limb, index) => code.assume(limb, at(bounds, index)));
}

export function integerLadder(block: Block, layout: Layout, ladder: Ladder<Value>): void {
  const { code } = block;
  const x = keptLimbs(block, residueBounds(layout));
  const constants = keepEach<Value>(block, keptIntegers, (place) => {
    const field = new Montgomery(code, layout, block.candidateAt(place));
    x.store(place, emitStart(field, ladder));
    return [...field.modulus, ...field.derived];
  });
  const fieldAt = (place: Value): Montgomery => {
    const values = constants.load(place);
    return new Montgomery(code, layout, values.slice(0, layout.limbCount), values.slice(layout.limbCount));
  };
  eachStep(code, ladder, (doubling) =>
    block.each((place) => x.store(place, fieldAt(place).square(x.load(place), toValue(doubling)))),
  );
  block.each((place) => block.report(place, emitHash(fieldAt(place), x.load(place), block.rule)));
}

export function shortBarrettLadder(block: Block, layout: Layout, ladder: Ladder<Value>): void {
  const { code } = block;
  const x = keptFloats(block, ShortBarrett.residue());
  const constants = keepEach<Float>(block, keptFloats, (place) =>
    ShortBarrett.constantsOf(code, block.candidateAt(place)),
  );
  const fieldAt = (place: Value): ShortBarrett => new ShortBarrett(code, constants.load(place));
  const startPower = code.assume(ladder.startPower, upTo(startBitsOf(layout) - 1));
  block.each((place) => x.store(place, fieldAt(place).start(startPower)));
  eachStep(code, ladder, (doubling) =>
    block.each((place) => x.store(place, fieldAt(place).square(x.load(place), doubling))),
  );
  block.each((place) => block.report(place, [fieldAt(place).hash(x.load(place), block.rule)]));
}

/**
 * Each turn of a step's loop squares one set of lanes, and reduces another that lies some way ahead, wrapping round to
 * those that this step has already squared. The two chains are independent, and each is short enough for the processor to overlap.
 */
export function barrettLadder(block: Block, layout: Layout, ladder: Ladder<Value>): void {
  const { code, lanes, length } = block;
  const bounds = barrettBounds(layout);
  const [x, remnant] = [keptFloats(block, bounds.residue), keptFloats(block, bounds.remnant)];
  const constants = keepEach<Float>(block, keptFloats, (place) =>
    barrettConstants(code, layout, block.candidateAt(place)),
  );
  const fieldAt = (place: Value): FloatBarrett => new FloatBarrett(code, layout, constants.load(place));
  const reduce = (place: Value): void => x.store(place, fieldAt(place).reduce(remnant.load(place)));
  const startPower = code.assume(ladder.startPower, upTo(startBitsOf(layout) - 1));
  block.each((place) => remnant.store(place, fieldAt(place).start(startPower)));

  // A block has at least one set of lanes.
  const lead = lesserOf(code, code.assume(code.subtract(length, lanes), upTo(BLOCK_LENGTH)), LEAD_SETS * lanes);
  code.count(0, lead, lanes, reduce);
  eachStep(code, ladder, (doubling) => {
    const ahead = code.variable(lead, upTo(BLOCK_LENGTH));
    block.each((place) => {
      reduce(ahead);
      remnant.store(place, fieldAt(place).square(x.load(place), doubling));
      const next = code.add(ahead, lanes);
      code.assign(ahead, code.assume(code.select(code.equal(next, length), 0, next), ahead));
    });
  });
  code.count(lead, length, lanes, reduce);
  block.each((place) => block.report(place, [fieldAt(place).hash(x.load(place), block.rule)]));
}
