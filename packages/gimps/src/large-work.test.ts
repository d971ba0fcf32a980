import { expect, test } from "vitest";
import { read } from "./import/testing/read.ts";
import { answerTo, pminus1ResultLine, prpResultLine } from "./large-results.ts";
import { readLargeLine } from "./large-work.ts";
import { pminus1Line, prpLine } from "./work-lines.ts";

const aid = "0123456789ABCDEF0123456789ABCDEF";
const plain = { p: 100043n, factors: [], isTested: true };

test.each([
  ["PRP=1,2,100043,-1", plain],
  [`PRPDC=${aid.toLowerCase()},1,2,100043,-1,70,0`, { ...plain, aid }],
  ["prp = N/A, 1, 2, 100043, -1, 70, 0, 3, 1 // mine", plain],
  [prpLine(100043n, 70, false), { ...plain, pminus1: { bits: 70, testsSaved: 1 } }],
  [
    "B1=500,B2=9000;PRP=0,1,2,100043,-1,70.5,1.3",
    { ...plain, pminus1: { b1: 500n, b2: 9000n, bits: 70, testsSaved: 1.3 } },
  ],
  ['PRP=1,2,100043,-1,"9604129,200087"', { ...plain, factors: [200087n, 9604129n] }],
  ['PRP=1,2,100043,-1,99,0,3,5,"1921661359223"', { ...plain, factors: [200087n, 9604129n] }],
  [pminus1Line(100043n, 70), { ...plain, isTested: false, pminus1: { bits: 70, testsSaved: 1 } }],
  ["PMinus1=1,2,100043,-1,1000,0", { ...plain, isTested: false, pminus1: { b1: 1000n } }],
  [
    'Pminus1=1,2,100043,-1,1000,20000,60,5000,"200087"',
    { ...plain, isTested: false, factors: [200087n], pminus1: { b1: 1000n, b2: 20000n, bits: 60 } },
  ],
  ["Test=100043,70,1", undefined],
  ["Factor=100043,1,30", undefined],
  ["# PRP=1,2,100043,-1", undefined],
])("reads %s", (line, job) => expect(readLargeLine(line)).toEqual(job));

test.each([
  ["PRP=1,2,100043,1", "no Mersenne number"],
  ["PRP=3,2,100043,-1", "no Mersenne number"],
  ["PRP=1,2,100045,-1", "100045 is not prime"],
  ["PRP=1,2,1000000007,-1", "past the limit"],
  ["PRP=1,2,100043,-1,70,0,5,1", "base 3, not 5"],
  ["PRP=1,2,100043,-1,70,0,3,4", "residue type 1, not 4"],
  ['PRP=1,2,100043,-1,70,0,3,1,"200087"', "residue type 5, not 1"],
  ['PRP=1,2,100043,-1,"200089"', "200089 is not a factor"],
  ["PRP=1,2,100043,-1,70,0,200087", "expected PRP="],
  ["PRP=1,2,100043,-1,70,0PRP=1,2,100049,-1", "more than one job"],
  ["Pfactor=1,2,100043,-1,70,0", "save 0 tests"],
  ["Pminus1=1,2,100043,-1,0,0", "B1 must be above 0"],
  ["Pminus1=1,2,100043,-1,1000", "expected Pminus1="],
])("refuses %s", (line, cause) => expect(() => readLargeLine(line)).toThrow(cause));

const common = { p: 100043n, length: 6144, finishedAt: new Date("2026-01-02T03:04:05.678Z") };
const reporter = { version: "1.2.3", user: "me" };
const tested = {
  ...common,
  isProbablePrime: false,
  res64: "1CF45E9503C71FD6",
  res2048: "1CF45E9503C71FD6".padStart(512, "A"),
  knownFactors: [],
  faults: 0,
  proof: { power: 5, md5: "f".repeat(32) },
};

test("a PRP line has the members that GIMPS reads", () => {
  expect(JSON.parse(prpResultLine({ ...tested, faults: 2, knownFactors: [9604129n, 200087n] }, reporter))).toEqual({
    exponent: 100043,
    worktype: "PRP-3",
    status: "C",
    "known-factors": ["200087", "9604129"],
    res64: tested.res64,
    res2048: tested.res2048,
    "residue-type": 5,
    errors: { gerbicz: 2 },
    proof: { version: 2, power: 5, hashsize: 64, md5: tested.proof.md5 },
    "fft-length": 6144,
    program: { name: "mfleet", version: "1.2.3" },
    timestamp: "2026-01-02 03:04:05",
    user: "me",
    os: expect.any(Object),
  });
});

test("the import reads every such line back, and takes no cofactor's verdict for the number's", async () => {
  const { said, rejected } = await read(
    [
      prpResultLine(tested, reporter),
      prpResultLine({ ...tested, p: 110503n, isProbablePrime: true }, reporter),
      prpResultLine({ ...tested, isProbablePrime: true, knownFactors: [200087n] }, reporter),
      pminus1ResultLine({ ...common, b1: 100, b2: 50, factors: [] }, reporter),
      pminus1ResultLine({ ...common, b1: 100, b2: 900, factors: [9604129n] }, reporter),
    ].join("\n"),
  );
  expect(rejected).toEqual([]);
  expect(said.join("; ")).toBe(
    "100043 composite; 110503 prime; 100043 200087; 100043 P-1 100 100; 100043 9604129; 100043 P-1 100 900",
  );
});

test("an answer has its work line's id, and reports only the factors that the line does not name", () => {
  const line = pminus1ResultLine({ ...common, b1: 100, b2: 900, factors: [200087n, 9604129n] }, reporter);
  const answer = (factors) => JSON.parse(answerTo({ ...plain, aid, factors }, line).line);
  expect(answer([200087n])).toMatchObject({ aid, status: "F", factors: ["9604129"], "known-factors": ["200087"] });
  expect(answer([200087n, 9604129n]).status).toBe("NF");
  expect(answer([200087n, 9604129n])).not.toHaveProperty("factors");
});
