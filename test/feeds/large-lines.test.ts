/** PRP and P-1 lines, in a watched folder and in a work file. */
import { readdirSync } from "node:fs";
import { withLocalService } from "@mfleet/coordinator";
import { LargeLines } from "@mfleet/feeder/large-lines";
import { readLargeLine } from "@mfleet/gimps";
import { afterAll, expect, test } from "vitest";
import { csvLines, mfleet, removeScratchDirs } from "../testing/mfleet.ts";
import { workFolder } from "./testing/folder.ts";

afterAll(removeScratchDirs);

const AID = "0123456789ABCDEF0123456789ABCDEF";
const KEPT = "Test=2203,20,1\r\nPRP=1,2,2203,1\r\n";
const WORK = [
  "Factor=1000033,1,32",
  // P-1 finds nothing here, and so the test follows.
  `B1=20,B2=100;PRP=${AID},1,2,1277,-1,20,1`,
  // Here it finds a factor, and so there is no test.
  "B1=100,B2=1000;PRP=N/A,1,2,1019,-1,1,1",
  'PRP=1,2,1063,-1,99,0,3,5,"1485761479"',
  'Pminus1=1,2,29,-1,100,100,"233"',
];
const summaryOf = ({ exponent, worktype, status, factors = [], aid = "", "known-factors": known = [] }) =>
  [exponent, worktype, status, factors, `[${known}]`, aid].join(" ").trim();

test("watch --prp does each line once, puts its proof where AutoPrimeNet looks, and leaves other work", async () => {
  const folder = workFolder({ "worktodo.txt": `${KEPT}${WORK.join("\r\n")}` });
  const { status, stderr } = await mfleet("watch . --once --prp --user me", folder);
  expect([status, stderr]).toEqual([0, expect.stringContaining("is no Mersenne number")]);
  expect(folder.results().map(summaryOf).sort()).toEqual([
    "1000033 TF F 6000199 []",
    expect.stringMatching(/^1019 P-1 F 2039,/),
    "1063 PRP-3 P  [1485761479]",
    `1277 P-1 NF  [] ${AID}`,
    `1277 PRP-3 C  [] ${AID}`,
    "29 P-1 F 1103,2089 [233]",
  ]);
  expect(folder.read("worktodo.txt")).toBe(KEPT);
  expect(readdirSync(folder.path("proof"))).toEqual(["1063-cofactor.proof", "1277.proof"]);
  const facts = await csvLines("exponent 1063 --data mfleet-ledger", folder);
  expect(facts).toContain("fully factored,yes,");
});

test("factor --worktodo takes PRP lines only with --prp, and adds no line twice", async () => {
  const folder = workFolder({ "worktodo.txt": `${KEPT}${WORK[1]}\n` });
  const command = "factor --worktodo worktodo.txt --data ledger --results results.json.txt";
  expect((await mfleet(command, folder)).stderr).toContain("Left other work alone: 1 Test, 2 PRP.");
  for (const _ of ["first", "again"]) expect((await mfleet(`${command} --prp`, folder)).status).toBe(0);
  expect(folder.results().map(summaryOf)).toEqual([`1277 P-1 NF  [] ${AID}`, `1277 PRP-3 C  [] ${AID}`]);
});

test("a line keeps its search through a new id and an absence, and one that cannot go on holds up no other", () =>
  withLocalService({}, async (service) => {
    const lines = new LargeLines(service, { name: "worktodo.txt", tell() {}, handIn: () => true });
    async function statesWith(...texts) {
      await lines.setJobs(texts.map(readLargeLine));
      await lines.advance();
      return service.searches.list({ limit: 9 }).map(({ summary, state }) => `${summary} ${state}`);
    }
    const [bare, assigned, next] = ["PRP=1,2,1277,-1", `PRP=${AID},1,2,1277,-1,70,0`, "PRP=1,2,1279,-1"];
    expect(await statesWith(bare, next)).toEqual(["PRP test of M1277 queued"]);
    expect(await statesWith(assigned, next)).toEqual(["PRP test of M1277 queued"]);
    expect(await statesWith()).toEqual(["PRP test of M1277 paused"]);
    expect(await statesWith(assigned, next)).toEqual(["PRP test of M1277 queued"]);
    service.searches.cancel("1");
    expect(await statesWith(assigned, next)).toEqual(["PRP test of M1279 queued", "PRP test of M1277 cancelled"]);
    expect(lines.obstacles).toEqual([expect.stringContaining("search 1 was cancelled")]);
  }));
