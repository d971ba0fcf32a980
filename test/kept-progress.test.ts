/** Searches without `--data`, here kept from their first moment in place of their first minute. */
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { digestOf, ENDLESS_JOB, MAIN_JOB } from "./testing/cases.ts";
import { killChildren } from "./testing/child.ts";
import { csvLines, mfleet, removeScratchDirs, scratchDir, startMfleet } from "./testing/mfleet.ts";
import { until } from "./testing/until.ts";

afterAll(async () => {
  await killChildren();
  removeScratchDirs();
});

function newUser() {
  const home = scratchDir();
  const env = { XDG_DATA_HOME: home, MFLEET_DEVICE: "cpu", MFLEET_THREADS: "1", MFLEET_KEEP_AFTER: "0" };
  const unfinished = join(home, "mfleet/unfinished");
  return { env, kept: () => (existsSync(unfinished) ? readdirSync(unfinished) : []) };
}

/** At a duty of 1%, so that it cannot end first. Gives it once it has done some of the work. */
async function underWay(args, env) {
  const child = startMfleet([...args, "--duty", "1"], { env });
  const [, folder] = await child.printed(/(?:Progress is kept|the progress) in ([^\s;]+)/);
  await until(
    "some work",
    async () => Number((await csvLines(`status --data ${folder}`, { env }))[1].split(",")[2]) > 0,
  );
  return { child, folder };
}

test("a search that is killed, and then interrupted, is resumed by the same command and removed when done", async () => {
  const { env, kept } = newUser();
  const args = "factor 138000000..138010000 --bits 1..51 --format csv".split(" ");
  const { child, folder } = await underWay(args, env);
  await child.stop("SIGKILL");
  expect(await mfleet(["check", "--data", folder])).toMatchObject({ status: 0 });

  expect(await csvLines("factor 43 --bits 1..9", { env })).toEqual(["exponent,factor", "43,431"]);
  const interrupted = await (await underWay(args, env)).child.stop("SIGINT");
  expect(interrupted).toMatchObject({ status: 1, stdout: expect.stringMatching(/^exponent,factor\n/) });
  expect(interrupted.stderr).toContain(`the same command resumes the search, from ${folder}`);
  expect(kept()).toHaveLength(1);

  const { status, stdout, stderr } = await mfleet(args, { env });
  expect([status, stderr]).toEqual([0, expect.stringMatching(/Resuming search 1 at/)]);
  const rows = stdout.trimEnd().split("\n").slice(1);
  expect(digestOf(rows.filter((row) => BigInt(row.split(",")[1]) < 2n ** 48n))).toBe(MAIN_JOB.digest);
  expect(kept()).toEqual([]);
});

test("a PRP test is kept with its residues, and they are removed with it", async () => {
  const { env, kept } = newUser();
  const args = "prp 19937 --format csv".split(" ");
  const child = startMfleet([...args, "--duty", "1"], { env });
  const [, folder] = await child.printed(/Progress is kept in (\S+)/);
  await until("a residue", () => existsSync(join(folder, "residues/19937")));
  await child.stop("SIGKILL");
  const { stdout, stderr } = await mfleet(args, { env });
  expect([stdout, stderr]).toEqual([expect.stringContaining("19937,prime"), expect.stringContaining("Taking up")]);
  expect(kept()).toEqual([]);
});

test("a work file that has been edited keeps what was done, and writes no line twice", async () => {
  const { env, kept } = newUser();
  const [file, results] = ["worktodo.txt", "results.json.txt"].map((name) => join(scratchDir(), name));
  const args = ["factor", "--worktodo", file, "--results", results];
  writeFileSync(file, "Factor=N/A,1000151,1,30\nFactor=N/A,66362159,79,80\n");
  const child = startMfleet([...args, "--duty", "20"], { env });
  await child.printed(/Progress is kept/);
  await until("the first line", () => readFileSync(results, "utf8").includes("2000303"));
  await child.stop("SIGINT");

  writeFileSync(file, "Factor=N/A,1000151,1,30\nFactor=N/A,1000003,1,30\n");
  expect(await mfleet(args, { env })).toMatchObject({ status: 0, stderr: expect.stringContaining("Taking up") });
  expect(readFileSync(results, "utf8").match(/(?<="exponent":)\d+/g)).toEqual(["1000151", "1000003"]);
  expect(kept()).toEqual([]);
});

/** Interrupts a search as soon as it has said whether it begins or resumes. */
async function newsOf(args, env) {
  const child = startMfleet(["factor", ...args, "--duty", "20"], { env });
  const [news] = await child.printed(/Progress is kept|Taking up/);
  await child.stop("SIGINT");
  return news;
}

test("a work file from a pipe is known by its lines, and not by the pipe's path", async () => {
  const { env } = newUser();
  const pipe = join(scratchDir(), "pipe");
  execFileSync("mkfifo", [pipe]);
  const sent = async (levels) =>
    (await Promise.all([newsOf(["--worktodo", pipe], env), writeFile(pipe, `Factor=N/A,66362159,${levels}\n`)]))[0];
  expect(await sent("79,80")).toBe("Progress is kept");
  expect(await sent("80,81")).toBe("Progress is kept");
  expect(await sent("79,80")).toBe("Taking up");
});

test("with known factors, a search is resumed only while both files are unchanged", async () => {
  const { env } = newUser();
  const [file, known] = ["worktodo.txt", "known.csv"].map((name) => join(scratchDir(), name));
  function searched(levels, factor) {
    writeFileSync(file, `Factor=N/A,66362159,${levels}\n`);
    writeFileSync(known, `exponent,factor\n${factor}\n`);
    return newsOf(["--worktodo", file, "--known-factors", known], env);
  }
  expect(await searched("79,80", "11,23")).toBe("Progress is kept");
  expect(await searched("79,80", "23,47")).toBe("Progress is kept");
  expect(await searched("79,81", "11,23")).toBe("Progress is kept");
  expect(await searched("79,80", "11,23")).toBe("Taking up");
});

test("a second run of a search that is running leaves the progress of the first alone", async () => {
  const { env, kept } = newUser();
  const args = ENDLESS_JOB.command.split(" ");
  const child = startMfleet([...args, "--duty", "1"], { env });
  await child.printed(/Progress is kept/);
  const second = startMfleet([...args, "--duty", "1"], { env });
  await second.printed(/progress is not kept.*the same search is running already/);
  expect((await second.stop("SIGINT")).stderr).toContain("its progress was not kept");
  expect((await child.stop("SIGINT")).stderr).toContain("the same command resumes the search, from");
  expect(kept()).toHaveLength(1);
});

test("a short search writes nothing, and one that cannot be kept says so and goes on", async () => {
  const { env } = newUser();
  await csvLines("factor 43 --bits 1..9", { env: { ...env, MFLEET_KEEP_AFTER: "" } });
  expect(readdirSync(env.XDG_DATA_HOME)).toEqual([]);

  writeFileSync(join(env.XDG_DATA_HOME, "mfleet"), "");
  const { status, stdout, stderr } = await mfleet(`${MAIN_JOB.command} --format csv`, { env });
  expect([status, stderr]).toEqual([0, expect.stringContaining("progress is not kept")]);
  expect(digestOf(stdout.trimEnd().split("\n").slice(1))).toBe(MAIN_JOB.digest);
});
