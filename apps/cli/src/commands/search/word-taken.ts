import type { Service } from "@mfleet/client";
import type { SearchSpec } from "@mfleet/protocol";
import { notice } from "../../output/terminal.ts";

/** Says how much of the work a search will skip on the word of each source. */
export async function tellOfSkippedWork(service: Service, spec: SearchSpec): Promise<undefined> {
  if ((await service.sources.list()).every(({ exponents }) => exponents === 0)) return;
  const [{ noticesOfWord }, { onWord }] = await Promise.all([
    import("@mfleet/protocol"),
    service.searches.estimate(spec),
  ]);
  for (const line of noticesOfWord(onWord)) notice(line);
}
