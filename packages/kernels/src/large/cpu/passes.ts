/**
 * The weighted transform's two passes over a register, each in place. A product modulo 2^p - 1 is `rows` on every group,
 * `columns` on every block, and `finish` for every share. Threads may share each of the three.
 */
import type { Code, Operand, Routine, Value } from "@mfleet/codegen";
import { assert } from "@mfleet/math";
import { buildRoutine, WORD } from "../../cpu/memory.ts";
import { carryLoops } from "./carry-loops.ts";
import { columnStages } from "./column-stages.ts";
import { CARRY, SHARE, STAGE, STAGE_NAMES } from "./records.ts";
import { rowStages } from "./row-stages.ts";
import type { TransformUnit } from "./stage.ts";

/** What the host calls. They are the last routines of the library, in this order. */
export const PASSES = ["block", "rows", "columns", "finish", "product", "squarings"] as const;
export type Pass = (typeof PASSES)[number];

/** A routine's view of its share. The host lays the memory out so that every address is a word. */
class Share {
  readonly code: Code;
  readonly address: Value;

  constructor(code: Code, address: Value) {
    this.code = code;
    this.address = address;
  }

  get = (name: (typeof SHARE.names)[number]): Value => SHARE.load(this.code, this.address, name);
  set = (name: (typeof SHARE.names)[number], value: Value): void => SHARE.store(this.code, this.address, name, value);
  call = (routine: Routine, ...operands: Operand[]): Value =>
    this.code.call(
      routine,
      this.address,
      ...operands.map((each) => (typeof each === "object" ? this.code.assume(each, WORD) : each)),
    );
}

export function transformRoutines(unit: TransformUnit): Routine[] {
  const tileBytes = 32 * unit.vectorLanes ** 2;
  const built = [...columnStages(unit), ...rowStages(unit)];
  const stages = STAGE_NAMES.map((name) => built.find((routine) => routine.name === `dwt_${name}`));
  const carry = carryLoops(unit);

  function pass<Name extends string>(
    name: string,
    names: readonly Name[],
    build: (code: Code, share: Share, given: Record<Name, Value>) => Operand,
  ): Routine {
    const parameters = Object.fromEntries(["share", ...names].map((each) => [each, WORD]));
    const header = { name: `dwt_${name}`, vectors: 1, parameters: parameters as Record<Name | "share", typeof WORD> };
    return buildRoutine(unit.target, header, (code, given) => build(code, new Share(code, given.share), given));
  }

  const runStages = pass("stages", ["list", "lines"], (code, share, given) => {
    const [stage, lines] = [code.copy(given.list), code.copy(given.lines)];
    code.loop(() => {
      const kind = STAGE.load(code, stage, "kind");
      code.breakWhen(code.equal(kind, 0));
      (function choose(from: number, to: number): void {
        if (to - from === 1) {
          const routine = stages[from - 1];
          assert(routine);
          code.assign(lines, share.call(routine, stage, lines));
          return;
        }
        const middle = (from + to) >> 1;
        const isBelow = code.lessThan(kind, middle);
        code.when(isBelow, () => choose(from, middle));
        code.when(code.not(isBelow), () => choose(middle, to));
      })(1, stages.length + 1);
      code.assign(stage, code.assume(code.add(stage, STAGE.bytes), WORD));
    });
    return lines;
  });

  function aimAtBlock(share: Share, register: Value, block: Value, work: Value): void {
    const data = share.code.multiply(block, tileBytes, register);
    share.set("work", work);
    share.set("data", data);
    share.set("next", share.code.add(data, tileBytes));
  }

  /** Transforms one block between a register and the scratch area, for the host to read or write its words. */
  const block = pass("block", ["data", "index", "list"], (_, share, { data, index, list }) => {
    aimAtBlock(share, data, index, share.get("scratch"));
    return share.call(runStages, list, share.get("columnLines"));
  });

  const rows = pass("rows", ["data", "first", "end", "list", "by", "minus"], (code, share, given) => {
    const groupBytes = share.get("groupBytes");
    share.set("work", share.get("scratch"));
    code.count(given.first, given.end, 1, (group) => {
      const data = code.multiply(group, groupBytes, given.data);
      share.set("data", data);
      share.set("next", code.add(code.assume(data, WORD), groupBytes));
      share.set("by", code.multiply(group, groupBytes, given.by));
      share.set("minus", code.multiply(group, groupBytes, given.minus));
      share.set("twiddles", code.multiply(group, share.get("rowTwiddleBytes"), share.get("rowTwiddles")));
      share.call(runStages, given.list, share.get("rowLines"));
    });
    return 0;
  });

  const columns = pass("columns", ["data", "first", "end", "mode"], (code, share, { data, first, end, mode }) => {
    const way = code.and(mode, CARRY.watched | CARRY.tripled);
    const ways = [
      [0, carry.plain],
      [CARRY.watched, carry.watched],
      [CARRY.watched | CARRY.tripled, carry.tripled],
    ] as const;
    code.count(first, end, 1, (index) => {
      const isFirst = code.equal(index, share.get("firstBlock"));
      aimAtBlock(share, data, index, code.select(isFirst, share.get("held"), share.get("scratch")));
      const lines = code.copy(share.call(runStages, share.get("inverseStages"), share.get("columnLines")));
      code.when(isFirst, () => share.call(carry.begin, index, lines));
      for (const [bits, loop] of ways)
        code.when(code.equal(way, bits), () => code.assign(lines, share.call(loop, index, lines)));
      code.when(code.not(isFirst), () => share.call(runStages, share.get("forwardStages"), lines));
    });
    return 0;
  });

  const finish = pass("finish", ["data", "mode"], (code, share, { data, mode }) => {
    const index = share.get("firstBlock");
    // The first share reads the last one's carries a lane early, which passes each to the next lane or row.
    // The place before them gets the carry out of the top word, as 2^p = 1.
    code.when(code.equal(index, 0), () => {
      const before = share.get("carriesIn");
      const top = code.load(code.multiply(share.get("rows"), 8 * unit.vectorLanes, before), 64);
      const less = code.select(code.equal(code.and(mode, CARRY.minusTwo), 0), 0, 2);
      code.store(before, 64, code.assume(code.subtract(top, less), top));
    });
    aimAtBlock(share, data, index, share.get("held"));
    share.call(carry.absorb, index, 0);
    return share.call(runStages, share.get("forwardStages"), share.get("columnLines"));
  });

  /** All of one on one thread. */
  const product = pass(
    "product",
    ["data", "list", "by", "minus", "mode"],
    (_, share, { data, list, by, minus, mode }) => {
      share.call(rows, data, 0, share.get("groups"), list, by, minus);
      share.call(columns, data, 0, share.get("blocks"), mode);
      return share.call(finish, data, mode);
    },
  );

  /** A run on one thread. `modes` has a byte for each squaring. */
  const squarings = pass("squarings", ["data", "modes", "times"], (code, share, { data, modes, times }) => {
    code.count(modes, code.add(modes, times), 1, (place) => {
      share.call(product, data, share.get("squareStages"), 0, 0, code.load(place, 8));
    });
    return 0;
  });

  const passes = { block, rows, columns, finish, product, squarings };
  return [...built, ...Object.values(carry), runStages, ...PASSES.map((name) => passes[name])];
}
