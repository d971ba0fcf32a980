import { afterAll, expect, test } from "vitest";
import { workFolder } from "./feeds/testing/folder.ts";
import { killChildren } from "./testing/child.ts";
import { csvLines, mfleet, removeScratchDirs, startMfleet, startServer } from "./testing/mfleet.ts";
import { until } from "./testing/until.ts";

afterAll(async () => {
  await killChildren();
  removeScratchDirs();
});

const AID = "0123456789ABCDEF0123456789ABCDEF";

test("a mistyped work line that is corrected hides no factor", async () => {
  const folder = workFolder({ "worktodo.txt": "Factor=138000419,78,79\n" });
  const watching = startMfleet("watch . --data ledger".split(" "), folder);
  await until("a checkpoint", () => folder.names().some((name) => name.endsWith(".ckp")));
  folder.write("worktodo.txt", "Factor=138000419,48,49\n");
  await until("its result", () => folder.lines().length > 0);
  await watching.stop("SIGTERM");
  expect(await csvLines("deepen 138000419 --to-bits 52 --data ledger", folder)).toEqual([
    "exponent,factor",
    "138000419,2197516464149297",
  ]);
});

test.each(["--data", "--server"])(
  "with %s, an import is one source, which deepen names and a withdrawal takes back",
  async (option) => {
    const folder = workFolder();
    const server = option === "--server" && (await startServer({ args: ["--device", "cpu", "--threads", "1"] }));
    const run = (command) => mfleet(`${command} ${option} ${server ? server.url : "ledger"} --format csv`, folder);
    folder.write("one.txt", (await mfleet("factor 138000487 --bits 51..52 --format gimps", folder)).stdout);
    for (let time = 0; time < 2; time++) {
      expect((await run("import one.txt --assume-lower-levels")).stderr).toContain("mfleet sources withdraw 1");
    }
    expect((await run("sources")).stdout).toMatch(
      /^id,kind,name,exponents,factors,created\n1,import,one\.txt,1,0,\S+\n$/,
    );
    expect(await run("deepen 138000487 --to-bits 52")).toMatchObject({
      stdout: "exponent,factor\n",
      stderr: expect.stringMatching(/another's word.* 1 exponent and \S+ GHz-days from source 1 \(one\.txt\)/),
    });

    expect(await run("sources withdraw 1")).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("in search 1"),
    });
    expect(await run("sources withdraw 1")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("no source 1"),
    });
    if (!server) expect((await run("import one.txt")).stderr).toContain("--assume-lower-levels");
    const found = await run(server ? "results 1 --wait" : "deepen 138000487 --to-bits 52");
    expect(found.stdout).toBe("exponent,factor\n138000487,1421142539173727\n");
  },
);

test("a work file that is run once and then watched has one line for each assignment, whoever signs it", async () => {
  const folder = workFolder({ "worktodo.txt": `Factor=${AID},1000003,30,36\nFactor=1000151,1,32\n` });
  await mfleet("factor --worktodo worktodo.txt --results results.json.txt --data ledger --user me", folder);
  const lines = folder.lines();
  expect((await mfleet("watch . --once --data ledger --computer rig", folder)).status).toBe(0);
  expect([lines.length, folder.lines(), folder.read("worktodo.txt")]).toEqual([2, lines, ""]);
});
