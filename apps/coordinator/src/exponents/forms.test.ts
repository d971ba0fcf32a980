import { openEngine } from "@mfleet/engine";
import { MERSENNE, WAGSTAFF } from "@mfleet/math";
import { afterAll, afterEach, expect, test } from "vitest";
import {
  bits,
  closeCoordinators,
  linesOf,
  open,
  range,
  rangeOnRecord,
  run,
  specOf,
  submit,
} from "../testing/searches.ts";

const engine = await openEngine({ device: "cpu", threads: 1 });
afterEach(closeCoordinators);
afterAll(() => engine.close());

const SWEEP = { exponents: range(2, 3000), bits: bits(1, 26) };
const WAGSTAFF_SWEEP = { ...SWEEP, form: "wagstaff" };
const ALL = { from: 0n, to: 3000n };

test("what is known of one form says nothing of the other, in either order", async () => {
  const settings = { recheckShare: 1 };
  const [first, second] = [await open({ engine, settings }), await open({ engine, settings })];
  const skipping = { skipKnown: true, skipSearched: true };
  const answers = async (coordinator, sweeps) => {
    const found = {};
    for (const sweep of sweeps) {
      const { id, state } = await run(coordinator, { ...sweep, ...skipping });
      const form = sweep.form ? WAGSTAFF : MERSENNE;
      found[form.name] = [state, await linesOf(coordinator, id), await rangeOnRecord(coordinator, ALL, form)];
    }
    return found;
  };
  const found = await answers(first, [SWEEP, WAGSTAFF_SWEEP]);
  expect(await answers(second, [WAGSTAFF_SWEEP, SWEEP])).toEqual(found);
  expect(found.wagstaff[1].slice(0, 4)).toEqual(["29,59", "29,3033169", "37,1777", "37,25781083"]);
  expect(first.exponents.get(11n, WAGSTAFF)).toMatchObject({ form: "wagstaff", state: "prime", bits: 128 });
  expect(first.exponents.get(11n).state).toBe("factored");
  expect(first.exponents.latestFactors(1)[0].form).toBe("wagstaff");
  expect(first.workers.fleet().workersQuarantined).toBe(0);
});

test("deepens only what Wagstaff numbers lack, and begins at 3", async () => {
  const coordinator = await open({ engine });
  await run(coordinator, { ...SWEEP, bits: bits(1, 28) });
  await run(coordinator, { ...WAGSTAFF_SWEEP, bits: bits(1, 20) });
  const deepened = await run(coordinator, { kind: "deepen", form: "wagstaff", exponents: SWEEP.exponents, toBits: 26 });
  expect(deepened.summary).toBe("open Wagstaff exponents 2..3000, to 26 bits");
  const plain = await open({ engine });
  const { id } = await run(plain, { ...WAGSTAFF_SWEEP, stopAfter: "level" });
  const deep = (await linesOf(plain, id)).filter((row) => row.split(",")[1] > 2 ** 20);
  expect(await linesOf(coordinator, deepened.id)).toEqual(deep);
  expect((await linesOf(coordinator, deepened.id, "survivors")).slice(0, 3)).toEqual(["3", "5", "7"]);
  expect(() => coordinator.exponents.get(2n, WAGSTAFF)).toThrow("begin at the exponent 3");
  expect(() => specOf({ ...WAGSTAFF_SWEEP, exponents: range(2) })).toThrow("begin at the exponent 3");
});

test("a quarantine takes back the depth of a deleted Wagstaff search", async () => {
  const coordinator = await open({ engine });
  const { id } = await run(coordinator, { form: "wagstaff", exponents: range(1000003), bits: bits(1, 36) });
  await coordinator.searches.delete(id);
  expect(coordinator.exponents.get(1000003n, WAGSTAFF).bits).toBe(36);
  coordinator.workers.quarantine(coordinator.workers.list()[0].id);
  expect(coordinator.exponents.get(1000003n, WAGSTAFF).bits).toBe(0);
});

test("naming the default form is the same search, and the other form is not", async () => {
  const coordinator = await open();
  const idOf = (form) => submit(coordinator, { ...SWEEP, form }, { reuse: true });
  expect([undefined, "mersenne", "wagstaff"].map(idOf)).toEqual(["1", "1", "2"]);
});
