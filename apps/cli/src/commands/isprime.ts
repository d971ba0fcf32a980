import { checkOperand } from "@mfleet/math";
import type { Command } from "../command.ts";
import { type ListOptions, listCommand, runList } from "./number-list.ts";

export function isprimeCommand(): Command {
  return listCommand("isprime", "numbers", "below 2^128")
    .description("Test numbers for primality: exact below 2^64, Baillie-PSW above")
    .examples({
      "isprime 2047 2^61-1": "Two numbers",
      "isprime --file numbers.txt --format csv": "A file with a number on each line",
    })
    .action((words: string[], options: ListOptions) =>
      runList(words, options, {
        columns: ["n", "prime"],
        check: checkOperand,
        async rowsOf(engine, numbers) {
          const verdicts = await (await import("@mfleet/engine")).testPrimality(engine, numbers);
          return verdicts.map((isPrime, index) => [numbers[index] ?? null, isPrime]);
        },
      }),
    );
}
