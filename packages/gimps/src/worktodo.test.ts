import { InputError, WAGSTAFF } from "@mfleet/math";
import { expect, test } from "vitest";
import { numberedLines } from "./lines.ts";
import { factorLine, pminus1Line, prpLine } from "./work-lines.ts";
import { WorktodoReader } from "./worktodo.ts";

function readWorktodo(text, form) {
  const reader = new WorktodoReader(form);
  const assignments = [...numberedLines(text)].flatMap((line) => reader.read(line) ?? []);
  return { assignments, notices: reader.finish() };
}

const AID = "0123456789ABCDEF0123456789ABCDEF";
const job = { p: 100000007n, fromBits: 70, toBits: 71, line: 1 };

test.each([
  "Factor=100000007,70,71",
  "Factor=N/A,100000007,70,71",
  "factor=n/a,100000007,70,71",
  "Factor=0,100000007,70,71",
  "Factor=,100000007,70,71",
  "Factor=mine,100000007,70,71",
  " \tFactor = 100000007, 70, 71 ",
  "\uFEFFFactor=M100000007,70,71\r\n",
  "Factor=100000007,70,71 // a, b",
  "Factor=100000007,70,71 \\\\ a, b",
  "Factor=100000007,70,71 # a, b=c",
  'Factor=100000007,70,71,"123"',
  'Factor=N/A,100000007,70,71,"123,456"',
  "Factor=100000007,70.0,71.0",
  "Factor=100000007,70,71,,",
  "Factor=box#2,100000007,70,71",
  "Factor=#2,100000007,70,71 # mine, all 3",
  "Factor=100000007,70,71 urgent",
  "Factor=N/A,100000007,70,71\tfor Tuesday, 2 days, prio=high",
  "Factor=100000007,70,71 (from rig 2)",
  "Factor=100000007,70,71 - redo",
  "Factor=100000007,70,71; redo",
  'Factor=100000007,70,71,"123" redo',
  "B1=500000;Factor=100000007,70,71",
])("reads %j", (text) => {
  expect(readWorktodo(text)).toEqual({ assignments: [job], notices: [] });
});

test.each([AID, AID.toLowerCase(), "1".repeat(32)])("keeps the assignment id %s", (aid) => {
  expect(readWorktodo(`Factor=${aid},100000007,70,71`).assignments).toEqual([{ ...job, aid: aid.toUpperCase() }]);
});

test("level 0 is level 1, and an exponent past 2^53 is exact", () => {
  expect(readWorktodo("Factor=18446744073709551557,0,70").assignments).toEqual([
    { p: 18446744073709551557n, fromBits: 1, toBits: 70, line: 1 },
  ]);
});

test.each(["\n", "\r\n", "\r"])("counts other work and passes over comments, with %j between lines", (newline) => {
  const lines = [
    "Work for rig 1",
    "[Worker #1]",
    "# Factor=11,1,8",
    "; Factor=11,1,8",
    "// Factor=11,1,8",
    "",
    "PRP=1,2,100000037,-1",
    `PRP=${AID},1,2,100000039,-1,76,1,"123"`,
    "Pfactor=N/A,1,2,100000049,-1,76,1",
    "Factor=100000007,70,71",
  ];
  expect(readWorktodo(lines.join(newline))).toEqual({
    assignments: [{ ...job, line: 10 }],
    notices: ["Left other work alone: 2 PRP, 1 Pfactor.", "Ignored line 1, which is no known kind of work."],
  });
});

