/**
 * The transform of a block's columns, in the work area. Every lane has the same twiddles.
 *
 * Forward, x^rows - 1 is split into factors level by level, so a node has one root. Back, the same butterflies run in the
 * opposite order (decimation in time) on the negated frequencies, so a root belongs to a turn. Either way the twiddles
 * come before the butterfly, where they are cheapest.
 */
import type { Routine, Value } from "@mfleet/codegen";
import { tableOf } from "./butterfly.ts";
import { COLUMN_RADICES } from "./records.ts";
import { eachButterfly, type Stage, stageRoutine, type TransformUnit } from "./stage.ts";

function firstLevel(stage: Stage, radix: number): void {
  const { z } = stage;
  eachButterfly(
    stage,
    radix,
    () => (leg) =>
      z.butterfly(
        radix,
        (j) => z.load(leg(j)),
        (s, x) => z.store(leg(s), x),
      ),
  );
}

function middleLevel(stage: Stage, radix: number): void {
  const { z, cursor, fromStage } = stage;
  const [turnBytes, nodeBytes] = [fromStage("turnBytes"), fromStage("nodeBytes")];
  const [nodeTable, nextNode] = cursor(fromStage("table"));
  eachButterfly(stage, radix, () => {
    const [table, nextTurn] = cursor(nodeTable);
    nextNode(nodeBytes);
    return (leg) => {
      const twiddles = z.twiddlesAt(table, tableOf(radix, false), "scalar");
      z.butterfly(
        radix,
        (j) => z.load(leg(j)),
        (s, x) => z.store(leg(s), x),
        twiddles,
      );
      nextTurn(turnBytes);
    };
  });
}

/** The level whose legs are neighbours. Each element's slot is its place in the register. */
function eachEdge(stage: Stage, radix: number, turn: (first: Value, slot: (j: number) => Value) => void): void {
  const { code, elementBytes } = stage.z;
  const data = stage.fromShare("data");
  const [slots, nextSlots] = stage.cursor(stage.fromStage("slots"));
  code.count(stage.start, stage.end, radix * elementBytes, (first) => {
    stage.prefetch(radix);
    turn(first, (j) => code.add(data, code.load(code.add(slots, 4 * j), 32)));
    nextSlots(4 * radix);
  });
}

function scatter(stage: Stage, radix: number): void {
  const { z } = stage;
  const coefficients = tableOf(radix, false);
  const [table, nextTable] = stage.cursor(stage.fromStage("table"));
  eachEdge(stage, radix, (first, slot) => {
    z.butterfly(
      radix,
      (j) => z.load(first, j),
      (s, x) => z.store(slot(s), x),
      z.twiddlesAt(table, coefficients, "scalar"),
    );
    nextTable(8 * coefficients.length);
  });
}

function gather(stage: Stage, radix: number): void {
  const { z } = stage;
  eachEdge(stage, radix, (first, slot) =>
    z.butterfly(
      radix,
      (j) => z.load(slot(j)),
      (s, x) => z.store(first, x, s),
    ),
  );
}

/** The frequencies 0 and rows / 2 are their own negatives, so each fills two slots: `start`, and `end` from it. */
function mirror({ z, fromShare, fromStage }: Stage): void {
  const data = fromShare("data");
  z.store(z.code.add(data, fromStage("end")), z.load(z.code.add(data, fromStage("start"))));
}

export function columnStages(unit: TransformUnit): Routine[] {
  const levels = Object.entries({ first: firstLevel, column: middleLevel, scatter, gather });
  return [
    ...levels.flatMap(([name, build]) =>
      COLUMN_RADICES.map((radix) => stageRoutine(unit, `${name}${radix}`, (stage) => build(stage, radix))),
    ),
    stageRoutine(unit, "mirror", mirror),
  ];
}
