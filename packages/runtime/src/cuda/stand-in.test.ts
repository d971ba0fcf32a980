// The other tests of CUDA mean something only if the stand-in driver refuses what NVIDIA's would.
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { afterEach, beforeEach, expect, test } from "vitest";
import { answerOf } from "./api.ts";
import { kernelOf, openContext } from "./testing/raw-kernel.ts";
import { standIn } from "./testing/stand-in.ts";

const POISON = 0xa5a5_a5a5;
const STORE_INDEX = kernelOf("st.global.u32 [%words], %index");

standIn();
let context: ReturnType<typeof openContext>;
beforeEach(() => {
  context = openContext();
});
afterEach(() => context.close());

test("fresh memory and registers are poisoned, and work runs later than it was queued", () => {
  const { load, launch, download, finish, words } = context;
  words.fill(0);
  const body = "ld.shared.u32 %r2, [%shared]; st.global.u32 [%words], %r2; st.global.u32 [%words+4], %r3";
  launch(load(kernelOf(body)), { sharedBytes: 4 });
  download();
  expect(new Set(words)).toEqual(new Set([0]));
  finish();
  expect(new Set(words)).toEqual(new Set([POISON]));
});

test("a context is current on one thread only", async () => {
  const allocate = `const driver = require("koffi").load("libcuda.so.1");
    process.exit(driver.func("int cuMemAlloc_v2(void *address, uint64_t bytes)")(Buffer.alloc(8), 4));`;
  const INVALID_CONTEXT = 201;
  expect(await once(new Worker(allocate, { eval: true }), "exit")).toEqual([INVALID_CONTEXT]);
  expect(answerOf(context.cu.cuMemAlloc_v2, 4)).toBeGreaterThan(0n);
});

test.each([
  ["the buffer", ({ cu, buffer }) => cu.cuMemFree_v2(buffer)],
  ["the pinned memory", ({ cu, pinned }) => cu.cuMemFreeHost(pinned)],
])("freeing %s of queued work is a fault", (_, free) => {
  context.download();
  free(context);
  expect(context.finish).toThrow("ILLEGAL_ADDRESS");
});

test.each([
  ["a store past a buffer", "st.global.u32 [%words+16], 0"],
  ["a misaligned load", "ld.global.u32 %r0, [%words+2]"],
  ["a store past shared memory", "st.shared.u32 [%shared+8], 0"],
  ["a barrier that some lanes miss", "setp.eq.u32 %flag, %index, 3; @%flag bra end; bar.sync 0; end: mov.b32 %r0, 0"],
])("%s is a fault that lasts", (_, body) => {
  const { cu, load, launch, finish } = context;
  launch(load(kernelOf(body)), { sharedBytes: 8 });
  expect(finish).toThrow("ILLEGAL_ADDRESS");
  expect(() => answerOf(cu.cuMemAlloc_v2, 4)).toThrow("ILLEGAL_ADDRESS");
});

test("a launch needs a grid, the kernel's lanes, and leave for more than 48 KiB", () => {
  const { cu, load, launch } = context;
  const kernel = load(STORE_INDEX);
  const large = { sharedBytes: 48 * 1024 + 4 };
  for (const shape of [{ blocks: 0 }, { lanes: 31 }, large])
    expect(() => launch(kernel, shape)).toThrow("INVALID_VALUE");
  cu.cuFuncSetAttribute(kernel, 8, large.sharedBytes);
  expect(launch(kernel, large)).toBe(true);
});

test.each([
  ["sin.approx.f32 %f0, %f1", "does not know the instruction 'sin.approx.f32'"],
  ["add.u32 %r0, %r1, %r4", "unknown symbol '%r4'"],
  ["add.u32 %r0, %r1, %words", "wrong size"],
  ["add.u32 %r0, %r1", "too few operands"],
  ["add.u32 %r0, %r1, 4294967296", "bad constant"],
])("%s is refused by name", (body, reason) => {
  const log = Buffer.alloc(256);
  const load = () => answerOf(context.cu.cuModuleLoadDataEx, kernelOf(body), 2, Int32Array.of(5, 6), [log, 256n]);
  expect(load).toThrow("INVALID_PTX");
  expect(log.toString()).toContain(reason);
});
