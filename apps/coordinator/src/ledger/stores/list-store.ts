/** Work files, each as a *list* of its lines by exponent. A list is written piece by piece, and has a digest once it is whole. */
import { createHash } from "node:crypto";
import { InputError, type Range } from "@mfleet/math";
import { type Assignment, WorkList } from "@mfleet/protocol";
import { addSize, type ListedLine, NO_SIZE, sizeOfLines } from "@mfleet/searches";
import { ALL_KEYS, BlockMap, groupByKey, tuplesOf } from "../storage/block-map.ts";
import { checksumOf, insertChecked, selectChecked } from "../storage/checksums.ts";
import { aidOfNumber, numberOfAid } from "../storage/columns.ts";
import type { Sql } from "../storage/sql.ts";

/** A list that no search has is kept this long, between its estimate and its submission. */
export const UNUSED_KEPT_MS = 86_400_000;
/** A few milliseconds' worth. */
const EXPONENTS_PER_STEP = 256;

function linesIn(map: BlockMap, exponents: Range, count: number): ListedLine[] {
  const lines: ListedLine[] = [];
  for (const [exponent, values] of map.entries(exponents)) {
    for (const [from, to, aid, position] of tuplesOf(values, 4)) {
      const id = aidOfNumber(aid);
      lines.push({ exponent, bits: { from: Number(from), to: Number(to) }, id, position: Number(position) });
    }
    if (--count === 0) break;
  }
  return lines;
}

function rowOf(sql: Sql, digest: string): { id: number; json: string } | undefined {
  const query = "SELECT * FROM workLists WHERE digest = ?";
  return selectChecked<{ id: number; json: string }>(sql, "workLists", query, digest)[0];
}

/** A list that is being written. */
export class ListDraft {
  readonly #sql: Sql;
  readonly #id: number;
  readonly #map: BlockMap;
  readonly #hash = createHash("sha256");
  #lineCount = 0;

  constructor(sql: Sql) {
    this.#sql = sql;
    this.#id = insertChecked(sql, "workLists", { digest: null, json: null, usedAt: Date.now() });
    this.#map = new BlockMap(sql, "lines", this.#id);
  }

  /** Takes the next lines in the file's order, and gives them their places. They are then added in any order. */
  number(lines: readonly Assignment[]): ListedLine[] {
    this.#hash.update(lines.map(({ exponent, bits, id }) => `${[exponent, bits.from, bits.to, id]}\n`).join(""));
    return lines.map(({ exponent, bits, id }) => ({ exponent, bits, id, position: ++this.#lineCount }));
  }

  add(lines: readonly ListedLine[]): void {
    const { keys, groups } = groupByKey(lines, ({ exponent }) => exponent);
    this.#map.update(keys, (p, held) => {
      const added = (groups.get(p) ?? []).map(({ bits, id: aid, position }) =>
        [bits.from, bits.to, numberOfAid(aid), position].map(BigInt),
      );
      const distinct = new Map<string, bigint[]>();
      for (const line of [...tuplesOf(held, 4), ...added]) {
        const job = line.slice(0, 3).join();
        if (!distinct.has(job)) distinct.set(job, line);
      }
      return [...distinct.values()].flat();
    });
  }

  /** Measures the list in short steps, and keeps it unless the ledger has the same one. Lines that overlap count once. */
  *finish(): Generator<undefined, WorkList> {
    let [from, to, size] = [0n, 0n, NO_SIZE];
    for (; ; yield) {
      const lines = linesIn(this.#map, { ...ALL_KEYS, from: to + 1n }, EXPONENTS_PER_STEP);
      const [first, last] = [lines[0], lines.at(-1)];
      if (!first || !last) break;
      [from, to, size] = [from || first.exponent, last.exponent, addSize(size, sizeOfLines(lines))];
    }
    const list = { digest: this.#hash.digest("hex"), lines: this.#lineCount, exponents: { from, to }, size };
    const { digest } = list;
    const held = rowOf(this.#sql, digest);
    if (held) {
      this.#sql.run("UPDATE workLists SET usedAt = ? WHERE id = ?", Date.now(), held.id);
      this.abandon();
      // Another release may have estimated its size otherwise, and searches name it as it is stored.
      return WorkList.parse(JSON.parse(held.json));
    }
    const json = JSON.stringify(WorkList.encode(list));
    const query = "UPDATE workLists SET digest = ?, json = ?, checksum = ? WHERE id = ?";
    this.#sql.run(query, digest, json, checksumOf("workLists", { digest, json }), this.#id);
    return list;
  }

  abandon(): void {
    this.#sql.run("UPDATE workLists SET usedAt = 0 WHERE id = ?", this.#id);
  }
}

export class ListStore {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  begin(): ListDraft {
    return new ListDraft(this.#sql);
  }

  /** All in one go, which for a thousand lines takes some tens of milliseconds. */
  keep(lines: readonly Assignment[]): WorkList {
    const draft = this.begin();
    draft.add(draft.number(lines));
    for (const steps = draft.finish(); ; ) {
      const { done, value } = steps.next();
      if (done) return value;
    }
  }

  /** Refuses a list that is not as the ledger has it. */
  idOf(list: WorkList): number {
    const row = rowOf(this.#sql, list.digest);
    if (row?.json === JSON.stringify(WorkList.encode(list))) return row.id;
    throw new InputError("list: the ledger holds no such work file; send the file again");
  }

  /** The lines of the first `count` exponents in a range. */
  lines(listId: number, exponents: Range, count = Number.POSITIVE_INFINITY): ListedLine[] {
    return linesIn(new BlockMap(this.#sql, "lines", listId), exponents, count);
  }

  /** Forgets the lists that nothing needs. Their blocks are left for `Ledger.discardSome`. */
  forgetUnused(): void {
    this.#sql.run(
      "DELETE FROM workLists WHERE usedAt < ? AND id NOT IN (SELECT workList FROM searches WHERE workList IS NOT NULL)",
      Date.now() - UNUSED_KEPT_MS,
    );
  }
}
