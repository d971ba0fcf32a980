/** Each worker's account: who it is, what it has done, and how it stands. */
import { ghzDaysOfCredit } from "@mfleet/gimps/credit";
import type { Heartbeat, WorkerFilter } from "@mfleet/protocol";
import { NotFoundError } from "../../errors.ts";
import type { Sql } from "../storage/sql.ts";

/** Whom a quarantine falls on: every account of a key or, of those without a key, every account of a name. */
export interface Owner {
  readonly name: string;
  readonly key: number | null;
}

/** Its parameters are the owner's key and name. */
const OWNED = "key IS ?1 AND (?1 IS NOT NULL OR name = ?2)";

/** The few accounts that get no work, or got none when last seen. */
const BARRED = "workers INDEXED BY workersBarred WHERE (refusal IS NOT NULL OR quarantine IS NOT NULL OR paused)";

/** A revoked key's workers are gone for good, so nothing about them is left for an operator to see to. */
const MAY_RETURN = "NOT EXISTS (SELECT 1 FROM keys WHERE keys.id = workers.key AND revokedAt IS NOT NULL)";

export interface Identity extends Owner {
  readonly session: string;
  readonly host: string;
  readonly cardMarks: readonly string[];
  readonly engine: Heartbeat["engine"] | null;
  readonly version: string | null;
  readonly refusal: string | null;
}

export interface WorkerRecord extends Omit<Identity, "engine" | "cardMarks"> {
  readonly id: number;
  readonly engine: string | null;
  readonly quarantine: string | null;
  readonly lastSeenAt: number;
  readonly paused: 0 | 1;
  readonly unitsDone: number;
  /** Since schema 2. */
  readonly ghzDays: number;
  readonly witnessesFound: number;
  readonly witnessesExpected: number;
  readonly faults: number;
  /** JSON, or null for a clean slate. */
  readonly tally: string | null;
}

/** Why an account gets no work. */
export type Hold = Pick<WorkerRecord, "quarantine" | "paused">;

/** What keeps a worker from work. */
export type Bar = "refused" | "quarantined" | "paused";

export interface KeyTotals
  extends Pick<WorkerRecord, "lastSeenAt" | "unitsDone" | "ghzDays" | "witnessesFound" | "witnessesExpected"> {
  readonly isQuarantined: 0 | 1;
}

export interface Contributor {
  readonly id: number;
  readonly name: string;
  readonly units: number;
}

export interface Quarantine {
  readonly worker: string;
  readonly reason: string;
  readonly unitsReopened: number;
}

/** To a search and to its children. */
const CONTRIBUTIONS =
  "contributions WHERE search IN (SELECT ?1 UNION ALL SELECT id FROM searches WHERE parent = ?1) AND units > 0";

