/** What the programs and sites of GIMPS write. Factors are true; depths and residues are made up. */
import { readFileSync } from "node:fs";
import { WAGSTAFF } from "@mfleet/math";
import { expect, test } from "vitest";
import { read } from "./testing/read.ts";

const containing = (parts) => parts.map((part) => expect.stringContaining(part));

test.each([
  [
    "tf-bounds.txt",
    ["1000003 to 70", "1000003 P-1 500000 15000000", "1000037 to 71"],
    ["3: the factor of M1000033 is missing", "5: the factor of M1000151 is missing"],
    'the column "pm1_prob"',
  ],
  ["ll-errors.txt", ["1000037 composite"], [], "line 2: a test that had errors"],
  ["known-prime.txt", [], ["1: M86243 is a known prime"]],
  ["prime95-mixed.txt", ["1000003 P-1 500000 15000000", "1000133 8007064799"], [], "text that is no result"],
  ["subversion.json.txt", ["1000003 to 67", "1000037 to 67"], []],
  ["exponent-report.txt", ["1000003 to 70", "1000003 P-1 500000 15000000", "1000033 6000199", "1000037 composite"], []],
  ["cudapm1.txt", ["1000003 P-1 20000 400000", "1000133 8007064799"], []],
  ["extra-columns.csv", ["1000033 6000199", "1000151 2000303"], [], "column 3, column 4, column 5", "p,q"],
  ["zero-for-none.csv", ["1000033 6000199"], [], 'the column "searchedMersenne", the column "detailedCheck"'],
  ["old-mfaktc.txt", ["1000151 2000303", "1000151 to 32"], []],
  ["own-output.json.txt", ["1000033 6000199", "1000151 2000303", "1000171 112019153"], []],
])("reads %s", async (name, said, rejected, notice = "", format = undefined) => {
  const result = await read([readFileSync(new URL(`testing/files/${name}`, import.meta.url))], format);
  expect(result).toMatchObject({ said, rejected: containing(rejected) });
  expect(result.notices.join(" ")).toContain(notice);
});

const ROWS = [
  { exponent: "11", factor: "23" },
  { exponent: "29", factor: "233" },
];
const PAGE = { columns: ["exponent", "factor"], rows: ROWS, next: null };
const FACTORS = ["11 23", "29 233"];

test.each([
  ["M11 has factors: 23, 89 (TF:1-8)\nM1000003 no factors from 2^1 to 2^40", ["11 23", "11 89", "1000003 to 40"]],
  ["[Worker #1 Mar  4 10:00] M1000003 no factor to 2^60, WZ1: 00AB12CD", ["1000003 to 60"]],
  ["[2025-03-04T10:00:00] M1000003 no factor from 2^1 to 2^60.", ["1000003 to 60"]],
  ["M1000003 is not prime.  Type-5 RES64: 0123456789ABCDEF. Wh8: 0A1B2C3D,12345678,00000000", ["1000003 composite"]],
  ["New Mersenne Prime!!!!  M86243 is prime!\nM127 is a known MERSENNE PRIME.", ["86243 prime", "127 prime"]],
  ["M1000003 is not prime. Program: E20.1. Final residue shift count = 12345678.", ["1000003 composite"]],
  ["M(11) has a factor: 23. Program: E3.0x\n\tFactor found: q = 233 = 2*p*k + 1 with k = 4. This factor", FACTORS],
  ["M1000003 found no factor (P-1, B1=500, B2=9000, e=6, n=128K, aid=0 CUDAPm1 v0.22)", ["1000003 P-1 500 9000"]],
  ["2^11-1 has a factor: 23", ["11 23"]],
  ["11\tFactored\t23;89\n11\tHistory\t2008-08-26;a;F-PM1;Factor: 89 / (P-1, B1=10)", ["11 23", "11 89", "11 89"]],
  ["1000003\tHistory\t2007-07-04;a;NF;no factor from 2^60 to 2^61", ["1000003 to 61"]],
  ["1000003\tHistory\t2018-12-21;a;NF-PM1;B1=500, B2=9000, E=12", ["1000003 P-1 500 9000"]],
  ["1000003\tPRP\tUnverified (Reliable);2020-10-12;a;0123456789ABCD__;1;1;3", ["1000003 composite"]],
  ["86243\tLL\tVerified;1982-09-25;a;0000000000000000;", ["86243 prime"]],
  ["Exponent\tStatus\tDetails\n1000003  Unfactored  2^70", ["1000003 to 70"]],
  ["1.000003E+06\tUnfactored\t2^70\n1,000,033\tFactored\t6000199", ["1000003 to 70", "1000033 6000199"]],
  ["exponent,status,factor\n11,Factored,23\n1000003,Unfactored,0", ["11 23"]],
  ["exponent,factor1,factor2\n11,23,89\n29,233,\n31,None,None", ["11 23", "11 89", "29 233"]],
  ["user,factor,exponent,bits,note\nJoe Doe,,1000003,70,\nJane,,M1000033,71,p", ["1000003 to 70", "1000033 to 71"]],
  ["p,k,tf\n11,1,\n1000003,0,2^70", ["11 23", "1000003 to 70"]],
  ["| exponent | factor |\n|---|---|\n| 11 | 23 |\n| 29 | 233 |\nThat is all", FACTORS],
  ["exponent  factor\n      11      23\n      29     233", FACTORS],
  ['[\n{"exponent":"1000003","bits":"40"},\n{"exponent":"1000033","bits":0}\n]', ["1000003 to 40"]],
  ["[\n]", []],
  ...[ROWS, PAGE].flatMap((json) => [0, 2].map((indent) => [JSON.stringify(json, null, indent), FACTORS])),
  [JSON.stringify({ exponent: 11, worktype: "ECM", status: "F", factors: [23], os: {} }, null, 2), ["11 23"]],
  [JSON.stringify({ exponent: "11", form: "mersenne", state: "factored", factors: [{ factor: "23" }] }), ["11 23"]],
])("reads %s", async (text, said) => {
  expect(await read(text)).toMatchObject({ said, rejected: [] });
});

