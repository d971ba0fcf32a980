/**
 * The first and the last pass of a product. A workgroup takes a strip of columns, two real ones as one complex column.
 *
 * Outputs k and -k of a complex column's transform give output k of each real one. With bits reversed, output k is at
 * an even place where k is in the first half, and -k is at the place with the same highest bit and all others flipped.
 * Places 0 and 1 are each their own partner, so place 1 makes a row of its own: the last.
 */
import { at, buildShader, type Place, type Shader, WIDE_GPU, type Word, type Workgroup } from "@mfleet/codegen";
import { type Complex, FIELD_31, FIELD_61, FIELDS, type Field, mapParts, sumAndDifference } from "./fields.ts";
import { Elements, inForm, Twiddles } from "./memory.ts";
import { inverseOf, keptRowsOf, LANE_BITS, rowLengthOf, rowStrideOf, type Shape, stripsOf } from "./shape.ts";
import { columnStagesOf, type Stage, sectionsOf } from "./stages.ts";
import { SLOTS, Tile, type TwiddlesOf } from "./tile.ts";
import { Pairs, Words } from "./words.ts";

/** A kept row's two elements in this strip, and the two outputs of the complex column that they come from. */
interface Parting {
  /** In the transform's buffer. */
  readonly run: Place;
  readonly address: Word;
  /** Place 1 where the row is 0. */
  readonly partner: Word;
  /** Only the first parting of a lane can be in row 0. It then has the last row to do as well. */
  readonly rowZero?: { readonly mask: Word; readonly lastRun: Place };
}

class Strip {
  readonly tile: Tile;
  readonly words: Words;
  readonly stages: readonly Stage[];
  private readonly group: Workgroup;
  private readonly shape: Shape;
  /** The number, in its row, of the lane's pairs of words. */
  private readonly pair: Word;
  /** Of the lane's first pair. The others are an eighth of a column apart. */
  private readonly height: Word;

  constructor(group: Workgroup, shape: Shape) {
    const { pairBits } = shape;
    this.group = group;
    this.shape = shape;
    this.tile = new Tile(group);
    this.words = new Words(group, shape);
    this.stages = columnStagesOf(shape);
    this.pair = group.x
      .atMost(stripsOf(shape) - 1)
      .shiftLeft(pairBits)
      .plus(group.lane.and(2 ** pairBits - 1));
    this.height = group.lane.shiftRight(pairBits);
  }

  /** A mask: whether the lane's first pair is the number's first. */
  get isFirst(): Word {
    return this.height.or(this.pair).equals(0);
  }

  /** As `placeOfPair`, for each of the lane's slots, of the pair that comes `back` before the lane's own. */
  placesOf(back: number): Place[] {
    const { group, shape } = this;
    const { pairBits, columnBits, lineBits } = shape;
    const pairsARow = rowLengthOf(shape) / 2;
    const pair = back === 0 ? this.pair : this.pair.plus(pairsARow - back).modulo(pairsARow);
    // The line before is one lower, and the highest is below the lowest.
    const height = this.height.plus(this.pair.and(2 ** (lineBits - 1) - 1).isBelow(back));
    const inStrip = height.shiftLeft(pairBits).plus(pair.and(2 ** pairBits - 1));
    const start = pair.shiftRight(pairBits).shiftLeft(columnBits + pairBits);
    const [first, second] = [
      start.plus(inStrip.and(2 ** (columnBits + pairBits) - 1)),
      start.plus(inStrip.plus(group.lanes)),
    ];
    return SLOTS.map((slot) => (slot === 0 ? [first, 0] : [second, (slot - 1) * group.lanes]));
  }

  /** For each of the lane's slots, of the two words of that same pair. */
  leadsOf(back: number): Word[][] {
    const { shape, words } = this;
    const rowsAHeight = inverseOf(shape.lines, 2 ** shape.columnBits);
    const row = this.height.minus(this.pair.shiftRight(shape.lineBits - 1)).times(rowsAHeight);
    // Counted from the row above, so that no column is negative.
    const column = this.pair.shiftLeft(1).plus(rowLengthOf(shape) - 2 * back);
    const leads = [column, column.plus(1)].map((each) => words.leadAt(row.minus(1), each));
    return SLOTS.map((slot) => leads.map((lead) => words.leadAfter(lead, (slot * rowsAHeight) % 8)));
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
    const firstRow = this.height;
    const firstRun = firstRow.times(runsARow).plus(this.pair);
    return [0, 1, 2, 3].map((quarter) => {
      const rowsDown = (quarter * group.lanes) >> pairBits;
      const place = firstRow.plus(rowsDown).shiftLeft(1);
      const highest = place.or(2).highestBit();
      const flipped = group
        .word(1)
        .shiftLeft(highest.atMost(shape.columnBits - 1))
        .minus(1);
      const parting = {
        run: [firstRun, rowsDown * runsARow] as const,
        address: addressOf(place),
        partner: addressOf(place.xor(flipped)),
      };
      if (quarter > 0) return parting;
      return {
        ...parting,
        rowZero: { mask: firstRow.equals(0), lastRun: [this.pair, (keptRowsOf(shape) - 1) * runsARow] },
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
    const [ownLeads, leadsBefore] = [strip.leadsOf(0), strip.leadsOf(1)];
    const weighted = SLOTS.map((slot) => {
      const leads = at(ownLeads, slot);
      // The pair before is settled here as well, only for what comes out of it.
      const { carry } = words.settle(
        pairs.wordsAt(at(before, slot)),
        pairs.carryAt(at(earlier, slot)),
        at(leadsBefore, slot),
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
        transform.write(run, part(field, tile.read(field, [address, 0]), tile.read(field, [other, 0])), "stored");
        if (!rowZero) continue;
        group.when(rowZero.mask, () => {
          const z = tile.read(field, [partner, 0]);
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
        tile.write(field, [address, 0], z);
        tile.write(field, [partner, 0], other);
        if (!rowZero) continue;
        group.when(rowZero.mask, () =>
          tile.write(field, [partner, 0], mix(field, transform.read(rowZero.lastRun, "reduced"))[0]),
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
    const places = strip.placesOf(0);
    for (const [slot, leads] of strip.leadsOf(0).entries()) {
      const unweighed = (field: Field, { re, im }: Complex): Complex => ({
        re: words.unweigh(field, re, at(leads, 0)),
        im: words.unweigh(field, im, at(leads, 1)),
      });
      const isFirst = slot === 0 ? strip.isFirst : group.word(0);
      pairs.write(
        at(places, slot),
        words.carry(unweighed(FIELD_61, at(long, slot)), unweighed(FIELD_31, at(short, slot)), leads, isFirst),
      );
    }
  });
}
