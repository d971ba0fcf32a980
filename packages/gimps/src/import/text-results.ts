/** Lines of the older results.txt, of the mers package's lowM.txt, and of work files. */
import { type Form, InputError, isPrime, WAGSTAFF } from "@mfleet/math";
import { hasKeyword, readWorkLine } from "../work-syntax.ts";
import {
  COMPOSITE_EXPONENT,
  isAssignmentId,
  NOTHING_TO_KEEP,
  notAbout,
  passComposite,
  passed,
  pminus1Fact,
  type Reading,
  readExponent,
  readFactors,
  readLevel,
  readLevels,
  readNumber,
  showsErrors,
} from "./facts.ts";

/** Who reports, and the cry of a find. */
const PREFACE = /^(?:UID:[^,]*,\s*|New \w+ Prime!+\s*)/i;
/** A number ends at a space, a comment, a separator or a full stop, so a damaged one is not read as its first digits. */
const NUMBER = String.raw`([^\s,;#()[]+?)\.?(?![^\s,;#()[])`;
const LEVELS = String.raw`(?:from 2\^ ?(\d+) )?to 2\^ ?${NUMBER}`;
/** The mark that `factLine` puts on an echo. */
const ECHO = String.raw`( \(echo\))?`;
const ASSIGNMENT_ID = /\bAID:\s*(\w+)/;
/** The last of the codes with which Prime95 ends a test: security, shift and errors. */
const ERROR_CODE = /,\s*([0-9a-f]{8})\b(?!,\s*[0-9a-f]{8}\b)/i;

const pattern = (source: string): RegExp =>
  new RegExp(`^${source.replaceAll(" ?", String.raw`\s?`).replaceAll(" ", String.raw`\s+`)}`, "i");

const FOUND = pattern(String.raw`found (\d+) factor(?:s|\(s\))? for ([MW]\d+) ${LEVELS}(.*partially)?`);
/** How a script prints a find, and no keyword of work. */
const NAMES_A_VALUE = /^(?:[pqkn]|exp|exponent)\s*=/i;
/** Fermat numbers, double Mersenne numbers, repunits, and any k*b^n+c. */
const OTHER_NUMBER = String.raw`\(?(?:(?:F|P|MM|R)\d|R\[|(?:M|Phi|GF)\([M\d]+[,(]|[k\d]+[*^])\S*`;
const OF_OTHER_NUMBER = pattern(
  `(?:(?:no|found \\d+) factor\\S* for ${OTHER_NUMBER}|${OTHER_NUMBER} (?:has|is|no|completed|interim|certification)) `,
);

/** Mfactor writes M(p). Prime95 has no letter for W(p): it factors 2^p+1, and tests what 3 leaves of it. */
function withLetter(form: Form, text: string): string {
  const lettered = text.replace(/^(?:M\(\s*(\d+)\s*\)|2\^(\d+)-1)(?=\s)/, "M$1$2");
  if (form.name !== WAGSTAFF.name) return lettered;
  return lettered.replace(/^\(?2\^(\d+)\+1\)?(?:\/3(?=[\s/])|(?=\s+(?:has a factor: (?!3\b)|completed)))/, "W$1");
}

function noFactor(form: Form, exponent = "", from: string | undefined, to = "", isEcho = false): Reading {
  return { facts: [{ p: readExponent(form, exponent), type: "depth", ...readLevels(from, to), isEcho }] };
}

function tested(form: Form, exponent = "", isProved: boolean, rest = ""): Reading {
  const hadErrors = showsErrors(ERROR_CODE.exec(rest)?.[1] ?? "");
  return { facts: [{ p: readExponent(form, exponent), type: "test", isPrime: isProved }], hadErrors };
}

function factored(form: Form, exponent = "", factors: readonly string[]): Reading {
  return passComposite(form, exponent, factors) ?? readFactors(form, readExponent(form, exponent), factors);
}

function ranPminus1(form: Form, exponent = "", b1 = "", b2: string | undefined): Reading {
  return passComposite(form, exponent, []) ?? { facts: [pminus1Fact(readExponent(form, exponent), b1, b2)] };
}

/** lowM.txt, which is about Mersenne numbers, lists composite exponents as a matter of course. */
function ofAnyExponent(form: Form, exponent = "", read: (p: bigint) => Reading): Reading {
  const p = readNumber(exponent);
  return p >> 64n || isPrime(p) ? read(readExponent(form, `M${exponent}`)) : COMPOSITE_EXPONENT;
}

