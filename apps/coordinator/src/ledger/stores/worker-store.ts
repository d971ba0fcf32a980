/** Each worker's account: who it is, what it has done, and how it stands. */
import { ghzDaysOfCredit } from "@mfleet/gimps/credit";
import type { Heartbeat } from "@mfleet/protocol";
import { NotFoundError } from "../../errors.ts";
import type { Sql } from "../storage/sql.ts";

/** Whom a quarantine falls on: every account of a key or, of those without a key, every account of a name. */
export interface Owner {
  readonly name: string;
  readonly key: number | null;
}

/** Its parameters are the owner's key and name. */
const OWNED = "key IS ?1 AND (?1 IS NOT NULL OR name = ?2)";

export interface Identity extends Owner {
  readonly session: string;
  readonly host: string;
  readonly cardMarks: readonly string[];
  readonly engine: Heartbeat["engine"] | null;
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
  /** JSON, or null for a clean slate. */
  readonly tally: string | null;
}

export interface Quarantine {
  readonly worker: string;
  readonly reason: string;
  readonly unitsReopened: number;
}

export class WorkerStore {
  /** Hears of a new quarantine, in its transaction. */
  onQuarantine?: (name: string, reason: string) => void;
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  /**
   * A process takes over an account of its owner's or its card's that no other holds, so a restart wipes no slate.
   * `onOtherCard` hears of one that was last held under another name, and by no card with these marks.
   */
  enrol(identity: Identity, isHeld: (id: number) => boolean, onOtherCard: (id: number) => void): number {
    const { name, session, host, cardMarks, engine, refusal } = identity;
    const ofCard = this.#ofCard(identity);
    const kin = [...ofCard, ...this.ownedBy(identity)];
    const free = kin.filter(({ id }) => !isHeld(id)).sort((a, b) => b.lastSeenAt - a.lastSeenAt);
    const own = free.find((other) => other.session === session) ?? free.find((other) => other.name === name);
    const id = (own ?? free[0])?.id ?? this.#open(identity);
    if (!own && free[0] && !ofCard.some((other) => other.id === id)) onOtherCard(id);
    // A new name on a quarantined card is quarantined, whichever of the card's accounts it gets.
    const quarantine = own ? null : (kin.find((other) => other.quarantine)?.quarantine ?? null);
    this.#sql.run(
      `UPDATE workers SET name = ?, session = ?, host = ?, cardMarks = ?, engine = ?, refusal = ?, lastSeenAt = ?,
       quarantine = coalesce(quarantine, ?), forgotten = 0 WHERE id = ?`,
      ...[name, session, host, JSON.stringify(cardMarks), engine && JSON.stringify(engine), refusal, Date.now()],
      ...[quarantine, id],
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

  /** Those seen since a time, those in quarantine or paused, and those listed; but none that is forgotten. */
  list(since: number, ids: readonly number[]): WorkerRecord[] {
    return this.#sql.all(
      `SELECT * FROM workers WHERE NOT forgotten
       AND (lastSeenAt >= ? OR quarantine IS NOT NULL OR paused OR id IN (SELECT value FROM json_each(?))) ORDER BY name, id`,
      since,
      JSON.stringify(ids),
    );
  }

  quarantines(): Map<number, string> {
    const query = "SELECT id, quarantine FROM workers WHERE quarantine IS NOT NULL AND NOT forgotten";
    return new Map(this.#sql.all<{ id: number; quarantine: string }>(query).map((row) => [row.id, row.quarantine]));
  }

  /** Those of some accounts that are in quarantine or paused. */
  heldBack(ids: readonly number[]): Map<number, Pick<WorkerRecord, "quarantine" | "paused">> {
    const query = `SELECT id, quarantine, paused FROM workers
      WHERE id IN (SELECT value FROM json_each(?)) AND (quarantine IS NOT NULL OR paused)`;
    return new Map(this.#sql.all<WorkerRecord>(query, JSON.stringify(ids)).map((row) => [row.id, row]));
  }

  setLastSeen(id: number, at: number): void {
    this.#sql.run("UPDATE workers SET lastSeenAt = ? WHERE id = ?", at, id);
  }

  paused(): Set<number> {
    return new Set(this.#sql.all<{ id: number }>("SELECT id FROM workers WHERE paused").map(({ id }) => id));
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
    if (this.#sql.run(query, key, name, reason) > 0) this.onQuarantine?.(name, reason);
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
      `UPDATE workers SET quarantine = NULL, tally = NULL, witnessesFound = 0, witnessesExpected = 0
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

  /** The searches in which units of a key's still count. */
  contributionsOfKey(key: number): { search: number; units: number }[] {
    return this.#sql.all(
      `SELECT search, sum(units) AS units FROM contributions JOIN workers ON id = worker
       WHERE key = ? AND units > 0 GROUP BY search ORDER BY search`,
      key,
    );
  }

  contributors(search: number): { id: number; name: string; units: number }[] {
    return this.#sql.all(
      "SELECT id, name, units FROM contributions JOIN workers ON id = worker WHERE search = ? AND units > 0 ORDER BY name, id",
      search,
    );
  }
}
