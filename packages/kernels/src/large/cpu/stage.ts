/** What the loops of the transform have in common. */
import type { Operand, Routine, Value, VectorUnit } from "@mfleet/codegen";
import { buildRoutine, WORD } from "../../cpu/memory.ts";
import { ComplexLanes } from "./complex-lanes.ts";
import { LINE_BYTES, linesPerTurn, SHARE, STAGE } from "./records.ts";

export interface TransformUnit extends VectorUnit {
  /** While one block or group is worked on, the next is fetched. That only pays where a register outgrows the cache. */
  readonly prefetches: boolean;
}

export interface Loop {
  readonly z: ComplexLanes;
  fromShare(name: (typeof SHARE.names)[number]): Value;
  /** A variable address, and the way to move it on. */
  cursor(start: Value): [address: Value, advance: (bytes: Operand) => void];
  /** Once in each turn, which handles that many elements. */
  prefetch(elements: number): void;
  prefetchRange(address: Value, bytes: number): void;
}

/** `lines` points into a list of the lines to prefetch. The routine returns how far it got. */
export function loopRoutine(unit: TransformUnit, name: string, build: (loop: Loop, argument: Value) => void): Routine {
  const parameters = { share: WORD, argument: WORD, lines: WORD };
  return buildRoutine(unit.target, { name: `dwt_${name}`, vectors: 1, parameters }, (code, given) => {
    const fromShare: Loop["fromShare"] = (field) => SHARE.load(code, given.share, field);
    const cursor: Loop["cursor"] = (start) => {
      const address = code.variable(code.assume(start, WORD), WORD);
      return [address, (bytes) => code.assign(address, code.assume(code.add(address, bytes), WORD))];
    };
    const [lines, advance] = cursor(given.lines);
    const next = fromShare("next");
    function prefetch(elements: number): void {
      if (!unit.prefetches) return;
      const count = linesPerTurn(elements, unit.vectorLanes);
      for (let line = 0; line < count; line++) code.prefetch(code.add(next, code.load(code.add(lines, 4 * line), 32)));
      advance(4 * count);
    }
    function prefetchRange(address: Value, bytes: number): void {
      for (let offset = 0; unit.prefetches && offset < bytes; offset += LINE_BYTES)
        code.prefetch(code.add(address, offset));
    }
    build({ z: new ComplexLanes(code, unit.vectorLanes), fromShare, cursor, prefetch, prefetchRange }, given.argument);
    return lines;
  });
}

export interface Stage extends Loop {
  fromStage(name: (typeof STAGE.names)[number]): Value;
  /** The stage's part of the work area. */
  readonly start: Value;
  readonly end: Value;
}

export function stageRoutine(unit: TransformUnit, name: string, build: (stage: Stage) => void): Routine {
  return loopRoutine(unit, name, (loop, stage) => {
    const { code } = loop.z;
    const fromStage: Stage["fromStage"] = (field) => STAGE.load(code, stage, field);
    const work = loop.fromShare("work");
    build({ ...loop, fromStage, start: code.add(work, fromStage("start")), end: code.add(work, fromStage("end")) });
  });
}

/** Visits the butterflies of each node. `atNode` gives what to do with the addresses of a butterfly's legs. */
export function eachButterfly(stage: Stage, radix: number, atNode: () => (leg: (j: number) => Value) => void): void {
  const { code, elementBytes } = stage.z;
  const legBytes = stage.fromStage("legBytes");
  code.count(stage.start, stage.end, code.multiply(legBytes, radix), (node) => {
    const turn = atNode();
    code.count(node, code.add(node, legBytes), elementBytes, (first) => {
      stage.prefetch(radix);
      turn((j) => code.multiply(legBytes, j, first));
    });
  });
}
