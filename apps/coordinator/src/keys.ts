/** What an operator does with keys. */
import { type IssuedKey, type KeyFilter, type KeyView, NewKey, parseInput, type RevokedKey } from "@mfleet/protocol";
import type { Logger } from "pino";
import type { Dispatcher } from "./dispatch/dispatcher.ts";
import type { Member } from "./dispatch/member.ts";
import type { Ledger } from "./ledger/ledger.ts";
import type { KeyRecord, KeyStore } from "./ledger/stores/key-store.ts";
import { ARCHIVED_UNITS } from "./ledger/stores/receipt-archive.ts";
import type { KeyTotals } from "./ledger/stores/worker-store.ts";
import type { Listing } from "./views/pages.ts";
import { timeOf } from "./views/search-view.ts";

function keyView(
  key: KeyRecord,
  totals: KeyTotals | undefined,
  members: readonly Member[],
  isNewest: boolean,
): KeyView {
  const { name, role, createdAt, revokedAt } = key;
  const online = revokedAt === null ? members : [];
  const lastSeenAt = Math.max(totals?.lastSeenAt ?? 0, ...online.map(({ heardAtWallMs }) => heardAtWallMs));
  return {
    name,
    role,
    state: revokedAt !== null ? "revoked" : totals?.isQuarantined ? "quarantined" : "active",
    isNewest,
    createdAt: timeOf(createdAt),
    revokedAt: revokedAt === null ? null : timeOf(revokedAt),
    lastSeenAt: lastSeenAt > 0 ? timeOf(lastSeenAt) : null,
    workersOnline: online.length,
    unitsDone: totals?.unitsDone ?? 0,
    ghzDays: totals?.ghzDays ?? 0,
    witnessesFound: totals?.witnessesFound ?? 0,
    witnessesExpected: totals?.witnessesExpected ?? 0,
  };
}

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
    return { ...this.#viewOfNewest(record), key };
  }

  /** Oldest first. */
  find({ q = "" }: KeyFilter = {}): Listing<KeyRecord, KeyView> {
    const keys = this.store.all();
    const newest = new Map(keys.map(({ name, id }) => [name, id]));
    const membersByKey = new Map<number | undefined, Member[]>(keys.map(({ id }) => [id, []]));
    for (const member of this.#dispatcher?.roster.members ?? []) membersByKey.get(member.key)?.push(member);
    return {
      items: keys.filter(({ name }) => name.toLowerCase().includes(q.toLowerCase())),
      viewsOf: (some) => {
        const totals = this.#ledger.workers.totalsOfKeys(some.map(({ id }) => id));
        return some.map((key) =>
          keyView(key, totals.get(key.id), membersByKey.get(key.id) ?? [], newest.get(key.name) === key.id),
        );
      },
    };
  }

  list(): KeyView[] {
    const { items, viewsOf } = this.find();
    return viewsOf(items);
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
    this.#dispatcher?.wake();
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
    return { ...this.#viewOfNewest(revoked), unitsReopened, unitsLeft, notices: redo ? notices : [] };
  }

  /** Ends the quarantine of all its workers, also of those that are no longer listed. */
  release(name: string): KeyView {
    const key = this.store.named(name);
    this.#ledger.transaction(() => this.#ledger.workers.release({ name: key.name, key: key.id }));
    this.#dispatcher?.wake();
    this.#log?.info({ key: key.name }, "key released by an operator");
    return this.#viewOfNewest(key);
  }

  #viewOfNewest(key: KeyRecord): KeyView {
    const totals = this.#ledger.workers.totalsOfKeys([key.id]).get(key.id);
    return keyView(key, totals, this.#dispatcher?.roster.ofKey(key.id) ?? [], true);
  }
}
