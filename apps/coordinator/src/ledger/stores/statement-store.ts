/** The statements of every source about one form of number, in one block map, so that a range is read once however many there are. */
import { crc32 } from "node:zlib";
import type { Fact } from "@mfleet/gimps";
import { type Form, lastKBelow, type Range } from "@mfleet/math";
import type { Bounds } from "@mfleet/protocol";
import type { Findings } from "@mfleet/searches";
import { condensed, isEcho, type Statement, type Statements, statementsIn, valuesOfStatements } from "../statements.ts";
import { BlockMap, groupByKey } from "../storage/block-map.ts";
import type { Sql } from "../storage/sql.ts";
import { HERE, type SourceChange, type SourceStore } from "./source-store.ts";

export type Said = Exclude<Fact, { type: "factor" }>;

function statementOf(source: number, fact: Said): Statement {
  switch (fact.type) {
    case "depth": {
      const [low, high] = [BigInt(fact.fromBits), BigInt(fact.toBits)];
      return { source, type: fact.isEcho ? "reportedEcho" : "reported", low, high };
    }
    case "assumed":
      return { source, type: fact.isEcho ? "assumedEcho" : "assumed", low: 0n, high: BigInt(fact.bits) };
    case "pminus1":
      return { source, type: "pminus1", low: fact.b1, high: fact.b2 };
    case "test":
      return { source, type: fact.isPrime ? "prime" : "composite", low: 0n, high: 0n };
  }
}

export class StatementStore {
  readonly map: BlockMap;
  readonly #sources: SourceStore;
  readonly #form: Form;

  constructor({ sql, sources }: { sql: Sql; sources: SourceStore }, form: Form) {
    this.map = new BlockMap(sql, "statements", 0, form);
    this.#sources = sources;
    this.#form = form;
  }

  /** In any order, and any number of times, with the same outcome. */
  add(source: number, facts: readonly Said[]): void {
    const { keys, groups } = groupByKey(facts, ({ p }) => p);
    this.#change(source, keys, (p, held) => [
      ...held,
      ...(groups.get(p) ?? []).map((fact) => statementOf(source, fact)),
    ]);
  }

  addTests(tests: NonNullable<Findings["tests"]>): void {
    this.add(
      HERE,
      tests.map((test) => ({ ...test, type: "test" })),
    );
  }

  /** Replaces what is said of the runs of P-1 here. */
  setOwnPminus1(p: bigint, runs: readonly Bounds[]): void {
    this.#change(HERE, [p], (_p, held) => [
      ...held.filter(({ type }) => type !== "pminus1"),
      ...runs.map(({ b1, b2 }): Statement => ({ source: HERE, type: "pminus1", low: BigInt(b1), high: BigInt(b2) })),
    ]);
  }

  /** Whatever was said beyond a level that is now in doubt may have come from the doubtful work itself. */
  doubtEchoes(exponents: Range, soundBitsOf: (p: bigint) => number): void {
    this.#changeWhere(exponents, isEcho, (p, statement) => {
      const bits = soundBitsOf(p);
      if (statement.high <= bits) return [statement];
      return statement.low < bits && lastKBelow(p, bits) > 0n ? [{ ...statement, high: BigInt(bits) }] : [];
    });
  }

  /** Clears away what a withdrawn source said of some exponents. */
  erase(source: number, exponents: Range): void {
    const keys = [...this.map.entries(exponents)]
      .filter(([, values]) => statementsIn(values).some((statement) => statement.source === source))
      .map(([p]) => p);
    this.#change(source, keys, () => []);
  }

  of(p: bigint): Statements {
    return this.reader()(this.map.get(p));
  }

  within(exponents: Range): Map<bigint, Statements> {
    const read = this.reader();
    const all = Array.from(this.map.entries(exponents), ([p, values]) => [p, read(values)] as const);
    return new Map(all.filter(([, statements]) => statements.length > 0));
  }

  /** Turns the map's values into what is believed now. */
  reader(): (values: readonly bigint[]) => Statements {
    let withdrawn: Set<number> | undefined;
    return (values) =>
      statementsIn(values).filter(({ source }) => {
        withdrawn ??= new Set(this.#sources.withdrawn().map(({ id }) => id));
        return !withdrawn.has(source);
      });
  }

  #changeWhere(
    exponents: Range,
    isChosen: (statement: Statement) => boolean,
    change: (p: bigint, statement: Statement) => Statement[],
  ): void {
    const chosen = [...this.within(exponents)].flatMap(([p, statements]) =>
      statements.filter(isChosen).map(({ source }) => ({ p, source: BigInt(source) })),
    );
    for (const [source, places] of groupByKey(chosen, (place) => place.source).groups) {
      this.#change(Number(source), [...new Set(places.map(({ p }) => p))], (p, held) =>
        held.flatMap((statement) => (isChosen(statement) ? change(p, statement) : statement)),
      );
    }
  }

  /** Rewrites one source's statements about some exponents, which must be in order, and keeps its row in step. */
  #change(source: number, keys: readonly bigint[], change: (p: bigint, held: Statements) => Statements): void {
    const [from, to] = [keys[0], keys.at(-1)];
    if (from === undefined || to === undefined) return;
    const tally: SourceChange = { exponents: 0, digest: 0, span: { from, to } };
    const sumOf = (p: bigint, own: Statements): number =>
      own.length && crc32(`${this.#form.id} ${p} ${own.map(({ type, low, high }) => `${type} ${low} ${high}`)}`);
    this.map.update(keys, (p, values) => {
      const all = statementsIn(values);
      const before = all.filter((statement) => statement.source === source);
      const after = condensed(change(p, before));
      if (before.length === after.length && `${valuesOfStatements(before)}` === `${valuesOfStatements(after)}`)
        return undefined;
      tally.exponents += Math.sign(after.length) - Math.sign(before.length);
      tally.digest += sumOf(p, after) - sumOf(p, before);
      return valuesOfStatements([...all.filter((statement) => statement.source !== source), ...after]);
    });
    if (source !== HERE) this.#sources.count(source, tally);
  }
}
