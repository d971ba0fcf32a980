import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { primesBetween } from "@mfleet/math";
import { afterAll, expect, test } from "vitest";
import { killChildren } from "./testing/child.ts";
import { csvLines, mfleet, removeScratchDirs, scratchDir, startServer } from "./testing/mfleet.ts";

afterAll(async () => {
  await killChildren();
  removeScratchDirs();
});

const CPU = "--device cpu --threads 1";

test("a ledger's open exponents go back in, in every format, and its factors come out", async () => {
  const data = `--data ${scratchDir()}`;
  const first = await csvLines(`factor M43 28..30 11 59 43 --k 1..5 ${CPU} ${data}`);
  expect(first).toEqual(["exponent,factor", "11,23", "11,89", "29,233", "43,431"]);

  const printed = [];
  for (const format of ["table", "csv", "json", "worktodo", "prp", "pminus1"])
    printed.push((await mfleet(`range 40..60 --open --format ${format} ${data}`)).stdout);
  const estimates = await Promise.all(
    printed.map((input) => csvLines("factor --file - --k 1..9 --dry-run", { input })),
  );
  for (const [, row] of estimates) expect(row).toContain("listed in 41..59, k 1..9 (a list of 4 exponents)");

  const second = await csvLines(`deepen --file - --to-bits 13 ${CPU} ${data}`, { input: printed[0] });
  expect(second).toEqual(["exponent,factor", "47,2351", "53,6361"]);
  expect(await csvLines(`range 2..100 --factors ${data}`)).toEqual([...first, ...second.slice(1)]);
  expect(await csvLines(`exponent M47 ${data}`)).toEqual(
    expect.arrayContaining(["fact,value,by", "state,factored,", "factor,2351,search 2"]),
  );
  expect(await csvLines(`exponent 37 ${data}`)).toContain("bits,0,");
});

test("P-1, tests and the hunt take a list, and leave the exponents between alone", async () => {
  const data = `--data ${scratchDir()}`;
  const found = await csvLines(`pminus1 139 67 --b1 3000 --b2 3000 ${CPU} ${data}`);
  expect(found).toEqual(["exponent,factor", "67,193707721", "139,5625767248687"]);
  const tested = await csvLines(`prp 107 --file - ${CPU} ${data}`, { input: "exponent,bits\r\n11,0\r\n2,0\r\n" });
  expect(tested.slice(1).map((row) => row.split(",", 2).join())).toEqual(["2,prime", "11,composite", "107,prime"]);
  const hunted = await csvLines(`perfect 4423 120..130 4421 107 ${CPU} ${data}`);
  expect(hunted).toEqual(["exponent,digits", "107,65", "127,77", "4423,2663"]);
  const open = await csvLines(`range 2..5000 --open ${data}`);
  const settled = [2n, 11n, 67n, 107n, 127n, 139n, 4421n, 4423n];
  const others = [...primesBetween(2n, 5000n)].filter((p) => !settled.includes(p));
  expect(open.slice(1).map((row) => BigInt(row.split(",")[0]))).toEqual(others);
});

test("a long list in no order goes to a server in parts", async () => {
  const { url } = await startServer({ args: CPU.split(" ") });
  const primes = [...primesBetween(10n ** 8n, 102_000_000n)];
  expect(primes.length).toBeGreaterThan(100_000);
  const input = primes.toReversed().join("\n");
  const found = await csvLines(`factor --file - --k 1..4 --server ${url}`, { input });
  expect(found).toEqual(await csvLines(`factor 1e8..1.02e8 --k 1..4 ${CPU}`));
  expect(await csvLines(`range 1..1e9 --factors --server ${url}`)).toEqual(found);
  expect(await csvLines(`exponent ${primes[0]} --server ${url}`)).toContain("searched k,1..4,here");
});

test.each(["factor 1e8..2e8 --bits 1..70", "deepen 1e8..2e8", "divisors 3..1e12", "cycles 1e9..2e9", "perfect 2..1e5"])(
  "a dry run of %s prints an estimate, and makes nothing",
  async (command) => {
    const data = join(scratchDir(), "ledger");
    const where = command.startsWith("cycles") ? "" : ` --data ${data}`;
    const { status, stdout } = await mfleet(`${command} --dry-run --format json${where}`);
    expect([status, JSON.parse(stdout)[0].threadSeconds > 1, existsSync(data)]).toEqual([0, true, false]);
  },
);

test("a fault in a list is named", async () => {
  const file = join(scratchDir(), "list.txt");
  writeFileSync(file, "11\n1.38E+08\n");
  for (const [command, cause] of [
    [`factor --file ${file} --k 1..9 ${CPU}`, `${file}: line 2: "1.38E+08" has been rounded`],
    ["deepen 11 15", "exponents: the exponent 15 is not prime"],
    ["factor M11 W13 --k 1..9", "choose one"],
    ["prp 11 W13", "W13 is a Wagstaff number"],
    [`pminus1 11 700000001 ${CPU}`, "P-1 stops at 600000000"],
    ["perfect 7 13 --decimal", "--decimal takes one exponent"],
  ]) {
    expect(await mfleet(command)).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(cause) });
  }
});
