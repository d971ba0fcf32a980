import { toValue } from "@mfleet/codegen";
import { nameOfLayout, STRIP } from "@mfleet/kernels";
import { describe, expect, onTestFinished, test } from "vitest";
import { testFactoring } from "../factor/self-test.ts";
import { witnessesOn } from "../factor/witnesses.ts";
import { goOn, openGpu, RUNTIMES, withEdit } from "./testing/open-gpu.ts";

const M43 = { slices: [{ p: 43n, firstK: 1n, lastK: 200n }], witnessBits: 30, salt: 1 };
const ENDLESS = { slices: [{ p: 66_362_159n, firstK: 1n << 46n, lastK: 1n << 47n }], witnessBits: 30, salt: 1 };

const factorsOfM43 = async (backend) => (await witnessesOn(backend, M43, goOn)).map(({ k }) => 86n * k + 1n);
const withoutProduct = (statement) => ({ ...statement, operands: statement.operands.with(0, toValue(0)) });

describe.each(RUNTIMES)("%s", (runtime) => {
  async function open(mutate) {
    const backend = await openGpu(runtime, { mutate });
    onTestFinished(() => backend.close());
    return backend;
  }

  const isSumOfProducts = ({ operation, operands }) =>
    /^multiplyAdd/.test(operation) && operands[2].name !== "constant";
  /** A step of the ladder is the innermost loop with products. */
  const inStep = (shader) => {
    const loops = (body) =>
      body.flatMap((each) => [...(each.kind === "loop" ? [each] : []), ...loops(each.body ?? [])]);
    const step = loops(shader.body).findLast(({ body }) => body.some(isSumOfProducts));
    return (statement) => isSumOfProducts(statement) && step.body.includes(statement);
  };
  test.each([
    ["a candidate", () => isSumOfProducts, 1],
    ["the ladder", inStep, -1],
    ["the hash", () => isSumOfProducts, -1],
  ])("one product that is left out, in %s, fails the self-test", async (_, among, nth) => {
    // Only the narrowest kernel has the fault, so the driver's cache serves for the others.
    const backend = await open((shader, name) =>
      name.startsWith(`test ${nameOfLayout(backend.layouts[0])} `)
        ? withEdit(shader, among(shader), withoutProduct, nth)
        : shader,
    );
    await expect(testFactoring(backend, goOn, runtime)).rejects.toThrow("self-test failed");
  });

  const isStripWrite = ({ kind, array }) => kind === "write" && array.name === "strips";
  test.each(["firstQ3", "twoP2", "doublingsSecond", "pInverse", "wrongMod8", "firstRoot", "firstWord"])(
    "a strips pass that leaves every %s at 0 fails the self-test",
    async (field) => {
      const place = STRIP.fields.indexOf(field);
      const zeroed = (write) => ({ ...write, values: write.values.with(place % 4, toValue(0)) });
      const backend = await open((shader, name) =>
        name === "strips" ? withEdit(shader, isStripWrite, zeroed, place >> 2) : shader,
      );
      await expect(testFactoring(backend, goOn, runtime)).rejects.toThrow(/self-test failed|did not do all its work/);
    },
  );

  test("a shader that does not compile is one line with the log behind it, and the next call starts afresh", async () => {
    const damage = [{ kind: "assign", variable: { name: "undeclared", min: 0n, max: 1n }, value: toValue(1) }];
    const backend = await open((shader) => ({ ...shader, body: [...shader.body, ...damage.splice(0)] }));
    const error = await factorsOfM43(backend).catch((reason) => reason);
    expect(error.message).toMatch(/^the GPU failed: [^\n]*undeclared[^\n]*$/);
    expect(error.cause).toContain("undeclared");
    expect(await factorsOfM43(backend)).toEqual([431n, 9_719n]);
  });

  test.each([
    ["strips", "strips"],
    ["roots", "sieve roots"],
    ["sieve", "segments"],
    ["test", "candidates"],
  ])("a %s pass that leaves work undone is an error", async (pass, what) => {
    // The later passes go too, as they must not run on what was left unwritten.
    const passes = ["strips", "roots", "sieve", "test"];
    const isLeftOut = (name) => passes.slice(passes.indexOf(pass)).some((each) => name.startsWith(each));
    const backend = await open((shader, name) => (isLeftOut(name) ? { ...shader, body: [] } : shader));
    await expect(factorsOfM43(backend)).rejects.toThrow(new RegExp(`did not do all its work: 0 of \\d+ ${what}`));
  });

  test("closing fails the calls that are open", async () => {
    const backend = await open();
    await Promise.all([expect(backend.findHits(ENDLESS, goOn)).rejects.toThrow("closed"), backend.close()]);
  });
});
