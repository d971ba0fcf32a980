/** P-1 as users meet it: by command, API and library. */
import { afterAll, expect, test } from "vitest";
import { connect, InputError, pminus1 } from "../dist/library.js";
import { killChildren } from "./testing/child.ts";
import { csvLines, mfleet, removeScratchDirs, scratchDir, startServer } from "./testing/mfleet.ts";

afterAll(async () => {
  await killChildren();
  removeScratchDirs();
});

const ON_CPU = { MFLEET_DEVICE: "cpu", MFLEET_THREADS: "1" };
const options = { env: ON_CPU };

test("pminus1 says its chance once, prints a result line, and leaves bounds that exponent shows", async () => {
  const command = `pminus1 167 --b1 100 --b2 541 --data ${scratchDir()}`;
  const first = await mfleet(`${command} --format gimps`, options);
  expect(first.stderr).toMatch(/For M167, B1 = 100 and B2 = 541 have a chance of \d+% of a factor/);
  expect(JSON.parse(first.stdout)).toMatchObject({
    worktype: "P-1",
    status: "F",
    b1: 100,
    b2: 541,
    factors: ["2349023"],
  });
  const again = await mfleet(`${command} --format csv`, options);
  expect([again.stdout, again.stderr]).toEqual([
    "exponent,factor\n167,2349023\n",
    expect.not.stringContaining("chance"),
  ]);
  expect(await csvLines(command.replace(/.* --data/, "exponent 167 --data"))).toContain(
    "pminus1 bounds,B1=100 B2=541,here",
  );
});

test("--dry-run gives the bounds that it would choose, and a bound past its limit is refused", async () => {
  expect((await mfleet("pminus1 138000013 --dry-run")).stderr).toMatch(/For M138000013, B1 = \d+ and B2 = \d+ have/);
  expect(await mfleet("pminus1 29 --b1 2e9")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("B1 is from 3"),
  });
});

test("the library gives the same factors here and from a server", async () => {
  const search = { exponents: { from: 29, to: 31n }, b1: 100n, b2: "0" };
  const factors = [233n, 1103n, 2089n].map((factor) => ({ exponent: 29n, factor }));
  const fleet = await connect((await startServer(options)).url);
  expect(await pminus1({ ...search, device: "cpu", threads: 1 })).toEqual(factors);
  expect(await fleet.pminus1(search)).toEqual(factors);
  await expect(fleet.pminus1({ ...search, b3: 1 })).rejects.toThrow(InputError);
});