const SHAPES: readonly [RegExp, (groups: (string | undefined)[], form: Form) => Reading][] = [
  [pattern(`([MW]\\d+) has a factor:\\s*${NUMBER}`), ([p, q = ""], form) => factored(form, p, [q])],
  [
    pattern(String.raw`([MW]\d+) has factors:\s*(\w+(?:,\s*\d\w*)*)`),
    ([p, list = ""], form) => factored(form, p, list.split(/,\s*/)),
  ],
  // Mfactor leaves the exponent out.
  [
    pattern(String.raw`Factor found: q = (\d+) = 2\*p\*k \+ 1 with k = ([1-9]\d*)`),
    ([q = "", k = ""], form) => factored(form, `M${readNumber(q) / (2n * readNumber(k))}`, [q]),
  ],
  [pattern(`no factors? for ([MW]\\d+) ${LEVELS}`), ([p, from, to], form) => noFactor(form, p, from, to)],
  [
    pattern(`([MW]\\d+) no factors? ${LEVELS}${ECHO}`),
    ([p, from, to, echo], form) => noFactor(form, p, from, to, !!echo),
  ],
  [
    pattern(String.raw`([MW]\d+) assumed searched to 2\^${NUMBER}${ECHO}`),
    ([p = "", bits = "", echo], form) => ({
      facts: [{ p: readExponent(form, p), type: "assumed", bits: readLevel(bits), isEcho: !!echo }],
    }),
  ],
  [
    pattern(String.raw`([MW]\d+) (?:completed |found no factor \()P-1, B1=${NUMBER}(?:, B2=${NUMBER})?`),
    ([p, b1, b2], form) => ranPminus1(form, p, b1, b2),
  ],
  [pattern(String.raw`([MW]\d+) is (?:not prime|composite)\b(.*)`), ([p, rest], form) => tested(form, p, false, rest)],
  [
    pattern(String.raw`([MW]\d+) is (?:a (?:\(?probable\)? |known )(?:new )?(?:Mersenne )?)?prime\b(.*)`),
    ([p, rest], form) => tested(form, p, true, rest),
  ],
  // A test of a cofactor, which names the factors that it left out unless they are too long.
  [pattern(String.raw`([MW]\d+)/([\d/]+) is `), ([p, known = ""], form) => factored(form, p, known.split("/"))],
  [
    pattern(
      String.raw`[MW]\d+(?:/known_factors|/[\d/]+ (?:interim|cert)|:? (?:completed (?:\d+ ECM|P\+1)|interim|cert|stage \d|` +
        String.raw`mod 2\^|Roundoff|has \d+ factors in|\d+ additional))|(?:P[-+]1|ECM) found a factor|Sigma=`,
    ),
    () => NOTHING_TO_KEEP,
  ],
  [
    new RegExp(String.raw`^M\(\s*(\d+)\s*\)C:\s*${NUMBER}`),
    ([p, q = ""], form) => ofAnyExponent(form, p, (n) => readFactors(form, n, [q])),
  ],
  // CUDALucas gives its residue in the same notation.
  [/^M\(\s*(\d+)\s*\)C,\s*0x[0-9a-fA-F]{14}/, ([p], form) => tested(form, `M${p}`, false)],
  [/^M\(\s*(\d+)\s*\)P(?:,|$)/, ([p], form) => tested(form, `M${p}`, true)],
  [/^M\(\s*\d+\s*\)[A-BD-Za-z]/, () => passed("a lowM line that is no factor")],
  [
    pattern(String.raw`(?:PRP|Pfactor)=(?:(?:[0-9a-f]{32}|N/A|0),)?1,2,(\d+),([+-]?1),(\d+),[\d.]+(?:,"3")?$`),
    ([p, c, bits = ""], form) =>
      readLevel(bits) > 1 ? noFactor(form, `${c === "-1" ? "M" : "W"}${p}`, undefined, bits, true) : NOTHING_TO_KEEP,
  ],
];

function readWork(form: Form, text: string): Reading {
  const meaning = readWorkLine(text, form);
  if (meaning.type !== "job") return passed("other work, or a program's setting");
  const { p, fromBits } = meaning.job;
  return { facts: [], unfinished: { p: readExponent(form, `${p}`), fromBits, isEcho: true } };
}

export class TextResultReader {
  /** The true factors on the lines since the last `found`, which all belong to one exponent. */
  #stage = { p: 0n, factors: 0 };
  readonly #form: Form;

  constructor(form: Form) {
    this.#form = form;
  }

  /** Gives `undefined` for a line of another format. */
  read(content: string): Reading | undefined {
    const text = withLetter(this.#form, content.replace(PREFACE, ""));
    const reading = this.#readShape(text);
    const id = ASSIGNMENT_ID.exec(text)?.[1];
    return reading && id ? { ...reading, hasAssignmentId: isAssignmentId(id) } : reading;
  }

  #readShape(text: string): Reading | undefined {
    for (const [shape, read] of SHAPES) {
      const match = shape.exec(text);
      if (!match) continue;
      const reading = read(match.slice(1), this.#form);
      const [fact] = reading.facts;
      if (fact?.type === "factor") {
        this.#stage = { p: fact.p, factors: fact.p === this.#stage.p ? this.#stage.factors + 1 : 1 };
      }
      return reading;
    }
    const found = FOUND.exec(text);
    if (found) return this.#closeStage(found.slice(1));
    if (OF_OTHER_NUMBER.test(text)) return notAbout(this.#form);
    return hasKeyword(text) && !NAMES_A_VALUE.test(text) ? readWork(this.#form, text) : undefined;
  }

  /** Without its factors, the depth of a stage would read as "no factor". */
  #closeStage([count = "", exponent = "", from, to, partially]: (string | undefined)[]): Reading {
    const form = this.#form;
    const { p, factors } = this.#stage;
    this.#stage = { p: 0n, factors: 0 };
    if (p !== readExponent(form, exponent) || factors < Number(count)) {
      throw new InputError(`the lines above do not give the ${count} true factors of ${exponent} that this one counts`);
    }
    return partially ? NOTHING_TO_KEEP : noFactor(form, exponent, from, to);
  }
}