test.each([
  "Self-test 8K (thread 1 of 2) passed!",
  "Iteration: 1234/1000003, Possible error: round off (0.4375) > 0.40625",
  "ERROR: Comparing Gerbicz checksum values failed.  Rolling back to iteration 1000000.",
  "Torture Test completed 10 tests in 5 minutes - 0 errors, 0 warnings.",
  "Test 1, 4000 Lucas-Lehmer iterations of M19922945 using FFT length 1M.",
  "FFTlen=2048K, Type=3, Arch=4, Pass1=512, Pass2=4096, clm=4 (4 cores, 1 worker):  2.1 ms.",
  "TLBS: 64",
  "Cofactor is a probable prime!",
  "UID: a/b, M1277 completed 3 ECM Edwards curves, B1=50000, B2=5000000, Wi8: 0A1B2C3D",
  "M1000003 interim LL residue 0123456789ABCDEF at iteration 500000",
  "M1000003 certification hash value 0123. Wh8: 0A1B2C3D,00000000",
  "M100043/known_factors is not prime.  RES64: 0123456789ABCDEF.",
  "M(1000003) has 0 factors in range k = [0, 16336320], passes 0-15",
  "M15 has a factor: 7 (ECM curve 1, B1=50000, B2=5000000)",
  "M1278 completed P-1, B1=500",
  '{"exponent":1278,"worktype":"ECM","status":"NF"}',
  "F12 has a factor: 114689 (ECM curve 1, B1=50000, B2=5000000)",
  "UID: a/b, 2^29+1 has a factor: 59",
  "3*2^1000-1 is not prime.  RES64: 0123456789ABCDEF.",
  "no factor for MM31 from 2^1 to 2^60 [mmff 0.28]",
  "found 1 factor for R[17]1000151 from 2^1 to 2^60 [mfaktc 0.21]",
  "Factor=base=17,1000151,60,61",
  "MMFactor=31,1,60",
  "DoubleCheck=N/A,1000003,70,1",
  "PRP=N/A,3,2,1000,-1,60,1",
  "[Worker #1]",
  "41681\tPRPCofactor\tVerified (Factored);2017-11-09;a;PRP_PRP_PRP_PRP_;3;37261;1;3",
  "41081\tAssigned\t2017-10-09;a;PRP test;;0.0",
  "41681\tHistory\t2011-01-23;a;NF-ECM;3 curves, B1=250000, B2=25000000",
])("%s is counted in a notice, and is not false", async (line) => {
  for (const format of [undefined, "p,q"]) {
    const text = `M11 has a factor: 23\n${line}`;
    const expected = { said: ["11 23"], rejected: [], notices: containing(["Passed over line 2"]) };
    expect(await read(text, format, undefined, { assumeLowerLevels: true })).toMatchObject(expected);
  }
});

test.each([
  "p=1000151, q=2000303",
  "NaN,6000199,23,1,3",
  "#REF!\tUnfactored\t2^70",
  "\tUnfactored\t2^70",
  "Joe found 2000303 for 1000151 today",
  "Result: M1000151 has a factor: 5",
])("%s may be a lost result, and is named", async (line) => {
  expect(await read(`M11 has a factor: 23\n${line}`)).toMatchObject({ rejected: containing(["2: "]) });
});

const testOf = (exponent, status, more) => JSON.stringify({ exponent, worktype: "PRP-3", status, ...more });

