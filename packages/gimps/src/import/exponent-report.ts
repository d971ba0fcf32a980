/** The text of mersenne.org's exponent report: an exponent, a kind of line, and details between semicolons. */
import { type Form, InputError } from "@mfleet/math";
import { quoted } from "../lines.ts";
import {
  NOTHING_TO_KEEP,
  pminus1Fact,
  type Reading,
  readExponent,
  readFactors,
  readLevels,
  readNumber,
} from "./facts.ts";

const EMPTY_CELLS = /(?<![",;])[",;]+$/;
/** The site hides the last digits of a residue until a second test matches it. */
const RESIDUE = /^[0-9a-f]{14}[0-9a-f_]{2}$/i;
/** Of a prime: 0 after Lucas-Lehmer, 1 after a probable-prime test. */
const RESIDUE_OF_PRIME = /^(?:0{14}..|(?:PRP_){4})$/;

function fieldsOf(shape: RegExp, details: string, example: string): (string | undefined)[] {
  const match = shape.exec(details);
  if (!match) throw new InputError(`expected something like ${example}, found ${quoted(details)}`);
  return match.slice(1);
}

function readDepth(p: bigint, details: string): Reading {
  const [from, to = ""] = fieldsOf(/^(?:no factors? (?:from 2\^(\d+)\s*)?to )?2\^(\d+)$/, details, "2^70");
  return { facts: [{ p, type: "depth", ...readLevels(from, to), isEcho: false }] };
}

function readBounds(p: bigint, details: string): Reading {
  const [b1 = "", b2] = fieldsOf(/^B1=(\d+)(?:[,;]\s*B2=(\d+))?(?:[,;]\s*E=\d+)?$/, details, "B1=500,B2=9000");
  return { facts: [pminus1Fact(p, b1, b2)] };
}

/** Status, date, user and residue. A result that the site calls bad or suspect had errors. */
function readTest(p: bigint, details: string): Reading {
  const [status = "", , ...rest] = details.split(";");
  const residue = rest.find((field) => RESIDUE.test(field) || RESIDUE_OF_PRIME.test(field));
  if (!residue) throw new InputError(`the test ${quoted(details)} has no residue`);
  const hadErrors = !/^(?:Verified|Unverified)\b/.test(status);
  return { facts: [{ p, type: "test", isPrime: RESIDUE_OF_PRIME.test(residue) }], hadErrors };
}

/** Date, user, type and result. Tests are left to their own lines, which say whether they held. */
function readHistory(p: bigint, details: string, form: Form): Reading {
  const [, type, result = ""] = /;(NF|NF-PM1|F(?:-\w+)?);(.*)/.exec(details) ?? [];
  if (!type) return NOTHING_TO_KEEP;
  if (type === "NF") return readDepth(p, result);
  if (type === "NF-PM1") return readBounds(p, result);
  return readFactors(form, p, fieldsOf(/Factor: (\S+)/, result, "Factor: 23") as string[]);
}

const KINDS = new Map<string, (p: bigint, details: string, form: Form) => Reading>([
  ["Unfactored", readDepth],
  ["Factored", (p, details, form) => readFactors(form, p, details.split(/\s*;\s*/))],
  ["PM1", readBounds],
  ["LL", readTest],
  ["PRP", readTest],
  ["History", readHistory],
  ...["PRPCofactor", "Assigned", "ECM", "PP1"].map((kind) => [kind, () => NOTHING_TO_KEEP] as const),
]);

/** The site parts the three with tabs, which copying or a spreadsheet may change. Before a tab, anything is the exponent. */
const LINE = new RegExp(
  String.raw`^(?:"?(\d[\d.,E+ ]{0,30}?)"?[\s,;]+|([^\t]*)\t|(?=\w+\t))"?(${[...KINDS.keys()].join("|")})"?[\s,;]+"?(.*)`,
);

/** Gives `undefined` for a line of another format. */
export function readReportLine(form: Form, content: string): Reading | undefined {
  const [, number, cell = "", kind = "", details = ""] = LINE.exec(content) ?? [];
  const read = KINDS.get(kind);
  return read?.(readExponent(form, `M${readNumber(number ?? cell)}`), details.replace(EMPTY_CELLS, ""), form);
}
