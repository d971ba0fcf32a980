import { InputError } from "@mfleet/math";
import { Command } from "../command.ts";
import { formatOption } from "../options/common.ts";
import { addLedgerOptions, type LedgerOptions } from "../options/ledger.ts";
import { withLedger } from "../service.ts";
import { addReportOptions, checkReportOptions, type ReportOptions, report } from "./search/reports.ts";
import { followSearch, requireDone } from "./search/run-search.ts";

async function results(id: string, options: LedgerOptions & ReportOptions & { wait?: boolean }): Promise<void> {
  if (options.wait && !options.server) throw new InputError("--wait needs --server: nothing works on a ledger at rest");
  await withLedger(options, async (service): Promise<void> => {
    let search = await service.searches.get(id);
    await checkReportOptions(options, search.spec);
    if (options.wait) search = await followSearch(service, search);
    await report(service, search, options);
    requireDone(search);
  });
}

export function resultsCommand(): Command {
  const command = new Command("results")
    .description("Print what a search has found; exits with 1 unless the search is done")
    .argument("<id>", "the search")
    .option("--wait", "show progress until it ends")
    .addOption(formatOption());
  return addReportOptions(addLedgerOptions(command))
    .examples({
      "results 12 --server http://rig1:8080 --wait --format csv": "The rows, once they are all there",
      "results 12 --data runs --format gimps --user ME --computer rig1": "The lines of results.json.txt",
      "results 12 --data runs --format worktodo --next-bits 76": "Its open exponents as Factor= lines",
    })
    .action(results);
}
