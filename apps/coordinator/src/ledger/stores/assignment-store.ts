/**
 * The one record of each finished assignment, whichever work file or feed it came by. It outlasts their searches, so that no
 * edit of a file, pause or quarantine can give an assignment a second line. Records are packed under their exponents, and
 * keep their places there.
 */
import type { LevelResult } from "@mfleet/gimps";
import { divisorOf, type Form, type Range } from "@mfleet/math";
import { type Assignment, StopAfter } from "@mfleet/protocol";
import { BlockMap, groupByKey } from "../storage/block-map.ts";
import { aidOfNumber, numberOfAid } from "../storage/columns.ts";
import type { Sql } from "../storage/sql.ts";
import { byCluster } from "./clusters.ts";

/** What a result line says of 2^fromBits < q < 2^toBits. */
export type Claim = Pick<LevelResult, "fromBits" | "toBits" | "rangeComplete" | "factors">;

export interface AssignmentRecord extends Assignment {
  readonly claim: Claim;
  /** Of the search that made the claim. */
  readonly stopAfter: StopAfter;
  /** In whole seconds, as its line states it. */
  readonly finishedAt: Date;
  /** See signer-store.ts. */
  readonly signer: number;
  /** The last feed that sent its line, or 0. */
  readonly feed: number;
  /** That feed has had an answer to this very claim. */
  readonly isAcknowledged: boolean;
  /** A work file has it, so its line may have been downloaded. */
  readonly isInWorkFile: boolean;
}

const isSameAssignment = (a: Assignment, b: Assignment): boolean =>
  a.exponent === b.exponent && a.bits.from === b.bits.from && a.bits.to === b.bits.to && a.id === b.id;

const [COMPLETE, ACKNOWLEDGED, IN_WORK_FILE, STOP_RULE] = [1, 2, 4, 8];
/** The numbers of a record before its factors, of which the last is their count. */
const HEAD_LENGTH = 10;

function valuesOf(record: AssignmentRecord): bigint[] {
  const { exponent: p, bits, id, claim, finishedAt, signer, feed } = record;
  const flags =
    (claim.rangeComplete ? COMPLETE : 0) +
    (record.isAcknowledged ? ACKNOWLEDGED : 0) +
    (record.isInWorkFile ? IN_WORK_FILE : 0) +
    STOP_RULE * StopAfter.options.indexOf(record.stopAfter);
  const seconds = Math.floor(finishedAt.getTime() / 1000);
  const head = [bits.from, bits.to, claim.fromBits, claim.toBits, flags, seconds, signer, feed];
  return [numberOfAid(id), ...[...head, claim.factors.length].map(BigInt), ...claim.factors.map((q) => q / (2n * p))];
}

function recordsIn(p: bigint, values: readonly bigint[]): AssignmentRecord[] {
  const records: AssignmentRecord[] = [];
  for (let start = 0; start < values.length; ) {
    const [from = 0, to = 0, fromBits = 0, toBits = 0, flags = 0, seconds = 0, signer = 0, feed = 0, count = 0] = values
      .slice(start + 1, start + HEAD_LENGTH)
      .map(Number);
    const factors = values.slice(start + HEAD_LENGTH, start + HEAD_LENGTH + count).map((k) => divisorOf({ p, k }));
    records.push({
      ...{ exponent: p, bits: { from, to }, id: aidOfNumber(values[start]), signer, feed },
      claim: { fromBits, toBits, rangeComplete: (flags & COMPLETE) > 0, factors },
      stopAfter: StopAfter.options[Math.floor(flags / STOP_RULE)] as StopAfter,
      finishedAt: new Date(1000 * seconds),
      isAcknowledged: (flags & ACKNOWLEDGED) > 0,
      isInWorkFile: (flags & IN_WORK_FILE) > 0,
    });
    start += HEAD_LENGTH + count;
  }
  return records;
}

export class AssignmentStore {
  readonly #map: BlockMap;

  constructor(sql: Sql, form: Form) {
    this.#map = new BlockMap(sql, "assignments", 0, form);
  }

  holdsAny(exponents: Range): boolean {
    return this.#map.holdsAny(exponents);
  }

  ofExponent(p: bigint): AssignmentRecord[] {
    return recordsIn(p, this.#map.get(p));
  }

  /** The same for many, read at once. */
  ofExponents(exponents: readonly bigint[]): (p: bigint) => AssignmentRecord[] {
    const near = byCluster(exponents, (cluster) => new Map(this.#map.entries(cluster)));
    return (p) => recordsIn(p, near(p).get(p) ?? []);
  }

  ofEach(assignments: readonly Assignment[]): (AssignmentRecord | undefined)[] {
    const recordsOf = this.ofExponents(assignments.map(({ exponent }) => exponent));
    return assignments.map((each) => recordsOf(each.exponent).find((record) => isSameAssignment(record, each)));
  }

  /** `change` gives the record that each of these assignments is to have, if any, given the one that it has and its place. */
  update<Item extends Assignment>(
    items: readonly Item[],
    change: (item: Item, held: AssignmentRecord | undefined, place: number) => AssignmentRecord | undefined,
  ): void {
    const { keys, groups } = groupByKey(items, ({ exponent }) => exponent);
    this.#map.update(keys, (p, values) => {
      const records = recordsIn(p, values);
      for (const item of groups.get(p) ?? []) {
        const found = records.findIndex((record) => isSameAssignment(record, item));
        const place = found < 0 ? records.length : found;
        const record = change(item, records[place], place);
        if (record) records[place] = record;
      }
      const changed = records.flatMap(valuesOf);
      return changed.length === values.length && changed.every((value, index) => value === values[index])
        ? undefined
        : changed;
    });
  }
}
