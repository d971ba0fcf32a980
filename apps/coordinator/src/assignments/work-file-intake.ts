/** A work file of any length becomes a list in the ledger, in flat memory and without holding the event loop. */
import { setImmediate } from "node:timers/promises";
import { streamLines, WorktodoReader } from "@mfleet/gimps";
import type { Form } from "@mfleet/math";
import { type Assignment, type WorkFile, WorkList } from "@mfleet/protocol";
import { type ListedLine, pacer } from "@mfleet/searches";
import type { Ledger } from "../ledger/ledger.ts";
import { writeInOrder } from "./in-order.ts";

async function* assignmentsOf(reader: WorktodoReader, bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Assignment[]> {
  const pace = pacer();
  for await (const lines of streamLines(bytes)) {
    const assignments: Assignment[] = [];
    for (const line of lines) {
      const job = reader.read(line);
      if (job) assignments.push({ exponent: job.p, bits: { from: job.fromBits, to: job.toBits }, id: job.aid });
      const turn = pace();
      if (turn) await turn;
    }
    yield assignments;
  }
}

/** Gives the list as a search's JSON names it. */
export async function takeAssignments(ledger: Ledger, batches: AsyncIterable<Assignment[]>): Promise<object> {
  const draft = ledger.lists.begin();

  async function* numbered(): AsyncGenerator<ListedLine[]> {
    for await (const batch of batches) {
      yield draft.number(batch);
      await setImmediate();
    }
  }

  try {
    await writeInOrder(
      ledger,
      numbered(),
      ({ exponent }) => exponent,
      (slice) => draft.add(slice),
    );
    for (const [steps, pace] = [draft.finish(), pacer()]; ; await pace()) {
      const { done, value } = steps.next();
      if (done) return WorkList.encode(value);
    }
  } catch (error) {
    draft.abandon();
    throw error;
  } finally {
    while (ledger.discardSome()) await setImmediate();
  }
}

export async function takeWorkFile(ledger: Ledger, bytes: AsyncIterable<Uint8Array>, form: Form): Promise<WorkFile> {
  const reader = new WorktodoReader(form);
  let notices: string[] = [];
  async function* batches(): AsyncGenerator<Assignment[]> {
    yield* assignmentsOf(reader, bytes);
    // It refuses a file with no line to search, before that is kept.
    notices = reader.finish();
  }
  const list = await takeAssignments(ledger, batches());
  return { source: { list }, notices };
}