test.each([
  ["Factor=1000151,1,32Factor=1000003,1,32", "more than one job"],
  ["PRP=1,2,100000037,-1Factor=1000003,1,32", "more than one job"],
  ["Factor=1000003,1,32PRP=1,2,100000037,-1", "more than one job"],
  ["Factor=100000007,70", "level is missing"],
  [`Factor=${AID},100000007,70`, "level is missing"],
  ["Factor=100000007,70.5,71.9", "whole level"],
  ["Factor=100000007,67,70,75", "id or the exponent"],
  ["Factor=100000007x,70,71", "not a whole number"],
  ["Factor=100000007,-1,71", "not a whole number"],
  ["Factor=1000001,1,32", "not prime"],
  ["Factor=18446744073709551629,70,71", "2^64"],
  ["Factor=100000007,71,70", "nothing to search"],
  ["Factor=100000007,70,129", "128"],
  ["Factor=", "expected Factor="],
  ["Factor 100000007 70 71", "expected Factor="],
  ["Facter=100000007,70,71", "expected Factor="],
  ["Fatcor=100000007,70,71", "expected Factor="],
  ["actor=N/A,100000007,70,71", "expected Factor="],
  ["Factors=100000007,70,71", "expected Factor="],
  ["Factoring=100000007,70,71", "expected Factor="],
  ["Facter=100000007,70,71 urgent", "expected Factor="],
  ["FFactor=100000007,70,71", "expected Factor="],
  ["xFactor=100000007,70,71", "expected Factor="],
  ["Factorr=100000007,70,71", "expected Factor="],
  ["FACTORS=100000007,70,71", "expected Factor="],
  ["Fact=100000007,70,71", "expected Factor="],
  ["Fcator=100000007,70,71", "expected Factor="],
  ["Factor=1000003,1,32MMFactor=31,1,60", "more than one job"],
  ["MMFactor=31,1,60Factor=1000003,1,32", "more than one job"],
  ["Factor=W67,1,32", "W67 is a Wagstaff number"],
  ["Factor=100000007,70,7 1", "not a whole number"],
  ["Factor=100000007,70,71 PRP=1,2,100000037,-1", "more than one job"],
  ["Factor=100000007,70 # a, b", "level is missing"],
  ["100000007,70,71", "expected Factor="],
  [`Factor=${"1".repeat(20_000)}`, "longer than"],
])("refuses a damaged or ambiguous line (%#)", (damaged, cause) => {
  const read = () => readWorktodo(`Factor=1000033,1,32\n${damaged}\n`);
  expect(read).toThrow(InputError);
  expect(read).toThrow(/^line 2: /);
  expect(read).toThrow(cause);
});

test("a file with nothing to factor says what it does hold", () => {
  expect(() => readWorktodo("Test=100000007,76,1")).toThrow(/no Factor= line.*1 Test/);
});

test.each([
  ["B1=500000,B2=15000000;PFactor=N/A,1,2,100000037,-1,76,2", "PFactor"],
  ["B1=500000;PRP=N/A,1,2,100000037,-1,76,2", "PRP"],
  ["B1=500000;B2=9000000;PRP=100000037", "PRP"],
  ["Wagstaff=100000037,70,71", "Wagstaff"],
  ["Cofactor=N/A,1,2,100000037,-1", "Cofactor"],
  ["Pminus1=N/A,1,2,100000037,-1,500,900,76", "Pminus1"],
  ["Factor=base=17,1000151,1,32", "Factor with base="],
  [`Factor=${AID}, base = -2,1000151,1,32`, "Factor with base="],
  ["MMFactor=31,1,60", "MMFactor"],
  ["mmfactor=127,500e12,501e12", "mmfactor"],
  ["FermatFactor=36,100,101", "FermatFactor"],
  ["WFactor=100000037,70,71", "WFactor"],
  ["FactorGFN=36,70,71", "FactorGFN"],
  ["ECM=N/A,1,2,1277,-1,cofactor=1,known_factor=5,3", "ECM"],
  ["WorkerThreads = 2", "WorkerThreads"],
])("leaves %j alone", (other, keyword) => {
  expect(readWorktodo(`Factor=100000007,70,71\n${other}`)).toEqual({
    assignments: [job],
    notices: [`Left other work alone: 1 ${keyword}.`],
  });
});

test("a letter must be that of the form that is searched", () => {
  const { assignments } = readWorktodo("Factor=W67,1,30\nFactor=N/A,w71,1,30\nFactor=73,1,30", WAGSTAFF);
  expect(assignments.map(({ p }) => p)).toEqual([67n, 71n, 73n]);
  expect(() => readWorktodo("Factor=M67,1,30", WAGSTAFF)).toThrow("line 1: M67 is a Mersenne number, not a Wagstaff");
});

test("writes lines for other programs", () => {
  expect(factorLine(100000007n, 70, 71)).toBe("Factor=N/A,100000007,70,71");
  expect(prpLine(100000007n, 76, false)).toBe("PRP=N/A,1,2,100000007,-1,76,1");
  expect(prpLine(100000007n, 76, true)).toBe("PRP=N/A,1,2,100000007,-1,76,0");
  expect(pminus1Line(100000007n, 76)).toBe("Pfactor=N/A,1,2,100000007,-1,76,1");
});
