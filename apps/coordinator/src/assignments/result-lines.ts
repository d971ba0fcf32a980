/** A search's outcome in GIMPS's terms. Reading it writes nothing, and every claim passes `admit.ts` on its way out. */
import { setImmediate } from "node:timers/promises";
import { type LevelResult, type Reporter, requireMersenne, resultLine } from "@mfleet/gimps";
import { InputError } from "@mfleet/math";
import { contains } from "@mfleet/searches";
import type { Ledger } from "../ledger/ledger.ts";
import { groupByKey } from "../ledger/storage/block-map.ts";
import type { AssignmentRecord } from "../ledger/stores/assignment-store.ts";
import { byCluster } from "../ledger/stores/clusters.ts";
import { chunksOf, type FactorSearch, factorSearch } from "../views/factor-search.ts";
import { admitterOf } from "./admit.ts";
import { claimsOfRuns } from "./claims.ts";
import { hasLargeLines, largeResultLines } from "./large-result-lines.ts";

export type SignedResult = LevelResult & Reporter;
type Results = AsyncGenerator<SignedResult[]>;

/** A feed's lines may lie far apart, and then each takes reads of its own. */
const SENT_LINES_PER_TURN = 100;

/** What each of some records says, if it may leave now. */
export function resultsOfRecords(
  ledger: Ledger,
  records: readonly (AssignmentRecord | undefined)[],
): (SignedResult | undefined)[] {
  const signerOf = ledger.signers.reader();
  const admitterAt = byCluster(
    records.flatMap((record) => record?.exponent ?? []),
    (cluster) => admitterOf(ledger.mersenne, cluster),
  );
  return records.map((record) => {
    if (!record) return undefined;
    const { exponent: p, id, claim, finishedAt, signer } = record;
    const admitted = admitterAt(p)(p, claim);
    return admitted && { ...admitted, ...signerOf(signer), p, finishedAt, aid: id };
  });
}

export const lineOf = (result: SignedResult): string => resultLine(result, result);

/** In the order in which the feed got them. */
async function* resultsOfFeed(ledger: Ledger, id: number): Results {
  // An assignment that another feed had in between is noted again when it comes back.
  const given = new Set<string>();
  for (let afterId = 0; ; await setImmediate()) {
    const sent = ledger.feeds.sentAfter(id, afterId, SENT_LINES_PER_TURN);
    const last = sent.at(-1);
    if (!last) return;
    const recordsOf = ledger.mersenne.assignments.ofExponents(sent.map(([, [p]]) => p));
    const records = sent.map(([, [p, place]]) => {
      if (given.has(`${p} ${place}`)) return undefined;
      given.add(`${p} ${place}`);
      return recordsOf(p)[place];
    });
    yield resultsOfRecords(ledger, records).filter((result) => result !== undefined);
    [afterId] = last;
  }
}

async function* resultsOfWorkFile(ledger: Ledger, search: FactorSearch): Results {
  const { id, span } = search;
  for await (const chunk of chunksOf(search, span, (p) => ledger.work.skipPending(id, p))) {
    const stops = ledger.results.stops(id, chunk);
    // A stop of 0 marks an exponent that was skipped for a known factor.
    const records = ledger.mersenne.assignments.ofEach(
      chunk.primes.filter((p) => stops.get(p) !== 0n).flatMap(chunk.linesOf),
    );
    yield resultsOfRecords(ledger, records).filter((result) => result !== undefined);
  }
}

/** While the search runs, an exponent appears only once it is finished, so that its lines never change. */
async function* resultsOfRange(ledger: Ledger, search: FactorSearch): Results {
  const { id, span } = search;
  for await (const chunk of chunksOf(search, span, ledger.mersenne.coverage.skipperOf(id, span))) {
    const record = ledger.searches.get(id);
    const { state, version } = record;
    const unfinished = state === "running" || state === "queued" ? ledger.work.unfinished(id, chunk) : [];
    const coverage = ledger.mersenne.coverage.read(chunk, { only: id });
    const factors = groupByKey(ledger.results.rows(id, chunk), ([p]) => p).groups;
    const [admit, finishTimeOf] = [
      admitterOf(ledger.mersenne, chunk),
      ledger.finishTimes.read(record, chunk, coverage),
    ];
    yield chunk.primes.flatMap((p) => {
      if (coverage.patchesOf(p).length === 0 || unfinished.some((range) => contains(range, p))) return [];
      const found = factors.get(p)?.map(([, q]) => q) ?? [];
      return chunk
        .linesOf(p)
        .flatMap((line) => claimsOfRuns(line, coverage.searchedK(p), found, search.stopAfter === "factor"))
        .flatMap((claim) => admit(p, claim) ?? [])
        .map((claim) => ({ ...claim, p, finishedAt: new Date(finishTimeOf(p)), version }));
    });
  }
}

/** Throws at once, and not at the first read, for a search that is not by bit levels. */
export function levelResults(ledger: Ledger, id: number): Results {
  if (ledger.feeds.has(id)) return resultsOfFeed(ledger, id);
  const search = factorSearch(ledger, id, "results in GIMPS's format", "factor, deepen, pminus1 or prp");
  requireMersenne(search.form);
  if (search.list) return resultsOfWorkFile(ledger, search);
  if (search.k) throw new InputError("GIMPS's format reports whole bit levels, and this search is of a range of k");
  return resultsOfRange(ledger, search);
}

export interface LineOptions extends Omit<Reporter, "version"> {
  /** Whoever has an assignment's id can hand it in, or give it back. */
  readonly hidesIds?: boolean;
}

/** As results.json.txt, in chunks of whole lines. A feed's lines are as it sent them, with its own user and computer. */
export async function* resultsFile(
  ledger: Ledger,
  id: number,
  { user, computer, hidesIds }: LineOptions,
): AsyncGenerator<string> {
  if (hasLargeLines(ledger.searches.plan(id).spec.kind)) return yield* largeResultLines(ledger, id, { user, computer });
  const changes = { ...(!ledger.feeds.has(id) && { user, computer }), ...(hidesIds && { aid: undefined }) };
  for await (const results of levelResults(ledger, id)) {
    yield results.map((result) => `${lineOf({ ...result, ...changes })}\n`).join("");
  }
}
