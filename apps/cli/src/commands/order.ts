import { checkOdd } from "@mfleet/math";
import type { Command } from "../command.ts";
import { notice } from "../output/terminal.ts";
import { effortOption, type ListOptions, listCommand, runList } from "./number-list.ts";

async function order(words: string[], options: ListOptions & { effort: number }): Promise<void> {
  let unresolved = 0;
  await runList(words, options, {
    columns: ["n", "order"],
    check: checkOdd,
    async rowsOf(engine, numbers) {
      const orders = await (await import("@mfleet/engine")).findOrders(engine, numbers, options);
      unresolved += orders.filter((each) => each === undefined).length;
      return orders.map((each, index) => [numbers[index] ?? null, each ?? "unresolved"]);
    },
  });
  if (unresolved > 0) notice(`${unresolved} unresolved at --effort ${options.effort}; a larger one may settle more`);
}

export function orderCommand(): Command {
  return listCommand("order", "numbers", "odd and below 2^128")
    .description("Find the order of 2 modulo each number: the least e with 2^e = 1")
    .addOption(effortOption())
    .examples({
      "order 2047 193707721": "Orders 11 and 67, so these divide 2^11 - 1 and 2^67 - 1",
      "order --file hard.txt --effort 2^30": "Work longer before a row says unresolved",
    })
    .action(order);
}
