import { afterEach, expect, test } from "vitest";
import { until } from "../../../test/testing/until.ts";
import { closeFleets, honest, openFleet } from "./testing/fleet.ts";

afterEach(closeFleets);

const SEARCH = { kind: "factor", exponents: { from: "110503", to: "110503" }, bits: { from: 1, to: 36 } };
const isCheck = ({ unit }) => unit.regions.some(({ from }) => from !== "110503");
const garbled = async ({ id }) => ({ id, result: "nonsense" });

test.each([
  ["garbles every unit", (job) => !isCheck(job)],
  ["garbles every check", isCheck],
])("a key that is alone and %s fails no search, which a healthy worker then finishes", async (_name, isAffected) => {
  const { coordinator, join, submit, rowsAtEnd } = await openFleet();
  const failures = new Set();
  const compute = (job, signal) => (isAffected(job) && failures.add(job.id) ? garbled(job) : honest(job, signal));
  await join("bob", "bob", { compute });
  const id = submit(SEARCH);
  await until("more failures than would end it", () => failures.size >= 6 || coordinator.searches.get(id).error);
  await join("ann");
  await rowsAtEnd(id);
  expect(coordinator.searches.get(id)).toMatchObject({ state: "done", workers: [{ name: "ann" }] });
});
