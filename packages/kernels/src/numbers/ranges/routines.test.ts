import { Code, upTo, WASM_TARGET } from "@mfleet/codegen";
import { powMod, primesBelow } from "@mfleet/math";
import { expect, test } from "vitest";
import { MemoryMap } from "../../cpu/memory.ts";
import { FLOAT_FIELD_BITS, proveFloatField } from "../float-field.ts";
import { ProvenArray } from "./arrays.ts";
import { WIEFERICH_PRIMES } from "./cycle-routines.ts";
import { RANGE_SIEVE_END, RANGE_SIEVE_PRIMES } from "./memory.ts";

test("the sieve's primes are counted right, and just two of them have a square with their own cycle", () => {
  const primes = Array.from(primesBelow(RANGE_SIEVE_END).subarray(1), BigInt);
  expect(primes).toHaveLength(RANGE_SIEVE_PRIMES);
  const repeating = primes.filter((prime) => powMod(2n, prime - 1n, prime ** 2n) === 1n);
  expect(repeating.map(Number)).toEqual(WIEFERICH_PRIMES);
  expect(repeating.filter((prime) => powMod(2n, prime - 1n, prime ** 3n) === 1n)).toEqual([]);
});

test("an index or a value that could pass its array stops the generator", () => {
  const [code, array] = [new Code(WASM_TARGET), new ProvenArray(new MemoryMap(), 8, 32, upTo(5))];
  expect(array.load(code, code.input("index", upTo(7))).max).toBe(5n);
  expect(() => array.load(code, code.input("index", upTo(8)))).toThrow("passes its array");
  expect(() => array.store(code, 0, 6)).toThrow("bounds");
});

test("products in one double are proven to their width, and no further", () => {
  expect(() => proveFloatField(FLOAT_FIELD_BITS)).not.toThrow();
  expect(() => proveFloatField(FLOAT_FIELD_BITS + 1)).toThrow("passes");
});
