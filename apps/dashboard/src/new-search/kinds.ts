/** The form of each kind of search, and the request that it makes. The coordinator judges the numbers. */
import { MERSENNE } from "@mfleet/math";
import { ungrouped } from "../format.ts";
import { formNamed } from "../parts/number-form.tsx";

/** What has been typed, by the field's name, which as a rule is its path in the request, such as `exponents.from`. */
export type Values = Readonly<Record<string, string>>;

export interface RangeField {
  readonly key: "exponents" | "divisors" | "bits" | "k";
  /** What its fields are named after, where they must not take over what was typed for `key` under another kind. */
  readonly name?: string;
  readonly labels: readonly [from: string, to: string];
  readonly examples: readonly [from: string, to: string];
  readonly hints?: readonly [from: string, to: string];
  readonly optional?: boolean;
}

const SPELLINGS = "Also as 1_000_151, 1e9 or 2^61-1";

const EXPONENTS: RangeField = {
  key: "exponents",
  labels: ["First exponent", "Last exponent"],
  examples: ["138000000", "138010000"],
  hints: [SPELLINGS, "Empty for one exponent alone"],
};

const TESTED: RangeField = { ...EXPONENTS, examples: ["110503", "110600"] };

const EXPONENT_FILTER: RangeField = {
  ...EXPONENTS,
  name: "only",
  labels: ["Only from exponent", "Only up to exponent"],
  hints: ["Optional: keep only the factors of these", "Empty for that one alone"],
  optional: true,
};

const DIVISORS: RangeField = {
  key: "divisors",
  labels: ["First divisor", "Last divisor"],
  examples: ["3", "1000000"],
  hints: [SPELLINGS, "Below 2^64"],
};

const BITS: RangeField = {
  key: "bits",
  labels: ["From bits", "To bits"],
  examples: ["1", "48"],
  hints: ["The depth already finished", "Factors below 2 to this power"],
};

const K: RangeField = { key: "k", labels: ["First k", "Last k"], examples: ["1", "10000"], hints: ["q = 2kp + 1", ""] };

export const FORMS = {
  factor: { title: "Factor", purpose: "Trial-factor some exponents", ranges: [EXPONENTS] },
  deepen: { title: "Deepen", purpose: "Open exponents to their target", ranges: [EXPONENTS] },
  worktodo: { title: "Work file", purpose: "The Factor= lines of worktodo.txt", ranges: [] },
  divisors: {
    title: "Divisors",
    purpose: "Find what each prime divides",
    ranges: [DIVISORS, EXPONENT_FILTER],
  },
  cycles: { title: "Cycles", purpose: "The order of 2 for each odd divisor", ranges: [DIVISORS] },
  pminus1: { title: "P-1", purpose: "Factors past trial factoring's reach", ranges: [TESTED] },
  prp: { title: "PRP test", purpose: "Prime or composite, with a proof", ranges: [TESTED] },
  cofactor: { title: "Cofactor", purpose: "Test what known factors leave", ranges: [TESTED] },
  verify: { title: "Verify", purpose: "A proof file from any program", ranges: [] },
  perfect: {
    title: "Perfect",
    purpose: "The whole hunt, stage by stage",
    ranges: [{ ...EXPONENTS, examples: ["2", "5000"] }],
  },
} satisfies Record<string, { title: string; purpose: string; ranges: RangeField[] }>;

export type FormKind = keyof typeof FORMS;

export const isFactoring = (kind: FormKind): boolean => kind === "factor" || kind === "worktodo";

export const takesNumberForm = (kind: FormKind): boolean => isFactoring(kind) || kind === "deepen";

export const isTesting = (kind: FormKind): boolean => kind === "prp" || kind === "cofactor";

export const takesList = (kind: FormKind): boolean => FORMS[kind].ranges[0]?.key === "exponents";

/** The field that holds a list of exponents, if they are given as one. */
export const listFieldOf = (kind: FormKind, { given }: Values): "list" | "file" | undefined =>
  takesList(kind) && (given === "list" || given === "file") ? given : undefined;

