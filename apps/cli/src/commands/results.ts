import { InputError } from "@mfleet/math";
import { Command } from "../command.ts";
import { formatOption } from "../options/common.ts";
import { addLedgerOptions, type LedgerOptions } from "../options/ledger.ts";
import { HolderGone, withLedger } from "../service.ts";
import { proofOption } from "./search/proofs.ts";
import { addReportOptions, checkReportOptions, type ReportOptions, report } from "./search/reports.ts";
import { followSearch, requireDone } from "./search/run-search.ts";

type ResultsOptions = LedgerOptions & ReportOptions & { wait?: boolean };

/** A command that holds the ledger ends with its search, so the rows are read afterwards, from whoever has it then. */
function waitFor(id: string, options: ResultsOptions): Promise<void> {
  return withLedger(options, async (service, isAtRest): Promise<void> => {
    const search = await service.searches.get(id);
    await checkReportOptions(options, search.spec);
    if (search.finishedAt !== null) return;
    if (isAtRest) throw new InputError("--wait: no command is working on this ledger");
    await followSearch(service, search);
  }).catch((error) => {
    if (!(error instanceof HolderGone)) throw error;
  });
}

async function results(id: string, options: ResultsOptions): Promise<void> {
  if (options.wait) await waitFor(id, options);
  await withLedger(options, async (service): Promise<void> => {
    const search = await service.searches.get(id);
    await checkReportOptions(options, search.spec);
    await report(service, search, options);
    requireDone(search);
  });
}

export function resultsCommand(): Command {
  const command = new Command("results")
    .description("Print what a search has found; exits with 1 unless the search is done")
    .argument("<id>", "the search")
    .option("--wait", "show progress until it ends")
    .addOption(proofOption())
    .addOption(formatOption());
  return addReportOptions(addLedgerOptions(command))
    .examples({
      "results 12 --server http://rig1:8080 --wait --format csv": "The rows, once they are all there",
      "results 12 --data runs --format gimps --user ME --computer rig1": "The lines of results.json.txt",
      "results 12 --data runs --format worktodo --next-bits 76": "Its open exponents as Factor= lines",
    })
    .action(results);
}
