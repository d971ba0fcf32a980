/**
 * A worker's residues on their way to and from the coordinator. They go in pieces, in one exchange at a time, whose size
 * follows the line's speed. So many small residues share a round trip, a large one on a slow line meets no time limit,
 * and after any failure a transfer goes on from where it was.
 */
import { residueBytesOf } from "@mfleet/math";
import {
  ExchangeReply,
  LEAST_EXCHANGE_BYTES,
  MOST_PIECES,
  PIECE_OVERHEAD_BYTES,
  type PieceAnswer,
  type PieceRequest,
  packMessage,
  type ResidueId,
  residueIdOf,
  unpackMessage,
} from "@mfleet/protocol";
import { type Link, type Log, onceAMinute } from "./link.ts";
import { rest } from "./signals.ts";
import { Abandoned } from "./units.ts";

/** Exchanges grow while they take less than this, and shrink once they take twice as long. */
const QUICK_MS = 1000;
/** From the start of one exchange to the next, so that small residues gather, and a key's allowance of requests holds. */
const LEAST_GAP_MS = 20;
/** After this long without an exchange, the line's speed and the coordinator's word on sizes are out of date. */
const STALE_MS = 5000;
/** It doubles with each failure in a row. */
const FIRST_TIMEOUT_MS = 8000;
const LAST_TIMEOUT_MS = 60_000;
const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 2000;

/** A residue, and the open unit that needs or gives it. */
export interface Place {
  readonly unit: string;
  readonly p: number;
  readonly id: ResidueId;
}

interface Transfer {
  readonly place: Place;
  readonly op: PieceRequest["op"];
  readonly bytes: Uint8Array;
  readonly signal: AbortSignal;
  offset: number;
  /** With whether the coordinator has the residue. */
  readonly end: (outcome: boolean | Error) => void;
}

const leastSizes = (): Record<Transfer["op"], number> => ({ get: LEAST_EXCHANGE_BYTES, put: LEAST_EXCHANGE_BYTES });

export class Transfers {
  readonly #link: Pick<Link, "exchange">;
  readonly #session: string;
  readonly #log: Log;
  readonly #ending: AbortSignal;
  readonly #isFresh = onceAMinute();
  readonly #open = new Set<Transfer>();
  /** Of an exchange, for each direction, as a line is often slower up than down. */
  #sizes = leastSizes();
  #mostBytes = LEAST_EXCHANGE_BYTES;
  #startedAtMs = Number.NEGATIVE_INFINITY;
  #isMoving = false;

  constructor(link: Pick<Link, "exchange">, session: string, log: Log, ending: AbortSignal) {
    this.#link = link;
    this.#session = session;
    this.#log = log;
    this.#ending = ending;
  }

  /** `undefined` if the coordinator has lost it. */
  async fetch(place: Place, signal: AbortSignal): Promise<Uint8Array | undefined> {
    const bytes = new Uint8Array(residueBytesOf(place.p));
    // The coordinator checks its file when a transfer begins, so a second one tells damage on its disk from any other.
    while (await this.#move(place, "get", bytes, signal)) {
      if ((await residueIdOf(bytes)) === place.id) return bytes;
      this.#complain("a residue was damaged on its way");
    }
    return undefined;
  }

  /** Resolves once the coordinator has it on disk. */
  async send(place: Place, bytes: Uint8Array, signal: AbortSignal): Promise<void> {
    await this.#move(place, "put", bytes, signal);
  }

