/** What `mfleet bench` times: the product's own searches and batches, which it can make any size. */
import { randomFillSync } from "node:crypto";
import { withLocalService } from "@mfleet/coordinator";
import { type Engine, findCycles, findOrders, stepThreadsOf, testPrimality } from "@mfleet/engine";
import { lastKBelow, primesBetween } from "@mfleet/math";
import { LEAST_THREADED_EXPONENT, parseInput, SearchSpec } from "@mfleet/protocol";
import { CSV_PATTERN, cycleText } from "../output/cycle-text.ts";
import type { WorkloadName } from "./names.ts";

export interface Done {
  readonly count: number;
  readonly ghzDays?: number;
  /** From work that times itself. */
  readonly seconds?: number;
  readonly cpuSeconds?: number;
}

export interface Workload {
  readonly unit: string;
  /** Whether the engine does such work. By default it does. */
  suits?(engine: Engine): boolean;
  /** Makes the inputs, untimed, and returns the work. Its length is in proportion to `size`, and 1 is brief. */
  prepare(engine: Engine): (size: number) => Promise<Done>;
}

/** The exponent that GIMPS programs customarily time. */
const EXPONENT = 66362159n;

const range = (from: bigint, to: bigint): object => ({ from: `${from}`, to: `${to}` });

/** Planned, sieved, tested, verified and recorded as by `mfleet factor`. */
function searching(specFor: (size: number) => object): Workload {
  return {
    unit: "k",
    prepare: (engine) => (size) =>
      // One unit drawn for a second run would be much of so short a search.
      withLocalService({ engine, settings: { recheckShare: 0 } }, async (service) => {
        const { search } = await service.searches.submit(parseInput(SearchSpec, { kind: "factor", ...specFor(size) }));
        const { state, error, progress } = await service.follow(search.id, () => {});
        if (state !== "done") throw new Error(`the benchmark's search ended as ${state}: ${error}`);
        return { count: Number(progress.work), ghzDays: progress.ghzDays };
      }),
  };
}

/** The top of the bit level, or the whole level of neighbouring exponents where one is too short. */
function deep(bits: number): Workload {
  const lastK = lastKBelow(EXPONENT, bits);
  return searching((size) => {
    const length = BigInt(size) << 22n;
    if (length < lastK / 2n) return { exponents: range(EXPONENT, EXPONENT), k: range(lastK - length + 1n, lastK) };
    // One number in 18 is prime there.
    return { exponents: range(EXPONENT, EXPONENT + (36n * length) / lastK), bits: { from: bits - 1, to: bits } };
  });
}

function repeating(count: number, batch: () => Promise<unknown>): (size: number) => Promise<Done> {
  return async (size) => {
    for (let round = 0; round < size; round++) await batch();
    return { count: size * count };
  };
}

/** On as many threads as a test of that exponent gets. */
const squaring = (p: number): Workload => ({
  unit: "squarings",
  suits: (engine) => stepThreadsOf(engine) !== undefined,
  prepare: (engine) => async (size) => {
    const [count, threads] = [size * Math.ceil(1e7 / p), p < LEAST_THREADED_EXPONENT ? 1 : engine.threads];
    return { count, ...(await engine.run("timeSquarings", { p, count, threads })) };
  },
});

export const WORKLOADS: Record<WorkloadName, Workload> = {
  "deep-60": deep(60),
  "deep-74": deep(74),
  "deep-80": deep(80),
  "deep-95": deep(95),
  "deep-127": deep(127),
  shallow: searching((size) => ({
    exponents: range(10n ** 8n, 10n ** 8n + 5000n * BigInt(size)),
    k: range(1n, 10_000n),
  })),
  cycles: {
    unit: "divisors",
    prepare: (engine) => async (size) => {
      let count = 0;
      const divisors = { from: 10n ** 9n, to: 10n ** 9n + 200_000n * BigInt(size) };
      for await (const run of findCycles(engine, divisors)) {
        // Printing is part of the job; only the write is left out.
        cycleText(run, CSV_PATTERN);
        count += run.cycles.length;
      }
      return { count };
    },
  },
  orders: {
    unit: "primes",
    prepare(engine) {
      const primes = [...primesBetween(2n ** 62n - 400_000n, 2n ** 62n)];
      return repeating(primes.length, () => findOrders(engine, primes));
    },
  },
  primality: {
    unit: "numbers",
    prepare(engine) {
      const numbers = randomFillSync(new BigUint64Array(2 ** 19)).map((n) => n | (2n ** 63n + 1n));
      return repeating(numbers.length, () => testPrimality(engine, numbers));
    },
  },
  "square-110503": squaring(110_503),
  "square-1257787": squaring(1_257_787),
  "square-13466917": squaring(13_466_917),
  "square-136279841": squaring(136_279_841),
};
