/** `--results FILE`: adds a search's result lines to a file, each once, as often as it is asked to look. */

import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Text } from "@mfleet/client";
import { LineSplitter } from "@mfleet/gimps/line-splitter";
import { Locked } from "./lock.ts";
import { addResultLines } from "./results-file.ts";

/** Each append reads the whole file once, and holds its lines in memory. */
const LINES_PER_APPEND = 100_000;
const LOCK_RETRY_MS = 100;
const SHORTEST_REST_MS = 500;
/** Each look reads every finished line again. The rest after it is this many times as long, to bound its cost. */
const REST_PER_LOOK = 20;

const digestOf = (line: string): string => createHash("md5").update(line).digest("binary");

export class ResultsWriter {
  readonly #path: string;
  readonly #notice: (line: string) => void;
  /** Hashes of the lines that are known to have reached the file. */
  readonly #digests = new Set<string>();
  #addedCount = 0;
  #lastNotice = "";

  constructor(path: string, notice: (line: string) => void) {
    this.#notice = notice;
    this.#path = path;
  }

  /** Until `stop`. Whatever fails here is tried again, in the end by `finish`, so it does not hold up the search. */
  async follow(read: () => Text, stop: AbortSignal): Promise<void> {
    for (let restMs = SHORTEST_REST_MS; await sleep(restMs, true, { signal: stop }).catch(() => false); ) {
      const startedAt = performance.now();
      await this.#add(read(), 0).catch((error) => this.#tell(error));
      restMs = Math.max(SHORTEST_REST_MS, REST_PER_LOOK * (performance.now() - startedAt));
    }
  }

  /** Waits this long for another program's lock. */
  async finish(text: Text, patienceMs = Number.POSITIVE_INFINITY): Promise<void> {
    await this.#add(text, patienceMs);
    this.#notice(`Added ${this.#addedCount} result ${this.#addedCount === 1 ? "line" : "lines"} to ${this.#path}`);
  }

  async #add(text: Text, patienceMs: number): Promise<void> {
    const fresh: string[] = [];
    const splitter = new LineSplitter();
    for await (const lines of text) {
      for (const line of splitter.split(lines)) if (!this.#digests.has(digestOf(line))) fresh.push(line);
      if (fresh.length >= LINES_PER_APPEND) await this.#append(fresh.splice(0), patienceMs);
    }
    await this.#append(fresh, patienceMs);
  }

  async #append(lines: readonly string[], patienceMs: number): Promise<void> {
    for (const endsAt = performance.now() + patienceMs; ; await sleep(LOCK_RETRY_MS)) {
      try {
        this.#addedCount += addResultLines(this.#path, lines, true);
        for (const line of lines) this.#digests.add(digestOf(line));
        return;
      } catch (error) {
        if (!(error instanceof Locked)) throw new Error(`cannot add to ${this.#path}: ${(error as Error).message}`);
        if (performance.now() >= endsAt) throw error;
        this.#tell(error);
      }
    }
  }

  #tell(error: Error): void {
    if (error.message === this.#lastNotice || (error instanceof Locked && !error.isStale)) return;
    this.#lastNotice = error.message;
    this.#notice(error.message);
  }
}
