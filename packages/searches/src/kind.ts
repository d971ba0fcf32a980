/**
 * How a kind of search is sized, cut and verified. The dispatcher and the ledger know searches only through this.
 * How its units are computed is the engine's business.
 */
import type { Form, Range } from "@mfleet/math";
import type { Assignment, Bounds, ResidueId, SelectionName, Step, StopAfter, WorkList } from "@mfleet/protocol";
import type { z } from "zod";
import type { Answered, Chain, Procedure } from "./chains/procedure.ts";
import type { Findings, Row } from "./findings.ts";
import type { Random } from "./random.ts";

/** Bit levels 2^from < q < 2^to, or the k from `from` to `to`. */
export interface Depth extends Range {
  readonly unit: "bits" | "k";
}

/** A piece of a search: a range of exponents or divisors. Only trial factoring gives it a depth. */
export interface Region extends Range {
  readonly depth?: Depth;
  /** Its place in its search's order, where that is not the place of the region that it was cut from. */
  readonly position?: number;
  /** These two are not stored. They are of a chain's exponent, whose cost and next step depend on the chain's state. */
  readonly cost?: number;
  readonly step?: Step;
}

/** The position of a pending region that is not cut until the coordinator gives it another. */
export const HELD_BACK = 2 ** 40;

/** Some of a selection: `count` exponents from the first to the last, or without it every prime between them. */
export interface SelectionPart extends Range {
  readonly count?: number;
}

/** The exponents of a search that has a list of them. A region of that search stands only for those within it. */
export interface Selection {
  /** `p` must be prime. */
  has(p: bigint): boolean;
  /** In order, and read only as far as they are wanted. */
  within(exponents: Range): Iterable<bigint>;
  /** For estimates. Their number does not grow with that of the exponents. */
  partsOf(exponents: Range): SelectionPart[];
}

/** A line of a work list, with its place in the file, counted from 1. */
export interface ListedLine extends Assignment {
  readonly position: number;
}

export interface Verified extends Findings {
  /** In `workUnit`. Like `credit`, it must add up to the same total however the search is cut. */
  readonly work: bigint;
  /** As `creditOfSlice` counts it. */
  readonly credit?: bigint;
  readonly expectedFactors?: number;
  /** Those that meet the unit's salt and are no factors. */
  readonly witnesses?: Count;
  readonly factorCount?: Count;
  /** The stops at which its worker ended its regions of one exponent. */
  readonly workedStops?: readonly Row[];
  /** The verifier has computed all of it again, so nothing rests on its worker. */
  readonly isRecomputed?: boolean;
  /** For the chains that they belong to. */
  readonly steps?: readonly Answered[];
}

export interface Count {
  readonly found: number;
  readonly expected: number;
  /** An honest worker's count is Poisson or narrower, with a mean of at least this. */
  readonly least: number;
}

/** The factors that the ledger holds of some exponents. */
export type KnownFactors = (exponents: Range) => Row[];

/** A result that no honest worker can return. Its worker is quarantined. */
export class FalseResult extends Error {
  override readonly name = "FalseResult";
}

export interface Size {
  /** Time, in what one k of deep trial factoring takes: about a nanosecond of a CPU thread. */
  readonly cost: number;
  readonly work: number;
  readonly ghzDays?: number;
  readonly expectedFactors?: number;
}

export interface Sample {
  readonly whole: Required<Size>;
  readonly wanted: Required<Size>;
  /** The sample held every exponent of the region. */
  readonly isExact: boolean;
}

/** How far the factoring of an exponent has gone. */
export interface Factoring {
  /** Trial factoring's depth, here or on another's word. */
  readonly bits: number;
  /** The largest bounds of P-1, likewise. */
  readonly done: Bounds | undefined;
  /** Stage 1's residue from a run here, with its bound and the workers that it rests on. */
  readonly kept: { readonly residue: ResidueId; readonly b1: number; readonly workers: readonly number[] } | undefined;
}

export interface Cut {
  /** To compute now. Whatever is in neither list is skipped. */
  readonly taken: readonly Region[];
  readonly rest: readonly Region[];
  /** What is already known about the skipped part. */
  readonly findings?: Findings | undefined;
  /** The chain that it has begun, or taken a step of. */
  readonly chain?: Chain;
  /** Nothing more can be cut from `rest` for now. */
  readonly mustWait?: boolean;
}

/** The k of one exponent that have been searched, merged and in order. */
export type SearchedK = (p: bigint) => Range[];

export interface Standing {
  /** What a source says of its test, where the ledger believes that. */
  readonly said: "prime" | "composite" | undefined;
  /** It has no factor below 2^bits. */
  readonly bits: number;
  readonly pminus1: Bounds | undefined;
}

