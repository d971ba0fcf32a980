/**
 * Keys, by their hashes, and the sessions that were signed out before their time. Every request asks for these, so
 * they are kept in memory too, and a ledger that is full or damaged locks nobody out.
 */
import { createHash, randomBytes } from "node:crypto";
import { KEY_MARK, type KeyRole, type NewKey } from "@mfleet/protocol";
import { ConflictError, NotFoundError } from "../../errors.ts";
import type { Sql } from "../storage/sql.ts";

export interface KeyRecord {
  readonly id: number;
  readonly name: string;
  readonly role: KeyRole;
  readonly hash: string;
  readonly createdAt: number;
  readonly revokedAt: number | null;
}

/** A key is 256 random bits, so a slow hash or a salt would add nothing. */
export const hashOfKey = (key: string): string => createHash("sha256").update(key).digest("hex");

/** Its changes each commit by themselves, before the copy in memory follows. */
export class KeyStore {
  /** How many keys have been revoked since the start. */
  revocations = 0;
  readonly #sql: Sql;
  readonly #byHash = new Map<string, KeyRecord>();
  readonly #byId = new Map<number, KeyRecord>();
  /** The newest of each name. */
  readonly #byName = new Map<string, KeyRecord>();
  readonly #signedOut: Set<string>;

  constructor(sql: Sql) {
    this.#sql = sql;
    for (const key of sql.all<KeyRecord>("SELECT * FROM keys ORDER BY id")) this.#remember(key);
    this.#signedOut = new Set(sql.all<{ id: string }>("SELECT id FROM signedOut").map(({ id }) => id));
  }

  /** Gives the key itself, which is kept nowhere. A revoked key's name may be used again. */
  add({ name, role }: NewKey): { record: KeyRecord; key: string } {
    if (this.#byName.get(name)?.revokedAt === null) {
      throw new ConflictError(`there is a key named ${name} already: revoke it, or choose another name`);
    }
    const key = KEY_MARK + randomBytes(32).toString("hex");
    const [hash, createdAt] = [hashOfKey(key), Date.now()];
    const query = "INSERT INTO keys (name, role, hash, createdAt) VALUES (?, ?, ?, ?)";
    const id = this.#sql.insert(query, name, role, hash, createdAt);
    return { record: this.#remember({ id, name, role, hash, createdAt, revokedAt: null }), key };
  }

  /** Oldest first, revoked ones too. */
  all(): KeyRecord[] {
    return [...this.#byId.values()];
  }

  get(id: number): KeyRecord | undefined {
    return this.#byId.get(id);
  }

  withHash(hash: string): KeyRecord | undefined {
    return this.#byHash.get(hash);
  }

  /** The newest of that name. */
  named(name: string): KeyRecord {
    const key = this.#byName.get(name.trim().normalize());
    if (!key) throw new NotFoundError(`there is no key named ${name.slice(0, 80)}`);
    return key;
  }

  isRevoked(id: number): boolean {
    return this.get(id)?.revokedAt !== null;
  }

  /** `alongside` joins its transaction. */
  revoke(key: KeyRecord, alongside: () => void): KeyRecord {
    const revokedAt = key.revokedAt ?? Date.now();
    this.#sql.transaction(() => {
      this.#sql.run("UPDATE keys SET revokedAt = ? WHERE id = ?", revokedAt, key.id);
      alongside();
    });
    this.revocations++;
    return this.#remember({ ...key, revokedAt });
  }

  isSignedOut(session: string): boolean {
    return this.#signedOut.has(session);
  }

  /** It holds until the next start even if it cannot be written down. */
  signOut(session: string, expiresAt: number): void {
    this.#signedOut.add(session);
    this.#sql.run("INSERT OR IGNORE INTO signedOut VALUES (?, ?)", session, expiresAt);
    this.#sql.run("DELETE FROM signedOut WHERE expiresAt < ?", Date.now());
  }

  #remember(key: KeyRecord): KeyRecord {
    this.#byHash.set(key.hash, key);
    this.#byId.set(key.id, key);
    this.#byName.set(key.name, key);
    return key;
  }
}
