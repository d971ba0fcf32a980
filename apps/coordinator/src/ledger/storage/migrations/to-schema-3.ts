/** Moves reports, the coverage of single exponents, and finished assignments into the block maps of schema 3. */
import { max, min } from "@mfleet/math";
import type { Sql, Value } from "../sql.ts";
import { type Entry, insertRow, keyText, lengthen, REPORT_FLAGS, readMaps, runsOf, writeMaps } from "./format-2.ts";
import { SCHEMA_3 } from "./schema-3.ts";

/** The witnesses of open units follow a rule that no worker has any more, so their work is pending again. */
function closeUnits(sql: Sql): void {
  type Unit = { search: number; position: number; cost: number; strikes: number; failedOn: string; regions: string };
  for (const unit of sql.all<Unit>("SELECT * FROM units WHERE firstWorker IS NULL")) {
    const { search, position, cost, strikes, failedOn } = unit;
    const regions: Record<string, Value>[] = JSON.parse(unit.regions);
    for (const { first = "", last = "", depthUnit = null, depthFrom = "", depthTo = "" } of regions) {
      const state = { position, cost: cost / regions.length, strikes, failedOn };
      insertRow(sql, "pending", { search, first, last, depthUnit, depthFrom, depthTo }, state);
    }
    sql.run("UPDATE searches SET pendingCost = pendingCost + ? WHERE id = ?", cost, search);
  }
  sql.run("DELETE FROM units");
}

/** What a search of kind `perfect` has left is now trial-factored by a child first. Until then it has this position. */
function holdBackHunts(sql: Sql): void {
  sql.run(`UPDATE pending SET position = ${2 ** 40}, strikes = 0, failedOn = '[]'
    WHERE search IN (SELECT id FROM searches WHERE kind = 'perfect')`);
}

/** A statement is three numbers: 8 times its source plus its type, and then its levels or bounds. */
const TYPES = { reported: 0n, assumedEcho: 3n, pminus1: 4n, composite: 5n, prime: 6n };
const OLDER_LEDGER = 1n;
const UNPROVED_TESTS = 2n;

/** The exponents of which a source says something. */
class Span {
  exponents = 0;
  first = 1n << 64n;
  last = 0n;

  add(p: bigint): void {
    this.exponents++;
    this.first = min(this.first, p);
    this.last = max(this.last, p);
  }
}

/** `leaning` is the condition on the searches that rest on its word. */
function addSource(sql: Sql, id: bigint, name: string, { exponents, first, last }: Span, leaning: string): void {
  if (exponents === 0) return;
  const query = `INSERT INTO sources (id, kind, name, createdAt, exponents, first, last)
    VALUES (${id}, 'older ledger', ?, ?, ?, ?, ?)`;
  sql.run(query, name, Date.now(), exponents, keyText(first), keyText(last));
  sql.run(`INSERT INTO leanings SELECT ${id}, id FROM searches WHERE ${leaning}`);
}

/**
 * Reports name no source, so together they become the first one. A "composite" found here rested on one worker's word,
 * so those become the second. The coordinator repeated the test of each prime, which has the source 0.
 */
function moveReports(sql: Sql): void {
  const [reported, unproved] = [new Span(), new Span()];
  function* statements(): Generator<Entry> {
    for (const entry of readMaps(sql, "reports")) {
      const [flags = 0n, resultBits = 0n, echoedBits = 0n, b1 = 0n, b2 = 0n] = entry.values;
      const tag = 8n * OLDER_LEDGER;
      const said = [
        ...(resultBits ? [tag + TYPES.reported, 0n, resultBits] : []),
        ...(echoedBits ? [tag + TYPES.assumedEcho, 0n, echoedBits] : []),
        ...(flags & REPORT_FLAGS.pminus1 ? [tag + TYPES.pminus1, b1, b2] : []),
        ...(flags & REPORT_FLAGS.reportedComposite ? [tag + TYPES.composite, 0n, 0n] : []),
        ...(flags & REPORT_FLAGS.reportedPrime ? [tag + TYPES.prime, 0n, 0n] : []),
      ];
      const own = [
        ...(flags & REPORT_FLAGS.compositeHere ? [8n * UNPROVED_TESTS + TYPES.composite, 0n, 0n] : []),
        ...(flags & REPORT_FLAGS.primeHere ? [TYPES.prime, 0n, 0n] : []),
      ];
      if (said.length > 0) reported.add(entry.key);
      if (flags & REPORT_FLAGS.compositeHere) unproved.add(entry.key);
      if (said.length + own.length > 0) yield { ...entry, values: [...said, ...own] };
    }
  }
  writeMaps(sql, "statements", statements());
  sql.run("DELETE FROM blocks WHERE shelf = 'reports'");
  const isBorrower = "kind = 'deepen' AND hasBorrowed";
  addSource(sql, OLDER_LEDGER, "all that was reported before the upgrade", reported, isBorrower);
  const name = "the composites that perfect found before the upgrade, with no proof";
  addSource(sql, UNPROVED_TESTS, name, unproved, `kind = 'perfect' OR ${isBorrower}`);
}

