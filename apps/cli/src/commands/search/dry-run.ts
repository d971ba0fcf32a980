/** `--dry-run`: what a search would do. No device is opened, and no search or ledger is made. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Service } from "@mfleet/client";
import type { SearchSpec } from "@mfleet/protocol";
import type { SearchOptions } from "../../options/ledger.ts";
import { byteSize, rough } from "../../output/figures.ts";
import { chanceOf, printStages, timeOf } from "../../output/hunt.ts";
import { printItems } from "../../output/rows.ts";
import { notice } from "../../output/terminal.ts";
import { withService } from "../../service.ts";

/** `specOf` is told whether the ledger is a temporary one, which it may fill with whatever the search would import. */
export async function printEstimate(
  options: SearchOptions,
  specOf: (service: Service, isTemporary: boolean) => SearchSpec | Promise<SearchSpec>,
): Promise<void> {
  const { server, format } = options;
  const data = options.data && existsSync(join(options.data, "ledger.db")) ? options.data : undefined;
  const estimate = await withService({ ...options, data }, async (service) =>
    service.searches.estimate(await specOf(service, !server && !data)),
  );
  const { noticeOfPminus1, noticesOfWord } = await import("@mfleet/protocol");
  for (const line of noticesOfWord(estimate.onWord)) notice(line);
  if (estimate.pminus1) notice(noticeOfPminus1(estimate.pminus1));
  const disk = estimate.diskBytes > 0 ? `, and ${byteSize(estimate.diskBytes)} of disk for its largest exponent` : "";
  const outlook = `Nothing was started. It would take roughly ${timeOf(estimate)}${disk}.`;
  if (estimate.hunt) {
    await printStages(format, estimate.hunt);
    const isOpen = estimate.hunt.stages.some(({ waiting }) => waiting > 0);
    return notice(isOpen ? `${outlook} ${chanceOf(estimate.hunt)}` : "Nothing was started, and no exponent is open.");
  }
  await printItems(format, [estimate], {
    summary: "summary",
    work: ({ work }) => rough(work),
    workUnit: "workUnit",
    ghzDays: ({ ghzDays }) => rough(ghzDays),
    expectedFactors: ({ expectedFactors }) => rough(expectedFactors),
    threadSeconds: ({ threadSeconds }) => rough(threadSeconds),
    seconds: ({ seconds }) => seconds && rough(seconds),
    ...(estimate.diskBytes > 0 && { diskBytes: "diskBytes" }),
  });
  notice(outlook);
}
