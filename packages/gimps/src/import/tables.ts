/** Rows whose columns have names, in a table or as JSON, and bare columns whose meaning the user gives. */
import { divisorOf, FORMS, type Form, InputError, isFactor } from "@mfleet/math";
import Papa from "papaparse";
import { quoted } from "../lines.ts";
import {
  type Fact,
  MAX_FACTORS_ON_A_LINE,
  NOTHING_TO_KEEP,
  OtherForm,
  pminus1Fact,
  type Reading,
  readDivisor,
  readExponent,
  readFactors,
  readLevel,
  readNumber,
  showsErrors,
  WHOLE_NUMBER,
} from "./facts.ts";

/** `p,k` is mersenne.ca's layout, where q = 2kp + 1. */
export type KnownFactorFormat = "p,q" | "p,k";

/** Matched without case, spaces or punctuation. */
const COLUMN_NAMES = {
  exponent: /^(?:(?:mersenne|wagstaff|prime)?exponentp?|exp|p)$/,
  form: /^form$/,
  factor: /^(?:(?:prime|known|smallest)?factor[sq]?\d*|factorsprime|divisor|q)$/,
  k: /^k$/,
  isFactored: /^(?:(?:is)?factored|hasfactor)$/,
  depth: /^(?:bits|bitlevel|depth|tf(?:bits|depth|level|nf)?|nofactor(?:to|below)?(?:bits)?|howfarfactored)$/,
  b1: /^(?:pm?1)?b1$/,
  b2: /^(?:pm?1)?b2$/,
  state: /^(?:state|status|result|primality)$/,
  errors: /^error(?:s|code)$/,
};
type Column = keyof typeof COLUMN_NAMES;
const COLUMNS = Object.keys(COLUMN_NAMES) as Column[];

export interface Columns {
  readonly places: Partial<Record<Column, number>>;
  /** A row may have several factors, and one of anything else. */
  readonly factorPlaces: readonly number[];
  /** As notices name them. */
  readonly unread: readonly string[];
}

export interface Header extends Columns {
  /** A space stands for any run of them. */
  readonly delimiter: string;
  readonly width: number;
}

const OPENS_AS_NUMBER = /^[MW]?\d/i;
const DELIMITERS = [",", ";", "\t", "|", " "];
/** A spreadsheet's error, such as #N/A or #REF!, is a lost number and no comment. */
export const COMMENT = /\/\/|#(?!N\/A|[A-Z/0]+[!?])/;
/** How scripts and databases say that there is nothing. */
const NONE = /^(?:0(?:\.0+)?|-|no|none|null|nan?|n\/a|false|)$/i;
const STATES = {
  prime: /^(?:probabl[ey] )?prime$/i,
  composite: /^(?:composite|not prime)$/i,
  factored: /^(?:f|factored)$/i,
  open: /^(?:open|unfactored|nf|no factor)$/i,
};

export function columnsNamed(names: readonly string[]): Columns {
  const places: Columns["places"] = {};
  const [factorPlaces, unread]: [number[], string[]] = [[], []];
  for (const [place, name] of names.entries()) {
    const plain = name.toLowerCase().replace(/[\W_]/g, "");
    const column = COLUMNS.find((each) => COLUMN_NAMES[each].test(plain));
    if (column === "factor") factorPlaces.push(place);
    else if (name && (!column || column in places)) unread.push(`the column ${quoted(name)}`);
    if (column) places[column] ??= place;
  }
  return { places, factorPlaces, unread };
}

/** Whether the columns hold numbers to keep. */
export const hasNumbers = ({ places }: Columns): boolean =>
  (places.factor ?? places.k ?? places.depth ?? places.b1) !== undefined;

export function cellsOf(content: string, delimiter: string): string[] {
  const row = delimiter === " " ? content.replace(/\s+/g, " ") : content;
  // Setting a parser up takes ten times as long as splitting a row that has no quotes.
  const [cells = []] = row.includes('"')
    ? Papa.parse<string[]>(row, { delimiter, newline: "\n" }).data
    : [row.split(delimiter)];
  return cells.map((cell) => cell.trim());
}

