/** `npm run test:intel`, which makes Intel's runtime for CPUs the only OpenCL in sight. */
import { expect, test } from "vitest";
import { DEEP_FACTOR, orderOfTwo, primesBetween } from "../packages/math/src/index.ts";
import { digestOf, MAIN_JOB } from "./testing/cases.ts";
import { csvLines } from "./testing/mfleet.ts";

const rowsOf = async (command) => (await csvLines(`${command} --device opencl`)).slice(1);

test("OpenCL is Intel's", async () => {
  const devices = (await csvLines("devices")).filter((line) => line.startsWith("opencl"));
  expect(devices).toEqual([expect.stringContaining("Intel(R) OpenCL")]);
});

test("it passes the self-test", async () => {
  expect(await rowsOf("selftest")).toEqual([expect.stringMatching(/passed$/)]);
});

test("it finds the factors of many exponents, and a deep one", async () => {
  expect(digestOf(await rowsOf(MAIN_JOB.command))).toBe(MAIN_JOB.digest);
  const [p, q] = DEEP_FACTOR;
  const k = q / (2n * p);
  expect(await rowsOf(`factor ${p} --k ${k - 10n ** 9n}..${k + 10n ** 9n}`)).toEqual([`${p},${q}`]);
});

test.each([39n, 63n, 70n])("it finds the orders of primes past 2^%i", async (bits) => {
  const primes = [...primesBetween(1n << bits, (1n << bits) + 500n)];
  expect(await rowsOf(`order ${primes.join(" ")}`)).toEqual(primes.map((prime) => `${prime},${orderOfTwo(prime)}`));
});
