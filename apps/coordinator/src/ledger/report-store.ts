/** What is said of an exponent and cannot be verified here: depths, runs of P-1 and primality tests. */
import type { Fact } from "@mfleet/gimps";
import { lastKBelow, MERSENNE, max, type Range } from "@mfleet/math";
import type { Findings } from "@mfleet/searches";
import type { Payload } from "./packing.ts";
import { groupByKey, Shelf } from "./shelf.ts";
import type { Sql } from "./sql.ts";

/** The bits of a report's `flags`. */
export const FLAGS = {
  reportedComposite: 1,
  reportedPrime: 2,
  compositeHere: 4,
  primeHere: 8,
  hasPminus1: 16,
} as const;

export interface Report {
  flags: number;
  /** From other programs' results. */
  resultBits: number;
  /** From work lines and mfleet's own results. These may rest on work done here, so a quarantine lowers them. */
  echoedBits: number;
  b1: bigint;
  b2: bigint;
}

export const reportedBitsOf = ({ resultBits, echoedBits }: Report): number => Math.max(resultBits, echoedBits);

/** A test done here stands above reports. Reports that disagree settle nothing. */
export function outcomeOf(flags: number): "prime" | "composite" | undefined {
  if (flags & FLAGS.primeHere) return "prime";
  if (flags & FLAGS.compositeHere) return "composite";
  const reported = flags & (FLAGS.reportedPrime | FLAGS.reportedComposite);
  if (reported === FLAGS.reportedPrime) return "prime";
  return reported === FLAGS.reportedComposite ? "composite" : undefined;
}

/** The flags and the reported depth of a packed report, as one number, without unpacking it. */
export function briefOf({ bytes, start, end }: Payload): number {
  // The flags take one byte, and so does each level but 128.
  const resultBits = start + 1 < end ? (bytes[start + 1] as number) : 0;
  const echoedAt = start + 2 + (resultBits >> 7);
  return 256 * Math.max(resultBits, echoedAt < end ? (bytes[echoedAt] as number) : 0) + (bytes[start] as number);
}

function reportOf([flags = 0n, resultBits = 0n, echoedBits = 0n, b1 = 0n, b2 = 0n]: readonly bigint[]): Report {
  return { flags: Number(flags), resultBits: Number(resultBits), echoedBits: Number(echoedBits), b1, b2 };
}

function valuesOf({ flags, resultBits, echoedBits, b1, b2 }: Report): bigint[] {
  const values = [BigInt(flags), BigInt(resultBits), BigInt(echoedBits), b1, b2];
  return values.slice(0, values.findLastIndex((value) => value > 0n) + 1);
}

function enter(report: Report, fact: Fact): void {
  if (fact.type === "depth" || fact.type === "assumed") {
    const field = fact.isEcho ? "echoedBits" : "resultBits";
    report[field] = Math.max(report[field], fact.type === "depth" ? fact.toBits : fact.bits);
  } else if (fact.type === "pminus1") {
    report.flags |= FLAGS.hasPminus1;
    if (fact.b1 >= report.b1)
      [report.b1, report.b2] = [fact.b1, fact.b1 > report.b1 ? fact.b2 : max(fact.b2, report.b2)];
  } else if (fact.type === "test") {
    report.flags |= fact.isPrime ? FLAGS.reportedPrime : FLAGS.reportedComposite;
  }
}

export class ReportStore {
  readonly shelf: Shelf;

  constructor(sql: Sql, form = MERSENNE) {
    this.shelf = new Shelf(sql, "reports", 0, form);
  }

  /** In any order, and any number of times, with the same outcome. */
  addFacts(facts: readonly Fact[]): void {
    this.#apply(facts, enter);
  }

  addFindings({ assignedDepths = [], tests = [] }: Pick<Findings, "assignedDepths" | "tests">): void {
    this.addFacts(assignedDepths.map(([p, bits]) => ({ p, type: "assumed", bits: Number(bits), isEcho: true })));
    this.#apply(tests, (report, { isPrime }) => {
      report.flags |= isPrime ? FLAGS.primeHere : FLAGS.compositeHere;
    });
  }

  /** Whatever was said beyond a level that is now in doubt may have come from the doubtful work itself. */
  doubtEchoes(exponents: Range, soundBitsOf: (p: bigint) => number): void {
    const doubtful = [...this.within(exponents)].filter(([p, { echoedBits }]) => echoedBits > soundBitsOf(p));
    this.#apply(
      doubtful.map(([p]) => ({ p })),
      (report, { p }) => {
        const bits = soundBitsOf(p);
        report.echoedBits = lastKBelow(p, bits) > 0n ? bits : 0;
      },
    );
  }

  /** A prime stays, since the coordinator repeated that test. */
  doubtTests(exponents: Range): void {
    this.#apply(
      [...this.within(exponents).keys()].map((p) => ({ p })),
      (report) => {
        report.flags &= ~FLAGS.compositeHere;
      },
    );
  }

  of(p: bigint): Report {
    return reportOf(this.shelf.get(p));
  }

  within(exponents: Range): Map<bigint, Report> {
    return new Map(Array.from(this.shelf.entries(exponents), ([p, values]) => [p, reportOf(values)]));
  }

  #apply<Item extends { readonly p: bigint }>(
    items: readonly Item[],
    change: (report: Report, item: Item) => void,
  ): void {
    const { keys, groups } = groupByKey(items, ({ p }) => p);
    this.shelf.update(keys, (p, held) => {
      const report = reportOf(held);
      for (const item of groups.get(p) ?? []) change(report, item);
      const values = valuesOf(report);
      return values.length === held.length && values.every((value, index) => value === held[index])
        ? undefined
        : values;
    });
  }
}
