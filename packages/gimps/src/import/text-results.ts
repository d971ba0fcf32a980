/** Lines of the older results.txt, of the mers package's lowM.txt, and of work files. */
import { type Form, InputError, isPrime } from "@mfleet/math";
import {
  isAssignmentId,
  NOTHING_TO_KEEP,
  passed,
  pminus1Fact,
  type Reading,
  readExponent,
  readFactors,
  readLevel,
  readLevels,
  readNumber,
} from "./facts.ts";

const STAMP = /^\[\w{3} \w{3} +\d+ [\d:]+ \d{4}\]\s*/;
const REPORTER = /^UID:[^,]*,\s*/i;
/** A number ends at a space, a comment or a separator, so a damaged one is not read as its first digits. */
const NUMBER = String.raw`([^\s,;#([]+)`;
const LEVELS = String.raw`(?:from 2\^ ?(\d+) )?to 2\^ ?${NUMBER}`;
/** The mark that `factLine` puts on an echo. */
const ECHO = String.raw`( \(echo\))?`;
const ASSIGNMENT_ID = /\bAID:\s*(\w+)/;

const pattern = (source: string): RegExp =>
  new RegExp(`^${source.replaceAll(" ?", String.raw`\s?`).replaceAll(" ", String.raw`\s+`)}`, "i");

const FOUND = pattern(String.raw`found (\d+) factors? for ([MW]\d+) ${LEVELS}(.*partially)?`);

function noFactor(form: Form, exponent = "", from: string | undefined, to = "", isEcho = false): Reading {
  return { facts: [{ p: readExponent(form, exponent), type: "depth", ...readLevels(from, to), isEcho }] };
}

function tested(form: Form, exponent = "", isProved: boolean): Reading {
  return { facts: [{ p: readExponent(form, exponent), type: "test", isPrime: isProved }] };
}

/** lowM.txt, which is about Mersenne numbers, lists composite exponents as a matter of course. */
function ofAnyExponent(form: Form, exponent = "", read: (p: bigint) => Reading): Reading {
  const p = readNumber(exponent);
  return p >> 64n || isPrime(p) ? read(readExponent(form, `M${exponent}`)) : passed("a composite exponent");
}

/** The depth field of a `PRP=` or `Pfactor=` line. */
const assigned = (form: Form, exponent = "", bits = ""): Reading =>
  readLevel(bits) > 1 ? noFactor(form, exponent, undefined, bits, true) : NOTHING_TO_KEEP;

const ID = "(?:(?:[0-9a-f]{32}|N/A|0),)?";
const SHAPES: readonly [RegExp, (groups: (string | undefined)[], form: Form) => Reading][] = [
  [
    pattern(`([MW]\\d+) has a factor:\\s*${NUMBER}`),
    ([p = "", q = ""], form) => readFactors(form, readExponent(form, p), [q]),
  ],
  [pattern(`no factor for ([MW]\\d+) ${LEVELS}`), ([p, from, to], form) => noFactor(form, p, from, to)],
  [
    pattern(`([MW]\\d+) no factor ${LEVELS}${ECHO}`),
    ([p, from, to, echo], form) => noFactor(form, p, from, to, !!echo),
  ],
  [
    pattern(String.raw`([MW]\d+) assumed searched to 2\^${NUMBER}${ECHO}`),
    ([p = "", bits = "", echo], form) => ({
      facts: [{ p: readExponent(form, p), type: "assumed", bits: readLevel(bits), isEcho: !!echo }],
    }),
  ],
  [
    pattern(`([MW]\\d+) completed P-1, B1=${NUMBER}(?:, B2=${NUMBER})?`),
    ([p = "", b1 = "", b2], form) => ({ facts: [pminus1Fact(readExponent(form, p), b1, b2)] }),
  ],
  [pattern(String.raw`([MW]\d+) is not prime\b`), ([p], form) => tested(form, p, false)],
  [pattern(String.raw`([MW]\d+) is (?:a probable )?prime\b`), ([p], form) => tested(form, p, true)],
  // A test of a cofactor, which names the factors that it left out.
  [
    pattern(String.raw`([MW]\d+)/([\d/]+) is `),
    ([p = "", known = ""], form) => readFactors(form, readExponent(form, p), known.split("/")),
  ],
  [pattern(String.raw`[MW]\d+ completed (?:\d+ ECM|P\+1)|(?:P[-+]1|ECM) found a factor`), () => NOTHING_TO_KEEP],
  [
    new RegExp(String.raw`^M\(\s*(\d+)\s*\)C:\s*${NUMBER}`),
    ([p, q = ""], form) => ofAnyExponent(form, p, (n) => readFactors(form, n, [q])),
  ],
  // CUDALucas gives its residue in the same notation.
  [/^M\(\s*(\d+)\s*\)C,\s*0x[0-9a-fA-F]{14}/, ([p], form) => tested(form, `M${p}`, false)],
  [/^M\(\s*(\d+)\s*\)P(?:,|$)/, ([p], form) => tested(form, `M${p}`, true)],
  [/^M\(\s*\d+\s*\)[A-BD-Za-z]/, () => passed("a lowM line that is no factor")],
  [
    pattern(String.raw`Factor=${ID}(\d+),(\d+),\d+$`),
    ([p = "", bits = ""], form) => ({
      facts: [],
      unfinished: { p: readExponent(form, p), fromBits: readLevel(bits), isEcho: true },
    }),
  ],
  [
    pattern(String.raw`(?:PRP|Pfactor)=${ID}1,2,(\d+),([+-]?1)(?:,(\d+),[\d.]+)?(?:,"3")?$`),
    ([p, c, bits = "0"], form) => assigned(form, `${c === "-1" ? "M" : "W"}${p}`, bits),
  ],
];

export class TextResultReader {
  /** The true factors on the lines since the last `found`, which all belong to one exponent. */
  #stage = { p: 0n, factors: 0 };
  readonly #form: Form;

  constructor(form: Form) {
    this.#form = form;
  }

  /** Gives `undefined` for a line of another format. */
  read(content: string): Reading | undefined {
    const text = content.replace(STAMP, "").replace(REPORTER, "");
    if (!text) return passed("a time stamp");
    const reading = this.#readShape(text);
    return reading && { ...reading, hasAssignmentId: isAssignmentId(ASSIGNMENT_ID.exec(text)?.[1] ?? "") };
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
    return found ? this.#closeStage(found.slice(1)) : undefined;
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
