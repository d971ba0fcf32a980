/**
 * The product of a group's rows, in the work area. Each lane has a row k of its own, which is a polynomial modulo
 * x^columns - e^(2 pi i k / rows). That modulus is split into factors down to x^4 - u, where polynomials are multiplied
 * term by term, and the factors are joined again. Only the first and last stages move anything between lanes.
 */
import { at, type Routine, type Value } from "@mfleet/codegen";
import { tableOf } from "./butterfly.ts";
import type { Complex, ComplexLanes, Twiddles } from "./complex-lanes.ts";
import { LEAF_ELEMENTS, ROW_RADICES } from "./records.ts";
import { eachButterfly, type Stage, stageRoutine, type TransformUnit } from "./stage.ts";

const indicesTo = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

function level(stage: Stage, radix: number, way: "butterfly" | "inverseButterfly"): void {
  const { z } = stage;
  const coefficients = tableOf(radix, true);
  const [table, nextNode] = stage.cursor(z.code.add(stage.fromShare("twiddles"), stage.fromStage("table")));
  const [nodeBytes, groupBytes] = [coefficients.length * z.vectorBytes, stage.fromShare("rowTwiddleBytes")];
  eachButterfly(stage, radix, () => {
    const nodeTable = z.code.copy(table);
    // The node is now done with its twiddles, so those that it has in the next group may take their place.
    if (way === "inverseButterfly") stage.prefetchRange(z.code.add(table, groupBytes), nodeBytes);
    nextNode(nodeBytes);
    return (leg) =>
      z[way](
        radix,
        (j) => z.load(leg(j)),
        (s, x) => z.store(leg(s), x),
        z.twiddlesAt(nodeTable, coefficients, "lanes"),
      );
  });
}

/** The top level, whose radix is the number of lanes. `leg` is the address of a block's two columns in the work area. */
function eachTile(
  stage: Stage,
  turn: (tile: Value, leg: (j: number) => Value, twiddles: () => Twiddles) => void,
): void {
  const { z, fromShare, fromStage, start } = stage;
  const { code, lanes, elementBytes } = z;
  const [legBytes, table] = [fromStage("legBytes"), code.add(fromShare("twiddles"), fromStage("table"))];
  const [tile, nextTile] = stage.cursor(fromShare("data"));
  code.count(start, stage.end, 2 * elementBytes, (first) => {
    stage.prefetch(2 * lanes);
    turn(
      tile,
      (j) => code.multiply(legBytes, j, first),
      () => z.twiddlesAt(table, tableOf(lanes, true), "lanes"),
    );
    nextTile(2 * lanes * elementBytes);
  });
}

/** If Z is the transform of x + iy for real x and y, then 2X(k) = Z(k) + conj Z(-k), and 2iY(k) = Z(k) - conj Z(-k). */
function enter(stage: Stage): void {
  const { z } = stage;
  eachTile(stage, (tile, leg, twiddles) => {
    const pairs = indicesTo(z.lanes).map((row) => [z.load(tile, row), z.load(tile, z.lanes + row)] as const);
    const columns = [
      pairs.map(([a, b]) => ({ re: z.add(a.re, b.re), im: z.subtract(a.im, b.im) })),
      pairs.map(([a, b]) => ({ re: z.add(a.im, b.im), im: z.subtract(b.re, a.re) })),
    ];
    for (const [column, rows] of columns.entries()) {
      const inputs = z.transposed(rows);
      z.butterfly(
        z.lanes,
        (j) => at(inputs, j),
        (s, x) => z.store(leg(s), x, column),
        twiddles(),
      );
    }
  });
}

function leave(stage: Stage): void {
  const { z } = stage;
  eachTile(stage, (tile, leg, twiddles) => {
    function rowsOf(column: number): Complex[] {
      const outputs: Complex[] = [];
      z.inverseButterfly(
        z.lanes,
        (s) => z.load(leg(s), column),
        (j, x) => (outputs[j] = x),
        twiddles(),
      );
      return z.transposed(outputs);
    }
    const [xs, ys] = [rowsOf(0), rowsOf(1)];
    for (const [row, x] of xs.entries()) {
      const y = at(ys, row);
      z.store(tile, z.term(x, y, 1), row);
      z.store(tile, { re: z.add(x.re, y.im), im: z.subtract(y.re, x.im) }, z.lanes + row);
    }
  });
}

