/** Tables whose header names the columns, and two bare columns whose meaning the user gives. */
import { divisorOf, type Form, InputError, isFactor } from "@mfleet/math";
import Papa from "papaparse";
import { quoted } from "../lines.ts";
import {
  type Fact,
  pminus1Fact,
  type Reading,
  readDivisor,
  readExponent,
  readFactors,
  readLevel,
  readNumber,
  WHOLE_NUMBER,
} from "./facts.ts";

/** `p,k` is mersenne.ca's layout, where q = 2kp + 1. */
export type KnownFactorFormat = "p,q" | "p,k";

/** Matched without case, spaces or punctuation. */
const COLUMN_NAMES = {
  exponent: /^(?:(?:mersenne|wagstaff)?exponentp?|exp|p)$/,
  factor: /^(?:(?:prime|known)?factor[sq]?|divisor|q)$/,
  k: /^k$/,
  depth: /^(?:bits|bitlevel|depth|tf|tfbits|tfdepth|nofactorto|nofactorbits)$/,
  b1: /^b1$/,
  b2: /^b2$/,
  state: /^(?:state|status|result|primality)$/,
};
type Column = keyof typeof COLUMN_NAMES;

export interface Header {
  /** A space stands for any run of them. */
  readonly delimiter: string;
  readonly width: number;
  readonly places: Partial<Record<Column, number>>;
}

const DELIMITERS = [",", ";", "\t", "|", " "];
/** A spreadsheet's error, such as #N/A or #REF!, is a lost number and no comment. */
const COMMENT = /\/\/|#(?!N\/A|[A-Z/0]+[!?])/;
const STATES = { prime: /^(?:probable )?prime$/i, composite: /^composite$/i, factored: /^(?:f|factored)$/i };

function cellsOf(content: string, delimiter: string): string[] {
  const row = delimiter === " " ? content.replace(/\s+/g, " ") : content;
  const [cells = []] = Papa.parse<string[]>(row, { delimiter, newline: "\n" }).data;
  return cells.map((cell) => cell.trim());
}

/** The fields of a line whatever separates them, less any comment. */
export const bareFields = (content: string): string[] =>
  (content.split(COMMENT, 1)[0] ?? "").split(/[\s,;"]+/).filter(Boolean);

/** A damaged first row must not pass for a title. */
export function looksLikeData(fields: readonly string[]): boolean {
  const numbers = fields.filter((field) => WHOLE_NUMBER.test(field)).length;
  return /^[MW]?\d/i.test(fields[0] ?? "") || numbers >= 2 || (numbers === 1 && fields.length === 2);
}

/** The header that a line is, if it names the exponent and something to know about it. */
export function readHeader(content: string): Header | undefined {
  if (!/(?:\b|_)(?:p\b|exp)|exponent/i.test(content)) return undefined;
  for (const delimiter of DELIMITERS) {
    const names = cellsOf(content.replace(/^#\s*/, ""), delimiter).map((cell) =>
      cell.toLowerCase().replace(/[\W_]/g, ""),
    );
    const named = Object.entries(COLUMN_NAMES).flatMap(([column, name]) =>
      names.flatMap((cell, place) => (name.test(cell) ? [[column, place] as const] : [])),
    );
    const places = Object.fromEntries(named.toReversed());
    // A sentence may hold the same words.
    const isProse = delimiter === " " && 2 * named.length <= names.length;
    if (!("exponent" in places) || Object.keys(places).length < 2 || isProse) continue;
    return { delimiter, width: names.length, places };
  }
  return undefined;
}

export function readRow(form: Form, content: string, { delimiter, width, places }: Header): Reading {
  const cells = cellsOf(content, delimiter);
  // A comment may follow the last column. Anything else there means that a number with commas has shifted the rest.
  const commented = cells.findIndex((cell, place) => place >= width - 1 && COMMENT.test(cell));
  if (commented >= 0) cells.splice(commented, cells.length, cells[commented]?.split(COMMENT, 1)[0]?.trim() ?? "");
  if (cells.slice(width).some(Boolean)) throw new InputError(`expected ${width} columns, found ${quoted(content)}`);
  const cell = (column: Column): string => cells[places[column] ?? -1] ?? "";
  const p = readExponent(form, cell("exponent"));
  const factors = cell("factor")
    .split(/\s*[;|]\s*/)
    .filter(Boolean);
  if (factors.length === 0 && cell("k")) factors.push(`${divisorOf({ p, k: readNumber(cell("k")) })}`);

  return readFactors(form, p, factors, (): Fact[] => {
    // Beside a factor, a column of bits is as likely to be its size.
    if (factors.length > 0) return [];
    const state = cell("state");
    const isListOfFactors = places.depth === undefined && places.b1 === undefined && places.state === undefined;
    if (isListOfFactors || STATES.factored.test(state))
      throw new InputError(`the factor of ${form.letter}${p} is missing`);
    if (cells.length < width && delimiter === " ") throw new InputError(`expected ${width} columns`);
    const facts: Fact[] = [];
    const bits = cell("depth") ? readLevel(cell("depth")) : 0;
    if (bits > 0) facts.push({ p, type: "depth", fromBits: 0, toBits: bits, isEcho: false });
    if (cell("b1") && cell("b1") !== "0") facts.push(pminus1Fact(p, cell("b1"), cell("b2")));
    const isPrime = STATES.prime.test(state);
    if (isPrime || STATES.composite.test(state)) facts.push({ p, type: "test", isPrime });
    return facts;
  });
}

export function readBareRow(form: Form, content: string, format: KnownFactorFormat): Reading {
  const fields = bareFields(content);
  const [exponent = "", second = ""] = fields;
  if (fields.length !== 2) throw new InputError(`expected two numbers, ${format}, found ${quoted(content)}`);
  const [p, value] = [readExponent(form, exponent), readNumber(second)];
  const readings = { "p,q": value, "p,k": divisorOf({ p, k: value }) };
  const other = format === "p,q" ? "p,k" : "p,q";
  const reading = readDivisor(form, p, readings[format]);
  if (!reading.fault || !isFactor(form, p, readings[other])) return reading;
  return { facts: [], fault: `${reading.fault}; read as ${other}, it is a factor` };
}
