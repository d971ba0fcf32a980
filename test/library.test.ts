import { isPrime as isPrimeReference } from "@mfleet/math";
import { afterAll, describe, expect, test, vi } from "vitest";
import { factor, factorize, InputError, isPrime, order, perfect, pow2mod, prp } from "../dist/library.js";
import { removeScratchDirs, scratchDir } from "./testing/mfleet.ts";

afterAll(removeScratchDirs);

const CPU = { device: "cpu", threads: 1 };
const M67 = { exponents: { from: 67, to: "M67" }, bits: { from: 1n, to: 40 } };

test("perfect hunts a range or a list, and refuses one past the limit", async () => {
  expect(await perfect({ exponents: ["M127", { from: 5, to: 6 }, 11n], ...CPU })).toEqual([
    { exponent: 5n, digits: 3 },
    { exponent: 127n, digits: 77 },
  ]);
  expect(await perfect({ exponents: { from: 100, to: 110n }, ...CPU })).toEqual([{ exponent: 107n, digits: 65 }]);
  await expect(async () => perfect({ exponents: { from: 2, to: 2e9 } })).rejects.toThrow(InputError);
});

describe("factor", () => {
  test("gives bigints, reports its end, and finds a finished search in its folder", async () => {
    const [onProgress, data] = [vi.fn(), scratchDir()];
    const factors = [{ exponent: 67n, factor: 193707721n }];
    const search = { exponents: M67.exponents, k: { from: 1, to: 2e6 }, data, ...CPU };
    expect(await factor(search)).toEqual(factors);
    expect(await factor({ ...search, onProgress })).toEqual(factors);
    expect(onProgress).toHaveBeenLastCalledWith(
      expect.objectContaining({ id: "1", state: "done", share: 1, found: 1 }),
    );
  });

  test("takes a list of primes and ranges in any order, and a duty", async () => {
    const search = { exponents: ["M43", 11n, { from: 28, to: 30 }, 11], k: { from: 1, to: 5 }, duty: 90, ...CPU };
    const found = (await factor(search)).map(({ exponent, factor }) => `${exponent},${factor}`);
    expect(found).toEqual(["11,23", "11,89", "29,233", "43,431"]);
    await expect(factor({ ...search, exponents: [11, 15] })).rejects.toThrow(
      "exponents.1: the exponent 15 is not prime",
    );
    await expect(factor({ ...search, duty: 0 })).rejects.toThrow(InputError);
  });

  test("takes a form", async () => {
    const search = { form: "wagstaff", exponents: { from: 29, to: 29 }, bits: { from: 1, to: 10 } };
    expect(await factor({ ...search, ...CPU })).toEqual([{ exponent: 29n, factor: 59n }]);
  });

  test("rejects with what onProgress throws", async () => {
    const onProgress = () => expect.unreachable("mine");
    await expect(
      factor({ ...M67, bits: { from: 1, to: 20 }, exponents: { from: 11, to: 11 }, ...CPU, onProgress }),
    ).rejects.toThrow("mine");
  });
});

test("the number operations answer in order", async () => {
  const numbers = Array.from({ length: 20_000 }, (_, n) => BigInt(n));
  const shares = [];
  const onProgress = ({ share }) => shares.push(share);
  expect(await isPrime(numbers, { ...CPU, onProgress })).toEqual(numbers.map(isPrimeReference));
  expect(shares).toEqual([2 ** 14 / 20_000, 1]);
  expect(await pow2mod([67, "1e1"], { modulus: 193707721n, ...CPU })).toEqual([1n, 1024n]);
  expect(await order([2047, "2^67-1"], { ...CPU, effort: 2 ** 20 })).toEqual([11n, 67n]);
  const factors = [
    { prime: 2n, power: 2 },
    { prime: 3n, power: 1 },
  ];
  expect(await factorize([12], CPU)).toEqual([{ factors, cofactor: 1n }]);
});

test("a signal ends a call with its reason", async () => {
  const stop = new AbortController();
  const endless = factorize([(2n ** 61n - 1n) * (2n ** 64n - 59n)], { ...CPU, effort: 2 ** 40, signal: stop.signal });
  setTimeout(() => stop.abort("enough"), 500);
  await expect(endless).rejects.toBe("enough");
  await expect(factor({ ...M67, signal: stop.signal })).rejects.toBe("enough");
});

test.each([
  [() => factor(), /give an object of exponents, bits/],
  [() => factor({ ...M67, stopafter: "level" }), /no option "stopafter"/],
  [() => factor({ ...M67, bits: { from: 1, to: 129 } }), /bits.to: 129 is past the limit/],
  [() => factor({ ...M67, exponents: { from: 15, to: 15 } }), /15 is not prime/],
  [() => factor({ ...M67, exponents: { from: 3, to: 2 ** 60 } }), /lost digits/],
  [() => factor({ ...M67, device: "abacus" }), /abacus/],
  [() => isPrime("2047"), /give an array/],
  [() => isPrime([2 ** 61 - 1]), /may have lost digits/],
  [() => isPrime([1.5]), /1\.5/],
  [() => order([10]), /10 is even/],
  [() => pow2mod([1]), /give the option modulus/],
  [() => prp({ exponents: { from: 1063, to: 1063 }, cofactor: true }), /cofactor needs a ledger/],
])("bad input is an InputError (%#)", async (call, cause) => {
  const error = await call().catch((error) => error);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(cause);
});
