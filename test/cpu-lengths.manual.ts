// Both ends of every length of a CPU's transform, against the system's GMP. FIRST_P and LAST_P narrow it.
import koffi from "koffi";
import { describe, expect, test } from "vitest";
import { CpuArithmetic } from "../packages/engine/src/large/cpu/arithmetic.ts";
import { seededResidue } from "../packages/engine/src/large/testing/compare-registers.ts";
import { lengthsUpTo } from "../packages/engine/src/large/testing/cpu-lengths.ts";
import { Throttle } from "../packages/engine/src/throttle.ts";
import { openNativeMachine } from "../packages/runtime/src/native/machine.ts";
import { openWasmMachine } from "../packages/runtime/src/wasm/machine.ts";

const [FIRST_P, LAST_P] = [Number(process.env.FIRST_P ?? 0), Number(process.env.LAST_P ?? 1e9)];
/** Above this GMP takes most of a second for each product, so there is only one. */
const MOST_P_OF_SEVERAL = 2e7;

const gmp = koffi.load("libgmp.so.10");
const [sqr, mul] = [
  gmp.func("void __gmpn_sqr(void *, void *, long)"),
  gmp.func("void __gmpn_mul_n(void *, void *, void *, long)"),
];
const shiftRight = gmp.func("uint64_t __gmpn_rshift(void *, void *, long, unsigned int)");
const add = gmp.func("uint64_t __gmpn_add_n(void *, void *, void *, long)");
const addLimb = gmp.func("uint64_t __gmpn_add_1(void *, void *, long, uint64_t)");

/** a b modulo 2^p - 1, for numbers that look random. */
function productByGmp(a, b, p) {
  const [limbs, top, bits] = [(p >> 6) + 1, p >> 6, p & 63];
  const limbsOf = (bytes) => {
    const all = new BigUint64Array(limbs);
    new Uint8Array(all.buffer).set(bytes);
    return all;
  };
  const wide = new BigUint64Array(2 * limbs + 1);
  if (a === b) sqr(wide, limbsOf(a), limbs);
  else mul(wide, limbsOf(a), limbsOf(b), limbs);
  const high = wide.slice(top, top + limbs + 1);
  if (bits) shiftRight(high, high, limbs + 1, bits);
  wide[top] = BigInt.asUintN(bits, wide[top]);
  add(wide, wide, high, limbs);
  const carry = wide[top] >> BigInt(bits);
  wide[top] = BigInt.asUintN(bits, wide[top]);
  addLimb(wide, wide, limbs, carry);
  return new Uint8Array(wide.buffer, 0, Math.ceil(p / 8));
}

const MACHINES =
  process.arch === "arm64"
    ? { native: openNativeMachine("cc") }
    : {
        native: openNativeMachine("cc -march=native"),
        AVX2: openNativeMachine("cc -march=haswell"),
        "SSE4.2": openNativeMachine("cc -march=nehalem"),
      };

describe.each(Object.entries({ ...MACHINES, WASM: await openWasmMachine("it is under test") }))("%s", (_, machine) => {
  const arithmetic = new CpuArithmetic(machine, new Throttle());
  const lengths = lengthsUpTo(machine, LAST_P).filter(({ ends }) => ends[0] > FIRST_P);

  test.each(lengths.map(({ shape, ends }, index) => [shape.length, ends, 1 + (index % 2)]))(
    "%i words, for p of %j, on up to %i threads",
    async (length, ends, threads) => {
      for (const p of ends) {
        const registers = await arithmetic.open({ p, count: 2, threads }, () => {});
        expect(registers.length).toBe(length);
        const start = seededResidue(p, 1);
        let expected = productByGmp(start, start, p);
        await registers.write(0, start);
        await registers.toMultiplier(1, 0);
        await registers.square(0, 1);
        if (p <= MOST_P_OF_SEVERAL) {
          await registers.multiply(0, 1);
          await registers.square(0, 1);
          const cube = productByGmp(expected, start, p);
          expected = productByGmp(cube, cube, p);
        }
        expect(Buffer.compare(await registers.read(0), expected), `M${p}`).toBe(0);
        await registers.close();
      }
    },
  );
});
