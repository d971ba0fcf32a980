import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { INSTRUCTION_SETS, WASM_TARGET } from "@mfleet/codegen";
import { layoutsOf, nameOfLayout, radixBitsOf } from "@mfleet/kernels";
import {
  byExponentThenK,
  candidatesOfSweep,
  divisorOf,
  isHit,
  isPrime,
  KNOWN_FACTORS,
  lastKBelow,
  lastPossibleK,
  max,
  min,
  powMod,
  primesBetween,
  referenceWitnesses,
  residueOf,
  SWEEP_BITS,
  saltOf,
  slicesOfSweep,
  sweepSlicesOf,
  WAGSTAFF,
} from "@mfleet/math";
import type { Machine } from "@mfleet/runtime";
import { openNativeMachine } from "@mfleet/runtime/native";
import { openWasmMachine } from "@mfleet/runtime/wasm";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import type { Backend } from "../backend.ts";
import { testFactoring } from "../factor/self-test.ts";
import { expectAimedWitnesses } from "../factor/testing/aimed-salts.ts";
import { witnessesOn } from "../factor/witnesses.ts";
import { CpuArithmetic } from "../large/cpu/arithmetic.ts";
import { compareWithBigint } from "../large/testing/compare-registers.ts";
import { lengthsUpTo } from "../large/testing/cpu-lengths.ts";
import { Throttle } from "../throttle.ts";
import { openCpuBackend } from "./cpu-backend.ts";
import { backendOnMachine } from "./machine-backend.ts";
import { CANDIDATES, compileFaultyVerdicts } from "./testing/faulty-verdicts.ts";
import { barrettReach, compileSteps } from "./testing/ladder-steps.ts";
import { openQemuMachine } from "./testing/qemu-machine.ts";

const printed = vi.hoisted(() => ({ edit: (source) => source }));
vi.mock("@mfleet/codegen", async (importOriginal) => {
  const codegen = await importOriginal();
  return {
    ...codegen,
    emitC: (...args) => printed.edit(codegen.emitC(...args)),
    emitWasm: (...args) => printed.edit(codegen.emitWasm(...args)),
  };
});

const SALT = 0x3_1f0e_77a9_c5b3;
const search = (backend, slices, witnessBits, salt = SALT) =>
  witnessesOn(backend, { slices, witnessBits, salt }, () => {});

function primeAtOrBelow(n) {
  while (!isPrime(n)) n--;
  return n;
}

/** For each k, the least prime below 2^20 that divides its q, or else 2^20; and 2 where q is 3 or 5 (mod 8). */
function leastFactors(p, firstK, length) {
  const least = new Uint32Array(length).fill(2 ** 20);
  const strike = (first, step, factor) => {
    for (let offset = first; offset < length; offset += step) least[offset] = factor;
  };
  for (const r of [...primesBetween(3n, 2n ** 20n)].reverse()) {
    strike(Number((r - ((firstK + powMod(2n * p, r - 2n, r)) % r)) % r), Number(r), Number(r));
  }
  for (const offset of [0, 1, 2, 3])
    if ([3n, 5n].includes((2n * p * (firstK + BigInt(offset)) + 1n) % 8n)) strike(offset, 4, 2);
  return { p, firstK, length, least };
}

/** A whole segment and a short one for each class, so that every way of striking has primes, and cursors carry over. */
const SIEVED = leastFactors(66362159n, 1n << 46n, 12 * (2 ** 18 + 1001) + 5);

const HOST_MACROS = execFileSync("cc", ["-march=native", "-dM", "-E", "-x", "c", "-"], { input: "", encoding: "utf8" });
const EMULATION = readFileSync(join(import.meta.dirname, "testing/emulated-avx512.h"), "utf8");

const X86_COMPILERS = {
  "AVX-512 IFMA": "cc -march=native",
  "AVX-512": "cc -march=native -mno-avx512ifma",
  AVX2: "cc -march=native -mno-avx512f",
  "SSE4.2": "cc -march=nehalem",
};

