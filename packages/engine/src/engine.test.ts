import { InputError, referenceWitnesses } from "@mfleet/math";
import { provideCuda } from "@mfleet/runtime/testing/cuda";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { shareOut } from "./factor/find-witnesses.ts";
import { type Engine, findWitnesses, openEngine, selfTest } from "./index.ts";

const DEEP = { p: 66362159n, firstK: 10n ** 14n, lastK: 10n ** 14n + 10n ** 8n };
const ENDLESS = { slices: [{ ...DEEP, lastK: 2n * 10n ** 14n }], witnessBits: 30, salt: 1 };

let cpu: Engine;
beforeAll(async () => {
  cpu = await openEngine({ device: "cpu", threads: 3 });
});
afterAll(() => cpu.close());

test("passes the self-test", async () => {
  expect((await selfTest(cpu)).residues).toBeGreaterThan(30);
});

test("native threads, WASM, WebGPU, OpenCL and CUDA return the same witnesses, whatever their duty", async () => {
  provideCuda();
  const task = {
    slices: [
      { p: 100043n, firstK: 1n, lastK: 300n },
      { ...DEEP, lastK: DEEP.firstK + 4n * 10n ** 7n },
    ],
    witnessBits: 12,
    salt: 0x3_1f0e_77a9_c5b3,
  };
  const expected = await findWitnesses(cpu, task);
  expect(expected.length).toBeGreaterThan(140);
  const gpus = ["gpu", "opencl", "cuda"].map((device) => ({ device }));
  for (const options of [{ device: "cpu", threads: 1, compiler: "none" }, ...gpus]) {
    const other = await openEngine({ ...options, duty: 70 });
    const found = findWitnesses(other, task).finally(() => other.close());
    setTimeout(() => other.setDuty(100), 200);
    expect(await found).toEqual(expected);
  }
});

test("shares cover every k once", () => {
  const lengths = fc.array(fc.oneof(fc.bigInt(1n, 10_000n), fc.bigInt(1n, 10n ** 12n)), { maxLength: 20 });
  const property = fc.property(lengths, fc.integer({ min: 1, max: 64 }), (sizes, count) => {
    const slices = sizes.map((lastK, index) => ({ p: BigInt(index), firstK: 1n, lastK }));
    const shares = shareOut(slices, count);
    const joined = [];
    for (const slice of shares.flat()) {
      const last = joined.at(-1);
      if (last?.p === slice.p && last.lastK + 1n === slice.firstK) last.lastK = slice.lastK;
      else joined.push({ ...slice });
    }
    expect(joined).toEqual(slices);
    expect(shares.length).toBeLessThanOrEqual(count);
  });
  fc.assert(property, { seed: 1 });
});

test("an aborted search rejects, and the engine goes on", async () => {
  const controller = new AbortController();
  const endless = findWitnesses(cpu, ENDLESS, controller.signal);
  setImmediate(() => controller.abort(new Error("enough")));
  await expect(endless).rejects.toThrow("enough");
  const slices = [{ p: 11n, firstK: 1n, lastK: 4n }];
  expect(await findWitnesses(cpu, { slices, witnessBits: 0, salt: 1 })).toEqual(referenceWitnesses(slices, 0, 1));
});

test("closing rejects open calls, so none reads as finding nothing", async () => {
  const engine = await openEngine({ device: "cpu", threads: 1 });
  const outcomes = Promise.allSettled([findWitnesses(engine, ENDLESS), findWitnesses(engine, ENDLESS)]);
  await engine.close();
  expect((await outcomes).map(({ status }) => status)).toEqual(["rejected", "rejected"]);
});

test.each([
  { p: 11n, firstK: 0n, lastK: 4n },
  { p: 11n, firstK: 1n, lastK: 93n },
  { p: 2n ** 64n + 13n, firstK: 1n, lastK: 2n },
  { p: 1000003n, firstK: 1n, lastK: 2n ** 108n },
])("refuses k $firstK..$lastK of $p", async (slice) => {
  await expect(findWitnesses(cpu, { slices: [slice], witnessBits: 8, salt: 1 })).rejects.toThrow(/not a slice/);
});

test.each([undefined, 0, 6, -1, 1.5, 2 ** 50 + 1])("refuses the salt %s", async (salt) => {
  await expect(findWitnesses(cpu, { slices: [DEEP], witnessBits: 8, salt })).rejects.toThrow(/not an odd number/);
});

test.each(["tpu", "gpu:99", "opencl:99", "cuda:99", "card", "card:0000:99:00.0", "opencl:"])(
  "refuses the device %s by name",
  async (device) => {
    const error = await openEngine({ device }).catch((reason) => reason);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toContain(device);
  },
);
