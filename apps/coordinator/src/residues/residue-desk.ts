/**
 * Answers the exchanges of workers in other processes, by either link.
 *
 * Bound: the workers that are moving residues share `FLEET_BYTES` for their exchanges, though each may always have
 * `LEAST_EXCHANGE_BYTES`. That bounds what Redis holds of residues too.
 */
import {
  type Exchange,
  type ExchangeReply,
  LEAST_EXCHANGE_BYTES,
  MOST_EXCHANGE_BYTES,
  type PieceAnswer,
  type PieceRequest,
  STEPS_JOB,
  StepsUnit,
} from "@mfleet/protocol";
import { StorageError } from "../errors.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { UnitGrant } from "./unit-grant.ts";

const FLEET_BYTES = 64 * 2 ** 20;
/** A worker counts as moving residues for this long after an exchange. After such a pause it begins with small ones. */
const MOVING_MS = 10_000;
/** Of one exchange. Each holds a file open. */
const PIECES_AT_ONCE = 16;
/** Time spent on residues does not make a worker late, as long as they move at 16 kbit/s or more. */
const SLOWEST_BYTES_PER_MS = 2;

/** A live worker process. */
interface Caller {
  readonly id: number;
  allowMore(ms: number): void;
}

const bytesOf = (part: PieceRequest | PieceAnswer): number => ("bytes" in part ? part.bytes.length : 0);

export class ResidueDesk {
  readonly #ledger: Ledger;
  readonly #callerOf: (session: string) => Caller | undefined;
  /** By the id of a unit and of its worker. */
  readonly #grants = new Map<string, { unit: string; grant: UnitGrant }>();
  #grantsAtPruning = 0;
  /** When each session that is moving residues last had an exchange, oldest first. */
  readonly #movedAtMs = new Map<string, number>();

  constructor(ledger: Ledger, callerOf: (session: string) => Caller | undefined) {
    this.#ledger = ledger;
    this.#callerOf = callerOf;
  }

  /** The session must be the one that the dispatcher knows the worker by. */
  async answer({ session, pieces }: Exchange): Promise<ExchangeReply> {
    const caller = this.#callerOf(session);
    const units = new Set(pieces.map(({ unit }) => unit));
    const grants = new Map(Array.from(units, (unit) => [unit, this.#grantOf(unit, session, caller)]));
    let [bytesLeft, honestBytes] = [MOST_EXCHANGE_BYTES, 0];
    const answerOne = async (request: PieceRequest): Promise<PieceAnswer> => {
      const grant = grants.get(request.unit) as UnitGrant | PieceAnswer;
      if (!(grant instanceof UnitGrant)) return grant;
      const reason = grant.objectionTo(request);
      if (reason) return { type: "refused", reason };
      bytesLeft -= request.op === "get" ? request.length : request.bytes.length;
      if (bytesLeft < 0) return { type: "refused", reason: `an exchange may move ${MOST_EXCHANGE_BYTES} bytes` };
      const answer = await this.#move(request, (caller as Caller).id);
      if (answer.type !== "later") honestBytes += grant.countMoved(bytesOf(request) + bytesOf(answer));
      return answer;
    };
    const answers: PieceAnswer[] = [];
    for (let first = 0; first < pieces.length; first += PIECES_AT_ONCE)
      answers.push(...(await Promise.all(pieces.slice(first, first + PIECES_AT_ONCE).map(answerOne))));

    const sinceLastMs = this.#noteMoving(session, honestBytes > 0);
    caller?.allowMore(Math.min(sinceLastMs, honestBytes / SLOWEST_BYTES_PER_MS));
    const share = Math.floor(FLEET_BYTES / Math.max(1, this.#movedAtMs.size));
    return { pieces: answers, mostBytes: Math.max(LEAST_EXCHANGE_BYTES, Math.min(share, MOST_EXCHANGE_BYTES)) };
  }

  /** Or else the answer to all that is asked in the unit's name. */
  #grantOf(unit: string, session: string, caller: Caller | undefined): UnitGrant | PieceAnswer {
    const { work, workers, searches } = this.#ledger;
    const open = work.unit(unit);
    if (open?.session !== session) return { type: "closed" };
    if (!caller) return { type: "later", reason: "the coordinator has yet to hear this worker" };
    if (workers.get(caller.id).quarantine) return { type: "closed" };
    const name = `${unit} ${caller.id}`;
    const known = this.#grants.get(name);
    if (known) return known.grant;
    const hasSteps = searches.plan(open.search).kind.job.name === STEPS_JOB;
    const grant = new UnitGrant(hasSteps ? StepsUnit.parse(JSON.parse(open.unit)).steps : []);
    this.#grants.set(name, { unit, grant });
    if (this.#grants.size > 2 * this.#grantsAtPruning) this.#pruneGrants();
    return grant;
  }

  #pruneGrants(): void {
    for (const [name, { unit }] of this.#grants) if (!this.#ledger.work.isOpen(unit)) this.#grants.delete(name);
    this.#grantsAtPruning = this.#grants.size;
  }

  async #move(request: PieceRequest, worker: number): Promise<PieceAnswer> {
    const { residues } = this.#ledger;
    try {
      if (request.op === "put")
        return { type: "stored", next: await residues.writePiece(request, request.bytes, worker) };
      const bytes = await residues.readPiece(request, request.length);
      return bytes ? { type: "piece", bytes } : { type: "lost" };
    } catch (error) {
      if (!(error instanceof StorageError)) throw error;
      // The operator is told which file. A worker need not know the coordinator's paths.
      return { type: "later", reason: "the coordinator cannot use its disk" };
    }
  }

  /** Gives the time since the session's last exchange, up to `MOVING_MS`. */
  #noteMoving(session: string, hasMoved: boolean): number {
    const nowMs = performance.now();
    const sinceLastMs = nowMs - (this.#movedAtMs.get(session) ?? Number.NEGATIVE_INFINITY);
    if (hasMoved) {
      this.#movedAtMs.delete(session);
      this.#movedAtMs.set(session, nowMs);
    }
    for (const [other, atMs] of this.#movedAtMs) {
      if (nowMs - atMs < MOVING_MS) break;
      this.#movedAtMs.delete(other);
    }
    return Math.min(sinceLastMs, MOVING_MS);
  }
}