/** What the ledger knows about a range of exponents, as the search being cut sees it. */
export interface History {
  /** The factors and reports below are only of these. */
  readonly selection: Selection | undefined;
  /** The end of the front of a range of which the ledger holds only what takes milliseconds to read. */
  reachOf(exponents: Range): bigint;
  /** This search's stops. */
  stops(keys: Range): Map<bigint, bigint>;
  factors(exponents: Range): Row[];
  factorsAtSubmission(exponents: Range): Row[];
  /** This search's own work, and the cleared work of others; or `undefined` if none of it meets this region. */
  searched(region: Region): SearchedK | undefined;
  /** The bit level to which that work takes all of these exponents at once from `level`, but for those with a factor. */
  levelReached(exponents: Range, level: bigint): bigint;
  /** For the exponents that have any: the k that are searched by another's word, and whether a test has settled it. */
  reported(exponents: Range): Map<bigint, { readonly searched: readonly Range[]; readonly isTested: boolean }>;
  /** Whether a test here has found the number prime, if there has been one. */
  ownVerdict(p: bigint): boolean | undefined;
  /** How far an exponent with no factor has come, here or on the word of sources. */
  standing(p: bigint): Standing;
  /** The lines of this search's work list, for the first `count` of its exponents in a range. */
  listed(exponents: Range, count: number): ListedLine[];
  /** It only guides the choice of work, so a search is not noted for having read it. */
  factoring(p: bigint): Factoring;
  /** This search's chain for an exponent, if it is under way. */
  chain(p: bigint): Chain | undefined;
  /** The disk that a new chain may take. */
  freeBytes(): number;
}

/** What a search asks of each exponent, where that is a depth. Its survivors, its map and its result lines follow from this. */
export interface DepthsAsked {
  /** From its first exponent to its last. */
  readonly span: Range;
  /** The same k of every exponent, in place of bit levels. */
  readonly k?: Range;
  /** The levels of an exponent of a range. A work list has its own. */
  bitsOf(p: bigint): Assignment["bits"] | undefined;
  readonly stopAfter: StopAfter;
  /** It leaves out the exponents that had a factor when it was submitted. */
  readonly skipsKnown: boolean;
  /** It leaves out the cleared work of other searches. */
  readonly skipsSearched: boolean;
  /** It leaves out what is settled or searched on a source's word, and any exponent that gets a factor. */
  readonly takesWord: boolean;
}

/** How a search reads to people. */
export interface Labels<Spec> {
  readonly columns: readonly string[];
  /** One for each column. */
  cellsOf(spec: Spec, row: Row): string[];
  /** What `work` counts, such as "k" or "divisors". */
  readonly workUnit: string;
  /** A few words on a whole search. */
  summarize(spec: Spec): string;
  /** The same on one unit. */
  describe(spec: Spec, regions: readonly Region[]): string;
  depthsAsked(spec: Spec): DepthsAsked | undefined;
}

/** How a search is sized, ordered and cut. */
export interface Cutter<Spec> {
  /** The whole search, without overlaps, in the order to search it. This and `size` must not walk a range. */
  regions(spec: Spec, selection?: Selection): Region[];
  /** The work file that the search is of, if any. `History.listed` gives its lines. */
  listOf(spec: Spec): WorkList | undefined;
  /** The list of exponents that the search is of, if any. */
  selectionOf(spec: Spec): SelectionName | undefined;
  /** An estimate. The parts of a region should add up to about the whole. */
  size(spec: Spec, region: Region, selection: Selection | undefined): Size;
  /** The size of a region's first few exponents, whole and as it is likely to be searched, if the search may skip work. */
  sample(spec: Spec, region: Region, history: History): Sample | undefined;
  /** A region's own place in its search's order, if it has one: the lowest whole number goes first. */
  rank(region: Region): number | undefined;
  /** Takes about `cost` from the front of a region, and gets somewhere unless it must wait. */
  cut(spec: Spec, region: Region, cost: number, history: History): Cut;
  /** The stops that some factors set, where they reach the search by no unit of its own. */
  stopsOf(spec: Spec, factors: readonly Row[]): Row[];
}

/** What a worker is sent. Kinds whose units are computed alike have the same `name`. */
export interface Job<Spec, Unit, Result> {
  readonly name: string;
  /** Codecs from JSON. Results are untrusted, so bound every list and number. */
  readonly unitSchema: z.ZodType<Unit>;
  readonly resultSchema: z.ZodType<Result>;
  /** How many small regions may be packed into one unit. */
  readonly regionsPerUnit: number;
  unit(spec: Spec, regions: readonly [Region, ...Region[]], history: History, random: Random): Unit;
}

