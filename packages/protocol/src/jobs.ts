/**
 * What a coordinator and a worker say to each other through Redis. Over HTTP the same travels as in `keys.ts`.
 *
 * Each worker process draws a random session id and takes jobs from a BullMQ queue of that name. It appends a
 * heartbeat to one shared stream at the interval that it is told and after each job, and then reads its orders.
 */
import { z } from "zod";
import { FULL_DUTY } from "./duty.ts";

export const PROTOCOL_VERSION = 3;

/** BullMQ's `prefix`. Every key of the product matches `mfleet:*`. */
export const KEY_PREFIX = "mfleet";
/** The session of a worker with a key has a colon. Its queue's name lies outside what the workers on Redis may touch. */
export const queueName = (session: string): string =>
  session.includes(":") ? `units.${session.replace(":", ".")}` : `units-${session}`;
/** `XADD <HEARTBEAT_STREAM> MAXLEN ~ <HEARTBEAT_STREAM_LENGTH> * json <Heartbeat>` */
export const HEARTBEAT_STREAM = `${KEY_PREFIX}:heartbeats`;
export const HEARTBEAT_STREAM_LENGTH = 2000;
/** Until the coordinator says otherwise. */
export const HEARTBEAT_MS = 1000;
/** `GET` gives `Orders` as JSON, or nothing when there are none. */
export const ordersKey = (session: string): string => `${KEY_PREFIX}:orders:${session}`;
/** The same for orders that hold for every worker. No session is this short. */
export const COMMON_ORDERS_KEY = ordersKey("all");

/** A large return value waits in this hash, as pieces of its JSON numbered from 0, and its job returns `InPieces`. */
export const piecesKey = (session: string, job: string): string => `${KEY_PREFIX}:${queueName(session)}:pieces-${job}`;
export const InPieces = z.strictObject({ pieces: z.int().min(1).max(4096) });
export type InPieces = z.output<typeof InPieces>;

/** A worker's concurrency: the second unit keeps the device fed while the first is reported. */
export const UNITS_IN_FLIGHT = 2;

export const Duty = z.number().min(1).max(FULL_DUTY);

const Label = z.string().max(200);

/** The part of a heartbeat that no version may change, so that any coordinator can refuse any worker by name. */
export const Greeting = z.object({
  protocol: z.int(),
  session: z.string().regex(/^[\w-]{8,64}$/),
  /** The same after a restart, such as `rig1/0000:01:00.0`. A quarantine holds for every process of this name. */
  name: Label.min(1),
  /** Of mfleet, which release 0.1.0 did not send. It is only shown, so a malformed one is dropped. */
  version: z.string().min(1).max(40).optional().catch(undefined),
});
export type Greeting = z.output<typeof Greeting>;

export const WorkerEngine = z.object({
  device: Label,
  target: Label.describe("What its runtime compiles, such as opencl or wasm"),
  name: Label,
  isGpu: z.boolean(),
  software: z.boolean(),
});

export const Heartbeat = Greeting.extend({
  host: Label,
  /** What its card is known by when its name has changed with its container. Any one of them will do. */
  cardMarks: z
    .array(z.string().regex(/^\w{1,64}$/))
    .max(4)
    .optional(),
  engine: WorkerEngine,
  /** How many steps it computes at once: a CPU's threads, or 1 for a card. Absent if it takes none. */
  stepThreads: z.int().min(1).max(4096).optional(),
  /** The ids of the jobs that it is computing now. */
  units: z.array(Label).max(16),
  /** Full, if absent. */
  duty: Duty.optional(),
  /** Its last heartbeat: the coordinator takes its units back at once. */
  leaving: z.boolean().optional(),
  /** Why it leaves, if nobody stopped it. */
  failure: Label.optional(),
});
export type Heartbeat = z.output<typeof Heartbeat>;

export const Orders = z.object({
  /** Why this worker will never get work. It should say so and exit. */
  refusal: z.string().optional(),
  /** Why it gets no work until an operator releases it. */
  quarantine: z.string().optional(),
  /** It finishes the units that it has, and gets no more until an operator resumes it. */
  paused: z.boolean().optional(),
  /** Jobs to abort, as nobody waits for them any more. */
  abandon: z.array(z.string()).default([]),
  /** The time to leave between heartbeats, which grows with the fleet. */
  beatMs: z.int().min(1).optional(),
});
export type Orders = z.output<typeof Orders>;

/** A job's data. `unit` is in the kind's own schema. */
export const UnitJob = z.object({ protocol: z.int(), id: Label, kind: Label, unit: z.unknown() });
export type UnitJob = z.output<typeof UnitJob>;

/**
 * When a worker took up a unit and when it had the result, on its own `performance.now()`. The time at which a result
 * is collected says nothing of this, as it may have waited in Redis.
 */
export const RunTime = z
  .object({ fromMs: z.number().min(0), toMs: z.number().max(Number.MAX_SAFE_INTEGER) })
  .refine(({ fromMs, toMs }) => fromMs <= toMs);
export type RunTime = z.output<typeof RunTime>;

/** A job's return value. `result` is in the kind's own schema. */
export const UnitReturn = z.object({
  protocol: z.literal(PROTOCOL_VERSION),
  id: Label,
  result: z.unknown(),
  ran: RunTime,
});
export type UnitReturn = z.output<typeof UnitReturn>;
