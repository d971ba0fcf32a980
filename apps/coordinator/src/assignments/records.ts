/** Puts finished assignments on record, for work files and feeds alike. Every function here belongs inside a transaction. */
import { compare, lastKBelow } from "@mfleet/math";
import type { Assignment, StopAfter } from "@mfleet/protocol";
import type { Findings } from "@mfleet/searches";
import { spanOf } from "../ledger/storage/block-map.ts";
import type { AssignmentRecord, Claim } from "../ledger/stores/assignment-store.ts";
import { eachRowOfSweep } from "../ledger/stores/result-store.ts";
import type { NewSource } from "../ledger/stores/source-store.ts";
import type { Said } from "../ledger/stores/statement-store.ts";
import type { Stores } from "../ledger/stores/stores.ts";
import { isWithin } from "./claims.ts";

export type Finished = Assignment & Pick<AssignmentRecord, "claim" | "finishedAt">;

/** What the assignments that one search has finished have in common. */
export interface Origin {
  readonly version: string;
  readonly stopAfter: StopAfter;
  readonly isInWorkFile: boolean;
}

const SERVERS_ID = /^(?!0+$)[\da-f]{32}$/i;

/**
 * An assignment keeps its first claim, or GIMPS would get two results for it. Only a new factor replaces that. Without an
 * id nothing ties two runs together, so there a run under another rule for stopping also does, if it went further.
 */
function replaces({ id, claim }: Finished, stopAfter: StopAfter, held: AssignmentRecord): boolean {
  if (claim.factors.some((q) => !held.claim.factors.includes(q))) return true;
  const wentFurther = claim.rangeComplete && (!held.claim.rangeComplete || claim.toBits > held.claim.toBits);
  return !id && stopAfter !== held.stopAfter && wentFurther && claim.factors.length === held.claim.factors.length;
}

/**
 * The feed that last sent a record's earlier claim owes its source the new one, under a new ticket. So does any other
 * that still holds the earlier line, or it would send that again.
 */
function sendAgain({ feeds }: Stores, record: AssignmentRecord): void {
  for (const { search } of feeds.all()) {
    const ticket = feeds.ticketFor(search, record);
    if (ticket ? ticket.line === null : search !== record.feed) continue;
    if (ticket) feeds.remove(ticket);
    feeds.add(search, record, 0, "ready");
  }
}

export function keepRecords(ledger: Stores, search: number, finished: readonly Finished[], origin: Origin): void {
  if (finished.length === 0) return;
  const { version, stopAfter } = origin;
  const signer = ledger.signers.idOf({ version });
  ledger.ofSearchForm(search).assignments.update(finished, (item, held) => {
    const isInWorkFile = origin.isInWorkFile || held?.isInWorkFile === true;
    if (!held) return { ...item, stopAfter, signer, feed: 0, isAcknowledged: false, isInWorkFile };
    if (!replaces(item, stopAfter, held)) return { ...held, isInWorkFile };
    if (item.claim.factors.some((q) => !held.claim.factors.includes(q))) sendAgain(ledger, held);
    return { ...held, ...item, stopAfter, isAcknowledged: false, isInWorkFile };
  });
}

/** A factor that a search finds within a line that a feed has sent gets a line of its own, as the first cannot be called back. */
export function correctSentLines(ledger: Stores, { factors, swept }: Findings): void {
  const [{ feeds }, { assignments }] = [ledger, ledger.mersenne];
  if ((factors.length === 0 && !swept) || feeds.all().length === 0) return;
  // A sweep's factors are many, so they are visited only if an assignment lies among them.
  for (const [p, q] of swept && assignments.holdsAny(spanOf(swept.fresh.p)) ? eachRowOfSweep(swept.fresh) : factors) {
    for (const record of assignments.ofExponent(p)) {
      const { claim, feed } = record;
      if (!feeds.has(feed) || !claim.rangeComplete || !isWithin(q, claim) || claim.factors.includes(q)) continue;
      const corrected: Claim = { ...claim, rangeComplete: false, factors: [...claim.factors, q].sort(compare) };
      assignments.update([record], () => ({
        ...record,
        claim: corrected,
        finishedAt: new Date(),
        isAcknowledged: false,
      }));
      sendAgain(ledger, record);
    }
  }
}

/**
 * A server assigns a level only when those below it are done, so they are assumed, on the word of its work file or feed.
 * Not before the assignment is finished: a mistyped one is corrected first. `trustsAll` extends that to lines with no id.
 */
export function assumeLowerLevels(
  ledger: Stores,
  source: NewSource & { readonly search: number },
  finished: readonly Assignment[],
  trustsAll: boolean,
): void {
  const facts = finished
    .filter(({ exponent, bits, id = "" }) => (trustsAll || SERVERS_ID.test(id)) && lastKBelow(exponent, bits.from) > 0n)
    .map(({ exponent, bits }): Said => ({ p: exponent, type: "assumed", bits: bits.from, isEcho: true }));
  if (facts.length === 0) return;
  const id = ledger.sources.ofSearch(source.search)?.id ?? ledger.sources.create(source);
  ledger.ofSearchForm(source.search).statements.add(id, facts);
}
