/** The pass in the middle of a product. Each line of a kept row is a polynomial modulo x^n - t, with a product of its own. */
import { at, buildShader, type Place, type Shader, WIDE_GPU, type Workgroup } from "@mfleet/codegen";
import { assert } from "@mfleet/math";
import { type Complex, type Factor, FIELDS, type Field, factorOf, mapParts } from "./fields.ts";
import { Elements, Twiddles } from "./memory.ts";
import { keptRowsOf, LANE_BITS, rowStrideOf, type Shape } from "./shape.ts";
import { lineStagesOf, type Section, sectionsOf } from "./stages.ts";
import { SLOTS, Tile, type TwiddlesOf } from "./tile.ts";

/**
 * What is done with the transform of a line of `transform`. `keep` leaves it in `multiplier`. The others take it times
 * itself, times `multiplier`, or times `multiplier` less `minus`, back to where it came from.
 */
export type LineWork = "square" | "keep" | "multiply" | "multiplyDifference";

function sectionAt(shape: Shape, depth: number): Section {
  const section = sectionsOf(shape).ofRows.get(depth);
  assert(section, `no twiddles at depth ${depth}`);
  return section;
}

/** Workgroup x, y takes line x of row y. */
export function linesPass(shape: Shape, work: LineWork): Shader {
  const { lines, lineBits } = shape;
  return buildShader(WIDE_GPU, 2 ** (lineBits - LANE_BITS), (group) => {
    const tile = new Tile(group);
    const stages = lineStagesOf(shape);
    const { first, lastOfRows } = sectionsOf(shape);
    const [line, row] = [group.x.atMost(lines - 1), group.y.atMost(keptRowsOf(shape) - 1)];
    const start = row.times(rowStrideOf(shape)).plus(line.shiftLeft(lineBits)).plus(group.lane);
    const places = SLOTS.map((slot): Place => [start, slot * group.lanes]);

    // A lane ends one field by reading the places at which it begins the next, so that needs no barrier.
    for (const field of FIELDS) {
      const transform = new Elements(group, "transform", work === "keep" ? "read" : "write", field);
      let last: Factor[] | undefined;
      function twiddlesFrom(name: string): TwiddlesOf {
        const twiddles = new Twiddles(group, field, name);
        return (stage, block) => {
          const depth = lineBits - stage.lowBit - stage.bits;
          if (stage.lowBit > 0)
            return twiddles.read(sectionAt(shape, depth), row.shiftLeft(depth).plus(block), stage.bits);
          last ??= productsOf(field, twiddles.read(first, block), twiddles.read(lastOfRows, row));
          return last;
        };
      }
      const points = tile.forward(field, stages, transform.readEach(places, "stored"), twiddlesFrom("twiddles"));
      if (work === "keep") {
        new Elements(group, "multiplier", "write", field).writeEach(places, points, "reduced");
        tile.barrier();
        continue;
      }
      const factors = work === "square" ? points : multiplierAt(group, field, places, work === "multiplyDifference");
      const products = points.map((point, slot) =>
        mapParts(field.multiply(point, factorOf(field, at(factors, slot))), field.shorten),
      );
      // The same table under another name. A compiler that knew would keep every stage's twiddles in registers, and spill.
      transform.writeEach(places, tile.inverse(field, stages, products, twiddlesFrom("twiddlesAgain")), "reduced");
    }
  });
}

function productsOf(field: Field, these: readonly Factor[], those: readonly Factor[]): Factor[] {
  return these.map((factor, index) =>
    factorOf(field, field.multiply(mapParts(factor, field.ofLimbs), at(those, index))),
  );
}

function multiplierAt(group: Workgroup, field: Field, places: readonly Place[], isDifference: boolean): Complex[] {
  const read = (name: string): Complex[] => new Elements(group, name, "read", field).readEach(places, "reduced");
  const multiplier = read("multiplier");
  if (!isDifference) return multiplier;
  return read("minus").map(({ re, im }, slot) => ({
    re: at(multiplier, slot).re.minus(re),
    im: at(multiplier, slot).im.minus(im),
  }));
}