interface Leaf {
  readonly address: Value;
  /** From the start of the row. */
  readonly offset: Value;
  /** A root that depends on the row, times one that depends on the leaf. */
  u(): Complex;
}

function eachLeaf(stage: Stage, turn: (leaf: Leaf) => void): void {
  const { z, fromShare, fromStage } = stage;
  const { code } = z;
  const leafBytes = LEAF_ELEMENTS * z.elementBytes;
  const rowRoot = fromShare("twiddles");
  const [root, nextRoot] = stage.cursor(fromStage("table"));
  const [offset, nextOffset] = stage.cursor(fromStage("start"));
  code.count(stage.start, stage.end, leafBytes, (address) => {
    stage.prefetch(LEAF_ELEMENTS);
    turn({ address, offset, u: () => z.product({ re: z.scalarAt(root), im: z.scalarAt(root, 1) }, z.load(rowRoot)) });
    nextRoot(16);
    nextOffset(leafBytes);
  });
}

function squareLeaf(z: ComplexLanes, { address, u: rootOf }: Leaf): void {
  const u = rootOf();
  const [c0, c1, c2, c3] = [z.load(address), z.load(address, 1), z.load(address, 2), z.load(address, 3)];
  const [d0, d1, d2] = [z.term(c0, c0), z.term(c1, c1), z.term(c2, c2)];
  const wrapped = z.product(u, c3);
  z.store(address, z.square(c0, d0, z.product(d1, wrapped, z.product(u, z.square(c2, d2)))));
  z.store(address, z.product(d0, c1, z.product(d2, wrapped)), 1);
  z.store(address, z.product(d0, c2, z.product(c3, wrapped, z.square(c1, d1))), 2);
  z.store(address, z.product(d0, c3, z.product(d1, c2)), 3);
}

function multiplyLeaf(z: ComplexLanes, { address, u: rootOf }: Leaf, factorAt: (power: number) => Complex): void {
  const u = rootOf();
  let shifted = indicesTo(LEAF_ELEMENTS).map((power) => z.load(address, power));
  let sums: Complex[] = [];
  for (let power = 0; power < LEAF_ELEMENTS; power++) {
    if (power) shifted = [z.product(u, at(shifted, LEAF_ELEMENTS - 1)), ...shifted.slice(0, -1)];
    const factor = factorAt(power);
    sums = shifted.map((each, index) => z.product(factor, each, sums[index]));
  }
  for (const [power, sum] of sums.entries()) z.store(address, sum, power);
}

function multiply(stage: Stage, isDifference: boolean): void {
  const { z } = stage;
  const [by, minus] = [stage.fromShare("by"), stage.fromShare("minus")];
  eachLeaf(stage, (leaf) =>
    multiplyLeaf(z, leaf, (power) => {
      const from = (row: Value): Complex => z.load(z.code.add(row, leaf.offset), power);
      return isDifference ? z.term(from(by), from(minus), 2) : from(by);
    }),
  );
}

/** A multiplier is the leaves as they are. */
function keep(stage: Stage): void {
  const { z } = stage;
  const to = stage.fromShare("by");
  eachLeaf(stage, ({ address, offset }) => {
    for (const power of indicesTo(LEAF_ELEMENTS)) z.store(z.code.add(to, offset), z.load(address, power), power);
  });
}

export function rowStages(unit: TransformUnit): Routine[] {
  return [
    ...ROW_RADICES.flatMap((radix) => [
      stageRoutine(unit, `split${radix}`, (stage) => level(stage, radix, "butterfly")),
      stageRoutine(unit, `join${radix}`, (stage) => level(stage, radix, "inverseButterfly")),
    ]),
    stageRoutine(unit, "enter", enter),
    stageRoutine(unit, "leave", leave),
    stageRoutine(unit, "square", (stage) => eachLeaf(stage, (leaf) => squareLeaf(stage.z, leaf))),
    stageRoutine(unit, "multiply", (stage) => multiply(stage, false)),
    stageRoutine(unit, "multiplyDifference", (stage) => multiply(stage, true)),
    stageRoutine(unit, "keep", keep),
  ];
}