  /** Call it when a transfer's signal has aborted. Node warns of a signal that has a listener for each of hundreds. */
  dropAborted(): void {
    for (const { signal, place, end } of this.#open)
      if (signal.aborted) end(new Abandoned(`unit ${place.unit} was abandoned`));
  }

  #move(place: Place, op: Transfer["op"], bytes: Uint8Array, signal: AbortSignal): Promise<boolean> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const end: Transfer["end"] = (outcome) => {
        this.#open.delete(transfer);
        if (outcome instanceof Error) reject(outcome);
        else resolve(outcome);
      };
      const transfer: Transfer = { place, op, bytes, signal, offset: 0, end };
      this.#open.add(transfer);
      if (!this.#isMoving) void this.#keepMoving();
    });
  }

  async #keepMoving(): Promise<void> {
    this.#isMoving = true;
    if (performance.now() - this.#startedAtMs > STALE_MS) this.#sizes = leastSizes();
    for (let failures = 0; this.#open.size > 0 && !this.#ending.aborted; ) {
      await rest(Math.max(0, this.#startedAtMs + LEAST_GAP_MS - performance.now()), this.#ending);
      try {
        await this.#exchange(Math.min(FIRST_TIMEOUT_MS * 2 ** failures, LAST_TIMEOUT_MS));
        failures = 0;
      } catch (error) {
        this.#sizes = leastSizes();
        this.#complain((error as Error).message);
        // Spread out, so that a fleet does not return to a restarted coordinator in step.
        await rest(Math.min(FIRST_RETRY_MS * 2 ** failures++, LAST_RETRY_MS) * (0.5 + Math.random()), this.#ending);
      }
    }
    this.#isMoving = false;
  }

  /** Throws if it should be tried again after a pause. */
  async #exchange(timeoutMs: number): Promise<void> {
    const { requests, filled } = this.#nextRequests();
    if (requests.size === 0 || this.#ending.aborted) return;
    this.#startedAtMs = performance.now();
    const packed = packMessage({ session: this.#session, pieces: [...requests.values()] });
    const { pieces, mostBytes } = unpackMessage(ExchangeReply, await this.#link.exchange(packed, timeoutMs));
    if (pieces.length !== requests.size) throw new Error("the reply was to another exchange");

    const tookMs = performance.now() - this.#startedAtMs;
    this.#mostBytes = mostBytes;
    for (const op of ["get", "put"] as const) {
      const growth = filled.has(op) && tookMs < QUICK_MS ? Math.min(4, 1 + QUICK_MS / 2 / tookMs) : 1;
      const size = Math.floor(this.#sizes[op] * (tookMs > 2 * QUICK_MS ? 0.5 : growth));
      this.#sizes[op] = Math.max(LEAST_EXCHANGE_BYTES, Math.min(size, mostBytes));
    }
    for (const [index, transfer] of [...requests.keys()].entries()) this.#take(transfer, pieces[index] as PieceAnswer);
    const putOff = pieces.find((answer) => answer.type === "later");
    if (putOff) throw new Error(putOff.reason);
  }

  /** The oldest transfers' next pieces, and the directions in which there was more than would fit. */
  #nextRequests(): { requests: Map<Transfer, PieceRequest>; filled: Set<Transfer["op"]> } {
    const [requests, filled] = [new Map<Transfer, PieceRequest>(), new Set<Transfer["op"]>()];
    const room = { ...this.#sizes, both: this.#mostBytes };
    // A step waits for what it fetches, and goes on while its results are sent.
    for (const transfer of [...this.#open].sort((a, b) => Number(a.op === "put") - Number(b.op === "put"))) {
      const { place, op, bytes, offset } = transfer;
      const length = Math.min(bytes.length - offset, Math.min(room[op], room.both) - PIECE_OVERHEAD_BYTES);
      if (length < bytes.length - offset) filled.add(op);
      if (length <= 0 || requests.size === MOST_PIECES) continue;
      room[op] -= length + PIECE_OVERHEAD_BYTES;
      room.both -= length + PIECE_OVERHEAD_BYTES;
      const piece = op === "get" ? { op, length } : { op, bytes: bytes.subarray(offset, offset + length) };
      requests.set(transfer, { ...place, offset, ...piece });
    }
    return { requests, filled };
  }

  #take(transfer: Transfer, answer: PieceAnswer): void {
    switch (answer.type) {
      case "piece":
        transfer.bytes.set(answer.bytes, transfer.offset);
        transfer.offset += answer.bytes.length;
        break;
      case "stored":
        transfer.offset = answer.next;
        break;
      case "lost":
        transfer.end(false);
        break;
      case "closed":
        transfer.end(new Abandoned(`unit ${transfer.place.unit} was taken back`));
        break;
      case "refused":
        transfer.end(new Error(`the coordinator refuses a residue: ${answer.reason}`));
        break;
    }
    if (transfer.offset >= transfer.bytes.length) transfer.end(true);
  }

  #complain(reason: string): void {
    if (this.#ending.aborted || !this.#isFresh(reason)) return;
    this.#log.warn({ reason }, "Trouble moving residues; carrying on");
  }
}
