/**
 * How residues travel, by either link: in *exchanges*, of which a worker has one under way at a time. An exchange asks
 * for some pieces of residues and brings others, and its reply has an answer for each. Any exchange can be repeated,
 * and the coordinator keeps what has arrived on its disk, so an outage costs only the pieces that were on their way.
 */
import { InputError, MAX_LARGE_EXPONENT } from "@mfleet/math";
import { z } from "zod";
import { Greeting, KEY_PREFIX, queueName } from "./jobs.ts";
import { ResidueId } from "./steps.ts";

/** A worker begins with exchanges of this size, which take two seconds at 64 kbit/s. */
export const LEAST_EXCHANGE_BYTES = 16 * 1024;
export const MOST_EXCHANGE_BYTES = 2 ** 20;
/** Of an exchange's size, each piece takes this much besides its bytes. */
export const PIECE_OVERHEAD_BYTES = 256;
export const MOST_PIECES = 256;
/** With its pieces' overhead, however long the names in them. */
export const MOST_MESSAGE_BYTES = MOST_EXCHANGE_BYTES + 512 * MOST_PIECES;

const Bytes = z.instanceof(Uint8Array) as z.ZodType<Uint8Array>;
const Place = z.object({
  /** The id of the open unit that entitles the worker to it. */
  unit: z.string().max(200),
  p: z.int().min(2).max(MAX_LARGE_EXPONENT),
  id: ResidueId,
  offset: z.int().min(0),
});

export const PieceRequest = z.discriminatedUnion("op", [
  Place.extend({ op: z.literal("get"), length: z.int().min(1) }),
  Place.extend({ op: z.literal("put"), bytes: Bytes }),
]);
export type PieceRequest = z.output<typeof PieceRequest>;

export const PieceAnswer = z.discriminatedUnion("type", [
  /** Perhaps fewer bytes than were asked for. */
  z.object({ type: z.literal("piece"), bytes: Bytes }),
  /** The coordinator has no such residue, or only a damaged one. */
  z.object({ type: z.literal("lost") }),
  /** The offset that is wanted next, which is the residue's size once it is whole and on the disk. */
  z.object({ type: z.literal("stored"), next: z.int().min(0) }),
  /** The unit is not this worker's, or no longer. */
  z.object({ type: z.literal("closed") }),
  z.object({ type: z.literal("refused"), reason: z.string() }),
  /** The same request may pass later, as when the disk has room again. */
  z.object({ type: z.literal("later"), reason: z.string() }),
]);
export type PieceAnswer = z.output<typeof PieceAnswer>;

export const Exchange = z.object({ session: Greeting.shape.session, pieces: z.array(PieceRequest).max(MOST_PIECES) });
export type Exchange = z.output<typeof Exchange>;

export const ExchangeReply = z.object({
  pieces: z.array(PieceAnswer),
  /** The size of the worker's next exchange, at most. It falls as more workers move residues at once. */
  mostBytes: z.int().min(LEAST_EXCHANGE_BYTES).max(MOST_EXCHANGE_BYTES),
});
export type ExchangeReply = z.output<typeof ExchangeReply>;

const LENGTH_BYTES = 4;

/** The length of its JSON, that JSON with a count in place of each piece's `bytes`, and then those bytes in order. */
export function packMessage(message: Exchange | ExchangeReply): Uint8Array<ArrayBuffer> {
  const bodies = message.pieces.flatMap((piece) => ("bytes" in piece ? [piece.bytes] : []));
  const pieces = message.pieces.map((piece) => ("bytes" in piece ? { ...piece, bytes: piece.bytes.length } : piece));
  const json = new TextEncoder().encode(JSON.stringify({ ...message, pieces }));
  const packed = new Uint8Array(bodies.reduce((sum, { length }) => sum + length, LENGTH_BYTES + json.length));
  new DataView(packed.buffer).setUint32(0, json.length);
  let at = LENGTH_BYTES;
  for (const part of [json, ...bodies]) {
    packed.set(part, at);
    at += part.length;
  }
  return packed;
}

/** The pieces' bytes are views of `packed`. */
export function unpackMessage<Message>(schema: z.ZodType<Message>, packed: Uint8Array): Message {
  try {
    let at = LENGTH_BYTES;
    const take = (count: number): Uint8Array => {
      if (!Number.isInteger(count) || count < 0 || at + count > packed.length) throw new RangeError();
      at += count;
      return packed.subarray(at - count, at);
    };
    const jsonBytes = new DataView(packed.buffer, packed.byteOffset, packed.length).getUint32(0);
    if (jsonBytes > MOST_MESSAGE_BYTES - MOST_EXCHANGE_BYTES) throw new RangeError();
    const message = JSON.parse(new TextDecoder().decode(take(jsonBytes)));
    if (message.pieces.length > MOST_PIECES) throw new RangeError();
    for (const piece of message.pieces) if ("bytes" in piece) piece.bytes = take(piece.bytes);
    return schema.parse(message);
  } catch {
    throw new InputError("this is not a message about residues");
  }
}

/**
 * On Redis a worker numbers its exchanges. It sets `exchangeKey`, appends an `ExchangeNotice` to the stream of
 * heartbeats under this field, and waits for the one member of the sorted set `replyKey`.
 */
export const EXCHANGE_FIELD = "residues";
export const ExchangeNotice = z.object({ session: Greeting.shape.session, number: z.int().min(0) });
export type ExchangeNotice = z.output<typeof ExchangeNotice>;
export const exchangeKey = ({ session, number }: ExchangeNotice): string =>
  `${KEY_PREFIX}:${queueName(session)}:residues-${number}`;
export const replyKey = (notice: ExchangeNotice): string => `${exchangeKey(notice)}-reply`;
/** Each key is taken at once by the other side, or else lapses after this long. */
export const EXCHANGE_LASTS_MS = 30_000;

/** It hashes off the event loop, as a residue may have 125 MB. */
export async function residueIdOf(bytes: Uint8Array): Promise<ResidueId> {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes as Uint8Array<ArrayBuffer>));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
