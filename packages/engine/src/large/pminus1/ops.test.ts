import { bytesOfResidue, powMod, primeSegments, productOf, residueOfBytes, stage1Factors } from "@mfleet/math";
import { beginPminus1, pminus1Procedure } from "@mfleet/searches";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Faulty } from "../workbench.ts";
import { certifiedGcd } from "./gcd.ts";
import answer from "./gcd-main.ts";
import { extend, stage1, stage2 } from "./ops.ts";
import { giantsOf, pairings, shapeFor } from "./pairing.ts";
import { watchedBench } from "./testing/benches.ts";

const p = 257;
const M = 2n ** 257n - 1n;
const exponentOf = (b1) => 2n * 257n * productOf([...stage1Factors(1, b1)]);
const bytes = (value) => bytesOfResidue(value, p);
const powerAt = (b1, low = 0) => powMod(3n, exponentOf(b1) >> BigInt(low), M);
const primesOf = (from, to) => [...primeSegments(from, to)].flat();

async function run(op, step, inputs, watching) {
  const watched = watchedBench(p, watching);
  const { residues } = await op({ p, ...step }, inputs.map(bytes), watched.bench);
  return { ...watched, value: residueOfBytes(residues[0]), faults: watched.bench.faults };
}

/** Runs a step with a fault after each operation in turn. Gives the operations whose fault changed the result. */
async function unseenFaults(op, step, inputs) {
  const { value, writings } = await run(op, step, inputs);
  const unseen = [];
  for (const [faultAt, name] of writings.entries()) {
    if ((await run(op, step, inputs, { faultAt })).value !== value) unseen.push(name);
  }
  return { unseen, writings };
}

describe("stage 1", () => {
  it("gives the plain power, however it is cut", async () => {
    const cuts = fc.tuple(fc.integer({ min: 3, max: 700 }), fc.nat(600), fc.integer({ min: 1, max: 600 }));
    await fc.assert(
      fc.asyncProperty(cuts, async ([b1, low, bits]) => {
        const first = await run(stage1, { b1, low: low + bits }, []);
        const second = await run(stage1, { b1, high: low + bits, low }, [first.value]);
        expect([second.value, first.faults, second.faults]).toEqual([powerAt(b1, low), 0, 0]);
      }),
      { seed: 1, numRuns: 30 },
    );
  });

  it.each([4, 5, 64])("carries on to a larger B1 in %i registers", async (mostRegisters) => {
    for (const [from, to] of [
      [3, 4],
      [5, 6],
      [30, 2000],
    ]) {
      const { value, mostOpened } = await run(extend, { from, to }, [powerAt(from)], { mostRegisters });
      expect(value).toBe(powerAt(to));
      expect(mostOpened).toBeLessThanOrEqual(mostRegisters);
    }
  });

  it("lets no single fault through", async () => {
    expect((await unseenFaults(stage1, { b1: 40, low: 0 }, [])).unseen).toEqual([]);
    expect((await unseenFaults(stage1, { b1: 90, high: 64, low: 0 }, [powerAt(90, 64)])).unseen).toEqual([]);
    expect((await unseenFaults(extend, { from: 10, to: 110 }, [powerAt(10)])).unseen).toEqual([]);
  });

  it("adds under 10% to the bare squarings, even in the shortest step", async () => {
    const { step } = pminus1Procedure.next(beginPminus1({ p, b1: 10_000, b2: 0 }), [], 0);
    const bare = exponentOf(10_000).toString(2).length - step.low;
    expect((await run(stage1, step, [])).products / bare).toBeLessThan(1.06);
  });
});

