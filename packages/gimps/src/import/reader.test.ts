import { MERSENNE, WAGSTAFF } from "@mfleet/math";
import { expect, test } from "vitest";
import { resultLine } from "../results.ts";
import { factLine } from "./facts.ts";
import { read } from "./testing/read.ts";

const json = (members) => JSON.stringify({ exponent: 100043, worktype: "TF", ...members });
const OURS = { p: 1000003n, fromBits: 30, toBits: 32, rangeComplete: true, factors: [], finishedAt: new Date(0) };
const MFAKTC =
  '{"exponent":100043, "worktype":"TF", "status":"F", "bitlo":1, "bithi":38, "rangecomplete":true, "factors":["200087","9604129","47420383"], "program":{"name":"mfaktc", "version":"0.24.1", "kernel":"75bit_mul32_gs", "details":"CUDA 12.8 arch 8.9"}, "timestamp":"2026-01-02 03:04:05", "os":{"os": "Linux", "architecture": "x86_64"}, "checksum":{"version":1, "checksum":"D5557AC3"}}';

test.each([
  [MFAKTC, ["100043 200087", "100043 9604129", "100043 47420383", "100043 to 38"]],
  [resultLine(OURS, { version: "1" }), ["1000003 echo 32"]],
  [resultLine({ ...OURS, p: 18446744073709551557n }, { version: "1" }), ["18446744073709551557 echo 32"]],
  [json({ exponent: "1000003", status: "NF", bitlo: 70, bithi: 71 }), ["1000003 to 71"]],
  [json({ status: "F", bitlo: 1, bithi: 38, rangecomplete: false, factors: ["200087"] }), ["100043 200087"]],
  [json({ status: "F", factors: ["1921661359223"] }), ["100043 200087", "100043 9604129"]],
  ['{"exponent":137,"worktype":"ECM","status":"F","factors":[32032215596496435569]}', ["137 32032215596496435569"]],
  [json({ worktype: "P-1", status: "NF", b1: 500, b2: 9000 }), ["100043 P-1 500 9000"]],
  [json({ worktype: "PM1", status: "F", B1: 500, factors: "200087" }), ["100043 200087", "100043 P-1 500 500"]],
  [json({ worktype: "PRP-3", status: "C" }), ["100043 composite"]],
  [json({ exponent: 86243, worktype: "LL", status: "P", "error-code": "00000000" }), ["86243 prime"]],
  [json({ worktype: "PRP-3", status: "P", "known-factors": ["200087"] }), ["100043 200087"]],
  ["UID: example/rig1, no factor for M1000003 from 2^1 to 2^32 [mfaktc 0.21 75bit_mul32_gs]", ["1000003 to 32"]],
  ["[Fri Jan  2 03:04:05 2026] M1000003 no factor from 2^60 to 2^61, Wg8: 00AB12CD", ["1000003 to 61"]],
  [
    "M100043 has a factor: 200087 [TF:1:20:mfaktc]\nfound 1 factor for M100043 from 2^ 1 to 2^20 [mfaktc]",
    ["100043 200087", "100043 to 20"],
  ],
  [
    "M100043 has a factor: 200087 (TF:1-20)\nfound 1 factor for M100043 from 2^ 1 to 2^20 (partially tested) [x]",
    ["100043 200087"],
  ],
  ["M1000003 completed P-1, B1=500, B2=9000, Wg8: 00AB12CD", ["1000003 P-1 500 9000"]],
  ["M1000003 is not prime. Res64: 0123456789ABCDEF.\nM86243 is prime!", ["1000003 composite", "86243 prime"]],
  ["M100043/200087 is a probable prime", ["100043 200087"]],
  ["M( 11 )C: 23\nM( 11 )C: 89, found long ago\nM(29)C: 233 # a", ["11 23", "11 89", "29 233"]],
  ["M( 1000003 )C, 0x0123456789abcdef, n = 56K", ["1000003 composite"]],
  [
    "Factor=N/A,1000003,60,61\nPRP=N/A,1,2,1000033,-1,62,1\nPfactor=N/A,1,2,1000037,-1,63,1",
    ["1000033 echo 62", "1000037 echo 63"],
  ],
  ["exponent,factor,found\n11,23,2026-01-02\n29,233,2026-01-03", ["11 23", "29 233"]],
  ['Found by;Factor;Mersenne exponent\n"Doe; J, # 2";23;M11', ["11 23"]],
  ['exponent,factor\n1.000151E+06,"2,000,303"', ["1000151 2000303"]],
  ["k\tp\n48\t100043", ["100043 9604129"]],
  ["Exponent   Factor\n11   23  # small", ["11 23"]],
  ["exponent,factor,bits\n11,23,4.52\n1000003,,70", ["11 23", "1000003 to 70"]],
  [
    "state,p,depth,B1,B2\ncomposite,1000003,70,500,9000\nopen,1000033,0,,",
    ["1000003 to 70", "1000003 P-1 500 9000", "1000003 composite"],
  ],
  ["exponent,factor\n11,23\nk,exponent\n4,29\nM47 has a factor: 2351\n4,11", ["11 23", "29 233", "47 2351", "11 89"]],
  [`p,q\n137,${2n ** 137n - 1n}`, ["137 composite"]],
])("reads %s", async (text, said) => {
  const first = await read(text);
  expect(first).toMatchObject({ said, rejected: [] });
  expect((await read(first.facts.map((fact) => factLine(fact, MERSENNE)).join("\n"))).facts).toEqual(first.facts);
});

