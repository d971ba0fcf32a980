import { afterAll, expect, test } from "vitest";
import { connect, InputError } from "../dist/library.js";
import { digestOf, MAIN_JOB } from "./testing/cases.ts";
import { killChildren } from "./testing/child.ts";
import { removeScratchDirs, startServer } from "./testing/mfleet.ts";

const token = "a-token-that-is-long-enough";
const server = await startServer({ env: { MFLEET_TOKEN: token, MFLEET_DEVICE: "cpu", MFLEET_THREADS: "1" } });
const client = await connect(server.url, { token });
afterAll(() => killChildren().then(removeScratchDirs));

const ENDLESS = { exponents: { from: 66362159n, to: 66362159n }, bits: { from: 70, to: 100 } };

function abortingAtOnce() {
  const [stop, ids] = [new AbortController(), []];
  return { ids, options: { signal: stop.signal, onProgress: ({ id }) => ids.push(id) && stop.abort("enough") } };
}

test("a client runs the main job", async () => {
  const { exponents, bits } = MAIN_JOB.spec;
  const factors = await client.factor({ exponents, bits });
  expect(digestOf(factors.map(({ exponent, factor }) => `${exponent},${factor}`))).toBe(MAIN_JOB.digest);
  expect(factors[0].factor).toBeTypeOf("bigint");
});

test("a client hunts", async () => {
  expect(await client.perfect({ exponents: { from: 60, to: 70 } })).toEqual([{ exponent: 61n, digits: 37 }]);
});

test("giving up on factor cancels its search", async () => {
  const { ids, options } = abortingAtOnce();
  await expect(client.factor({ ...ENDLESS, ...options })).rejects.toBe("enough");
  expect((await client.status(ids[0])).state).toBe("cancelled");
});

test("giving up on results does not, and a cancelled search gives none", async () => {
  const { id } = await client.submit(ENDLESS);
  await expect(client.results(id, abortingAtOnce().options)).rejects.toBe("enough");
  expect((await client.status(id)).state).toMatch(/queued|running/);
  expect((await client.cancel(id)).state).toBe("cancelled");
  await expect(client.results(id)).rejects.toThrow(`search ${id} is cancelled`);
});

test("a refusal is an InputError in the library's words", async () => {
  const { id } = await server.json("/searches", { kind: "cycles", divisors: { from: 1, to: 9 } });
  await expect(client.results(id)).rejects.toThrow(new InputError(`search ${id} gives divisor and cycle, not factors`));
  await expect(client.status("999")).rejects.toThrow(new InputError("there is no search 999"));
  const stranger = await connect(server.url);
  await expect(stranger.status(id)).rejects.toThrow("the server wants its token: set the option token to it");
});
