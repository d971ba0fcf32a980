import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { csvLines, mfleet, removeScratchDirs, scratchDir } from "./testing/mfleet.ts";

afterAll(removeScratchDirs);

const AID = "0123456789ABCDEF0123456789ABCDEF";
const WORK = `\uFEFFFactor=${AID},1000033,1,32\r\n\r\n[Worker #1]\r\nPRP=1,2,100000037,-1\r\nFactor=N/A,1000151,1,32\r\nFactor=1000003,1,32`;

function folderWith(files) {
  const cwd = scratchDir();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  return { cwd, env: { MFLEET_DEVICE: "cpu" }, read: (name) => readFileSync(join(cwd, name), "utf8") };
}

test("a work file goes in, and result lines and the next level's work come out", async () => {
  const folder = folderWith({ "worktodo.txt": WORK, "results.json.txt": '{"unsent":true}' });
  const command =
    "factor --worktodo worktodo.txt --data runs --results results.json.txt --user me --computer rig1 --format csv";
  const first = await mfleet(command, folder);
  expect(first).toMatchObject({ status: 0, stdout: "exponent,factor\n1000033,6000199\n1000151,2000303\n" });
  expect(first.stderr).toContain("1 PRP");
  expect(folder.read("worktodo.txt")).toBe(WORK);

  const written = folder.read("results.json.txt");
  const [unsent, ...results] = written
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(unsent).toEqual({ unsent: true });
  expect(results.toSorted((a, b) => a.exponent - b.exponent)).toMatchObject([
    { exponent: 1000003, status: "NF", bitlo: 1, bithi: 32, rangecomplete: true, user: "me", computer: "rig1" },
    { exponent: 1000033, status: "F", factors: ["6000199"], aid: AID, program: { name: "mfleet" } },
    { exponent: 1000151, status: "F", factors: ["2000303"] },
  ]);

  expect(await mfleet(command, folder)).toMatchObject({ status: 0, stdout: first.stdout });
  expect(folder.read("results.json.txt"), "a second run adds no line twice").toBe(written);
  const next = await mfleet("results 1 --data runs --format worktodo --next-bits 40", folder);
  expect(next.stdout).toBe("Factor=N/A,1000003,32,40\n");
  const none = await mfleet("results 1 --data runs --format worktodo --next-bits 32", folder);
  expect(none).toMatchObject({ stdout: "", stderr: expect.stringContaining("no open exponent is short of 32 bits") });
});

test("a damaged line refuses the file by its number", async () => {
  const input = "Factor=1000033,1,32\nFactor=1000151,1,32Factor=1000003,1,32\n";
  const { status, stdout, stderr } = await mfleet("factor --worktodo -", { input });
  expect([status, stdout]).toEqual([2, ""]);
  expect(stderr).toContain("line 2");
});

test("known factors are verified, and only a true one makes its exponent be skipped", async () => {
  const folder = folderWith({ "known.csv": "1000033,3\n1000151,2\n" });
  const command = "factor 1000033..1000151 --k 1..3 --known-factors known.csv --known-format p,k --format csv";
  const { status, stdout, stderr } = await mfleet(command, folder);
  expect(status).toBe(0);
  expect(stderr).toMatch(/known\.csv: line 2: 4000605 is not a factor of M1000151/);
  expect(stdout).toContain("1000151,2000303");
  expect(stdout).not.toContain("1000033");
});

test("imported factors stay in a ledger for --skip-factored", async () => {
  const folder = folderWith({ "known.csv": "1000151,2000303\n" });
  expect(await csvLines("import known.csv --known-format p,q --data runs", folder)).toEqual([
    "verified,added,false",
    "1,1,0",
  ]);
  expect(await csvLines("factor 1000151 --k 1..3 --data runs --skip-factored", folder)).toEqual(["exponent,factor"]);
});

test("results come in, a range is counted and deepened, and its work file runs", async () => {
  const results = [
    "[Fri Jan  2 03:04:05 2026]",
    "UID: example/rig1, no factor for M1000003 from 2^1 to 2^32 [mfaktc 0.21 75bit_mul32_gs]",
    '{"exponent":1000037,"worktype":"PRP-3","status":"C"}',
    "M1000039 has a factor: 7",
  ];
  const folder = folderWith({ "results.txt": results.join("\r\n"), "bare.csv": "11,23" });
  const imported = await mfleet("import results.txt --data runs", folder);
  expect(imported).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/line 4: 7 is not.*line 1: a time stamp.*depths 1/s),
  });
  expect(await mfleet("import bare.csv --data runs", folder)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--known-format"),
  });

  const range = "1e6..1000040 --data runs";
  expect(await csvLines(`deepen ${range} --to-bits 30`, folder)).toEqual(["exponent,factor", "1000033,6000199"]);
  expect((await mfleet("delete 1 --data runs", folder)).status).toBe(0);
  expect(await csvLines(`range ${range}`, folder)).toEqual([
    "state,bits,exponents",
    "open,30,1",
    "open,32,1",
    "factored,,1",
    "composite,,1",
  ]);
  expect(await mfleet(`range ${range} --format pminus1`, folder)).toMatchObject({
    stdout: "Pfactor=N/A,1,2,1000003,-1,32,1\nPfactor=N/A,1,2,1000039,-1,30,1\n",
    stderr: expect.stringMatching(/^2 lines\. Left out: 1 factored, 1 composite.*\nWarning: 2 of these/),
  });
  const input = (await mfleet(`range ${range} --format worktodo`, folder)).stdout;
  await csvLines("factor --worktodo - --data runs", { ...folder, input });
  expect(await csvLines(`range ${range} --open`, folder)).toEqual(["exponent,bits", "1000003,33", "1000039,31"]);
});
