import { cpSync } from "node:fs";
import { openCoordinator } from "@mfleet/coordinator";
import { lastKBelow, primesBetween } from "@mfleet/math";
import { afterAll, expect, test } from "vitest";
import { digestOf, MAIN_JOB } from "./testing/cases.ts";
import { killChildren } from "./testing/child.ts";
import { mfleet, removeScratchDirs, scratchDir, startMfleet } from "./testing/mfleet.ts";
import { until } from "./testing/until.ts";

afterAll(async () => {
  await killChildren();
  removeScratchDirs();
});

/** The folder's one search, read from a copy, as its owner may hold the lock. */
async function searchIn(data) {
  const dataDir = scratchDir();
  cpSync(data, dataDir, { recursive: true });
  const coordinator = await openCoordinator({ dataDir });
  const [search] = coordinator.searches.list();
  await coordinator.close();
  return search;
}

/** Lets the command run in short turns, and leaves it frozen once it has recorded more than `units`. */
function frozenPast(child, data, units) {
  return until(`more than ${units} units`, async () => {
    if (!child.running) throw new Error(`The command ended early: ${child.stderr}`);
    child.signal("SIGSTOP");
    const search = await searchIn(data).catch(() => undefined);
    if (search?.progress.unitsDone > units) return search;
    child.signal("SIGCONT");
  });
}

test("with --data, a search that is killed and then interrupted resumes, and covers each k once", async () => {
  const data = scratchDir();
  const args = [
    ..."factor 138000000..138010000 --bits 1..50 --device cpu --threads 1 --format csv".split(" "),
    "--data",
    data,
  ];
  const killed = startMfleet(args);
  const before = await frozenPast(killed, data, 0);
  await killed.stop("SIGKILL");
  expect(before.progress.share).toBeLessThan(1);

  const interrupted = startMfleet(args);
  await frozenPast(interrupted, data, before.progress.unitsDone);
  const { status, stdout, stderr } = await interrupted.stop("SIGINT");
  expect([status, stdout]).toEqual([1, ""]);
  expect(stderr).toMatch(/Resuming search 1 .*the same command resumes/s);

  const finished = await mfleet(args);
  const rows = finished.stdout.trimEnd().split("\n").slice(1);
  expect(finished.status).toBe(0);
  expect(digestOf(rows.filter((row) => BigInt(row.split(",")[1]) < 2n ** 48n))).toBe(MAIN_JOB.digest);
  const allK = [...primesBetween(138_000_000n, 138_010_000n)].reduce((sum, p) => sum + lastKBelow(p, 50), 0n);
  expect(await searchIn(data)).toMatchObject({ id: "1", state: "done", progress: { work: `${allK}` } });
});
