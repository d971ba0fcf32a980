import { readdirSync } from "node:fs";
import { join } from "node:path";
import { openEngine } from "@mfleet/engine";
import { proofFileOf } from "@mfleet/gimps";
import { bytesOfResidue, powMod, primesBetween } from "@mfleet/math";
import { afterAll, afterEach, expect, test } from "vitest";
import { removeScratchDirs, scratchDir } from "../../../../test/testing/mfleet.ts";
import { closeCoordinators, importText, linesOf, open, range, run, specOf, submit } from "../testing/searches.ts";

const engine = await openEngine({ device: "cpu", threads: 2 });
afterEach(closeCoordinators);
afterAll(async () => {
  await engine.close();
  removeScratchDirs();
});

function lineOf(p, prime = "prime") {
  const mersenne = (1n << p) - 1n;
  const residue = powMod(3n, mersenne - 1n, mersenne);
  const res64 = BigInt.asUintN(64, residue).toString(16).toUpperCase().padStart(16, "0");
  return `${p},${residue === 1n ? prime : "composite"},${res64}`;
}

test.each([
  ["each as one step", {}, 3n, 130n],
  ["each as a chain of short steps", { maxUnitCost: 1e5 }, 1277n, 1283n],
])("tests give BigInt's residues, %s, and leave only their proofs", async (_, settings, from, to) => {
  const dataDir = scratchDir();
  const coordinator = await open({ engine, settings, dataDir });
  const search = await run(coordinator, { kind: "prp", exponents: range(from, to) });
  const primes = [...primesBetween(from, to)];
  expect(search).toMatchObject({ state: "done", chainCount: 0, progress: { faults: 0 } });
  expect(await linesOf(coordinator, search.id)).toEqual(primes.map((p) => lineOf(p)));
  for (const p of primes) {
    const { state, provedTests } = coordinator.exponents.get(p);
    expect(provedTests).toMatchObject([{ result: state, hasProof: true }]);
    expect(readdirSync(join(dataDir, "residues", `${p}`)).length).toBeLessThanOrEqual(provedTests[0].power + 1);
  }
  await coordinator.searches.delete(search.id);
  expect(readdirSync(join(dataDir, "residues"))).toEqual([]);
  expect(coordinator.exponents.get(to === 130n ? 127n : 1279n).state).toBe("prime");
});

test("a cofactor's test holds only until another factor is known", async () => {
  const coordinator = await open({ engine });
  const cofactorAfter = async (factors) => {
    await importText(coordinator, factors.map((q) => `2699,${q}\n`).join(""), { name: `${factors}` });
    expect(coordinator.exponents.get(2699n)).toMatchObject({ cofactor: "untested", isFullyFactored: false });
    const again = () => submit(coordinator, { kind: "prp", exponents: range(2699), cofactor: true }, { reuse: true });
    const { id } = await coordinator.searches.wait(again());
    expect(again()).toBe(id);
    const { cofactor, isFullyFactored } = coordinator.exponents.get(2699n);
    return [(await linesOf(coordinator, id))[0].split(",")[1], cofactor, isFullyFactored];
  };
  expect(await cofactorAfter([5399, 307687, 1187561])).toEqual(["composite", "composite", false]);
  expect(await cofactorAfter([7570504839257, "1987104667810711"])).toEqual(["probable-prime", "probable-prime", true]);

  await importText(coordinator, "137,32032215596496435569\n137,5439042183600204290159\n");
  expect(coordinator.exponents.get(137n)).toMatchObject({ cofactor: "none", isFullyFactored: true });
  const { id } = await run(coordinator, { kind: "prp", exponents: range(137), cofactor: true });
  expect((await linesOf(coordinator, id))[0]).toMatch(/^137,probable-prime,/);
});

test("a refused proof leaves no file, and is refused again however its search is resumed", async () => {
  const dataDir = scratchDir();
  const coordinator = await open({ engine, dataDir });
  async function verify() {
    const residues = [5n, 7n].map((value) => bytesOfResidue(value, 127));
    const { source } = await coordinator.proofs.upload(proofFileOf({ p: 127, power: 1, factors: [] }, residues));
    return coordinator.searches.wait(submit(coordinator, { kind: "verify", ...source }, { reuse: true }));
  }
  const refused = await verify();
  expect(refused).toMatchObject({ state: "failed", error: expect.stringContaining("is refused") });
  expect(readdirSync(join(dataDir, "residues", "127"))).toEqual([]);
  const { id, error } = refused;
  expect((await coordinator.searches.wait(coordinator.searches.resume(id).id)).error).toContain("send its file again");
  expect(await verify()).toMatchObject({ id, state: "failed", error });
  const ofNoPrime = { kind: "verify", exponent: "15", factors: [], proof: Array(2).fill("0".repeat(64)) };
  expect(() => specOf(ofNoPrime)).toThrow("15 is not prime");
});
