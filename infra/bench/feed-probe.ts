/** Feeds a loaded coordinator a few short assignments, and times each from its last unit to its result line. */
import { setTimeout as sleep } from "node:timers/promises";
import { primesBetween } from "@mfleet/math";
import type { FeedAnswer, FeedReply, UnitJob } from "@mfleet/protocol";
import type { TestServer } from "../../test/testing/mfleet.ts";

/** Each has 560,000 k, and so is shared by six workers, all of whom must pass a check. */
const FIRST_EXPONENT = 4_000_000_000n;
const BITS = { from: 52, to: 53 };
const EXCHANGE_MS = 1000;
const HOLDER = "bench";

export const regionsOf = ({ unit }: UnitJob): { from: string }[] => (unit as { regions: { from: string }[] }).regions;

export class FeedProbe {
  readonly exponents: readonly string[];
  /** For each line that has come. */
  readonly waitsMs: number[] = [];
  readonly #finishedAtMs = new Map<string, number>();
  readonly #seen = new Set<string>();

  constructor(count: number) {
    this.exponents = Array.from(primesBetween(FIRST_EXPONENT, FIRST_EXPONENT + 100n * BigInt(count)), String).slice(
      0,
      count,
    );
  }

  /** A second run finishes nothing. */
  noteDone(job: UnitJob): void {
    for (const region of regionsOf(job)) {
      if (!this.exponents.includes(region.from) || this.#seen.has(JSON.stringify(region))) continue;
      this.#seen.add(JSON.stringify(region));
      this.#finishedAtMs.set(region.from, performance.now());
    }
  }

  /** Adds the assignments evenly over `spreadMs`, and resolves when all have their lines. */
  async run(server: TestServer, spreadMs: number): Promise<void> {
    if (this.exponents.length === 0) return;
    const { feed } = await server.json("/feeds", { name: "probe", source: "folder", holder: HOLDER });
    const startMs = performance.now();
    let answers: FeedAnswer[] = [];
    for (let added = 0; this.waitsMs.length < this.exponents.length; await sleep(EXCHANGE_MS)) {
      const due = this.exponents.slice(
        added,
        Math.ceil((this.exponents.length * (performance.now() - startMs)) / spreadMs),
      );
      added += due.length;
      const assignments = due.length > 0 ? due.map((exponent) => ({ exponent, bits: BITS })) : undefined;
      const reply: FeedReply = await server.json(`/feeds/${feed.id}/exchange`, {
        holder: HOLDER,
        assignments,
        answers,
        take: 100,
      });
      answers = reply.results.map(({ id }) => ({ id, outcome: "accepted" }));
      for (const { exponent } of reply.results)
        this.waitsMs.push(performance.now() - (this.#finishedAtMs.get(exponent) ?? startMs));
    }
  }
}