export class WorkerStore {
  /** Hears of a new quarantine, in its transaction. */
  onQuarantine?: (name: string, reason: string) => void;
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  /**
   * A process takes over an account of its owner's or its card's that no other holds, so a restart wipes no slate.
   * A pause is meant for one machine, so a paused account goes only to its own name or card.
   * `onOtherCard` hears of one that was last held under another name, and by no card with these marks.
   */
  enrol(identity: Identity, isHeld: (id: number) => boolean, onOtherCard: (id: number) => void): number {
    const { name, session, host, cardMarks, engine, version, refusal } = identity;
    const ofCard = this.#ofCard(identity);
    const kin = [...ofCard, ...this.ownedBy(identity)];
    const free = kin.filter(({ id }) => !isHeld(id)).sort((a, b) => b.lastSeenAt - a.lastSeenAt);
    const own = free.find((other) => other.session === session) ?? free.find((other) => other.name === name);
    const isOfCard = ({ id }: WorkerRecord): boolean => ofCard.some((other) => other.id === id);
    const taken = own ?? free.find((other) => !other.paused || isOfCard(other));
    const id = taken?.id ?? this.#open(identity);
    if (taken && !own && !isOfCard(taken)) onOtherCard(id);
    // A new name on a quarantined card is quarantined, whichever of the card's accounts it gets.
    const quarantine = own ? null : (kin.find((other) => other.quarantine)?.quarantine ?? null);
    this.#sql.run(
      `UPDATE workers SET name = ?, session = ?, host = ?, cardMarks = ?, engine = ?, refusal = ?, lastSeenAt = ?,
       quarantine = coalesce(quarantine, ?), version = ?, forgotten = 0 WHERE id = ?`,
      ...[name, session, host, JSON.stringify(cardMarks), engine && JSON.stringify(engine), refusal, Date.now()],
      ...[quarantine, version, id],
    );
    return id;
  }

  #open({ name, key }: Owner): number {
    return this.#sql.insert(
      "INSERT INTO workers (name, key, session, host, lastSeenAt) VALUES (?, ?, '', '', 0)",
      name,
      key,
    );
  }

  #ofCard({ key, cardMarks }: Identity): WorkerRecord[] {
    const query = "SELECT * FROM workers WHERE key IS ? AND instr(cardMarks, ?)";
    return cardMarks.flatMap((mark) => this.#sql.all<WorkerRecord>(query, key, JSON.stringify(mark)));
  }

  get(id: number): WorkerRecord {
    const worker = this.#sql.first<WorkerRecord>("SELECT * FROM workers WHERE id = ?", id);
    if (!worker) throw new NotFoundError(`there is no worker ${id}`);
    return worker;
  }

  ownedBy({ key, name }: Owner): WorkerRecord[] {
    return this.#sql.all(`SELECT * FROM workers WHERE ${OWNED} ORDER BY id`, key, name);
  }

  holdingUnits(): WorkerRecord[] {
    return this.#sql.all("SELECT * FROM workers WHERE session IN (SELECT session FROM units)");
  }

  /** In the order of `ids`. */
  getAll(ids: readonly number[]): WorkerRecord[] {
    const query = "SELECT workers.* FROM json_each(?) AS wanted JOIN workers ON workers.id = value ORDER BY wanted.key";
    return this.#sql.all(query, JSON.stringify(ids));
  }

  /** Those that are refused, in quarantine or paused, and neither forgotten nor revoked. */
  bars(): Map<number, Bar> {
    const query = `SELECT json_group_array(json_array(id,
        CASE WHEN quarantine IS NOT NULL THEN 'quarantined' WHEN refusal IS NOT NULL THEN 'refused' ELSE 'paused' END))
      FROM ${BARRED} AND NOT forgotten AND ${MAY_RETURN}`;
    return new Map(this.#sql.json<[number, Bar][]>(query));
  }

  /** Those seen since a time, in quarantine or paused; but none that is forgotten. */
  notableIds(since: number): number[] {
    const query = `SELECT json_group_array(id) FROM workers
      WHERE NOT forgotten AND (lastSeenAt >= ? OR ((quarantine IS NOT NULL OR paused) AND ${MAY_RETURN}))`;
    return this.#sql.json(query, since);
  }

  /** By name. `q` is part of its name, host, version or key's name, and `key` the whole name of its key. */
  idsMatching({ q = "", key }: Pick<WorkerFilter, "q" | "key">): number[] {
    const query = `SELECT json_group_array(id) FROM (SELECT id FROM workers
      WHERE (?2 IS NULL OR key IN (SELECT id FROM keys WHERE name = ?2))
      AND (?1 = '' OR instr(lower(name), lower(?1)) OR instr(lower(host), lower(?1)) OR instr(lower(version), lower(?1))
        OR key IN (SELECT id FROM keys WHERE instr(lower(name), lower(?1))))
      ORDER BY name, id)`;
    return this.#sql.json(query, q, key ?? null);
  }

  /** Sums over the accounts of each of these keys. One that has none is left out. */
  totalsOfKeys(keys: readonly number[]): Map<number, KeyTotals> {
    const query = `SELECT key, max(quarantine IS NOT NULL) AS isQuarantined, max(lastSeenAt) AS lastSeenAt,
        sum(unitsDone) AS unitsDone, total(ghzDays) AS ghzDays,
        sum(witnessesFound) AS witnessesFound, total(witnessesExpected) AS witnessesExpected
      FROM workers WHERE key IN (SELECT value FROM json_each(?)) GROUP BY key`;
    return new Map(
      this.#sql.all<KeyTotals & { key: number }>(query, JSON.stringify(keys)).map((row) => [row.key, row]),
    );
  }

  quarantines(): Map<number, string> {
    const query = `SELECT id, quarantine FROM ${BARRED} AND quarantine IS NOT NULL AND NOT forgotten AND ${MAY_RETURN}`;
    return new Map(this.#sql.all<{ id: number; quarantine: string }>(query).map((row) => [row.id, row.quarantine]));
  }

  /** Those of some accounts that are in quarantine or paused. */
  heldBack(ids: readonly number[]): Map<number, Hold> {
    const query = `SELECT id, quarantine, paused FROM workers
      WHERE id IN (SELECT value FROM json_each(?)) AND (quarantine IS NOT NULL OR paused)`;
    return new Map(this.#sql.all<WorkerRecord>(query, JSON.stringify(ids)).map((row) => [row.id, row]));
  }

  setLastSeen(id: number, at: number): void {
    this.#sql.run("UPDATE workers SET lastSeenAt = ? WHERE id = ?", at, id);
  }

  /** The accounts that get no work. */
  barred(): Set<number> {
    const query = `SELECT id FROM ${BARRED} AND (paused OR (quarantine IS NOT NULL AND NOT forgotten))`;
    return new Set(this.#sql.all<{ id: number }>(query).map(({ id }) => id));
  }

  setPaused(id: number, paused: boolean): void {
    this.#sql.run("UPDATE workers SET paused = ? WHERE id = ?", Number(paused), id);
  }

  /** It is listed no more. Its work stands, and if it returns it finds its tally and any quarantine as they were. */
  forget(id: number): void {
    this.#sql.run("UPDATE workers SET forgotten = 1, paused = 0 WHERE id = ?", id);
  }

  quarantine({ key, name }: Owner, reason: string): void {
    const query = `UPDATE workers SET quarantine = ?3 WHERE quarantine IS NULL AND (${OWNED})`;
    const isNew = this.#sql.run(query, key, name, reason) > 0;
    const isRevoked = (): boolean =>
      !this.#sql.first(`SELECT 1 FROM workers WHERE ${OWNED} AND ${MAY_RETURN}`, key, name);
    if (isNew && !isRevoked()) this.onQuarantine?.(name, reason);
  }

  /** For a quarantine that may be made while no dispatcher runs. */
  noteUntold(id: number, facts: Omit<Quarantine, "worker">): void {
    this.#sql.run("UPDATE workers SET untold = ? WHERE id = ?", JSON.stringify(facts), id);
  }

  /** Gives each once. */
  takeUntold(): Quarantine[] {
    const query = "SELECT name, untold FROM workers WHERE untold IS NOT NULL AND quarantine IS NOT NULL";
    const rows = this.#sql.all<{ name: string; untold: string }>(query);
    this.#sql.run("UPDATE workers SET untold = NULL WHERE untold IS NOT NULL");
    return rows.map(({ name, untold }) => ({ worker: name, ...JSON.parse(untold) }));
  }

  release({ key, name }: Owner): void {
    this.#sql.run(
      `UPDATE workers SET quarantine = NULL, tally = NULL, witnessesFound = 0, witnessesExpected = 0, recentFaults = 0
       WHERE ${OWNED} AND quarantine IS NOT NULL`,
      key,
      name,
    );
  }

  tallyOf(id: number): Pick<WorkerRecord, "tally"> {
    return this.#sql.first("SELECT tally FROM workers WHERE id = ?", id) ?? this.get(id);
  }

  setTally(id: number, tally: object): void {
    this.#sql.run("UPDATE workers SET tally = ? WHERE id = ?", JSON.stringify(tally), id);
  }

  /** With its new tally, if that changes, as each write of the row is summed whole. */
  countUnit(id: number, credit: bigint, witnesses: { found: number; expected: number }, tally?: object): void {
    this.#sql.run(
      `UPDATE workers SET unitsDone = unitsDone + 1, witnessesFound = witnessesFound + ?,
       witnessesExpected = witnessesExpected + ?, ghzDays = ghzDays + ?, lastSeenAt = ?,
       tally = coalesce(?, tally) WHERE id = ?`,
      ...[witnesses.found, witnesses.expected, ghzDaysOfCredit(credit), Date.now()],
      ...[tally ? JSON.stringify(tally) : null, id],
    );
  }

  /** Gives its recent faults, after their `change`. */
  addFaults(id: number, faults: number, change: number): number {
    const query = `UPDATE workers SET faults = faults + ?1, recentFaults = max(0, recentFaults + ?2)
      WHERE id = ?3 AND (?1 > 0 OR recentFaults > 0)`;
    if (this.#sql.run(query, faults, change, id) === 0) return 0;
    return this.#sql.number("SELECT recentFaults FROM workers WHERE id = ?", id);
  }

  /** The searches in which units of a key's still count. */
  contributionsOfKey(key: number): { search: number; units: number }[] {
    return this.#sql.all(
      `SELECT search, sum(units) AS units FROM contributions JOIN workers ON id = worker
       WHERE key = ? AND units > 0 GROUP BY search ORDER BY search`,
      key,
    );
  }

  contributionTotals(search: number): { workers: number; units: number } {
    const query = `SELECT count(DISTINCT worker) AS workers, total(units) AS units FROM ${CONTRIBUTIONS}`;
    return this.#sql.first(query, search) ?? { workers: 0, units: 0 };
  }

  /** The `limit` that did most of a search's units, by name. */
  contributors(search: number, limit: number): Contributor[] {
    const query = `SELECT json_group_array(json_object('id', id, 'name', name, 'units', units) ORDER BY name, id)
      FROM (SELECT worker, sum(units) AS units FROM ${CONTRIBUTIONS} GROUP BY worker ORDER BY 2 DESC, worker LIMIT ?2)
      JOIN workers ON id = worker`;
    return this.#sql.json(query, search, limit);
  }
}