test.each([
  ["p,q", "100043,9604129\n137,32032215596496435569\n"],
  ["p,k", "100043,48\n137,116905896337578232"],
  ["p,k", "exponent,factor\n100043,48\n137,116905896337578232"],
  ["p,q", '\uFEFFFactors of 2026\r\nexponent;factor\r\n;\r\n"100043";"9604129"\r\nM137\t32032215596496435569 # old'],
])("reads two columns as %s from %j", async (format, text) => {
  expect(await read(text, format)).toMatchObject({
    said: ["100043 9604129", "137 32032215596496435569"],
    rejected: [],
  });
});

test.each([
  ["100043,9604131", "9604131 is not a factor of M100043"],
  ["100043,48", "read as p,k, it is a factor"],
  ["15,7", "the exponent 15 is not prime"],
  ["7,127", "127 is M7 itself"],
  ["11,1", "1 is not a factor of M11"],
  ["137,3.20322E+19", "rounded"],
  ["100043,9,604,129", "9 is not a factor"],
  ["l1,23", "not a whole number"],
  ["about 11,23", "expected two numbers"],
  ["#N/A,23", "not a whole number"],
  [`11,${"9".repeat(401)}`, "400 digits"],
  ["x".repeat(200_000), "longer than"],
  [MFAKTC.slice(0, 90), "not valid JSON"],
  [resultLine(OURS, { version: "1" }).replace('"bithi":32', '"bithi":72'), "checksum"],
  [json({ status: "NF", bitlo: 1, bithi: 38, rangecomplete: false }), "unfinished"],
  [json({ status: "F", bitlo: 1, bithi: 38, rangecomplete: true, factors: ["200089"] }), "not a factor"],
  [json({ status: "F", bitlo: 1, bithi: 38, rangecomplete: true }), "no factor is given"],
  [json({ status: "NF", bitlo: 38, bithi: 1 }), "hold nothing"],
  [json({ status: "NF", bithi: 129 }), "limit of 128"],
  [json({ status: "XX", bithi: 70 }), "no status"],
  ["no factor for M1000003 from 2^1 to 2^3x", "not a whole number"],
  ["found 1 factor for M100043 from 2^ 1 to 2^20 [mfaktc]", "do not give"],
  ["M1000003 has a factr: 5", "expected two numbers"],
  ["no factr for M1000003 from 2^1 to 2^30", "expected two numbers"],
  ["Facter=1000003,60,61", "expected Factor="],
  ["M15 has a factor: 11", "not prime"],
  ["1000003\tUnfactored\t2^7x", "like 2\\^70"],
  ["1000003\tLL\tVerified;2001-01-01;example", "no residue"],
  ["{", "cut short"],
])("a bad line costs only itself, even as the first (%#)", async (line, reason) => {
  const { said, rejected } = await read(`${line}\n11,23\n${line}\n29,233`, "p,q");
  expect(said).toEqual(["11 23", "29 233"]);
  expect(rejected).toEqual([1, 3].map((number) => expect.stringMatching(new RegExp(`^${number}: .*${reason}`))));
});