/**
 * A patch is four numbers: twice its search, plus 1 if it counts k; its depth; and its time. A feed's patches end at its
 * stops from now on: the work past a stop may never have been done, and would count once the stop was lifted.
 */
function* patchesOf(sql: Sql): Generator<Entry> {
  const stops = new Map<string, bigint>();
  for (const { owner, key, values } of readMaps(sql, "stops", "owner IN (SELECT search FROM feeds)"))
    stops.set(`${owner} ${key}`, lengthen(key, values[0] ?? 0n));

  type Row = [form: number, search: number, p: string, unit: string, from: string, to: string, finishedAt: number];
  const query = `SELECT form, search, first, depthUnit, depthFrom, depthTo, finishedAt FROM coverage
    WHERE first = last ORDER BY form, first, id`;
  for (const [form, search, exponent, unit, ...rest] of sql.stream<Row>(query)) {
    const [p, isK] = [BigInt(exponent), unit === "k"];
    const [from = 0n, asked = 0n, finishedAt = 0n] = rest.map(BigInt);
    const stop = stops.get(`${search} ${p}`);
    // The last k up to the stop, or the last level that is wholly below it.
    const end = stop === undefined ? asked : isK ? (stop - 1n) / (2n * p) : BigInt((stop + 1n).toString(2).length - 1);
    if (end < asked && end < (isK ? from : from + 1n)) continue;
    yield { form, owner: 0, key: p, values: [BigInt(2 * search + Number(isK)), from, min(asked, end), finishedAt] };
  }
}

interface AssignmentRecord {
  readonly assignment: readonly [aid: string, fromBits: number, toBits: number];
  readonly claim: readonly [fromBits: number, toBits: number];
  readonly factors: readonly string[];
  readonly isComplete: boolean;
  readonly isAcknowledged: boolean;
  readonly isInWorkFile: boolean;
  readonly stopAfter: string;
  readonly finishedAt: number;
  readonly signer: readonly [version: string, user: string, computer: string];
  /** The feed that sent its line, or 0. */
  readonly feed: number;
}

/** From a row of `claims`: the result that a line of a work file was given. */
function recordOfClaim(assignment: string, json: string): AssignmentRecord {
  const [, from, to, aid = "", stopAfter = "never"] = /^(\d+),(\d+),(?:id (.*)|(\w+))$/s.exec(assignment) ?? [];
  const [fromBits, toBits, isComplete, factors, finishedAt, version] = JSON.parse(json);
  return {
    ...{ assignment: [aid, Number(from), Number(to)], claim: [fromBits, toBits], signer: [version, "", ""] },
    ...{ factors, isComplete, stopAfter, finishedAt, feed: 0, isAcknowledged: false, isInWorkFile: true },
  };
}

/** From a row of `assignments`: a feed's result line, and how far it got. */
function recordOfLine(row: string, line: string): AssignmentRecord {
  const [aid, fromBits, toBits, feed, isAcknowledged] = JSON.parse(row);
  const { bitlo, bithi, rangecomplete, factors = [], program, timestamp, user = "", computer = "" } = JSON.parse(line);
  return {
    ...{ assignment: [aid, fromBits, toBits], claim: [bitlo, bithi], signer: [program.version, user, computer] },
    ...{ factors, isComplete: rangecomplete, stopAfter: "level", feed, isAcknowledged: isAcknowledged === 1 },
    finishedAt: Date.parse(`${timestamp.replace(" ", "T")}Z`),
    isInWorkFile: false,
  };
}

