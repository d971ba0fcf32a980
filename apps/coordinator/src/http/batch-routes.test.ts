import { expect, onTestFinished, test } from "vitest";
import { openTestApp, openTestCoordinator } from "./testing/test-app.ts";

const { get, post } = await openTestApp();
const rowsOf = async (path, body) => (await post(path, body)).json().rows;

/** Two primes near 2^61, which no allowed effort splits. */
const HARD = `${(2n ** 61n - 1n) * (2n ** 61n - 31n)}`;

test("each batch is answered in the order given", async () => {
  expect(await rowsOf("/isprime", { numbers: [2047, "2^89-1"] })).toEqual([
    { n: "2047", prime: false },
    { n: "618970019642690137449562111", prime: true },
  ]);
  expect(await rowsOf("/pow2mod", { modulus: "1000", exponents: ["10", 0] })).toEqual([
    { exponent: "10", residue: "24" },
    { exponent: "0", residue: "1" },
  ]);
  expect(await rowsOf("/factorize", { numbers: ["1452"], bound: 2, effort: 0 })).toEqual([
    { n: "1452", factors: [{ prime: "2", power: 2 }], cofactor: "363", complete: false },
  ]);
  expect(await rowsOf("/order", { numbers: [HARD, "2047"], effort: 1000 })).toEqual([
    { n: HARD, order: "unresolved" },
    { n: "2047", order: "11" },
  ]);
  expect((await get("/cycles/1e9+1")).json()).toEqual({ divisor: "1000000001", cycle: "525780" });
});

test.each([
  ["/order", { numbers: ["7", "12"] }, "numbers.1: 12 is even"],
  ["/order", { numbers: ["7"], effort: 2 ** 18 + 1 }, "effort"],
  ["/isprime", { numbers: ["2^128"] }, "128 bits"],
  ["/isprime", { numbers: [2 ** 60] }, "2^53"],
  ["/isprime", { numbers: Array(1001).fill("7") }, "at most 1000"],
  ["/pow2mod", { modulus: "0", exponents: ["1"] }, "modulus: 0"],
  ["/factorize", { numbers: ["0"] }, "numbers.0: 0"],
])("%s refuses bad input with its cause (%#)", async (path, body, cause) => {
  const response = await post(path, body);
  expect([response.statusCode, response.json().error]).toEqual([400, expect.stringContaining(cause)]);
});

test("other requests are answered while batches wait, and one batch too many is refused", async () => {
  let release = () => {};
  const released = new Promise((resolve) => {
    release = resolve;
  });
  onTestFinished(() => release());
  const { engine } = await openTestCoordinator();
  const held = await openTestApp({ engine: () => released.then(engine) });
  const batches = Array.from({ length: 17 }, () => held.post("/isprime", { numbers: ["7"] }));
  expect((await Promise.race(batches)).statusCode).toBe(429);
  expect((await held.get("/searches")).statusCode).toBe(200);
  release();
  expect((await Promise.all(batches)).filter(({ statusCode }) => statusCode === 200)).toHaveLength(16);
  expect((await held.post("/isprime", { numbers: ["7"] })).statusCode).toBe(200);
});