test.each([
  ["exponent,factor\n100043,9,604,129", "expected 2 columns"],
  ["exponent,factor\n11,", "missing"],
  ["exponent,bits,status\n11,10,F", "missing"],
  ["exponent,bits\n1000003,70.5", "not a whole number"],
])("a row that could be misread is named (%#)", async (text, reason) => {
  expect(await read(text)).toMatchObject({ said: [], rejected: [expect.stringContaining(reason)] });
});

const AID = "0123456789ABCDEF0123456789ABCDEF";
const level = (members) => json({ status: "NF", bitlo: 60, bithi: 61, ...members });
const depth = (fromBits, toBits, isEcho = false) => ({ p: 100043n, type: "depth", fromBits, toBits, isEcho });
const assumed = (bits, isEcho = false) => ({ p: 100043n, type: "assumed", bits, isEcho });

test.each([
  [level({ aid: AID }), [depth(60, 61), assumed(60)], []],
  [level({ aid: AID, program: { name: "mfleet" } }), [depth(60, 61, true), assumed(60, true)], []],
  [`M100043 no factor from 2^60 to 2^61, Wg8: 00AB12CD, AID: ${AID}`, [depth(60, 61), assumed(60)], []],
  [level({}), [depth(60, 61)], [assumed(60)]],
  [level({ aid: "0".repeat(32) }), [depth(60, 61)], [assumed(60)]],
  [level({ aid: "N/A" }), [depth(60, 61)], [assumed(60)]],
  ["no factor for M100043 from 2^18 to 2^61", [depth(18, 61)], [assumed(18)]],
  ["no factor for M100043 from 2^17 to 2^61", [depth(17, 61)], []],
  [level({ aid: AID, bitlo: 1 }), [depth(1, 61)], []],
  ["M100043 no factor to 2^61", [depth(0, 61)], []],
  ["exponent,bits\n100043,61", [depth(0, 61)], []],
  [`PRP=${AID},1,2,100043,-1,61,1`, [depth(0, 61, true)], []],
  [`Factor=${AID},100043,60,61`, [], [assumed(60, true)]],
  ["Factor=100043,1,61", [], []],
])("%s assumes lower levels only on a server's word or the user's", async (text, facts, onRequest) => {
  const notice = "The lower levels of line 1 are not assumed to be searched. If they are, give --assume-lower-levels.";
  expect(await read(text)).toMatchObject({ facts, rejected: [], notices: onRequest.map(() => notice) });
  const all = [...facts, ...onRequest];
  expect(await read(text, undefined, MERSENNE, { assumeLowerLevels: true })).toMatchObject({ facts: all, notices: [] });
  for (const fact of all) expect((await read(factLine(fact, MERSENNE))).facts).toEqual([fact]);
});

test("JSON above rows is no title, and two bare columns are never guessed", async () => {
  const text = `${json({ status: "F", factors: ["200087"] })}\n11,23`;
  expect(await read(text, "p,q")).toMatchObject({ said: ["100043 200087", "11 23"], rejected: [] });
  expect(await read(text)).toMatchObject({
    said: ["100043 200087"],
    rejected: [expect.stringContaining("--known-format")],
  });
  await expect(read("A title\n11,23")).rejects.toThrow(/^line 2: .*--known-format/);
  await expect(read("Dear diary")).rejects.toThrow("no factor and no result");
});

