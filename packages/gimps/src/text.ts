import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** Bounds the lines that a reader gets at once. */
const PIECE_BYTES = 1 << 16;
const LONGEST_MARK_BYTES = 3;

/** UTF-8, or the UTF-16 that a byte-order mark announces, as Notepad and PowerShell write it. */
export const decodeText = (bytes: Uint8Array): string => legacyHookDecode(bytes);

/** The same for a stream. */
export async function* decodeStream(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  let held: Uint8Array = new Uint8Array();
  for await (const chunk of chunks) {
    held = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
    if (!decoder && held.length < LONGEST_MARK_BYTES) continue;
    decoder ??= new TextDecoder(getBOMEncoding(held) ?? "utf-8");
    for (; held.length > 0; held = held.subarray(PIECE_BYTES)) {
      yield decoder.decode(held.subarray(0, PIECE_BYTES), { stream: true });
    }
  }
  yield decoder?.decode() ?? decodeText(held);
}
