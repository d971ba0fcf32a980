/** What stands between the worker's loop and a coordinator: Redis, or HTTP. */
import type { Heartbeat, Orders, UnitReturn } from "@mfleet/protocol";

/** The part of pino that a worker uses. */
export type Log = Record<"debug" | "info" | "warn" | "error", (fields: object, message: string) => void>;

/** The loop, as a link sees it. */
export interface LinkedWorker {
  /** Aborts when the worker begins to stop. A unit that fails from then on is to be left as it is. */
  readonly ending: AbortSignal;
  heartbeat(): Heartbeat;
  /** At most `UNITS_IN_FLIGHT` at once. A rejection is the unit's outcome. */
  compute(id: string, job: unknown): Promise<UnitReturn>;
  /** To be called with each answer from the coordinator's side, even one with nothing in it. */
  obey(orders: Orders): void;
  /** Ends the worker with this error. */
  giveUp(reason: Error): void;
}

/** Takes jobs, returns outcomes and sends heartbeats from the moment it is made. It outlasts any outage. */
export interface Link {
  /** For the log, so it holds no secret. */
  readonly address: Readonly<Record<string, string>>;
  /** Carries a packed `Exchange` of residues, and gives the packed reply. It rejects if none comes, and tries no more. */
  exchange(packed: Uint8Array<ArrayBuffer>, timeoutMs: number): Promise<Uint8Array>;
  /** Sends a last heartbeat, and waits at most `FAREWELL_MS` for it. */
  close(farewell: Heartbeat): Promise<void>;
}

export type OpenLink = (worker: LinkedWorker) => Link;

/** If a farewell is lost, the coordinator notices the silence. */
export const FAREWELL_MS = 2000;
const REPEAT_WARNING_MS = 60_000;

/** Gives a function that answers true for each text at most once a minute. */
export function onceAMinute(): (text: string) => boolean {
  const saidAtMs = new Map<string, number>();
  return (text) => {
    const nowMs = performance.now();
    for (const [said, atMs] of saidAtMs) if (nowMs - atMs > REPEAT_WARNING_MS) saidAtMs.delete(said);
    if (saidAtMs.has(text)) return false;
    saidAtMs.set(text, nowMs);
    return true;
  };
}