test("every line that gives nothing is counted", async () => {
  const lines = [
    "My results",
    "[Fri Jan  2 03:04:05 2026]",
    "M( 15 )C: 151",
    "M( 21 )C: 337",
    "M( 1277 )U: 99",
    "# a remark",
    json({ worktype: "ECM", status: "NF" }),
    json({ worktype: "LL", status: "C", "error-code": "00000100" }),
    '{"k":1,"b":2,"n":100043,"c":1,"worktype":"PRP-3","status":"C"}',
  ];
  expect(await read(lines.join("\n"))).toMatchObject({
    said: [],
    rejected: [],
    notices: [
      "Passed over line 1: a title.",
      "Passed over line 2: a time stamp.",
      "Passed over 2 lines, from line 3: a composite exponent.",
      "Passed over line 5: a lowM line that is no factor.",
      "Passed over line 6: a comment.",
      "Passed over line 7: no factor, depth or outcome.",
      "Passed over line 8: a test that had errors.",
      "Passed over line 9: not about a Mersenne number.",
    ],
  });
});

test.each(["utf8", "utf16le"])("a stream of %s reads the same wherever it is cut", async (encoding) => {
  const bytes = Buffer.from("\uFEFFp,q,é\r\n11,23,é\r\n\r\n11,24,\r29,233,\r", encoding);
  for (let cut = 1; cut < bytes.length; cut++) {
    expect(await read([bytes.subarray(0, cut), bytes.subarray(cut)])).toMatchObject({
      said: ["11 23", "29 233"],
      rejected: ["4: 24 is not a factor of M11"],
    });
  }
});

const ofWagstaff = (members) => JSON.stringify({ k: 1, b: 2, n: 29, c: 1, ...members });

test.each([
  [
    "W29 has a factor: 59 [TF:1:20:mfaktc]\nfound 1 factor for W29 from 2^\u00a01 to 2^20 [mfaktc]",
    ["29 59", "29 to 20"],
  ],
  ["UID: example/rig1, no factor for W31 from 2^1 to 2^12 [mfaktc 0.21]", ["31 to 12"]],
  ["exponent,factor\nW37,1777\n41,83", ["37 1777", "41 83"]],
  [`W53 has a factor: ${(2n ** 53n + 1n) / 3n}`, ["53 107", "53 28059810762433"]],
  ['Factor=N/A,31,20,21\nPRP=N/A,1,2,43,1,30,0,"3"', ["43 echo 30"]],
  [ofWagstaff({ n: 31, worktype: "PRP-3", status: "P", "known-factors": ["3"] }), ["31 prime"]],
  [ofWagstaff({ worktype: "PRP-3", status: "P", "known-factors": ["3", "59"] }), ["29 59"]],
  [ofWagstaff({ n: 31, worktype: "PRP-3", status: "C" }), []],
  [json({ status: "NF", bitlo: 70, bithi: 71 }), []],
])("reads %s of Wagstaff numbers", async (file, said) => {
  const first = await read(file, undefined, WAGSTAFF);
  expect(first).toMatchObject({ said, rejected: [] });
  if (said.length === 0) return;
  const again = first.facts.map((fact) => factLine(fact, WAGSTAFF)).join("\n");
  expect((await read(again, undefined, WAGSTAFF)).facts).toEqual(first.facts);
});

test.each([
  ["no factor for W31 from 2^1 to 2^12", MERSENNE, "it is about a Wagstaff number: import it with --form wagstaff"],
  ["no factor for M31 from 2^1 to 2^12", WAGSTAFF, "it is about a Mersenne number: import it with --form mersenne"],
  ["exponent,bits\nM31,12", WAGSTAFF, "about a Mersenne number"],
  ["M( 31 )P", WAGSTAFF, "about a Mersenne number"],
  ["PRP=N/A,1,2,43,-1,30,0", WAGSTAFF, "about a Mersenne number"],
  ["W29 has a factor: 233", WAGSTAFF, "233 is not a factor of W29"],
  ["W29 has a factor: 3", WAGSTAFF, "3 is not a factor of W29"],
  ["W11 has a factor: 683", WAGSTAFF, "683 is W11 itself"],
])("takes nothing of one form for the other: %s", async (file, form, reason) => {
  expect(await read(file, undefined, form)).toMatchObject({ said: [], rejected: [expect.stringContaining(reason)] });
});
