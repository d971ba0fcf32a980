/**
 * Moves what schema 2 kept in other shapes into today's stores. It reads the old tables with queries of its own, and writes
 * through the stores, so it runs only once every schema change has been made.
 */
import { FORMS, type Form } from "@mfleet/math";
import type { StopAfter } from "@mfleet/protocol";
import { recordLines, withList } from "../../../assignments/work-file.ts";
import type { AssignmentRecord } from "../../stores/assignment-store.ts";
import type { Patch } from "../../stores/coverage-store.ts";
import { assignmentOf, type SentLine, type Ticket } from "../../stores/feed-store.ts";
import { pagesOf } from "../../stores/pages.ts";
import { HERE } from "../../stores/source-store.ts";
import type { Said } from "../../stores/statement-store.ts";
import { Stores } from "../../stores/stores.ts";
import { ALL_KEYS, BlockMap, groupByKey } from "../block-map.ts";
import { insertChecked } from "../checksums.ts";
import { formWithId, type RegionColumns, regionOf } from "../columns.ts";
import type { Sql } from "../sql.ts";

const EXPONENTS_PER_PAGE = 10_000;
/** The first number of an old report. The others are a result's depth, an echoed depth, B1 and B2. */
export const OLD_FLAGS = { reportedComposite: 1n, reportedPrime: 2n, compositeHere: 4n, primeHere: 8n, pminus1: 16n };

function oldFactsOf(p: bigint, values: readonly bigint[]): { said: Said[]; own: Said[] } {
  const [flags = 0n, resultBits = 0n, echoedBits = 0n, b1 = 0n, b2 = 0n] = values;
  const test = (flag: bigint, isPrime: boolean): Said[] => (flags & flag ? [{ p, type: "test", isPrime }] : []);
  const said = [...test(OLD_FLAGS.reportedComposite, false), ...test(OLD_FLAGS.reportedPrime, true)];
  if (resultBits) said.push({ p, type: "depth", fromBits: 0, toBits: Number(resultBits), isEcho: false });
  if (echoedBits) said.push({ p, type: "assumed", bits: Number(echoedBits), isEcho: true });
  if (flags & OLD_FLAGS.pminus1) said.push({ p, type: "pminus1", b1, b2 });
  return { said, own: [...test(OLD_FLAGS.compositeHere, false), ...test(OLD_FLAGS.primeHere, true)] };
}

/** They name no source, so together they become one. */
function moveReports(stores: Stores): void {
  const { sql, sources } = stores;
  let source: number | undefined;
  function move(form: Form): void {
    const [shelf, { statements: reports }] = [new BlockMap(sql, "reports", 0, form), stores.ofForm(form)];
    for (let from = ALL_KEYS.from; from <= ALL_KEYS.to; ) {
      const to = shelf.reachOf({ ...ALL_KEYS, from }, EXPONENTS_PER_PAGE);
      const facts = Array.from(shelf.entries({ from, to }), ([p, values]) => oldFactsOf(p, values));
      const said = facts.flatMap((each) => each.said);
      if (said.length > 0)
        source ??= sources.create({ kind: "older ledger", name: "all that was reported before the upgrade" });
      if (source) reports.add(source, said);
      reports.add(
        HERE,
        facts.flatMap(({ own }) => own),
      );
      from = to + 1n;
    }
  }
  for (const form of Object.values(FORMS)) move(form);
  sql.run("DELETE FROM blocks WHERE shelf = 'reports'");
  if (source) sql.run("INSERT INTO leanings SELECT ?, id FROM searches WHERE kind = 'deepen' AND hasBorrowed", source);
}

function moveCoverage(stores: Stores): void {
  type Row = RegionColumns & { form: number; search: number; finishedAt: number };
  for (const page of pagesOf<Row>(stores.sql, "coverage", ["id"])) {
    const narrow = page.filter(({ first, last }) => first === last);
    for (const [form, rows] of groupByKey(narrow, (row) => BigInt(row.form)).groups) {
      const patches = rows.map(
        (row) => ({ ...regionOf(row), search: row.search, finishedAt: row.finishedAt }) as Patch,
      );
      stores.ofForm(formWithId(Number(form))).coverage.addPatches(patches);
    }
  }
  stores.sql.run("DELETE FROM coverage WHERE first = last");
}

