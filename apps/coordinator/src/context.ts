import type { Logger } from "pino";
import type { Dispatcher } from "./dispatch/dispatcher.ts";
import type { Member } from "./dispatch/member.ts";
import type { Timing } from "./dispatch/timing.ts";
import type { Ledger } from "./ledger/ledger.ts";

/** What the parts of a coordinator share. */
export interface Context {
  readonly ledger: Ledger;
  readonly timing: Timing;
  readonly log?: Logger;
  /** Absent where there is neither an engine nor a Redis, so that no search runs. */
  readonly dispatcher?: Dispatcher;
  readonly mode: "embedded" | "cluster";
  /** The workers that are known to be alive. */
  members(): Member[];
  /** Set once every device of the coordinator's own is in quarantine or has failed. */
  standstill(): Error | undefined;
  /** Redis is down, so a worker that is not heard may yet be alive. */
  isDeaf(): boolean;
}

/** Runs a transaction, and has the dispatcher look at what it changed. */
export function change<T>({ ledger, dispatcher }: Context, body: () => T): T {
  const result = ledger.transaction(body);
  dispatcher?.wake();
  return result;
}