export function rangesOf(kind: FormKind, values: Values): RangeField[] {
  const ranges = listFieldOf(kind, values) ? [] : FORMS[kind].ranges;
  return kind === "factor" ? [...ranges, values.depth === "k" ? K : BITS] : ranges;
}

/** A typed list as a file, an item a line. A comma parts items, unless it stands between thousands. */
const fileOfTyped = (text: string): Blob =>
  new Blob([
    text
      .split(/,?\s+|;/)
      .flatMap((word) => ungrouped(word).split(","))
      .join("\n"),
  ]);

export const endsOf = ({ key, name = key }: RangeField): [from: string, to: string] => [`${name}.from`, `${name}.to`];

export interface Draft {
  /** Its own, and its idempotency key, so that sending it again after a lost answer does not double the work. */
  readonly id: string;
  /** None for a proof, which is too large to send for an estimate. */
  readonly estimatePath?: string;
  readonly submitPath: string;
  readonly body: object | undefined;
  /** Exponents or a proof that are sent first, for the fields that `body` then lacks. */
  readonly list?: { readonly path: string; readonly file: Blob } | undefined;
  /** What must be typed or chosen before it is worth sending, by field. */
  readonly missing: Record<string, string>;
}

const LEVEL = /^\d{1,3}$/;
const NO_LEVEL = "Give a whole number, up to 128";

export function draftOf(kind: FormKind, values: Values, file: File | undefined): Draft {
  const missing: Draft["missing"] = kind === "worktodo" && !file ? { file: "Choose a work file" } : {};
  const form = takesNumberForm(kind) ? formNamed(values.form) : MERSENNE;
  // The search, or for a work file the settings that go with it.
  const request: Record<string, unknown> = {
    ...(kind !== "worktodo" && { kind }),
    ...(kind === "cofactor" && { kind: "prp", cofactor: true }),
    ...(isTesting(kind) && values.power && { power: Number(values.power) }),
    ...(values.name?.trim() && { name: values.name.trim() }),
    ...(form !== MERSENNE && { form: form.name }),
    priority: Number(values.priority),
    ...(isFactoring(kind) && {
      stopAfter: values.stopAfter,
      skipKnown: Boolean(values.skipKnown),
      skipSearched: Boolean(values.skipSearched),
    }),
    ...(kind === "worktodo" && values.assumeLowerLevels && { assumeLowerLevels: true }),
  };

  const toBits = kind === "deepen" && values.toBits?.trim();
  if (toBits) request.toBits = Number(toBits);
  if (toBits && !LEVEL.test(toBits)) missing.toBits = NO_LEVEL;
  for (const bound of kind === "pminus1" ? ["b1", "b2"] : [])
    if (values[bound]?.trim()) request[bound] = ungrouped(values[bound]);

  for (const range of rangesOf(kind, values)) {
    const { key, optional } = range;
    const names = endsOf(range);
    const [from = "", last = ""] = names.map((name) => ungrouped(values[name] ?? ""));
    if (optional && !from && !last) continue;
    for (const name of key === "exponents" ? names.slice(0, 1) : names) {
      const text = values[name]?.trim() ?? "";
      if (key === "bits" ? !LEVEL.test(text) : !text) missing[name] = key === "bits" ? NO_LEVEL : "Give a number";
    }
    request[key] = key === "bits" ? { from: Number(from), to: Number(last) } : { from, to: last || from };
  }

  const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
  if (kind === "verify") {
    const list = file && { path: "/proofs", file };
    return { id, missing: file ? {} : { file: "Choose a proof file" }, submitPath: "/searches", body: request, list };
  }
  const listField = listFieldOf(kind, values);
  const listed = listField === "file" ? file : listField && values.list?.trim() && fileOfTyped(values.list);
  if (listField && !listed) missing[listField] = listField === "file" ? "Choose a file" : "Give some exponents";
  const list = listed ? { path: `/selections?form=${form.name}`, file: listed } : undefined;
  if (kind !== "worktodo")
    return { id, missing, estimatePath: "/estimates", submitPath: "/searches", body: request, list };
  const query = new URLSearchParams(request as Values);
  return { id, missing, estimatePath: `/worktodo/estimate?${query}`, submitPath: `/worktodo?${query}`, body: file };
}
