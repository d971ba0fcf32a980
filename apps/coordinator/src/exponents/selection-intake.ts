/** A list of exponents of any length and order becomes a selection, in flat memory and without holding the event loop. */
import { setImmediate } from "node:timers/promises";
import type { ListedBatches } from "@mfleet/gimps";
import { InputError, type Range } from "@mfleet/math";
import type { SelectionFields } from "@mfleet/protocol";
import { pacer } from "@mfleet/searches";
import { writeInOrder } from "../assignments/in-order.ts";
import type { Ledger } from "../ledger/ledger.ts";

async function fill(ledger: Ledger, id: number, batches: ListedBatches): Promise<void> {
  const ranges: Range[] = [];
  async function* singles(): AsyncGenerator<bigint[]> {
    for await (const batch of batches) {
      ranges.push(...batch.filter((item) => typeof item !== "bigint"));
      yield batch.filter((item) => typeof item === "bigint");
      await setImmediate();
    }
  }
  await writeInOrder(
    ledger,
    singles(),
    (p) => p,
    (slice) => ledger.selections.add(id, slice),
  );
  ledger.transaction(() => ledger.selections.add(id, [], ranges));
}

async function finish(ledger: Ledger, id: number): Promise<SelectionFields> {
  for (const [steps, pace] = [ledger.selections.finish(id), pacer()]; ; await pace()) {
    const { done, value } = steps.next();
    if (done) return value;
  }
}

export async function takeSelection(ledger: Ledger, batches: ListedBatches): Promise<SelectionFields> {
  const id = ledger.selections.begin(undefined);
  try {
    await fill(ledger, id, batches);
    return await finish(ledger, id);
  } finally {
    ledger.selections.abandon(id);
    while (ledger.discardSome()) await setImmediate();
  }
}

export interface ListPart {
  /** The same for every part of one list. */
  readonly key: string;
  readonly part: "first" | "next" | "last";
}

/** The same for a list that comes in parts, any of which may come twice. Only the last gives the selection. */
export async function takeSelectionPart(
  ledger: Ledger,
  batches: ListedBatches,
  { key, part }: ListPart,
): Promise<SelectionFields | undefined> {
  const id = ledger.selections.withKey(key) ?? (part === "first" ? ledger.selections.begin(key) : undefined);
  if (id === undefined) throw new InputError("key: the ledger holds no first part under this key");
  await fill(ledger, id, batches);
  if (part !== "last") return undefined;
  const fields = await finish(ledger, id);
  while (ledger.discardSome()) await setImmediate();
  return fields;
}
