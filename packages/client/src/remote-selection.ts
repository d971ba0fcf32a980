/** A list of exponents goes to a server in parts, so that neither end holds all of it and each request can be repeated. */
import type { ListedBatches } from "@mfleet/gimps";

/** The server sorts each part, so a list in no order is stored sooner with large ones. A part is 2 MB at most. */
const ITEMS_PER_PART = 100_000;

/** The parts as text. A list that fits one has no name for it. */
export async function* partsOfList(
  batches: ListedBatches,
): AsyncGenerator<{ text: string; part?: "first" | "next" | "last" }> {
  const lines: string[] = [];
  let isFirst = true;
  for await (const batch of batches) {
    for (const item of batch) {
      if (lines.length === ITEMS_PER_PART) {
        yield { text: lines.splice(0).join("\n"), part: isFirst ? "first" : "next" };
        isFirst = false;
      }
      lines.push(typeof item === "bigint" ? `${item}` : `${item.from}..${item.to}`);
    }
  }
  yield { text: lines.join("\n"), part: isFirst ? undefined : "last" };
}
