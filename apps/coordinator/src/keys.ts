/** What an operator does with keys. */
import { type IssuedKey, type KeyView, NewKey, parseInput, type RevokedKey } from "@mfleet/protocol";
import type { Logger } from "pino";
import type { Dispatcher } from "./dispatch/dispatcher.ts";
import type { Ledger } from "./ledger/ledger.ts";
import type { KeyRecord, KeyStore } from "./ledger/stores/key-store.ts";
import { ARCHIVED_UNITS } from "./ledger/stores/receipt-archive.ts";
import { timeOf } from "./views/search-view.ts";

export class Keys {
  readonly store: KeyStore;
  readonly #ledger: Ledger;
  readonly #dispatcher?: Dispatcher;
  readonly #log?: Logger;

  constructor(ledger: Ledger, dispatcher?: Dispatcher, log?: Logger) {
    this.store = ledger.keys;
    this.#ledger = ledger;
    this.#dispatcher = dispatcher;
    this.#log = log;
  }

  add(wanted: NewKey): IssuedKey {
    const { record, key } = this.store.add(parseInput(NewKey, wanted));
    this.#log?.info({ key: record.name, role: record.role }, "key added");
    return { ...this.#viewOf(record), key };
  }

  list(): KeyView[] {
    return this.store.all().map((key) => this.#viewOf(key));
  }

  /** Its open units go to others. With `redo`, which may also be asked for later, so do those that it has finished. */
  revoke(name: string, redo = false): RevokedKey {
    const ledger = this.#ledger;
    const key = this.store.named(name);
    const owner = { name: key.name, key: key.id };
    let unitsReopened = 0;
    const revoked = this.store.revoke(key, () => {
      for (const { session } of ledger.workers.ownedBy(owner))
        ledger.reopener.handBack(ledger.work.unitsOfSession(session));
      if (redo) unitsReopened = ledger.reopener.disown(owner, "had its key revoked, and its work searched again");
    });
    this.#dispatcher?.review();
    this.#log?.info({ key: key.name, unitsReopened }, "key revoked");
    const left = ledger.workers.contributionsOfKey(key.id);
    const unitsLeft = left.reduce((sum, { units }) => sum + units, 0);
    const notices = [
      `Units taken back: ${unitsReopened}. They are searched again, unless their search was cancelled or deleted.`,
    ];
    if (unitsLeft > 0) {
      const searches = left.map(({ search }) => search).join(", ");
      notices.push(
        `Only a key's last ${ARCHIVED_UNITS} are on record, so ${unitsLeft} older ones stand. To repeat those, submit these searches again: ${searches}.`,
      );
    }
    return { ...this.#viewOf(revoked), unitsReopened, unitsLeft, notices: redo ? notices : [] };
  }

  #viewOf({ id, name, role, createdAt, revokedAt }: KeyRecord): KeyView {
    const accounts = this.#ledger.workers.ownedBy({ name, key: id });
    const members = revokedAt === null ? (this.#dispatcher?.roster.ofKey(id) ?? []) : [];
    const sum = (field: "unitsDone" | "ghzDays" | "witnessesFound" | "witnessesExpected"): number =>
      accounts.reduce((total, account) => total + account[field], 0);
    const seenAt = [...accounts.map((one) => one.lastSeenAt), ...members.map((one) => one.heardAtWallMs)];
    return {
      name,
      role,
      state: revokedAt !== null ? "revoked" : accounts.some(({ quarantine }) => quarantine) ? "quarantined" : "active",
      createdAt: timeOf(createdAt),
      revokedAt: revokedAt === null ? null : timeOf(revokedAt),
      lastSeenAt: seenAt.length > 0 ? timeOf(Math.max(...seenAt)) : null,
      workersOnline: members.length,
      unitsDone: sum("unitsDone"),
      ghzDays: sum("ghzDays"),
      witnessesFound: sum("witnessesFound"),
      witnessesExpected: sum("witnessesExpected"),
    };
  }
}