/** The results that work files had given out. */
function moveClaims(stores: Stores): void {
  type Row = Record<"exponent" | "assignment" | "json", string>;
  for (const page of pagesOf<Row>(stores.sql, "claims", ["exponent", "assignment"])) {
    const records = page.map(({ exponent, assignment, json }): AssignmentRecord => {
      const [, from, to, id, stopAfter = "never"] = /^(\d+),(\d+),(?:id (.*)|(\w+))$/s.exec(assignment) ?? [];
      const [fromBits, toBits, rangeComplete, factors, finishedAt, version] = JSON.parse(json);
      return {
        ...{ exponent: BigInt(exponent), bits: { from: Number(from), to: Number(to) }, id: id || undefined },
        claim: { fromBits, toBits, rangeComplete, factors: factors.map(BigInt) },
        ...{
          stopAfter: stopAfter as StopAfter,
          finishedAt: new Date(finishedAt),
          signer: stores.signers.idOf({ version }),
        },
        ...{ feed: 0, isAcknowledged: false, isInWorkFile: true },
      };
    });
    // One for each rule for stopping. "never" goes furthest, and comes last.
    stores.mersenne.assignments.update(records, (record) => record);
  }
}

type OldAssignment = Omit<Ticket, "state"> & { state: string; sentAt: number | null; acknowledgedAt: number | null };

function recordOfLine(stores: Stores, row: OldAssignment & { line: string }): AssignmentRecord {
  const { bitlo, bithi, rangecomplete, factors = [], program, timestamp, user, computer } = JSON.parse(row.line);
  return {
    ...assignmentOf(row),
    claim: { fromBits: bitlo, toBits: bithi, rangeComplete: rangecomplete, factors: factors.map(BigInt) },
    ...{ stopAfter: "level", finishedAt: new Date(`${timestamp.replace(" ", "T")}Z`) },
    signer: stores.signers.idOf({ version: program.version, user, computer }),
    ...{ feed: row.sentAt === null ? 0 : row.search, isAcknowledged: row.acknowledgedAt !== null, isInWorkFile: false },
  };
}

/** A correction came after the "no factor" that it corrects, and so takes its place. */
function moveFeeds(stores: Stores): void {
  const { sql, feeds } = stores;
  const { assignments } = stores.mersenne;
  for (const page of pagesOf<OldAssignment>(sql, "assignments", ["id"])) {
    const written = page.flatMap(({ line, ...row }) =>
      line ? [{ ...recordOfLine(stores, { ...row, line }), row }] : [],
    );
    const firstSent = new Map<number, Map<number, SentLine>>();
    assignments.update(written, (record, held, place) => {
      if (record.feed && record.feed !== held?.feed) {
        const lines = firstSent.get(record.feed) ?? new Map<number, SentLine>();
        firstSent.set(record.feed, lines.set(record.row.id, [record.exponent, place]));
      }
      const isWeaker = held !== undefined && held.claim.factors.length > 0 && record.claim.factors.length === 0;
      const feed = record.feed || (held?.feed ?? 0);
      return isWeaker ? { ...held, feed } : { ...record, feed, isInWorkFile: held?.isInWorkFile ?? false };
    });
    for (const [feed, lines] of firstSent) feeds.noteSent(feed, lines);

    for (const row of page) {
      const { id, search, exponent, fromBits, toBits, aid, ghzDays, state, sentAt } = row;
      const corrected = feeds.ticketFor(search, assignmentOf(row));
      if (corrected) feeds.remove(corrected);
      if (state === "acknowledged") continue;
      const [line, answer] = [
        sentAt === null ? null : row.line,
        sentAt === null || state === "sent" ? null : (row.answer ?? ""),
      ];
      insertChecked(sql, "tickets", { id, search, exponent, fromBits, toBits, aid, ghzDays, state, line, answer });
    }
  }
}

/** Every work file becomes a list, and its finished lines are put on record, as only those that were read had been. */
function moveWorkFiles(stores: Stores): void {
  const { sql, searches, lists } = stores;
  for (const { id } of sql.all<{ id: number }>("SELECT id FROM searches WHERE kind = 'factor'")) {
    const spec = withList(stores, searches.plan(id).spec);
    if (spec.kind !== "factor" || !spec.list) continue;
    const list = lists.idOf(spec.list);
    searches.replaceSpec(id, spec, list);
    for (let from = ALL_KEYS.from; ; ) {
      const exponents = lists.lines(list, { ...ALL_KEYS, from }, EXPONENTS_PER_PAGE).map(({ exponent }) => exponent);
      const last = exponents.at(-1);
      if (last === undefined) break;
      recordLines(stores, id, exponents);
      from = last + 1n;
    }
  }
}

/** Their witnesses follow a rule that no worker has any more. */
function closeUnits({ sql, searches, work }: Stores): void {
  for (const { id } of sql.all<{ id: string }>("SELECT id FROM units WHERE firstWorker IS NULL")) {
    const unit = work.unit(id);
    if (unit) work.addPending(searches.plan(unit.search), unit.regions, () => unit);
  }
  sql.run("DELETE FROM units");
}

export function moveFromSchema2(sql: Sql): void {
  const stores = new Stores(sql);
  for (const step of [closeUnits, moveReports, moveCoverage, moveClaims, moveFeeds, moveWorkFiles]) step(stores);
  sql.exec("DROP TABLE claims; DROP TABLE assignments");
}
