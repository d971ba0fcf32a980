/**
 * The alert of a full disk cannot be written to that disk, so it waits in memory. It needs no more to survive a
 * restart: a disk that is still full raises it again. When it was last delivered is the time of an empty file, which
 * takes no space, so that a service that is started again and again does not repeat it each time.
 */
import { statSync, writeFileSync } from "node:fs";
import { oneLine, type Pace, SUBJECT_QUIET_MS, type WaitingAlert } from "../ledger/stores/alert-store.ts";
import type { Mailbox } from "./courier.ts";

export class DiskMailbox implements Mailbox {
  readonly #stamp: string | undefined;
  #deliveredAt: number;
  #waiting: WaitingAlert[] = [];

  constructor(stamp: string | undefined) {
    this.#stamp = stamp;
    this.#deliveredAt = stamp === undefined ? 0 : (statSync(stamp, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  }

  raise(text: string): void {
    const raisedAt = Date.now();
    if (this.#waiting.length > 0 || raisedAt - this.#deliveredAt < SUBJECT_QUIET_MS) return;
    this.#waiting = [{ id: raisedAt, event: "disk-full", raisedAt, text: oneLine(text), facts: null, count: 1 }];
  }

  waiting(): WaitingAlert[] {
    return this.#waiting;
  }

  noteTry({ triedAt }: Pace, delivered: readonly WaitingAlert[]): void {
    if (delivered.length === 0) return;
    this.#waiting = [];
    this.#deliveredAt = triedAt;
    if (this.#stamp !== undefined) writeFileSync(this.#stamp, "");
  }
}
