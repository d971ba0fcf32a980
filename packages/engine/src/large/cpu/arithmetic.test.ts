// Each instruction set's lengths are tried in cpu-backend.test.ts, and every length in lengths.manual.ts.
import { bytesOfResidue, residueOfBytes } from "@mfleet/math";
import { openNativeMachine } from "@mfleet/runtime/native";
import { openWasmMachine } from "@mfleet/runtime/wasm";
import { describe, expect, test, vi } from "vitest";
import { Throttle } from "../../throttle.ts";
import { RoundOffError } from "../registers.ts";
import { compareWithBigint, seededResidue } from "../testing/compare-registers.ts";
import { lengthsUpTo } from "../testing/cpu-lengths.ts";
import { CpuArithmetic } from "./arithmetic.ts";
import { layOut } from "./layout.ts";
import { shapeFor } from "./lengths.ts";
import { TeamPool } from "./team-pool.ts";

const machine = openNativeMachine(process.arch === "arm64" ? "cc" : "cc -march=native");
const throttle = new Throttle();
const arithmetic = new CpuArithmetic(machine, throttle);
const open = (p, more = {}) => arithmetic.open({ p, count: 2, ...more }, () => {});

test("gives the published residue of M100003", async () => {
  const [p, mersenne] = [100003, (1n << 100003n) - 1n];
  const registers = await open(p);
  await registers.write(0, Uint8Array.of(3));
  await registers.square(0, p);
  const nineTimes = residueOfBytes(await registers.read(0));
  await registers.close();
  const multiple = Array.from({ length: 9 }, (_, k) => nineTimes + BigInt(k) * mersenne).find((n) => n % 9n === 0n);
  expect(BigInt.asUintN(64, multiple / 9n)).toBe(0x1cf45e9503c71fd6n);
});

test.each([
  ["native code", async () => arithmetic, 2_700_001],
  ["WASM", async () => new CpuArithmetic(await openWasmMachine("it is under test"), throttle), 2_000_003],
])("three threads share a product in %s", async (_, openArithmetic, p) => {
  await compareWithBigint(await openArithmetic(), { p, threads: 3, squarings: 1, withDifferences: true });
});

describe("round-off", () => {
  test("a pattern that the usual length cannot square is refused, until a longer one gets it right", async () => {
    const [, p] = lengthsUpTo(machine, 44497).at(-1).ends;
    const mersenne = (1n << BigInt(p)) - 1n;
    const { length } = shapeFor(machine, { p });
    // Every word is large and positive, so the terms of the square add up and do not cancel.
    const pattern = Array.from({ length }, (_, j) => 7n << BigInt(Math.ceil((p * (j + 1)) / length) - 4)).reduce(
      (a, b) => a | b,
    );
    const lengths = [];
    for (let square: Uint8Array | undefined; !square; ) {
      const registers = await open(p, { longerThan: lengths.at(-1) });
      lengths.push(registers.length);
      await registers.write(0, bytesOfResidue(pattern, p));
      try {
        await registers.square(0, 1);
        square = await registers.read(0);
        expect(residueOfBytes(square) === (pattern * pattern) % mersenne).toBe(true);
      } catch (error) {
        if (!(error instanceof RoundOffError)) throw error;
      }
      await registers.close();
    }
    expect(lengths.length).toBeGreaterThan(1);
  });

  test.each(["square", "multiply"])(
    "%s notices a length that is too short, and its memory serves again",
    async (name) => {
      const shape = shapeFor(machine, { p: 44497 });
      const p = 23 * shape.length - 1;
      const registers = await arithmetic.openShape(shape, { p, count: 2 }, () => {});
      await registers.write(0, seededResidue(p, 1));
      await registers.toMultiplier(1, 0);
      await expect(registers[name](0, 1)).rejects.toThrow(RoundOffError);
      await registers.close();
      await compareWithBigint(arithmetic, { p: 44497 });
    },
  );

  test("every longer length is right, down to the shortest words, and then BigInt takes over", async () => {
    let lengths = 0;
    for (let longerThan = 1; longerThan > 0; lengths++) {
      const length = await compareWithBigint(arithmetic, { p: 4423, longerThan, structured: true });
      expect(length === 0 || length > longerThan).toBe(true);
      longerThan = length;
    }
    expect(lengths).toBeGreaterThan(4);
  });
});

test("a long run pauses, and ends when its caller gives up", async () => {
  const pause = vi.spyOn(throttle, "pause");
  const checkpoint = () => {
    if (pause.mock.calls.length >= 3) throw new Error("given up");
  };
  const registers = await arithmetic.open({ p: 9941, count: 1 }, checkpoint);
  await expect(registers.square(0, 2 ** 40)).rejects.toThrow("given up");
  await registers.close();
  pause.mockRestore();
});

test("open sets keep apart, and closed ones give their memory to the next, as zeros", async () => {
  const [first, second] = [await open(9941), await open(9941)];
  await first.write(0, seededResidue(9941, 1));
  await second.write(0, seededResidue(9941, 2));
  expect(await first.read(0)).toEqual(seededResidue(9941, 1));
  await Promise.all([first.close(), second.close()]);
  await expect(first.read(0)).rejects.toThrow("closed");

  const compile = vi.spyOn(machine, "compile");
  for (const p of [9941, 2203, 86243]) {
    const registers = await open(p);
    expect(residueOfBytes(await registers.read(0))).toBe(0n);
    await registers.close();
  }
  expect(compile).not.toHaveBeenCalled();
  compile.mockRestore();
});

test("shared memory that has been outgrown is collected", async () => {
  const pool = new TeamPool(machine);
  async function use(bytes) {
    const { team, giveBack } = await pool.borrow({ bytes, threads: 2, prefetches: false });
    giveBack();
    return new WeakRef(team.module.memory.buffer);
  }
  const first = await use(2 ** 22);
  for (const bytes of [2 ** 23, 2 ** 24]) await use(bytes);
  expect(first.deref()).toBeUndefined();
});

test("the largest exponents fit their memory, and more is refused at once", async () => {
  const bytesOf = (p, count) => layOut(p, shapeFor(machine, { p }), count, 2).tables.bytes;
  expect(bytesOf(136279841, 6)).toBeLessThan(2 ** 29);
  expect(bytesOf(1e9, arithmetic.mostRegisters(1e9))).toBeLessThan(2 ** 32);
  await expect(open(1e9, { count: 20 })).rejects.toThrow("4 GiB");
  await expect(open(2e9)).rejects.toThrow("long enough");
});
