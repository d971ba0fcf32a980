// How registers share a card and fail with it, on the stand-in for CUDA's driver.
import { referenceWitnesses } from "@mfleet/math";
import { standIn } from "@mfleet/runtime/testing/cuda";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { witnessesOn } from "../../factor/witnesses.ts";
import { goOn, openGpu } from "../../gpu/testing/open-gpu.ts";
import { compareWithBigint } from "../testing/compare-registers.ts";

const driver = standIn();
const P = 4423;
const backend = await openGpu("cuda");
const arithmetic = await backend.large();

afterEach(() => vi.restoreAllMocks());
afterAll(() => backend.close());

test("two sets work beside trial factoring, which may fail without harming them", async () => {
  const slices = [{ p: 1_000_003n, firstK: 1n, lastK: 3000n }];
  const search = () => witnessesOn(backend, { slices, witnessBits: 3, salt: 1 }, goOn);
  const registers = await arithmetic.open({ p: P, count: 1 }, goOn);
  await registers.write(0, Uint8Array.of(3));
  await registers.read(0);
  driver.failAllocations(100);
  await expect(search()).rejects.toThrow("OUT_OF_MEMORY");
  driver.failAllocations(0);
  const [found] = await Promise.all([search(), compareWithBigint(arithmetic, { p: 9689 }), registers.square(0, 2)]);
  expect(found).toHaveLength(referenceWitnesses(slices, 3, 1).length);
  expect((await registers.read(0)).slice(0, 2)).toEqual(Uint8Array.of(81, 0));
});

test("a register that was never set holds 0", async () => {
  const registers = await arithmetic.open({ p: P, count: 3 }, goOn);
  await registers.write(0, Uint8Array.of(3));
  await registers.multiply(0, 1);
  for (const register of [0, 2]) expect(await registers.read(register)).toEqual(new Uint8Array(Math.ceil(P / 8)));
});

test("many short operations share a few dispatches, which read nothing back", async () => {
  const registers = await arithmetic.open({ p: P, count: 2 }, goOn);
  await registers.write(0, Uint8Array.of(3));
  await registers.toMultiplier(1, 0);
  await registers.read(0);
  // A card whose every dispatch is quick.
  const spy = vi.spyOn(backend.gpu.device.kept, "carryOut").mockResolvedValue({ elapsedMs: 1, passMs: [1] });
  for (let done = 0; done < 10_000; done++) await registers.multiply(0, 1);
  await registers.close();
  const orders = spy.mock.calls.flatMap(([each]) => each);
  expect(orders.filter(({ kind }) => kind === "download")).toEqual([]);
  expect(Math.max(...orders.map(({ launches = [] }) => launches.length))).toBe(120);
  expect(spy.mock.calls.length).toBeLessThan(400);
});

test("closing frees the memory of a set that was given up", async () => {
  let isGivenUp = false;
  const registers = await arithmetic.open({ p: P, count: 2 }, () => {
    if (isGivenUp) throw new Error("given up");
  });
  await registers.square(0, 1);
  await registers.read(0);
  const squaring = registers.square(0, 1e9);
  isGivenUp = true;
  await expect(squaring).rejects.toThrow("given up");
  await expect(registers.read(0)).rejects.toThrow("given up");
  const before = driver.countObjects();
  await registers.close();
  // Two buffers each for the registers, the product and the twiddles, and four of terms.
  expect(before - driver.countObjects()).toBeGreaterThanOrEqual(12);
  await compareWithBigint(arithmetic, { p: P });
});

test("a set that does not fit fails at once, and keeps nothing", async () => {
  const { kept } = backend.gpu.device;
  const { allocate } = kept;
  let allocations = 0;
  vi.spyOn(kept, "allocate").mockImplementation((words) => {
    if (++allocations === 5) driver.failAllocations(1);
    return allocate(words);
  });
  const before = driver.countObjects();
  await expect(arithmetic.open({ p: P, count: 4 }, goOn)).rejects.toThrow("OUT_OF_MEMORY");
  expect(driver.countObjects()).toBeLessThanOrEqual(before);
  await compareWithBigint(arithmetic, { p: P });
});

test("a set takes at most half of the card's memory", () => {
  // The stand-in has 256 MiB, and a register of 512K words takes 10 in whole pages.
  expect(arithmetic.mostRegisters(13_466_917)).toBe(11);
  expect(arithmetic.mostRegisters(999_999_937)).toBe(0);
  expect(() => arithmetic.mostRegisters(2e9)).toThrow("too large");
});

// The last, since the card stays lost.
test("a card that is lost gives an error, and no residue", async () => {
  const registers = await arithmetic.open({ p: P, count: 1 }, goOn);
  await registers.square(0, 1);
  driver.loseContexts();
  await expect(registers.read(0)).rejects.toThrow(/the GPU (failed|was lost)/);
  await registers.close();
  await backend.close();
  expect(driver.countObjects()).toBe(0);
});
