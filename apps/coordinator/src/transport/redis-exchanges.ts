/** The coordinator's side of an exchange of residues through Redis. */
import {
  EXCHANGE_LASTS_MS,
  Exchange,
  ExchangeNotice,
  exchangeKey,
  packMessage,
  replyKey,
  unpackMessage,
} from "@mfleet/protocol";
import type { Redis } from "ioredis";
import type { AnswerExchange } from "./transport.ts";

/** The notice is untrusted. If this fails, the worker gets no reply and begins another exchange. */
export async function answerNotice(redis: Redis, message: unknown, answer: AnswerExchange): Promise<void> {
  const notice = ExchangeNotice.parse(message);
  const packed = await redis.getdelBuffer(exchangeKey(notice));
  // A worker repeats its notice while it waits.
  if (!packed) return;
  const reply = packMessage(await answer({ ...unpackMessage(Exchange, packed), session: notice.session }));
  const key = replyKey(notice);
  await redis.multi().zadd(key, 0, Buffer.from(reply.buffer)).pexpire(key, EXCHANGE_LASTS_MS).exec();
}
