/**
 * The first and the last pass of a product. A workgroup takes a strip of columns, two real ones as one complex column.
 *
 * Outputs k and -k of a complex column's transform give output k of each real one. With bits reversed, output k is at
 * an even place where k is in the first half, and -k is at the place with the same highest bit and all others flipped.
 * Places 0 and 1 are each their own partner, so place 1 makes a row of its own: the last.
 */
import { at, buildShader, type Shader, WIDE_GPU, type Word, type Workgroup } from "@mfleet/codegen";
import { type Complex, FIELD_31, FIELD_61, FIELDS, type Field, mapParts, sumAndDifference } from "./fields.ts";
import { Elements, inForm, Twiddles } from "./memory.ts";
import { keptRowsOf, LANE_BITS, rowLengthOf, rowStrideOf, type Shape, stripsOf } from "./shape.ts";
import { columnStagesOf, type Stage, sectionsOf } from "./stages.ts";
import { SLOTS, Tile, type TwiddlesOf } from "./tile.ts";
import { Pairs, Words } from "./words.ts";

/** A kept row's two elements in this strip, and the two outputs of the complex column that they come from. */
interface Parting {
  /** In the transform's buffer. */
  readonly run: Word;
  readonly address: Word;
  /** Place 1 where the row is 0. */
  readonly partner: Word;
  /** Only the first parting of a lane can be in row 0. It then has the last row to do as well. */
  readonly rowZero?: { readonly mask: Word; readonly lastRun: Word };
}

class Strip {
  readonly tile: Tile;
  readonly words: Words;
  readonly stages: readonly Stage[];
  private readonly group: Workgroup;
  private readonly shape: Shape;
  private readonly x: Word;
  /** The number, in its row, of the lane's pair of words. */
  private readonly pair: Word;
  /** The lane's first. */
  readonly word: Word;

  constructor(group: Workgroup, shape: Shape) {
    const { pairBits } = shape;
    this.group = group;
    this.shape = shape;
    this.tile = new Tile(group);
    this.words = new Words(group, shape);
    this.stages = columnStagesOf(shape);
    this.x = group.x.atMost(stripsOf(shape) - 1);
    this.pair = this.x.shiftLeft(pairBits).plus(group.lane.and(2 ** pairBits - 1));
    this.word = group.lane.shiftRight(pairBits).times(rowLengthOf(shape)).plus(this.pair.shiftLeft(1));
  }

  /** As `placeOfPair`, for each of the lane's slots, of the pair that comes `back` before the lane's own. */
  placesOf(back: number): Word[] {
    const { group, shape } = this;
    const { pairBits, columnBits } = shape;
    const tileMask = 2 ** (columnBits + pairBits) - 1;
    const pair = this.pair.minus(back).and(rowLengthOf(shape) / 2 - 1);
    // Before a row's first pair comes the last of the row above, and before the first row the last.
    const row = group.lane.shiftRight(pairBits).plus(this.pair.isBelow(back));
    const inStrip = row.shiftLeft(pairBits).plus(pair.and(2 ** pairBits - 1));
    const start = pair.shiftRight(pairBits).shiftLeft(columnBits + pairBits);
    const second = start.plus(inStrip.plus(group.lanes));
    return SLOTS.map((slot) =>
      slot === 0 ? start.plus(inStrip.and(tileMask)) : second.plus((slot - 1) * group.lanes),
    );
  }

  leadsOf(slot: number, back = 0): Word[] {
    const offset = slot * 2 ** (this.shape.lengthBits - LANE_BITS) - 2 * back;
    return [0, 1].map((word) => this.words.leadOf(this.word, offset + word));
  }

  twiddlesIn(field: Field): TwiddlesOf {
    const twiddles = new Twiddles(this.group, field);
    const { first } = sectionsOf(this.shape);
    return (stage, block) => (stage === this.stages[0] ? [] : twiddles.read(first, block, stage.bits));
  }

  /** The lane's four. */
  partings(): Parting[] {
    const { group, shape, tile } = this;
    const { pairBits } = shape;
    const runsARow = rowStrideOf(shape) / 2;
    const addressOf = (place: Word): Word =>
      tile.addressOf(place.shiftLeft(pairBits).or(group.lane.and(2 ** pairBits - 1)));
    const firstRow = group.lane.shiftRight(pairBits);
    const firstRun = firstRow.times(runsARow).plus(this.pair);
    return [0, 1, 2, 3].map((quarter) => {
      const rowsDown = (quarter * group.lanes) >> pairBits;
      const place = firstRow.plus(rowsDown).shiftLeft(1);
      const flipped = group
        .word(1)
        .shiftLeft(
          place
            .or(2)
            .highestBit()
            .atMost(shape.columnBits - 1),
        )
        .minus(1);
      const parting = {
        run: firstRun.plus(rowsDown * runsARow),
        address: addressOf(place),
        partner: addressOf(place.xor(flipped)),
      };
      if (quarter > 0) return parting;
      return {
        ...parting,
        rowZero: { mask: firstRow.equals(0), lastRun: this.pair.plus((keptRowsOf(shape) - 1) * runsARow) },
      };
    });
  }
}

