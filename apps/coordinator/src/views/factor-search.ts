/** What the views of a search by trial factoring have in common: its exponents, a few milliseconds' worth at a time. */
import { type Form, formOf, InputError, max, min, type Range } from "@mfleet/math";
import type { Assignment, WorkList } from "@mfleet/protocol";
import {
  contains,
  type Depth,
  type DepthsAsked,
  depthsOfLines,
  exponentsOf,
  mergeRanges,
  overlapOf,
  pacer,
} from "@mfleet/searches";
import type { Ledger } from "../ledger/ledger.ts";
import { groupByKey } from "../ledger/storage/block-map.ts";
import { type Cluster, clustersOf } from "../ledger/stores/clusters.ts";
import type { Plan } from "../ledger/stores/search-store.ts";

/** Neighbouring exponents of a search. */
export interface Chunk extends Cluster {
  /** What the search asks of one of them, lowest first. */
  depthsOf(p: bigint): Depth[];
  /** The same as GIMPS would assign it. A search of a range of k has none. */
  linesOf(p: bigint): Assignment[];
}

export interface FactorSearch extends DepthsAsked {
  readonly id: number;
  readonly form: Form;
  /** Set where the exponents are those of a work file, and not every prime of the span. */
  readonly list: WorkList | undefined;
  /** For a work file or a selection, the most exponents that it can have. */
  readonly listedCount: number | undefined;
  /** About `count` of its exponents from the front of a range. None lies between the last of them and `to`. */
  frontOf(range: Range, count: number): Chunk;
}

const CHUNK_LENGTH = 1000;
/** A listed exponent may need reads of its own, and one past 2^40 needs a primality test. */
const SLOW_CHUNK_LENGTH = 64;

function chunkOfLines(range: Range, lines: readonly Assignment[], count: number): Chunk {
  const { keys: primes, groups } = groupByKey(lines, ({ exponent }) => exponent);
  const linesOf = (p: bigint): Assignment[] => groups.get(p) ?? [];
  const to = primes[count - 1] ?? range.to;
  return { from: range.from, to, primes, linesOf, depthsOf: (p) => depthsOfLines(linesOf(p)) };
}

function build(ledger: Ledger, { id, spec, kind, selection }: Plan, asked: DepthsAsked): FactorSearch {
  const [{ bitsOf, k }, list] = [asked, kind.cutter.listOf(spec)];
  const name = kind.cutter.selectionOf(spec);
  const listedCount = list?.lines ?? (name?.ranges ? Number.POSITIVE_INFINITY : name?.exponents);
  const search = { ...asked, id, form: formOf(spec), list, listedCount };
  if (list) {
    const frontOf = (range: Range, count: number): Chunk =>
      chunkOfLines(range, ledger.lists.lines(ledger.lists.idOf(list), range, count), count);
    return { ...search, frontOf };
  }
  const linesOf = (exponent: bigint): Assignment[] =>
    [bitsOf(exponent)].flatMap((levels) => (levels ? [{ exponent, bits: levels }] : []));
  const depthsOf = (p: bigint): Depth[] => (k ? [{ unit: "k", ...k }] : depthsOfLines(linesOf(p)));
  function frontOf({ from, to: end }: Range, count: number): Chunk {
    if (selection) {
      const primes: bigint[] = [];
      for (const p of selection.within({ from, to: end })) if (primes.push(p) === count) break;
      return { from, to: primes[count - 1] ?? end, primes, linesOf, depthsOf };
    }
    const to = min(end, from + BigInt(Math.ceil(count * Math.log(Number(from) + count + 2))));
    return { from, to, primes: [...exponentsOf({ from, to })], linesOf, depthsOf };
  }
  return { ...search, frontOf };
}

const built = new WeakMap<Plan, FactorSearch>();

/** `what` is what was asked for, and `kinds` those that have it, for the refusal of any other search. */
export function factorSearch(ledger: Ledger, id: number, what: string, kinds = "factor or deepen"): FactorSearch {
  const plan = ledger.searches.plan(id);
  const asked = plan.kind.labels.depthsAsked(plan.spec);
  if (!asked) throw new InputError(`only a search of kind ${kinds} has ${what}`);
  const search = built.get(plan) ?? build(ledger, plan, asked);
  built.set(plan, search);
  return search;
}

/** A search's exponents in a range. `skip` may move the start of each chunk on. */
export async function* chunksOf(
  search: FactorSearch,
  range: Range,
  skip = (p: bigint): bigint => p,
): AsyncGenerator<Chunk> {
  const pace = pacer();
  const to = min(range.to, search.span.to);
  for (let from = max(range.from, search.span.from); from <= to; await pace()) {
    const skipped = skip(from);
    if (skipped > from) {
      from = skipped;
      continue;
    }
    const front = search.frontOf({ from, to }, search.list || from >> 40n ? SLOW_CHUNK_LENGTH : CHUNK_LENGTH);
    for (const cluster of clustersOf(front.primes)) {
      yield { ...front, ...cluster };
      await pace();
    }
    from = front.to + 1n;
  }
}

/** Those of a chunk's exponents that have no work left, and none that is uncleared. */
export function finishedIn(ledger: Ledger, { id }: FactorSearch, chunk: Chunk): bigint[] {
  // It throws if the search was deleted meanwhile, which would leave it with no work and no rows.
  const isDone = ledger.searches.get(id).state === "done";
  const left = isDone ? [] : [...ledger.work.unfinished(id, chunk), ...ledger.receipts.unclearedWithin(id, chunk)];
  const unfinished = mergeRanges(left.map((range) => overlapOf(range, chunk)));
  return chunk.primes.filter((p) => !unfinished.some((range) => contains(range, p)));
}

/** The search's finished exponents from `from` on. `skip` is as for `chunksOf`. */
export async function* finishedChunksOf(
  ledger: Ledger,
  search: FactorSearch,
  from: bigint,
  skip = (p: bigint): bigint => p,
): AsyncGenerator<Chunk> {
  const { id, span } = search;
  for await (const chunk of chunksOf(search, { from, to: span.to }, (p) => ledger.work.skipPending(id, skip(p)))) {
    const primes = finishedIn(ledger, search, chunk);
    if (primes.length > 0) yield { ...chunk, primes };
  }
}
