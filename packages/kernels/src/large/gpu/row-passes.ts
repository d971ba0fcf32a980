/** The passes between the columns' own. Each kept row is a polynomial modulo x^n - t, and is multiplied by itself. */
import { at, buildShader, type Shader, WIDE_GPU, type Word, type Workgroup } from "@mfleet/codegen";
import { assert } from "@mfleet/math";
import { join, split } from "./butterflies.ts";
import { type Complex, type Factor, FIELDS, type Field, factorOf, mapParts } from "./fields.ts";
import { Elements, type Form, Twiddles } from "./memory.ts";
import { keptRowsOf, LANE_BITS, rowStrideOf, type Shape } from "./shape.ts";
import { lineStagesOf, type Section, sectionsOf } from "./stages.ts";
import { SLOTS, Tile, type TwiddlesOf } from "./tile.ts";

/**
 * What is done with the transform of a line of `transform`. `keep` leaves it in `multiplier`. The others take it times
 * itself, times `multiplier`, or times `multiplier` less `minus`, back to where it came from.
 */
export type LineWork = "square" | "keep" | "multiply" | "multiplyDifference";

export const MIDDLE_LANES = 128;

function sectionAt(shape: Shape, depth: number): Section {
  const section = sectionsOf(shape).ofRows.get(depth);
  assert(section, `no twiddles at depth ${depth}`);
  return section;
}

/** Workgroup x, y takes line x of row y. */
export function linesPass(shape: Shape, work: LineWork): Shader {
  const { lineBits, middleBits } = shape;
  return buildShader(WIDE_GPU, 2 ** (lineBits - LANE_BITS), (group) => {
    const tile = new Tile(group);
    const stages = lineStagesOf(shape);
    const { first, ofLines } = sectionsOf(shape);
    const [inRow, row] = [group.x.atMost(2 ** middleBits - 1), group.y.atMost(keptRowsOf(shape) - 1)];
    const line = row.shiftLeft(middleBits).plus(inRow);
    const start = row.times(rowStrideOf(shape)).plus(inRow.shiftLeft(lineBits)).plus(group.lane);
    const places = SLOTS.map((slot) => start.plus(slot * group.lanes));

    // A lane ends one field by reading the places at which it begins the next, so that needs no barrier.
    for (const field of FIELDS) {
      const transform = new Elements(group, "transform", work === "keep" ? "read" : "write", field);
      const twiddles = new Twiddles(group, field);
      let last: Factor[] | undefined;
      const twiddlesOf: TwiddlesOf = (stage, block) => {
        const depth = lineBits - stage.lowBit - stage.bits;
        if (stage.lowBit > 0) {
          return twiddles.read(sectionAt(shape, middleBits + depth), line.shiftLeft(depth).plus(block), stage.bits);
        }
        last ??= productsOf(field, twiddles.read(first, block), twiddles.read(ofLines, line));
        return last;
      };
      const points = tile.forward(field, stages, readAll(transform, places, "stored"), twiddlesOf);
      if (work === "keep") {
        writeAll(new Elements(group, "multiplier", "write", field), places, points, "reduced");
        tile.barrier();
        continue;
      }
      const factors = work === "square" ? points : multiplierAt(group, field, places, work === "multiplyDifference");
      const products = points.map((point, slot) =>
        mapParts(field.multiply(point, factorOf(field, at(factors, slot))), field.shorten),
      );
      writeAll(transform, places, tile.inverse(field, stages, products, twiddlesOf), "reduced");
    }
  });
}

function productsOf(field: Field, these: readonly Factor[], those: readonly Factor[]): Factor[] {
  return these.map((factor, index) =>
    factorOf(field, field.multiply(mapParts(factor, field.ofLimbs), at(those, index))),
  );
}

function multiplierAt(group: Workgroup, field: Field, places: readonly Word[], isDifference: boolean): Complex[] {
  const read = (name: string): Complex[] => readAll(new Elements(group, name, "read", field), places, "reduced");
  const multiplier = read("multiplier");
  if (!isDifference) return multiplier;
  return read("minus").map(({ re, im }, slot) => ({
    re: at(multiplier, slot).re.minus(re),
    im: at(multiplier, slot).im.minus(im),
  }));
}

/** Splits each row of `transform` into eight lines, or joins them again. Workgroup x, y takes part x of row y. */
export function middlePass(shape: Shape, direction: "split" | "join"): Shader {
  return buildShader(WIDE_GPU, MIDDLE_LANES, (group) => {
    const row = group.y.atMost(keptRowsOf(shape) - 1);
    const start = row.times(rowStrideOf(shape)).plus(group.x.times(MIDDLE_LANES)).plus(group.lane);
    const places = SLOTS.map((slot) => start.plus(slot << shape.lineBits));
    const [form, butterflies] = direction === "split" ? (["stored", split] as const) : (["reduced", join] as const);
    for (const field of FIELDS) {
      const transform = new Elements(group, "transform", "write", field);
      const twiddles = new Twiddles(group, field).read(sectionAt(shape, 0), row);
      writeAll(transform, places, butterflies(field, readAll(transform, places, form), twiddles), form);
    }
  });
}

const readAll = (elements: Elements, places: readonly Word[], form: Form): Complex[] =>
  places.flatMap((place) => elements.read(place, form));

function writeAll(elements: Elements, places: readonly Word[], values: readonly Complex[], form: Form): void {
  for (const [slot, place] of places.entries()) elements.write(place, [at(values, slot)], form);
}
