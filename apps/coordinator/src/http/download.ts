import { extname } from "node:path";
import { Readable } from "node:stream";
import type { FastifyReply } from "fastify";

const TYPES: Record<string, string> = { ".csv": "text/csv; charset=utf-8", ".proof": "application/octet-stream" };

/** `fileName` goes into a header as it is, and must hold no text of a user's. */
export const asDownload = (reply: FastifyReply, fileName: string): FastifyReply =>
  reply
    .type(TYPES[extname(fileName)] ?? "text/plain; charset=utf-8")
    .header("content-disposition", `attachment; filename="${fileName}"`);

/**
 * Streams a file in flat memory. The first chunk is made before any header, so a refusal still gets its own
 * status; a later failure breaks the connection, so a short file never passes for a whole one.
 */
export async function sendDownload(
  reply: FastifyReply,
  fileName: string,
  chunks: AsyncGenerator<string | Uint8Array>,
): Promise<never> {
  const first = await chunks.next();
  const stream = Readable.from(chunks, { objectMode: false });
  if (!first.done) stream.unshift(first.value);
  stream.on("error", (error) => reply.log.error({ err: error, fileName }, "download failed"));
  return asDownload(reply, fileName).send(stream) as never;
}