/** The fields of a line whatever separates them, less any comment. Quotes keep a number with commas together. */
export function bareFields(content: string): string[] {
  const text = (content.split(COMMENT, 1)[0] ?? "").replace(/^"([^"]*)"\W*$/, "$1");
  return text.match(/(?<=")\d{1,3}(?:[,\s]\d{3})+(?=")|[^\s,;|"]+/g) ?? [];
}

/** The header that a line is, if it names the exponent. */
export function readHeader(content: string): Header | undefined {
  if (!/(?:\b|_)(?:p\b|exp)|exponent/i.test(content)) return undefined;
  const isComment = content.startsWith("#");
  for (const delimiter of DELIMITERS) {
    const names = cellsOf(content.replace(/^#\s*/, ""), delimiter);
    const columns = columnsNamed(names);
    const known = Object.keys(columns.places).length;
    // A sentence, or a row of data, may hold the same words.
    const isProse = delimiter === " " && 2 * known <= names.length;
    const isDoubtful = known < 2 && (isComment || names.some((name) => OPENS_AS_NUMBER.test(name)));
    if (columns.places.exponent !== undefined && !isProse && !isDoubtful) {
      return { ...columns, delimiter, width: names.length };
    }
  }
  return undefined;
}

/** Whether a line with words in it is a row all the same, sound or damaged. */
export function fitsHeader(content: string, { delimiter, width, places }: Header): boolean {
  const cells = cellsOf(content, delimiter);
  const hasExponent = WHOLE_NUMBER.test(cells[places.exponent ?? 0] ?? "");
  return hasExponent || (width > 1 && cells.length === width && /\d/.test(content));
}

export function readRow(form: Form, content: string, header: Header): Reading {
  const { delimiter, width } = header;
  const cells = cellsOf(content, delimiter);
  // A comment may follow the last column. Anything else there means that a number with commas has shifted the rest.
  const commented = cells.findIndex((cell, place) => place >= width - 1 && COMMENT.test(cell));
  if (commented >= 0) cells.splice(commented, cells.length, cells[commented]?.split(COMMENT, 1)[0]?.trim() ?? "");
  if (cells.slice(width).some(Boolean)) throw new InputError(`expected ${width} columns, found ${quoted(content)}`);
  const reading = readCells(form, cells, header);
  // Between spaces, an empty cell moves those after it. Only a factor shows by itself that it is in its place.
  if (delimiter === " " && cells.length < width && reading.facts.some(({ type }) => type !== "factor")) {
    throw new InputError(`expected ${width} columns, found ${quoted(content)}`);
  }
  return reading;
}

export function readCells(form: Form, cells: readonly string[], { places, factorPlaces }: Columns): Reading {
  const cell = (column: Column): string => cells[places[column] ?? cells.length] ?? "";
  const named = cell("form") && Object.values(FORMS).find(({ name }) => name === cell("form").toLowerCase());
  if (named && named.name !== form.name) throw new OtherForm(named);
  const p = readExponent(form, cell("exponent"));
  const factors = factorPlaces.flatMap((place) => cells[place]?.split(/\s*[;|]\s*/) ?? []).filter((q) => !NONE.test(q));
  if (factors.length === 0 && !NONE.test(cell("k"))) factors.push(`${divisorOf({ p, k: readNumber(cell("k")) })}`);
  // Beside a factor, a column of bits is as likely to be its size.
  if (factors.length > 0) return readFactors(form, p, factors);

  const state = cell("state");
  const isListOfFactors =
    (places.factor ?? places.k) !== undefined &&
    (places.depth ?? places.b1 ?? places.state ?? places.isFactored) === undefined;
  const isLost = isListOfFactors && !cell("factor") && !cell("k");
  if (isLost || STATES.factored.test(state) || !NONE.test(cell("isFactored"))) {
    throw new InputError(`the factor of ${form.letter}${p} is missing`);
  }
  const facts: Fact[] = [];
  const toBits = NONE.test(cell("depth")) ? 0 : readLevel(cell("depth").replace(/^2\^/, ""));
  if (toBits > 0) facts.push({ p, type: "depth", fromBits: 0, toBits, isEcho: false });
  if (!NONE.test(cell("b1"))) facts.push(pminus1Fact(p, cell("b1"), NONE.test(cell("b2")) ? undefined : cell("b2")));
  const isPrime = STATES.prime.test(state);
  if (isPrime || STATES.composite.test(state)) facts.push({ p, type: "test", isPrime });
  const isUnderstood = !state || Object.values(STATES).some((words) => words.test(state));
  return {
    facts,
    passedAs: facts.length > 0 ? undefined : NOTHING_TO_KEEP.passedAs,
    hadErrors: !NONE.test(cell("errors")) && showsErrors(cell("errors")),
    unread: isUnderstood ? [] : [`the state ${quoted(state)}`],
  };
}

export function readBareRow(form: Form, fields: readonly string[], format: KnownFactorFormat): Reading {
  const [exponent = "", second = "", ...others] = fields;
  if (!second || (others.length > 0 && ![exponent, second].every((field) => OPENS_AS_NUMBER.test(field)))) {
    throw new InputError(`expected two numbers, ${format}, found ${quoted(fields.join(" "))}`);
  }
  const p = readExponent(form, exponent);
  const reading = NONE.test(second) ? NOTHING_TO_KEEP : readSecondColumn(form, p, readNumber(second), format);
  if (others.length === 0) return reading;
  // Some lists give all of an exponent's factors on its line.
  const isAnother = (field: string): boolean => /^\d{1,400}$/.test(field) && isFactor(form, p, BigInt(field));
  const more = format === "p,q" ? others.slice(0, MAX_FACTORS_ON_A_LINE).filter(isAnother) : [];
  return {
    ...reading,
    facts: [...reading.facts, ...more.map((q): Fact => ({ p, type: "factor", q: BigInt(q) }))],
    unread: others.flatMap((field, index) => (more.includes(field) ? [] : `column ${index + 3}`)),
  };
}

function readSecondColumn(form: Form, p: bigint, value: bigint, format: KnownFactorFormat): Reading {
  const readings = { "p,q": value, "p,k": divisorOf({ p, k: value }) };
  const other = format === "p,q" ? "p,k" : "p,q";
  const reading = readDivisor(form, p, readings[format]);
  if (!reading.fault || !isFactor(form, p, readings[other])) return reading;
  return { facts: [], fault: `${reading.fault}; read as ${other}, it is a factor` };
}
