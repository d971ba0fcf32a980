/** Exponent against bit level, in a size and a time that do not depend on the search's. */
import { bitLength, isPrime, min, type Range } from "@mfleet/math";
import type { SearchMap } from "@mfleet/protocol";
import {
  bitLevels,
  type Depth,
  kRangeOf,
  lengthOf,
  levelOf,
  mergeRanges,
  only,
  overlapOf,
  pacer,
  subtractRanges,
} from "@mfleet/searches";
import type { Ledger } from "../ledger/ledger.ts";
import { type FactorSearch, factorSearch } from "./factor-search.ts";
import { type Omissions, omissionsOf } from "./omissions.ts";

const MAX_COLUMNS = 96;
const FACTORS_PER_COLUMN = 200;
/** A range up to this wide, or a work file up to this long, is divided by its primes. Any other has a few in each equal part. */
const LISTED_COUNT = 10_000;
/** At GIMPS's depth three exponents in five have a factor, so these are all factored in one column of 27,000. */
const SPARES_PER_COLUMN = 20;

interface Column extends Range {
  /** The exponents that stand for it, each with what the search asks of it. */
  readonly samples: ReadonlyMap<bigint, readonly Depth[]>;
  /** Its first few, found when all of its samples turn out to be skipped. */
  spares?: Column["samples"];
}

interface Sample extends Omissions {
  readonly p: bigint;
  readonly depths: readonly Depth[];
}

interface Cell {
  asked: number;
  searched: number;
  skipped: number;
  running: boolean;
  factors: number;
}

/** The first of a search's exponents in each of some ranges. */
function samplesOf(search: FactorSearch, ranges: readonly Range[]): Column["samples"] {
  const samples = new Map<bigint, Depth[]>();
  for (const { from, to } of ranges) {
    let p = from;
    const isListed = search.listedCount !== undefined;
    while (!isListed && p <= to && !isPrime(p)) p++;
    const { primes, depthsOf } = search.frontOf({ from: p, to: isListed ? to : min(p, to) }, 1);
    for (const first of primes) samples.set(first, depthsOf(first));
  }
  return samples;
}

function findColumns(search: FactorSearch): Column[] {
  const { span, listedCount } = search;
  const lineCount = listedCount || Number.POSITIVE_INFINITY;
  if (Math.min(lineCount, Number(lengthOf(span))) > LISTED_COUNT) {
    const edge = (index: number): bigint => span.from + (lengthOf(span) * BigInt(index)) / BigInt(MAX_COLUMNS);
    return Array.from({ length: MAX_COLUMNS }, (_, index) => {
      const [from, to] = [edge(index), edge(index + 1) - 1n];
      return {
        from,
        to,
        samples: samplesOf(search, [
          { from, to },
          { from: (from + 3n * to) / 4n, to },
        ]),
      };
    });
  }
  const { primes, depthsOf } = search.frontOf(span, LISTED_COUNT);
  const count = Math.min(MAX_COLUMNS, primes.length);
  return Array.from({ length: count }, (_, index) => {
    const group = primes.slice(
      Math.floor((index * primes.length) / count),
      Math.floor(((index + 1) * primes.length) / count),
    );
    const [from = 0n, to = from] = [group[0], group.at(-1)];
    return { from, to, samples: new Map([from, to].map((p) => [p, depthsOf(p)])) };
  });
}

function sparesOf(search: FactorSearch, { from, to }: Range): Column["samples"] {
  const spares = new Map<bigint, readonly Depth[]>();
  while (spares.size < SPARES_PER_COLUMN && from <= to) {
    const [spare] = samplesOf(search, [{ from, to }]);
    if (!spare) break;
    spares.set(...spare);
    from = spare[0] + 1n;
  }
  return spares;
}