/** Each instruction set runs on this host: by itself if the host has it, and otherwise on an emulation. */
const NATIVE_MACHINES = INSTRUCTION_SETS.map(({ name, macros }) => {
  const emulated = !macros.every((macro) => HOST_MACROS.includes(`#define ${macro} `));
  return {
    title: emulated ? `${name}, emulated` : name,
    info: { target: "native", detail: `native C, ${name}` },
    open() {
      if (name === "NEON") return openQemuMachine();
      if (emulated)
        printed.edit = (source) => source.replace(/#ifdef __clang__\n#include <immintrin.h>.*?#endif/s, EMULATION);
      return openNativeMachine(`${X86_COMPILERS[name]}${emulated ? ` -D${macros[0]}` : ""}`);
    },
  };
});
const WASM_MACHINE = { title: "WASM", info: { target: "wasm" }, open: () => openWasmMachine("it is under test") };

/** Numbers below 2^bits in which runs of ones and zeros meet at any place, as they do at the edges of limbs. */
const ragged = (bits) =>
  fc.oneof(
    fc.bigInt(0n, (1n << BigInt(bits)) - 1n),
    fc.array(fc.nat(bits), { maxLength: 4 }).map((ends) => ends.reduce((n, end) => n ^ ((1n << BigInt(end)) - 1n), 0n)),
  );

describe.each([WASM_MACHINE, ...NATIVE_MACHINES])("$title", ({ title, info, open }) => {
  let machine: Machine & { close?(): void };
  let backend: Backend;
  beforeAll(async () => {
    machine = await open();
    backend = await backendOnMachine(machine, "the host", new Throttle());
  });
  afterAll(() => {
    printed.edit = (source) => source;
    machine.close?.();
  });

  test("multiplies modulo 2^p - 1 like BigInt at both ends of the transform's short lengths", async () => {
    const arithmetic = new CpuArithmetic(machine, new Throttle());
    for (const [seed, { shape, ends }] of lengthsUpTo(machine, 16_000, true).entries()) {
      for (const p of ends) {
        const comparison = { p, seed, withDifferences: true, structured: seed % 8 === 0 };
        expect(await compareWithBigint(arithmetic, comparison)).toBe(shape.length);
      }
    }
    // Its run is long enough to go unwatched.
    await compareWithBigint(arithmetic, { p: 11213, squarings: 40 });
  });

  test("squares the extreme residues of the extreme moduli exactly, and stays in range", async () => {
    const step = await compileSteps(machine);
    for (const layout of backend.layouts) {
      const { bits, range, leastBits = 0 } = layout;
      const property = fc.property(ragged(bits), ragged(bits + 2), fc.nat(15), (digits, offset, choice) => {
        const [lowest, highest] = [1n << BigInt(leastBits), (1n << BigInt(bits)) - 1n];
        const q = min(choice & 1 ? lowest + digits : max(highest - digits, lowest), highest) | 1n;
        fc.pre(q > 1n);
        const signed = leastBits ? barrettReach(layout, q) : q - 1n;
        const [least, most] = range === "signed" ? [-signed, signed] : [0n, (range === "folded" ? 3n : 2n) * q - 1n];
        const inRange = offset % (most + 1n);
        const x = [inRange, most - inRange, least + inRange, least < 0n ? -inRange : most][choice >> 2];
        const doubling = (choice >> 1) & 1;
        const y = step(layout, q, x, doubling);
        return (
          ((y << BigInt(radixBitsOf(layout))) - ((x * x) << BigInt(doubling))) % q === 0n && y >= least && y <= most
        );
      });
      fc.assert(property, { seed: bits, numRuns: 500 });
    }
  });

  test("is what runs", () => expect(backend.info).toMatchObject(info));

  test("matches the reference on both sides of every kernel's limit", async () => {
    for (const { bits } of backend.layouts) {
      const exponents = fc
        .integer({ min: 9, max: Math.min(bits - 12, 64) })
        .chain((size) => fc.bigInt(2n ** BigInt(size - 1) + 9n, 2n ** BigInt(size) - 1n));
      const property = fc.asyncProperty(
        exponents.map(primeAtOrBelow),
        fc.integer({ min: 0, max: 3 }),
        fc.bigInt(0n, 2n ** 50n).map(saltOf),
        async (p, witnessBits, salt) => {
          const edge = lastKBelow(p, bits);
          const slices = [{ p, firstK: edge - 1500n, lastK: edge }];
          if (bits < 128) slices.push({ p, firstK: edge + 1n, lastK: edge + 500n });
          expect(await search(backend, slices, witnessBits, salt)).toEqual(
            referenceWitnesses(slices, witnessBits, salt),
          );
        },
      );
      await fc.assert(property, { seed: bits, numRuns: 4 });
    }
  });

  test("gives every factor whatever the salt, and other witnesses for another salt", async () => {
    const slices = [{ p: 100043n, firstK: 1n, lastK: 5000n }];
    const [one, other] = [await search(backend, slices, 7, SALT), await search(backend, slices, 7, 11)];
    expect([one, other]).toEqual([referenceWitnesses(slices, 7, SALT), referenceWitnesses(slices, 7, 11)]);
    expect(one.map(({ k }) => k).filter((k) => other.some((witness) => witness.k === k))).toEqual([1n, 48n, 237n]);
  });

  test("tells a witness from a near miss at up to 40 bits, in every kernel and in a sweep", async () => {
    for (const { bits } of backend.layouts) {
      await expectAimedWitnesses(bits, (task) => witnessesOn(backend, task, () => {}));
    }
    const sweep = async ({ slices: [slice], ...target }) => {
      const columns = Object.entries(slice).map(([name, n]) => [name, Float64Array.of(Number(n))]);
      const swept = await backend.findSweepHits(Object.fromEntries(columns), target, () => {});
      return candidatesOfSweep(swept).filter((hit) => isPrime(divisorOf(hit)));
    };
    await expectAimedWitnesses(SWEEP_BITS, sweep, 2n ** 31n);
  });

  test("matches the reference for Wagstaff numbers, at every width", async () => {
    const slices = [
      ...[...primesBetween(11n, 200n)].map((p) => ({ p, firstK: 1n, lastK: min(300n, lastPossibleK(p)) })),
      ...backend.layouts.map(({ bits }) => {
        const p = primeAtOrBelow(1n << BigInt(Math.min(bits - 12, 64)));
        return { p, firstK: lastKBelow(p, bits) - 1000n, lastK: lastKBelow(p, bits) };
      }),
    ];
    const found = await witnessesOn(backend, { slices, witnessBits: 1, salt: SALT, form: "wagstaff" }, () => {});
    expect(found).toEqual(referenceWitnesses(slices, 1, SALT, WAGSTAFF).sort(byExponentThenK));
  });

  test("sweeps as it searches slices, for any length of exponent and of slice", async () => {
    const cases = fc.record({
      size: fc.integer({ min: 9, max: 47 }),
      ks: fc.tuple(fc.nat(2 ** 17), fc.oneof(fc.nat(30), fc.nat(49_000))),
      form: fc.constantFrom("mersenne", "wagstaff"),
    });
    const property = fc.asyncProperty(cases, async ({ size, ks: [start, length], form }) => {
      const to = Math.min(1 + start + length, 2 ** (48 - size));
      const depth = { unit: "k", from: Math.max(1, to - length), to };
      const slices = sweepSlicesOf({ from: 2 ** size - 130, to: 2 ** size, depth, stops: [] });
      const witnessBits = Math.max(0, Math.floor(Math.log2(to - depth.from + 1)) - 8);
      const swept = await backend.findSweepHits(slices, { witnessBits, salt: SALT, form }, () => {});
      const expected = await witnessesOn(
        backend,
        { slices: slicesOfSweep(slices), witnessBits, salt: SALT, form },
        () => {},
      );
      expect(candidatesOfSweep(swept).filter((hit) => isPrime(divisorOf(hit)))).toEqual(expected);
    });
    await fc.assert(property, { seed: 5, numRuns: 40 });
  });

  test.each([2 ** 24, 2 ** 39])("sweeps from k = %d as the reference does", async (from) => {
    const slices = sweepSlicesOf({ from: 257, to: 270, depth: { unit: "k", from, to: from + 1000 }, stops: [] });
    const swept = await backend.findSweepHits(slices, { witnessBits: 0, salt: SALT }, () => {});
    const primes = candidatesOfSweep(swept).filter((hit) => isPrime(divisorOf(hit)));
    expect(primes).toEqual(referenceWitnesses(slicesOfSweep(slices), 0, SALT));
  });

  test("keeps a sieve prime that is itself a candidate, and does not sieve by p", async () => {
    const slices = [...primesBetween(11n, 400n)].map((p) => ({ p, firstK: 1n, lastK: min(700n, lastPossibleK(p)) }));
    expect(await search(backend, slices, 0)).toEqual(referenceWitnesses(slices, 0, SALT));
    const deep = [{ p: 131n, firstK: 10n ** 6n, lastK: 10n ** 6n + 30_000n }];
    expect(await search(backend, deep, 0)).toEqual(referenceWitnesses(deep, 0, SALT));
  });

  test("matches the reference on slices of any short length", async () => {
    const property = fc.asyncProperty(fc.bigInt(1n, 10n ** 6n), fc.bigInt(0n, 900n), async (firstK, extra) => {
      const slices = [{ p: 100_000_007n, firstK, lastK: firstK + extra }];
      expect(await search(backend, slices, 0)).toEqual(referenceWitnesses(slices, 0, SALT));
    });
    await fc.assert(property, { seed: 2, numRuns: 30 });
  });

  test("finds the same witnesses however a slice is split into classes and segments", async () => {
    // Only a slice this long has 420 classes, but qemu takes ten seconds over it.
    const span = title.startsWith("NEON") ? 4_000_000n : 120_000_000n;
    const [p, firstK] = [7027303n, 2212102872n - span / 2n];
    const lastK = firstK + span;
    const cut = (length) =>
      Array.from({ length: Number((lastK - firstK) / length) + 1 }, (_, index) => {
        const start = firstK + BigInt(index) * length;
        return { p, firstK: start, lastK: min(lastK, start + length - 1n) };
      });
    const whole = await search(backend, [{ p, firstK, lastK }], 12);
    expect(whole).toContainEqual({ p, k: 2212102872n });
    const expected = Number(span) / Math.log(2 * Number(p * firstK)) / 2 ** 12;
    expect(whole.length).toBeGreaterThan(expected - 3 * Math.sqrt(expected));
    expect(await search(backend, cut(span / 7n), 12)).toEqual(whole);
    expect(await search(backend, cut(span / 30n + 37n), 12)).toEqual(whole);
  });

  test("strikes the multiples of the primes up to its depth, and nothing else", async () => {
    const { p, firstK, length, least } = SIEVED;
    const slices = [{ p, firstK, lastK: firstK + BigInt(length - 1) }];
    const survivors = (await backend.findHits({ slices, witnessBits: 0, salt: SALT }, () => {})).map(({ k }) =>
      Number(k - firstK),
    );
    const depth = survivors.reduce((sofar, offset) => Math.min(sofar, least[offset]), Number.POSITIVE_INFINITY);
    expect(depth).toBeGreaterThan(4096);
    expect(new Set(survivors).size).toBe(survivors.length);
    expect(survivors.length).toBe(least.reduce((count, factor) => count + Number(factor >= depth), 0));
  });

  test("runs a batch that ends inside a vector", async () => {
    const kernel = {
      name: "scale",
      fieldCount: 2,
      build: (code, item) => item.write(1, code.lowBits(code.multiply(item.read(0), item.table(code.add(1, 0))), 32)),
    };
    const inputs = Array.from({ length: 4001 }, (_, index) => index);
    const fields = Uint32Array.from([...inputs, ...inputs]);
    await backend.runBatch(kernel, fields, Uint32Array.of(0, 7));
    expect([...fields]).toEqual([...inputs, ...inputs.map((n) => 7 * n)]);
  });
});

const machineNamed = (name) => NATIVE_MACHINES.find(({ info }) => info.detail === `native C, ${name}`);

test.each([
  ["30-bit limbs", WASM_MACHINE, () => true],
  ["52-bit limbs", machineNamed("AVX-512 IFMA"), ({ bits }) => bits <= 76],
  ["doubles", machineNamed("AVX2"), ({ floatDigits }) => floatDigits],
])("in %s, no fault after the ladder loses a factor and keeps the witnesses", async (_, { open }, isWanted) => {
  onTestFinished(() => {
    printed.edit = (source) => source;
  });
  const machine = await open();
  const kernels = await compileFaultyVerdicts(machine, layoutsOf(machine.target).filter(isWanted), 3, SALT);
  expect(kernels.length).toBeGreaterThan(1);
  for (const { layout, faults, hitsOf } of kernels) {
    // Each run of candidates starts at a factor.
    const runs = KNOWN_FACTORS.filter(
      ([p, q]) =>
        q > 1n << BigInt(layout.leastBits ?? 0) && q + 2n * p * BigInt(CANDIDATES) < 1n << BigInt(layout.bits),
    )
      .slice(-6)
      .map(([p, q]) => ({ p, firstK: q / (2n * p) }));
    const hitsUnder = (fault) => runs.map(({ p, firstK }) => hitsOf(p, firstK, fault));
    const honest = runs.map(({ p, firstK }) =>
      [...Array(CANDIDATES).keys()].filter((offset) => {
        const candidate = { p, k: firstK + BigInt(offset) };
        return isHit(divisorOf(candidate), residueOf(candidate), 3, SALT);
      }),
    );
    expect(hitsUnder(0)).toEqual(honest);
    let harmful = 0;
    for (const [number, fault] of faults.entries()) {
      const hits = hitsUnder(number).map((offsets) => new Set(offsets));
      const factorsLost = hits.filter((offsets) => !offsets.has(0)).length / runs.length;
      const lost = honest.flatMap((offsets, run) => offsets.filter((offset) => offset > 0 && !hits[run].has(offset)));
      harmful += Number(factorsLost > 0);
      // A fault that depends on the data may hit one of six factors by chance, so the shares agree only roughly.
      const share = lost.length / honest.flat().length;
      expect(share, `${nameOfLayout(layout)}: ${fault}`).toBeGreaterThanOrEqual(factorsLost / 8);
    }
    expect(harmful).toBeGreaterThan(faults.length / 4);
  }
});

test("a slice longer than a piece loses nothing at the seam", async () => {
  const backend = await openCpuBackend();
  const [p, factorK, pieceLength] = [7027303n, 2212102872n, 990_904_320n];
  const firstK = max(1n, factorK - pieceLength);
  const found = await search(backend, [{ p, firstK, lastK: factorK + 10n }], 30);
  expect(found.filter(({ k }) => k === factorK)).toHaveLength(1);
});

test("by default, native code runs", async () => {
  expect((await openCpuBackend()).info.target).toBe("native");
});

test("without a compiler, WASM runs and says why", async () => {
  const { info } = await openCpuBackend({ compiler: "mfleet-no-such-compiler" });
  expect(info).toMatchObject({ target: "wasm", detail: expect.stringMatching(/mfleet-no-such-compiler.*ENOENT/) });
});

describe("one changed limb operation", () => {
  const cache = mkdtempSync(join(tmpdir(), "mfleet-cache-"));
  beforeAll(() => void vi.stubEnv("XDG_CACHE_HOME", cache));
  afterAll(() => {
    printed.edit = (source) => source;
    vi.unstubAllEnvs();
    rmSync(cache, { recursive: true });
  });

  /** The last one before the ladder's last `store`. Any later one belongs to the hash. */
  const replaceLast = (source, pattern, replacement, store) => {
    const index = source.lastIndexOf(pattern, source.lastIndexOf(store));
    return index < 0 ? source : source.slice(0, index) + replacement + source.slice(index + pattern.length);
  };

  // A ladder's last product is in one of its two kinds of step, and reaches only two of its four or eight lanes.
  test.each(layoutsOf(WASM_TARGET).map(nameOfLayout))("fails the self-test of WASM, in kernel %s", async (name) => {
    printed.edit = (source) =>
      source
        .split(/(?=\(func )/)
        .map((routine) =>
          routine.includes(`"test_${name}"`)
            ? replaceLast(routine, "i64x2.extmul_high", "i64x2.extmul_low", "v128.store")
            : routine,
        )
        .join("");
    const backend = await openCpuBackend({ compiler: "none" });
    for (const seed of "abcde") {
      const selfTest = testFactoring(backend, () => {}, seed);
      await expect(selfTest).rejects.toThrow(/self-test failed/);
    }
  });

  test("in a narrower native kernel keeps it out of the cache, and a slower one finds the factors", async () => {
    const compiler = "cc -march=native -mno-avx512f";
    const warnings = [];
    printed.edit = (source) =>
      source.includes("test_2xfloat_76") ? source.replace(/ \/ \(doubles\)/g, " * (doubles)") : source;
    const backend = await openCpuBackend({ compiler }, new Throttle(), (warning) => warnings.push(warning));
    const cached = readdirSync(join(cache, "mfleet"));
    const slices = [{ p: 66362159n, firstK: 1n << 46n, lastK: (1n << 46n) + 3000n }];
    expect(await search(backend, slices, 1)).toEqual(referenceWitnesses(slices, 1, SALT));
    expect(warnings).toEqual([expect.stringMatching(/2xfloat_76 gives way to a slower one: self-test failed/)]);
    expect(readdirSync(join(cache, "mfleet"))).toEqual(cached);
    rmSync(join(cache, "mfleet"), { recursive: true });
  });

  test("keeps native code out of use and out of the cache", async () => {
    printed.edit = (source) => replaceLast(source, "= multiply(", "= 2 * multiply(", "stored_lanes64);");
    const { info } = await openCpuBackend({ compiler: "cc -march=native -mno-avx512f" });
    expect(info).toMatchObject({ target: "wasm", detail: expect.stringMatching(/self-test failed/) });
    expect(readdirSync(join(cache, "mfleet"))).toEqual([]);
  });
});
