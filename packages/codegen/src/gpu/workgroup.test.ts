import { expect, test } from "vitest";
import { unsigned } from "../bounds.ts";
import { Code } from "../code.ts";
import { emitOpenCl } from "../printers/opencl.ts";
import { emitPtx } from "../printers/ptx.ts";
import { NARROW_GPU, WIDE_GPU } from "../target.ts";
import { RecordType } from "./record.ts";
import { buildShader } from "./workgroup.ts";

const building = (build) => () => buildShader(NARROW_GPU, 64, build);

test("a barrier that some lanes could miss stops the generator", () => {
  expect(building((group) => group.when(group.x.isBelow(3), () => group.barrier()))).not.toThrow();
  expect(building((group) => group.when(group.lane.isBelow(3), () => group.barrier()))).toThrow(/miss a barrier/);
  expect(building((group) => group.count(group.lane, 100, 64, () => group.barrier()))).toThrow(/miss a barrier/);
  const afterReturn = (group) => {
    group.returnUnless(group.lane.isBelow(3));
    group.barrier();
  };
  expect(building(afterReturn)).toThrow(/miss a barrier/);
});

test("so does an index past a local array, or a value past its limit", () => {
  expect(building((group) => group.local("list", "write", 64).write(group.lane, 1))).not.toThrow();
  expect(building((group) => group.local("list", "write", 63).write(group.lane, 1))).toThrow(/passes the end of list/);
  expect(building((group) => group.buffer("small", "write", 62).write(0, group.lane))).toThrow(/overflow/);
  expect(() => new RecordType({ depth: 9 }).encode([{ depth: 10 }])).toThrow("depth is 10");
});

test("sixteen 30-bit products fit two words, and a seventeenth does not", () => {
  const code = new Code(WIDE_GPU);
  const limb = code.input("limb", unsigned(30), "lanes");
  const column = (products) =>
    Array.from({ length: products }).reduce((sum) => code.addProduct(limb, limb, sum), code.add(0, 0));
  expect(code.shiftRight(column(16), 30).max).toBe((16n * limb.max ** 2n) >> 30n);
  expect(() => column(17)).toThrow(/two words/);
  expect(() => code.lessThan(column(1), limb)).toThrow(/overflow/);
});

test("mad24 stands only where both factors are proven short", () => {
  const squareOf = (limit) =>
    buildShader(NARROW_GPU, 1, (group) => {
      const words = group.buffer("words", "write", limit);
      group.buffer("squares", "write").write(0, words.read(0).times(words.read(1)).wrapped());
    });
  expect(emitOpenCl(squareOf(2 ** 24 - 1), "plain")).toContain("mad24");
  expect(emitOpenCl(squareOf(2 ** 24), "plain")).not.toContain("mad24");
});

test("in PTX, local arrays do not overlap, and only a buffer that is never written is read through the cache", () => {
  const ptx = emitPtx(
    buildShader(WIDE_GPU, 8, (group) => {
      const [first, second] = [group.local("first", "write", 10), group.local("second", "write", 8)];
      first.write(group.lane, group.buffer("fixed", "read").read(0));
      second.write(group.lane, group.buffer("changing", "write").read(0));
    }),
  );
  expect(ptx.match(/(?<=add\.u32 %(first|second)_start, .*, )\d+/g)).toEqual(["0", "40"]);
  expect(ptx.match(/ld\.global\S*/g)).toEqual(["ld.global.nc.u32", "ld.global.u32"]);
  expect(ptx).toContain(".reqntid 8, 1, 1");
});
