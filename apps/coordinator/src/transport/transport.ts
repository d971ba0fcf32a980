import type { Exchange, ExchangeReply, Orders, UnitJob } from "@mfleet/protocol";
import type { Queue } from "bullmq";

/** A job that has ended. `returned` is untrusted. */
export type Outcome = { readonly id: string } & ({ readonly returned: unknown } | { readonly error: string });

/** What the gateway knows of a heartbeat, and its sender cannot forge. */
export interface Arrival {
  readonly key: number;
  readonly hasOutcome: boolean;
  /** The gateway has not been told which jobs this worker has. */
  readonly needsSupply: boolean;
}

export type OnHeartbeat = (heartbeat: unknown, arrival?: Arrival) => void;

export type AnswerExchange = (exchange: Exchange) => Promise<ExchangeReply>;

/** No session that a worker draws has a colon, so none can pass for one of these. */
export const keyedSession = (key: number, session: string): string => `${key}:${session}`;
export const keyOfSession = (session: string): number | undefined =>
  session.includes(":") ? Number.parseInt(session, 10) : undefined;

/** A queue of jobs for each worker's session: BullMQ's in a cluster, or else one in memory. */
export interface Queues {
  /** A job that the queue already has is ignored. */
  add(session: string, jobs: readonly UnitJob[]): Promise<void>;
  /** On a worker's behalf: gives up to `count` jobs that have not ended, whether or not they were taken before. */
  take(session: string, isWanted: (id: string) => boolean, count: number): Promise<UnitJob[]>;
  /** On a worker's behalf. The outcome is kept even if its job was lost, and a second one is ignored. */
  end(session: string, outcome: Outcome): Promise<void>;
  /** Ended jobs stay until they are removed. Results come oldest first. */
  collect(session: string): Promise<Outcome[]>;
  remove(session: string, ids: readonly string[]): Promise<void>;
  /** Drops the queue of every other session. */
  keepOnly(sessions: ReadonlySet<string>): Promise<void>;
  /** For the queue board. */
  bullQueueOf?(session: string): Queue;
}

/** What makes a worker's queue and orders match the ledger. */
export interface Supply {
  /** The ids of all the jobs that it should have. */
  readonly open: ReadonlySet<string>;
  /** Those of them to add. */
  readonly jobs: readonly UnitJob[];
  /** The jobs to remove. */
  readonly stale: readonly string[];
  /** Absent while there are none to give or to lift. */
  readonly orders?: Orders;
}

/** Carries jobs to workers and results back. It may lose or repeat anything: the ledger is the record. */
export interface Transport {
  /** Whether its workers without a key live and die with this process. */
  readonly embedded: boolean;
  /** Heartbeats are untrusted, and each is also a hint that its worker may have ended a job. */
  start(onHeartbeat: OnHeartbeat): Promise<void>;
  /** Why nothing can be carried now. */
  problem(): string | undefined;
  collect: Queues["collect"];
  supply(session: string, supply: Supply): Promise<void>;
  keepOnly: Queues["keepOnly"];
  close(): Promise<void>;
}

/** The queues, and the workers that take from them without a key: those on Redis, or the coordinator's own engine. */
export interface Backend extends Omit<Transport, "collect" | "keepOnly"> {
  readonly queues: Queues;
  /** For workers that ask for residues through the backend. Call it before `start`. */
  serveResidues?(answer: AnswerExchange): void;
}

export async function changeQueue(queues: Queues, session: string, { jobs, stale }: Supply): Promise<void> {
  await Promise.all([stale.length > 0 && queues.remove(session, stale), jobs.length > 0 && queues.add(session, jobs)]);
}