/** What verifying a unit takes. */
export interface Needs {
  /** The exponents whose known factors it reads, merged. Only a unit with some may be verified in a thread. */
  readonly exponents: readonly Range[];
  /** It is worth a thread of its own. */
  readonly isHeavy: boolean;
}

/** How one result is judged. */
export interface Validator<Unit, Result> {
  needsOf(regions: readonly Region[]): Needs;
  /** Throws `FalseResult`. It may run on the coordinator's event loop: await a `pacer` in any long loop. */
  verify(unit: Unit, result: Result, known?: KnownFactors): Promise<Verified>;
  /** The known factors that a result of these regions must hold, unless they lie past a stop. */
  factorsDue(regions: readonly Region[], known: KnownFactors): Row[];
  /** What a result asserts, to compare two runs of a unit. */
  claims(result: Result): Row[];
  /** Settles a claim that only one of two runs made. */
  isTrue(unit: Unit, claim: Row): boolean | Promise<boolean>;
}

/** A unit that a worker has done, or has in hand. */
export interface WorkDone {
  readonly form: Form;
  readonly regions: readonly Region[];
  readonly selection?: Selection | undefined;
}

export interface CheckEffort {
  /** What may be spent on a long check. */
  readonly cost: number;
  /** The worker's count of witnesses is low, and the check should help to settle why. */
  readonly isInDoubt: boolean;
}

/** A unit that has been done, and how many fewer factors it found than were expected. */
export interface Shortage {
  readonly search: number;
  readonly regions: readonly Region[];
  readonly cost: number;
  readonly missingFactors: number;
  readonly selection?: Selection | undefined;
}

export interface AuditPlan {
  /** They do not overlap. */
  readonly pieces: readonly (Region & { readonly search: number })[];
  readonly cost: number;
  /** How many of the missing factors are expected in them. */
  readonly missing: number;
}

/** How a worker is held to what no verification can see. Kinds with the same job share one. */
export interface Checker<Unit> {
  /** What the ledger takes from a result without proof, and so what a quarantine takes back. Such rows are keyed as regions are. */
  readonly unproven: "nothing" | "coverage" | "rows";
  /** Units with known answers that vouch for some work, which is given newest first. */
  checks(work: readonly WorkDone[], effort: CheckEffort, random: Random): Unit[];
  /** Chooses what to run again of work that is short of factors, for about `budget` at most. */
  planAudit(work: readonly Shortage[], budget: number, random: Random): AuditPlan;
  /** The unit that runs pieces of such a plan. */
  auditUnit(work: WorkDone, stops: readonly Row[], random: Random): Unit;
}

/** A chain's first state; or what is known of an exponent that needs none; or that it cannot begin yet. */
export type Beginning<State> = { readonly state: State } | { readonly findings?: Findings } | "wait";

/** For a kind whose work on each exponent is a chain of steps. */
export interface Chaining<Spec, State = unknown> {
  readonly procedure: Procedure<State>;
  begin(spec: Spec, p: bigint, history: History): Beginning<State>;
  /** What an exponent gives in place of its chain's end, if the ledger has proved enough to give that chain up. */
  provedOf?(p: bigint, history: History): Findings | undefined;
  /** Whether a search that is done would now test other numbers, and so does not answer an identical one. */
  isOutdated?(spec: Spec, history: History): boolean;
  /** What the residues of its largest chain take. */
  diskOf(spec: Spec): { readonly leastBytes: number; readonly usualBytes: number };
  /** Its one chain begins when it is submitted, and not when a worker has room. */
  readonly beginsAtOnce?: boolean;
  /** While there are workers and none of them takes steps, the coordinator does. */
  readonly needsNoTaker?: boolean;
}

export interface Kind<Spec = unknown, Unit = unknown, Result = unknown> {
  readonly labels: Labels<Spec>;
  readonly cutter: Cutter<Spec>;
  readonly job: Job<Spec, Unit, Result>;
  readonly validator: Validator<Unit, Result>;
  readonly checker: Checker<Unit>;
  readonly chaining?: Chaining<Spec> | undefined;
}

/** The cut for a kind without depth: the first `length` numbers, and at least one. */
export function cutFront(region: Region, length: number): Cut {
  const last = region.from + BigInt(Math.max(1, Math.floor(length))) - 1n;
  if (last >= region.to) return { taken: [region], rest: [] };
  return { taken: [{ ...region, to: last }], rest: [{ ...region, from: last + 1n }] };
}
