import type { CycleRun, Engine } from "@mfleet/engine";
import { checkDivisor, checkRange, parseRange, type Range } from "@mfleet/math";
import { Command } from "../command.ts";
import { withEngine } from "../engine.ts";
import { named } from "../options/common.ts";
import { addSearchOptions, type SearchOptions } from "../options/ledger.ts";
import { printRows } from "../output/rows.ts";
import { showProgress } from "../output/terminal.ts";
import { printEstimate } from "./search/dry-run.ts";
import { runSearch } from "./search/run-search.ts";

/** The text of so many stays in a core's own cache. */
const ROWS_PER_BATCH = 1 << 14;

async function* batchesOf(engine: Engine, divisors: Range): AsyncGenerator<CycleRun> {
  const { findCycles } = await import("@mfleet/engine");
  for await (const { first, cycles } of findCycles(engine, divisors)) {
    showProgress(Number(first - divisors.from) / Number(divisors.to - divisors.from + 1n), `at ${first}`);
    for (let start = 0; start < cycles.length; start += ROWS_PER_BATCH) {
      yield { first: first + BigInt(2 * start), cycles: cycles.subarray(start, start + ROWS_PER_BATCH) };
    }
  }
}

function cycles(divisors: Range, options: SearchOptions): Promise<void> {
  const { server, data, detach, idempotencyKey, format } = options;
  if (server || data || detach || idempotencyKey) return runSearch({ kind: "cycles", divisors }, options);
  // These rows are only printed, so the limit on those that a search stores does not hold.
  if (options.dryRun) return printEstimate(options, () => ({ kind: "cycles", divisors, priority: 1 }));
  return withEngine(options, (engine) => printRows(format, ["divisor", "cycle"], batchesOf(engine, divisors)));
}

export function cyclesCommand(): Command {
  const parseDivisors = named("divisors", (text) => checkRange(parseRange(text), checkDivisor));
  const command = new Command("cycles")
    .description("List the cycle of each odd divisor in a range: the doublings that lead from 1 back to 1")
    .argument("<divisors>", "A..B, below 2^64", parseDivisors);
  return addSearchOptions(command)
    .examples({
      "cycles 1..61": "The first cycles",
      "cycles 1e9..2e9 --format csv > cycles.csv": "Any number of rows, in constant memory",
      "cycles 2^63..2^63+1999999 --server http://rig1:8080": "On a fleet, which stores up to a million rows",
    })
    .action(cycles);
}