describe("stage 2", () => {
  it("covers every prime of any range, with any room", () => {
    const ranges = fc.tuple(fc.integer({ min: 3, max: 3e5 }), fc.integer({ min: 1, max: 3e4 }), fc.nat(300));
    const examples = [[[3, 1, 0]], [[3, 500, 9]], [[7, 9000, 300]], [[1e12 - 999, 999, 50]], [[99, 6e5, 700]]];
    fc.assert(
      fc.property(ranges, ([from, span, room]) => {
        const shape = shapeFor(from, from + span, room);
        let middle = giantsOf(shape, from, from + span).first * shape.stride;
        const covered = new Set();
        for (const places of pairings(shape, from, from + span)) {
          for (const place of places) covered.add(middle - shape.babies[place]).add(middle + shape.babies[place]);
          middle += shape.stride;
        }
        expect(primesOf(from, from + span).filter((prime) => !covered.has(prime))).toEqual([]);
        expect(shape.babies.length).toBeLessThanOrEqual(Math.max(1, room));
      }),
      { seed: 1, numRuns: 60, examples },
    );
  });

  it.each([8, 12, 64])("finds a factor by its last prime, wherever that is, in %i registers", async (mostRegisters) => {
    // 535006138814359 divides M257, and this power of 3 has the order 149 modulo it.
    const q = 535006138814359n;
    const x = powMod(3n, (q - 1n) / 149n, M);
    for (const [from, to] of [
      [3, 149],
      [148, 149],
      [148, 900],
      [20, 200],
    ]) {
      const { value, mostOpened } = await run(stage2, { from, to }, [x, 5n], { mostRegisters });
      expect(value % q).toBe(0n);
      expect(value).toBe((5n * (await run(stage2, { from, to }, [x], { mostRegisters })).value) % M);
      expect(value).not.toBe(0n);
      expect(mostOpened).toBeLessThanOrEqual(mostRegisters);
    }
  });

  it("lets no single fault through, but one in the running product", async () => {
    const { unseen, writings } = await unseenFaults(stage2, { from: 10, to: 200 }, [powerAt(10), 5n]);
    expect(unseen).toEqual(["write", ...writings.filter((name) => name === "difference")]);
  });

  it("takes at most 0.85 products a prime with 4 GB at p = 13466917, whole or in its shortest steps", async () => {
    // The count does not depend on p. A register there has at most 768K doubles.
    const watching = { mostRegisters: Math.floor(4e9 / (768 * 1024 * 8)) };
    const power = { residue: "", b1: 50_000, workers: [] };
    const state = beginPminus1({ p: 13_466_917, b1: 50_000, b2: 1_250_000, kept: power });
    const first = pminus1Procedure.next(state, [], 0).step;
    const late = pminus1Procedure.next(state, [{ ...first, to: 700_000 }], 0).step;
    for (const { from, to } of [{ from: 50_000, to: 1_250_000 }, first, late]) {
      const { products } = await run(stage2, { from, to }, [3n], watching);
      expect(products / primesOf(from, to).length).toBeLessThan(0.85);
    }
  });
});

describe("the gcd", () => {
  const q = 535006138814359n;
  const honest = async (y) => answer({ p, y, b1: 3, b2: 3 });
  const gcdOf = (bench, ask) => certifiedGcd(bench, bytes(8n), [bytes(5n * q), bytes(11n)], ask);

  it("is right after any single fault of the device", async () => {
    const { bench, writings } = watchedBench(p);
    expect((await gcdOf(bench, honest)).split).toEqual({ primes: [q], rest: 1n });
    for (const faultAt of writings.keys()) {
      expect((await gcdOf(watchedBench(p, { faultAt }).bench, honest)).split.primes).toEqual([q]);
    }
  });

  it("cannot lose a factor by saying 1", async () => {
    const saysOne = async (y) => ({ ...(await honest(y)), divisor: bytes(1n), split: { primes: [], rest: 1n } });
    await expect(gcdOf(watchedBench(p).bench, saysOne)).rejects.toThrow(Faulty);
  });

  it("splits the whole number, finds no factor in a prime, and refuses what no sound run gives", () => {
    const ofZero = (exponent) => answer({ p: exponent, y: bytesOfResidue(0n, exponent), b1: 100, b2: 100 }).split;
    expect(ofZero(29)).toEqual({ primes: [233n, 1103n, 2089n], rest: 1n });
    expect(ofZero(31)).toEqual({ primes: [], rest: 1n });
    expect(ofZero(9941)).toBeUndefined();
  });
});