const buildPass = (shape: Shape, build: (group: Workgroup, strip: Strip) => void): Shader =>
  buildShader(WIDE_GPU, 2 ** (shape.columnBits + shape.pairBits - LANE_BITS), (group) =>
    build(group, new Strip(group, shape)),
  );

/** Twice the outputs of the two real columns: z + conj(partner), and (z - conj(partner)) / i. */
function part(field: Field, z: Complex, partner: Complex): Complex[] {
  const [re, im] = [sumAndDifference(field, partner.re, z.re), sumAndDifference(field, z.im, partner.im)];
  return [
    { re: re[0], im: im[1] },
    { re: im[0], im: re[1] },
  ];
}

/** a + ib, and conj(a) + i conj(b). */
function mix(field: Field, run: readonly Complex[]): [z: Complex, partner: Complex] {
  const [a, b] = [at(run, 0), at(run, 1)];
  const [re, im] = [sumAndDifference(field, a.re, b.im), sumAndDifference(field, b.re, a.im)];
  return [inForm(field, { re: re[1], im: im[0] }, "reduced"), inForm(field, { re: re[0], im: im[1] }, "reduced")];
}

/** Settles and weighs the words of `number`, and leaves the transforms of its columns in `transform`. */
export function columnsPass(shape: Shape): Shader {
  return buildPass(shape, (group, strip) => {
    const { tile, words, stages } = strip;
    const pairs = new Pairs(group, "read");
    const [own, before, earlier] = [strip.placesOf(0), strip.placesOf(1), strip.placesOf(2)];
    const weighted = SLOTS.map((slot) => {
      const leads = strip.leadsOf(slot);
      // The pair before is settled here as well, only for what comes out of it.
      const { carry } = words.settle(
        pairs.wordsAt(at(before, slot)),
        pairs.carryAt(at(earlier, slot)),
        strip.leadsOf(slot, 1),
      );
      const { low, high } = words.settle(pairs.wordsAt(at(own, slot)), pairs.carryAt(at(before, slot)), leads);
      const first = low.plus(carry);
      return FIELDS.map((field) => {
        const z = { re: words.weigh(field, first, at(leads, 0)), im: words.weigh(field, high, at(leads, 1)) };
        return inForm(field, z, "stored");
      });
    });
    const partings = strip.partings();
    for (const [index, field] of FIELDS.entries()) {
      const transform = new Elements(group, "transform", "write", field, 2);
      const inputs = weighted.map((inFields) => at(inFields, index));
      // Other lanes may still be reading the last field's outputs.
      if (index > 0) tile.barrier();
      const outputs = tile.forward(field, stages, inputs, strip.twiddlesIn(field));
      tile.put(field, at(stages, stages.length - 1), outputs, "reduced");
      for (const { run, address, partner, rowZero } of partings) {
        const other = rowZero ? rowZero.mask.choose(address, partner) : partner;
        transform.write(run, part(field, tile.read(field, address), tile.read(field, other)), "stored");
        if (!rowZero) continue;
        group.when(rowZero.mask, () => {
          const z = tile.read(field, partner);
          transform.write(rowZero.lastRun, part(field, z, z), "stored");
        });
      }
    }
  });
}

/** Takes the columns of `transform` back, and leaves their words and carries in `number`. */
export function inverseColumnsPass(shape: Shape): Shader {
  return buildPass(shape, (group, strip) => {
    const { tile, words, stages } = strip;
    const partings = strip.partings();
    function inverseIn(field: Field): Complex[] {
      const transform = new Elements(group, "transform", "read", field, 2);
      const runs = partings.map(({ run }) => transform.read(run, "reduced"));
      for (const [index, { address, partner, rowZero }] of partings.entries()) {
        const [z, other] = mix(field, at(runs, index));
        tile.write(field, address, z);
        tile.write(field, partner, other);
        if (!rowZero) continue;
        group.when(rowZero.mask, () =>
          tile.write(field, partner, mix(field, transform.read(rowZero.lastRun, "reduced"))[0]),
        );
      }
      tile.barrier();
      return tile.inverse(field, stages, tile.take(field, at(stages, stages.length - 1)), strip.twiddlesIn(field));
    }
    // The shorter first, as its results wait in registers.
    const short = inverseIn(FIELD_31).map((z) => mapParts(z, FIELD_31.reduce));
    tile.barrier();
    const long = inverseIn(FIELD_61);
    const pairs = new Pairs(group, "write");
    for (const [slot, place] of strip.placesOf(0).entries()) {
      const leads = strip.leadsOf(slot);
      const unweighed = (field: Field, { re, im }: Complex): Complex => ({
        re: words.unweigh(field, re, at(leads, 0)),
        im: words.unweigh(field, im, at(leads, 1)),
      });
      const isFirst = slot === 0 ? strip.word.equals(0) : group.word(0);
      pairs.write(
        place,
        words.carry(unweighed(FIELD_61, at(long, slot)), unweighed(FIELD_31, at(short, slot)), leads, isFirst),
      );
    }
  });
}
