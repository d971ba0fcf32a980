import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { digestOf } from "./testing/cases.ts";
import { killChildren } from "./testing/child.ts";
import { csvLines, mfleet, removeScratchDirs, scratchDir, startMfleet } from "./testing/mfleet.ts";

afterAll(async () => {
  await killChildren();
  removeScratchDirs();
});

test.each([
  ["isprime 1 2^61-1 2^67-1", ["n,prime", "1,false", "2305843009213693951,true", "147573952589676412927,false"]],
  ["pow2mod --modulus 24 2 3 100", ["exponent,residue", "2,4", "3,8", "100,16"]],
  ["factorize 1 720 --effort 0 --bound 2", ["n,factors,cofactor,complete", "1,1,1,true", "720,2^4,45,false"]],
  ["order 1194649 --effort 9 1000036000099", ["n,order", "1194649,364", "1000036000099,unresolved"]],
  ["cycles 0..10", ["divisor,cycle", "1,1", "3,2", "5,4", "7,3", "9,6"]],
  ["cycles 4..4", ["divisor,cycle"]],
  ["divisors 1..200 --exponents 2..30", ["exponent,factor", "11,23", "11,89", "23,47"]],
  ["perfect 14..100 --device gpu", ["exponent,digits", "17,10", "19,12", "31,19", "61,37", "89,54"]],
])("%s", async (command, lines) => {
  expect(await csvLines(command)).toEqual(lines);
});

test("a perfect number is printed in decimal", async () => {
  expect((await mfleet("perfect 13 --decimal")).stdout).toBe("33550336\n");
});

test("a hunt's estimate gives each stage's time, and the chance of a prime", async () => {
  const { stdout, stderr } = await mfleet("perfect 140e6..140.001e6 --dry-run --format table");
  expect(stdout).toMatch(/^stage +waiting +expected +time\ntrial factoring +53 +53 +[\d.]+ days\n/);
  expect(stderr).toMatch(/The chance of a prime is 1 in \d{5}\./);
});

test("a hunt says what it takes on another's word", async () => {
  const data = scratchDir();
  await mfleet(["import", "-", "--data", data], { input: "M101 is not prime\n" });
  const { stderr } = await mfleet(["perfect", "101", "--data", data, "--device", "cpu"]);
  expect(stderr).toMatch(/Taken on another's word, and not searched here: 1 exponent.* from source 1/);
});

test("a table of perfect numbers has each one that fits", async () => {
  const { stdout } = await mfleet("perfect 7..127 --format table");
  expect(stdout).toMatch(/^exponent +digits +number\n +7 +4 +8128\n/);
  expect(stdout).toContain("2^126 * (2^127 - 1)");
});

test("the cycles at 10^9 are those of PARI/GP's znorder", async () => {
  const [, ...rows] = await csvLines("cycles 1e9..1000200000");
  expect(digestOf(rows)).toBe("d8a30aa9deb4a25b35c4139a16e12e91fa2881744103b294395a3f7591b5d598");
});

test("a list reads the same from standard input and from a file saved on Windows", async () => {
  const text = '\ufeff# divisors\r\n7\r\n\r\n "2047" \r\n2^61-1';
  const file = join(scratchDir(), "numbers.txt");
  writeFileSync(file, Buffer.from(text, "utf16le"));
  const lines = ["n,order", "7,3", "2047,11", "2305843009213693951,61"];
  expect(await csvLines("order", { input: text })).toEqual(lines);
  expect(await csvLines(["order", "--file", file])).toEqual(lines);
});

test.each([
  ["order -", "7\n\n12\n", /standard input: line 3: 12 is even/],
  ["isprime", "7\r\n1,000,003\r\n", /line 2: "1,000,003" is not a whole number/],
  ["isprime", "1.84467E+19\n", /line 1: .* spreadsheet/],
  ["isprime 2^128", "", /128 bits/],
  ["isprime 7 --file list.txt", "", /not both/],
  ["pow2mod --modulus 0 5", "", /--modulus: 0 is too small/],
  ["cycles 1..2^64", "", /2\^64 - 1/],
  ["perfect 2..1000000001", "", /stop at 1000000000/],
  ["perfect 11 --decimal", "", /M11 is not known to be prime/],
])("%s refuses %j", async (command, input, cause) => {
  const { status, stdout, stderr } = await mfleet(command, { input });
  expect([status, stdout]).toEqual([2, ""]);
  expect(stderr).toMatch(cause);
});

test("cycles streams, and ends quietly when its reader has had enough", async () => {
  const child = startMfleet(["cycles", "1..2^63", "--device", "cpu", "--format", "csv"]);
  await child.printed(/^61,60$/m);
  child.process.stdout.destroy();
  expect(await child.ended).toMatchObject({ status: 0, stderr: "" });
});