function valuesOfRecord(sql: Sql, p: bigint, record: AssignmentRecord): bigint[] {
  const {
    assignment: [aid, ...levels],
    claim,
    factors,
    finishedAt,
    signer,
    feed,
  } = record;
  const aidDigits = /^[\dA-F]{32}$/.test(aid) ? `1${aid}` : aid ? `2${Buffer.from(aid).toString("hex")}` : "0";
  const stopRule = ["never", "level", "factor"].indexOf(record.stopAfter);
  const flags =
    Number(record.isComplete) + 2 * Number(record.isAcknowledged) + 4 * Number(record.isInWorkFile) + 8 * stopRule;
  const signerId =
    sql.number("SELECT id FROM signers WHERE version = ? AND user = ? AND computer = ?", ...signer) ||
    sql.insert("INSERT INTO signers (version, user, computer) VALUES (?, ?, ?)", ...signer);
  const head = [
    `0x${aidDigits}`,
    ...levels,
    ...claim,
    flags,
    Math.floor(finishedAt / 1000),
    signerId,
    feed,
    factors.length,
  ];
  return [...head.map(BigInt), ...factors.map((q) => BigInt(q) / (2n * p))];
}

/**
 * One record for each assignment, and a row of `sentLines` for each feed that sent it. A later row replaces an earlier:
 * of a work file's rules for stopping, "never" goes furthest and sorts last; and a feed's correction follows the
 * "no factor" that it corrects. But no "no factor" replaces a factor.
 */
function* recordsOf(sql: Sql): Generator<Entry> {
  const query = `SELECT exponent, 0, assignment, json FROM claims
    UNION ALL SELECT exponent, id, json_array(aid, fromBits, toBits, iif(sentAt IS NULL, 0, search), acknowledgedAt IS NOT NULL), line
    FROM assignments WHERE line IS NOT NULL ORDER BY 1, 2, 3`;
  const rows = sql.stream<[exponent: string, ticket: number, about: string, result: string]>(query);
  for (const run of runsOf(rows, ([a], [b]) => a === b)) {
    const [[exponent]] = run;
    const records: AssignmentRecord[] = [];
    for (const [, ticket, about, result] of run) {
      const record = ticket === 0 ? recordOfClaim(about, result) : recordOfLine(about, result);
      const held = records.find(({ assignment }) => `${assignment}` === `${record.assignment}`);
      const place = held ? records.indexOf(held) : records.length;
      if (record.feed && record.feed !== held?.feed)
        sql.run("INSERT INTO sentLines VALUES (?, ?, ?, ?)", record.feed, ticket, exponent, place);
      const isWeaker = held && held.factors.length > 0 && record.factors.length === 0;
      const isInWorkFile = record.isInWorkFile || held?.isInWorkFile === true;
      records[place] = { ...(isWeaker ? held : record), feed: record.feed || (held?.feed ?? 0), isInWorkFile };
    }
    const p = BigInt(exponent);
    yield { form: 0, owner: 0, key: p, values: records.flatMap((record) => valuesOfRecord(sql, p, record)) };
  }
}

function* sentLinesOf(sql: Sql): Generator<Entry> {
  for (const [owner, ticket, ...line] of sql.stream<[number, number, string, number]>(
    "SELECT * FROM sentLines ORDER BY 1, 2",
  ))
    yield { form: 0, owner, key: BigInt(ticket), values: line.map(BigInt) };
}

/** The last row of each assignment becomes its ticket, unless it was acknowledged. */
function addTickets(sql: Sql): void {
  const query = `SELECT id, search, exponent, fromBits, toBits, aid, ghzDays, state,
      iif(sentAt IS NULL, NULL, line) AS line,
      iif(sentAt IS NULL OR state = 'sent', NULL, coalesce(answer, '')) AS answer
    FROM assignments WHERE state <> 'acknowledged'
      AND id IN (SELECT max(id) FROM assignments GROUP BY search, exponent, fromBits, toBits, aid)`;
  type Row = Record<"id" | "search" | "exponent" | "fromBits" | "toBits" | "aid" | "line", Value>;
  for (const { search, exponent, fromBits, toBits, aid, line, ...rest } of sql.all<Row>(query))
    insertRow(sql, "tickets", { search, exponent, fromBits, toBits, aid, line }, rest);
}

export function toSchema3(sql: Sql): void {
  sql.exec(SCHEMA_3);
  sql.exec("CREATE TEMP TABLE sentLines (feed INTEGER, ticket INTEGER, exponent TEXT, place INTEGER)");
  closeUnits(sql);
  holdBackHunts(sql);
  moveReports(sql);
  writeMaps(sql, "coverage", patchesOf(sql));
  writeMaps(sql, "assignments", recordsOf(sql));
  writeMaps(sql, "sent", sentLinesOf(sql));
  addTickets(sql);
  sql.exec("DELETE FROM coverage WHERE first = last; DROP TABLE sentLines; DROP TABLE claims; DROP TABLE assignments");
}