test.each([
  "M1000003 is not prime. Res64: 0123456789ABCDEF. Wh8: 0A1B2C3D,00000100, AID: 0123456789ABCDEF0123456789ABCDEF",
  "M1000003 is not prime.  RES64: 0123456789ABCDEF. Wh8: 0A1B2C3D,00000000,00100000.  Total time: 5 s",
  "M1000003 is prime! Wh8: 0A1B2C3D,00004000",
  testOf(1000003, "C", { "error-code": "00100000" }),
  testOf(1000003, "C", { worktype: "LL", errors: { jacobi: 1 } }),
  testOf(1000003, "P", { errors: { gerbicz: 2 } }),
  "1000003\tLL\tBad;2001-01-01;a;0123456789ABCDEF;0",
  "1000003\tLL\tSuspect;2001-01-01;a;0123456789ABCD__;0",
  "exponent,result,errors\n1000003,composite,2",
])("%s had errors, and settles nothing", async (text) => {
  expect(await read(text)).toMatchObject({ said: [], rejected: [], notices: containing(["a test that had errors"]) });
});

test.each([
  ["M127 is not prime"],
  ["M127 is not prime. Res64: 0123456789ABCDEF. Wh8: 0A1B2C3D,00000100"],
  ["M( 127 )C, 0x0123456789abcdef, n = 1K"],
  [testOf(127, "C")],
  ['{"exponent":"127","state":"composite"}'],
  ["127\tLL\tVerified;2001-01-01;a;0123456789ABCDEF;0"],
  ["exponent,bits,state\n127,40,composite"],
  ["W127 is not prime", WAGSTAFF],
  ["(2^127+1)/3 is not prime.  RES64: 0123456789ABCDEF.", WAGSTAFF],
])("%s is named, and not believed", async (text, form = undefined) => {
  expect(await read(text, undefined, form)).toMatchObject({ said: [], rejected: containing(["127 is a known prime"]) });
});

test.each([
  "M138001063 is prime!",
  "M138001063 is a (probable) new MERSENNE PRIME!!!",
  "M( 138001063 )P, n = 8192K",
  testOf(138001063, "P", { errors: { gerbicz: 0 }, "error-code": "00000000" }),
  "exponent,state\n138001063,prime",
])("%s is kept as a claim, and said aloud", async (text) => {
  expect(await read(`M127 is prime\n${text}`)).toMatchObject({
    said: ["127 prime", "138001063 prime"],
    notices: ["Called prime, but no known prime: M138001063. That is kept as a claim, and settles nothing."],
  });
});

test.each([
  ["exponent,bits,Found by\n1000003,70,a", 'the column "Found by"'],
  ["exponent,bits,depth\n1000003,70,71", 'the column "depth"'],
  ['{"exponent":1000003,"bits":70,"from":60}', 'the column "from"'],
  ['{"exponent":1000003,"worktype":"TF?","status":"NF"}\nM1000003 no factor to 2^70', 'the worktype "TF?"'],
  ["exponent,bits,status\n1000003,70,C", 'the state "C"'],
])("what is not understood in %s is named", async (text, name) => {
  const notices = expect.arrayContaining([`Not understood, and left out: ${name}.`]);
  expect(await read(text)).toMatchObject({ said: ["1000003 to 70"], rejected: [], notices });
});

test("a table that says nothing of its exponents is refused once, with its columns", async () => {
  await expect(read("exponent,Faktor\n11,23\n29,233")).rejects.toThrow(/no factor and no result.*"Faktor"/);
  await expect(read("exponent\n13\n17")).rejects.toThrow("no factor and no result");
  expect(await read("exponent,Faktor\n11,23\n29,233", "p,q")).toMatchObject({ said: FACTORS, notices: [] });
});

test("bare columns may hold no factor, several, or one with commas", async () => {
  expect(await read('13,0\n11,23,89\n1000151,"2,000,303",2026-01-02', "p,q")).toMatchObject({
    said: ["11 23", "11 89", "1000151 2000303"],
    rejected: [],
  });
});

test("Prime95's name for a Wagstaff number is read, and a row's own form is honoured", async () => {
  const text = "2^29+1 has a factor: 59\n2^29+1 has a factor: 3\n2^31+1 is not prime.\n(2^31+1)/3 is a probable prime!";
  expect(await read(text, undefined, WAGSTAFF)).toMatchObject({ said: ["29 59", "31 prime"], rejected: [] });
  for (const line of ['{"exponent":"67","form":"wagstaff","bits":30}', "Factor=W67,30,31"]) {
    expect(await read(line)).toMatchObject({ said: [], rejected: containing(["Wagstaff number"]) });
  }
});
