import { Command } from "../command.ts";
import { addLedgerOptions, type LedgerOptions } from "../options/ledger.ts";
import { notice } from "../output/terminal.ts";
import { withLedger } from "../service.ts";

export function deleteCommand(): Command {
  return addLedgerOptions(new Command("delete"))
    .description("Remove a search, keeping its verified factors and the depth that it reached")
    .argument("<id>", "the search")
    .examples({ "delete 12 --data runs": "Its rows and result lines go, so export them first" })
    .action((id: string, options: LedgerOptions) =>
      withLedger(options, async (service): Promise<void> => {
        const { summary } = await service.searches.delete(id);
        notice(`Deleted search ${id} (${summary}). Its factors and depth stay in the ledger.`);
      }),
    );
}