/** An exponent that is skipped says nothing of its neighbours, so it stands for a column only if no other is found. */
function readSamples(ledger: Ledger, search: FactorSearch, column: Column): Sample[] {
  const read = ([p, depths]: [bigint, readonly Depth[]]): Sample => ({
    p,
    depths,
    ...omissionsOf(ledger, search, only(p)),
  });
  const isWhole = ({ p, stopOf }: Sample): boolean => stopOf(p) === undefined;
  const samples = Array.from(column.samples, read);
  if (samples.some(isWhole)) return samples.filter(isWhole);
  column.spares ??= sparesOf(search, column);
  for (const spare of column.spares) {
    const sample = read(spare);
    if (isWhole(sample)) return [sample];
  }
  return samples;
}

const columnsFound = new WeakMap<FactorSearch, Column[]>();

/** For each level that a range of k meets, how many of its k lie there. */
function* byLevel(p: bigint, k: Range): Generator<[level: number, count: number]> {
  if (k.from > k.to) return;
  for (let level = levelOf(p, k.from), last = levelOf(p, k.to); level <= last; level++) {
    const whole = kRangeOf(bitLevels(level - 1, level), p);
    yield [level, Number(lengthOf(overlapOf(whole, k)))];
  }
}

function levelsOf(p: bigint, depth: Depth): Range {
  const { from, to } = kRangeOf(depth, p);
  return from > to ? { from: 1n, to: 0n } : { from: BigInt(levelOf(p, from)), to: BigInt(levelOf(p, to)) };
}

export async function searchMap(ledger: Ledger, id: number): Promise<SearchMap> {
  const search = factorSearch(ledger, id, "a map");
  const columns = columnsFound.get(search) ?? findColumns(search);
  columnsFound.set(search, columns);
  const isDone = ledger.searches.get(id).state === "done";
  const open = ledger.work.openRegions(id);

  const tallies: Map<number, Cell>[] = [];
  const pace = pacer();
  for (const column of columns) {
    await pace();
    const cells = new Map<number, Cell>();
    const cellAt = (level: number): Cell => {
      const cell = cells.get(level) ?? { asked: 0, searched: 0, skipped: 0, running: false, factors: 0 };
      cells.set(level, cell);
      return cell;
    };
    for (const { p, depths, stopOf, creditedK } of readSamples(ledger, search, column)) {
      const add = (tally: "asked" | "searched" | "skipped", ranges: readonly Range[]): void => {
        for (const range of ranges) for (const [level, count] of byLevel(p, range)) cellAt(level)[tally] += count;
      };
      const searched = creditedK(p);
      for (const depth of depths) {
        const asked = kRangeOf(depth, p);
        const wanted = isDone ? [] : [kRangeOf(depth, p, stopOf(p))].filter(lengthOf);
        add("asked", [asked]);
        add(
          "searched",
          searched.map((range) => overlapOf(range, asked)),
        );
        add("skipped", subtractRanges(asked, mergeRanges([...searched, ...wanted])));
      }
    }
    for (const region of open) {
      const { from, to } = overlapOf(region, column);
      if (from > to || !region.depth) continue;
      const levels = levelsOf(to, region.depth);
      for (let level = levels.from; level <= levels.to; level++) cellAt(Number(level)).running = true;
    }
    for (const [, q] of ledger.results.rows(id, column, FACTORS_PER_COLUMN)) cellAt(bitLength(q)).factors++;
    tallies.push(cells);
  }

  const used = [...new Set(tallies.flatMap((cells) => [...cells.keys()]))];
  const lowest = Math.min(...used);
  const levels = Array.from({ length: used.length && Math.max(...used) - lowest + 1 }, (_, index) => lowest + index);
  return {
    levels,
    columns: columns.map(({ from, to }, index) => ({
      from: String(from),
      to: String(to),
      cells: levels.map((level) => {
        const cell = tallies[index]?.get(level);
        if (!cell || !(cell.asked || cell.factors)) return null;
        const { asked, searched, skipped, running, factors } = cell;
        return { done: asked ? searched / asked : 1, skipped: asked ? skipped / asked : 0, running, factors };
      }),
    })),
  };
}
