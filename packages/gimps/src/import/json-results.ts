/** Lines of results.json.txt, from any of the GIMPS programs or from mfleet, and rows as JSON. */
import { type Form, InputError } from "@mfleet/math";
import { quoted } from "../lines.ts";
import { checksumOf, type Origin } from "../results.ts";
import {
  type Fact,
  isAssignmentId,
  notAbout,
  passComposite,
  pminus1Fact,
  type Reading,
  readExponent,
  readFactors,
  readLevels,
  readNumber,
  showsErrors,
} from "./facts.ts";
import type { JsonObject } from "./json-lines.ts";
import { columnsNamed, readCells } from "./tables.ts";

interface Result extends Partial<Omit<Origin, "program">> {
  /** The kernel was once called the subversion. */
  readonly program?: Origin["program"] & { readonly subversion?: string };
  readonly checksum?: { readonly version?: string; readonly checksum?: string };
  readonly [member: string]: unknown;
}

/** With those that give only factors. */
const WORKTYPES = /^(?:TF|LL.*|PRP.*|P-1|PM1|P\+1|PP1|ECM|CERT|)$/;
/** Those whose checksum is known to be the one that `checksumOf` computes. */
const CHECKED_PROGRAMS = ["mfaktc", "mfakto", "mfleet"];

const textOf = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

const listOf = (value: unknown): string[] =>
  [value ?? []].flat().flatMap((item) => textOf(item).split(",").filter(Boolean));

function depthOf(p: bigint, result: Result, factors: readonly string[]): Fact[] {
  const { status, bitlo, bithi, rangecomplete, program, os, timestamp = "", checksum } = result;
  // Prime95 leaves `rangecomplete` out of some lines, and a program that stops at a factor has not finished its level.
  const rangeComplete = rangecomplete === undefined ? status === "NF" : rangecomplete === true;
  if (status === "NF" && !rangeComplete) throw new InputError('an unfinished range is not "no factor"');
  if (status === "NF" && bithi === undefined) throw new InputError('"no factor" needs its level, bithi');
  if (!rangeComplete || bithi === undefined) return [];

  const levels = readLevels(textOf(bitlo), textOf(bithi));
  if (checksum?.version === "1" && os && program && CHECKED_PROGRAMS.includes(program.name)) {
    const claim = { p, ...levels, rangeComplete, factors: factors.map(readNumber) };
    const origin = { program: { ...program, kernel: program.kernel ?? program.subversion }, os, timestamp };
    if (checksumOf(claim, origin) !== textOf(checksum.checksum).toUpperCase()) {
      throw new InputError("the checksum does not match, so the line was changed or damaged");
    }
  }
  return [{ p, type: "depth", ...levels, isEcho: program?.name === "mfleet" }];
}

/** Prime95 and Mlucas give a code, and gpuowl a count of each kind. */
const hadErrors = (result: Result): boolean =>
  [result["error-code"], ...Object.values(Object(result.errors))].some((count) => showsErrors(textOf(count ?? "")));

/** A list of factors, bare or as objects, becomes one cell. */
function cellOf(value: unknown): string {
  return Array.isArray(value) ? value.map((item) => textOf(item?.factor ?? item)).join(";") : textOf(value ?? "");
}

export function readJsonObject(form: Form, object: JsonObject): Reading {
  if ("worktype" in object || object.status === "F" || object.status === "NF") return readResult(form, object);
  const columns = columnsNamed(Object.keys(object));
  if (columns.places.exponent === undefined) throw new InputError("the result names no exponent");
  const reading = readCells(form, Object.values(object).map(cellOf), columns);
  return { ...reading, unread: [...columns.unread, ...(reading.unread ?? [])] };
}

function readResult(form: Form, result: Result): Reading {
  const { k = "1", b = "2", c = "-1", n, exponent = n } = result;
  if (Number(k) !== 1 || b !== "2" || Number(c) !== -Number(form.sign)) return notAbout(form);
  if (exponent === undefined) throw new InputError("the result names no exponent");
  const [worktype, status] = [textOf(result.worktype).trim().toUpperCase(), textOf(result.status)];
  const [given, removed] = [listOf(result.factors), listOf(result["known-factors"])];
  // The line is about 2^p + 1, of which W(p) is the cofactor of 3.
  const fixed = form.sign < 0n ? ["3"] : [];
  const [found = [], known = []] = [given, removed].map((list) => list.filter((factor) => !fixed.includes(factor)));
  if (status === "F" && given.length === 0) throw new InputError("the status is F, but no factor is given");

  const isTest = /^(?:LL|PRP)/.test(worktype);
  const ofComposite = worktype !== "TF" && passComposite(form, textOf(exponent), found);
  if (ofComposite) return ofComposite;
  const p = readExponent(form, textOf(exponent));
  const reading = readFactors(form, p, [...found, ...known], (): Fact[] => {
    const isPminus1 = worktype === "P-1" || worktype === "PM1";
    if (!worktype && found.length === 0) throw new InputError("the result names no worktype");
    if (!isTest && !isPminus1 && worktype !== "TF") return [];
    if (!(isTest ? ["C", "P"] : ["F", "NF"]).includes(status)) {
      throw new InputError(`${quoted(status)} is no status of ${quoted(worktype)}`);
    }
    // With known factors, what was tested is the cofactor.
    if (isTest)
      return known.length > 0 || removed.length < fixed.length ? [] : [{ p, type: "test", isPrime: status === "P" }];
    if (!isPminus1) return depthOf(p, result, found);
    const b1 = textOf(result.b1 ?? result.B1);
    return b1 || status === "NF" ? [pminus1Fact(p, b1, textOf(result.b2 ?? result.B2))] : [];
  });
  const unread = WORKTYPES.test(worktype) ? [] : [`the worktype ${quoted(worktype)}`];
  return { ...reading, unread, hadErrors: hadErrors(result), hasAssignmentId: isAssignmentId(textOf(result.aid)) };
}
