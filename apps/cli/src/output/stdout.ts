import { clearProgress } from "./terminal.ts";

// Each write reports its own failure. Without a listener the stream would also crash the process.
process.stdout.on("error", () => {});

class ReaderGone extends Error {}

/** Whether the reader of standard output has had enough, as `head` does. That is no failure. */
export function isReaderGone(error: unknown): boolean {
  return error instanceof ReaderGone;
}

/** Resolves once the system has taken the text, so a slow reader slows the producer and nothing piles up. */
export function write(text: string | Uint8Array): Promise<void> {
  if (process.stdout.isTTY) clearProgress();
  return new Promise((resolve, reject) => {
    process.stdout.write(text, (error?: NodeJS.ErrnoException | null) => {
      if (error) reject(error.code === "EPIPE" ? new ReaderGone() : error);
      else resolve();
    });
  });
}
