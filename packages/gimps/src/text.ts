/** Text is UTF-8, or the UTF-16 that a byte-order mark announces, as Notepad and PowerShell write it. */
import { pipeline } from "node:stream";
import { DecodeStream, decodeBuffer } from "encoding-sniffer";

/** Only a mark, of three bytes at most, may say that it is anything else. */
const ENCODING = { userEncoding: "utf-8", maxBytes: 3 };
/** Bounds the lines that a reader gets at once. */
const PIECE_BYTES = 1 << 16;

export const decodeText = (bytes: Buffer): string => decodeBuffer(bytes, ENCODING);

async function* inPieces(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) {
    for (let start = 0; start < chunk.length; start += PIECE_BYTES) yield chunk.subarray(start, start + PIECE_BYTES);
  }
}

/** A failure of the source reaches the reader of the text, so the callback has nothing to do. */
export const decodeStream = (chunks: AsyncIterable<Uint8Array>): AsyncIterable<string> =>
  pipeline(inPieces(chunks), new DecodeStream(ENCODING), () => {});
