// Each instruction at the edges of its operands, against BigInt. On a real card this tests our reading of the manual.
import { min } from "@mfleet/math";
import { afterAll, expect, test } from "vitest";
import { kernelOf, openContext } from "./testing/raw-kernel.ts";
import { provideCuda } from "./testing/stand-in.ts";

const EDGES = [0n, 1n, 31n, 32n, 0x3fff_ffffn, 0x8000_0000n, 0x9e37_79b9n, 0xffff_ffffn];
const CASES = EDGES.flatMap((a) => EDGES.flatMap((b) => EDGES.flatMap((c) => EDGES.map((d) => [a, b, c, d]))));

provideCuda();
const context = openContext(4 * CASES.length);
afterAll(() => context.close());

const pair = (low, high) => low + (high << 32n);
const signed = (word) => BigInt.asIntN(32, word);
const longShift = (opcode) =>
  `.reg .b64 %long; and.b32 %r2, %r2, 63; mov.b64 %long, {%r0, %r1}; ${opcode} %long, %long, %r2; cvt.u32.u64 %r2, %long; shr.u64 %long, %long, 32; cvt.u32.u64 %r3, %long`;
const clamped = (count) => min(count, 32n);
const asFloat = (n) => Math.fround(Number(n));

/** The operands are %r0 to %r3. The answer is %r2, or where two words are named, %r3 above it. */
test.each([
  ["mad.lo.cc.u32 %r2, %r0, %r1, %r2; madc.hi.u32 %r3, %r0, %r1, %r3", 2, (a, b, c, d) => a * b + pair(c, d)],
  ["add.cc.u32 %r2, %r0, %r2; addc.u32 %r3, %r1, %r3", 2, (a, b, c, d) => pair(a, b) + pair(c, d)],
  [
    "mad.lo.cc.s32 %r2, %r0, %r1, %r2; madc.hi.s32 %r3, %r0, %r1, %r3",
    2,
    (a, b, c, d) => signed(a) * signed(b) + pair(c, d),
  ],
  [
    "mad.lo.cc.s32 %r2, %r0, 4294967290, %r2; madc.hi.s32 %r3, %r0, 4294967290, %r3",
    2,
    (a, _, c, d) => signed(a) * -6n + pair(c, d),
  ],
  ["sub.cc.u32 %r2, %r0, %r2; subc.u32 %r3, %r1, %r3", 2, (a, b, c, d) => pair(a, b) - pair(c, d)],
  [longShift("shl.b64"), 2, (a, b, c) => pair(a, b) << (c % 64n)],
  [longShift("shr.s64"), 2, (a, b, c) => pair(a, signed(b)) >> (c % 64n)],
  ["mad.lo.u32 %r2, %r0, %r1, %r2", 1, (a, b, c) => a * b + c],
  ["sub.u32 %r2, %r0, %r1", 1, (a, b) => a - b],
  ["min.u32 %r2, %r0, %r1", 1, (a, b) => min(a, b)],
  ["or.b32 %r1, %r1, 1; div.u32 %r2, %r0, %r1; rem.u32 %r3, %r0, %r1", 2, (a, b) => pair(a / (b | 1n), a % (b | 1n))],
  ["and.b32 %r2, %r0, %r1; xor.b32 %r3, %r0, %r1", 2, (a, b) => pair(a & b, a ^ b)],
  ["shl.b32 %r2, %r0, %r1", 1, (a, b) => a << clamped(b)],
  ["shr.u32 %r2, %r0, %r1", 1, (a, b) => a >> clamped(b)],
  ["shr.s32 %r2, %r0, %r1", 1, (a, b) => signed(a) >> clamped(b)],
  ["shf.r.wrap.b32 %r2, %r0, %r1, %r2", 1, (a, b, c) => pair(a, b) >> (c % 32n)],
  ["bfind.u32 %r2, %r0", 1, (a) => (a === 0n ? -1n : BigInt(a.toString(2).length - 1))],
  ["popc.b32 %r2, %r0", 1, (a) => BigInt(a.toString(2).replaceAll("0", "").length)],
  ["setp.lt.u32 %flag, %r0, %r1; selp.b32 %r2, %r2, -1, %flag", 1, (a, b, c) => (a < b ? c : -1n)],
  [
    "cvt.rn.f32.u32 %f0, %r0; cvt.rn.f32.u32 %f1, %r1; mul.rn.f32 %f0, %f0, %f1; cvt.rzi.u32.f32 %r2, %f0",
    1,
    (a, b) => BigInt(Math.min(Math.fround(asFloat(a) * asFloat(b)), 2 ** 32 - 1)),
  ],
])("%s", (body, wordCount, reference) => {
  const { words, load, launch, upload, download, finish } = context;
  const all = "{%r0, %r1, %r2, %r3}";
  words.set(CASES.flat().map(Number));
  upload();
  launch(load(kernelOf(`ld.global.v4.u32 ${all}, [%words]; ${body}; st.global.v4.u32 [%words], ${all}`)), {
    blocks: CASES.length / 32,
  });
  download();
  finish();
  const answerOf = (index) => pair(BigInt(words[4 * index + 2]), BigInt(words[4 * index + 3]));
  const isWrong = (operands, index) => BigInt.asUintN(32 * wordCount, answerOf(index) - reference(...operands)) !== 0n;
  expect(CASES.filter(isWrong).slice(0, 3)).toEqual([]);
});
