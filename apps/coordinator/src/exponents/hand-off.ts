/** The open exponents of a search or a range, as a work file for another program or another day. */
import { factorLine, pminus1Line, prpLine, requireMersenne } from "@mfleet/gimps";
import { FACTOR_BITS, type FormName, formOf, type Range } from "@mfleet/math";
import { type HandOffSummary, noticesOfWord, type WorkType } from "@mfleet/protocol";
import { levelOf } from "@mfleet/searches";
import type { Ledger } from "../ledger/ledger.ts";
import { factorSearch, finishedChunksOf } from "../views/factor-search.ts";
import { checkWidth } from "./range-view.ts";
import { namedTallies, type SparedWork } from "./sources/word-taken.ts";
import { type ExponentStatus, exponentsIn, LISTING_WIDTH, statusesOf, stretchesOf } from "./statuses.ts";

export interface NextWork {
  /** Of a range. A search has its own. */
  readonly form?: FormName | undefined;
  readonly type: WorkType;
  /** Where `Factor=` lines end; by default, one level on. An exponent that is already this deep gets no line. */
  readonly bits?: number | undefined;
}

/** The file in chunks of whole lines. Its return value says what it held. */
export type HandOff = AsyncGenerator<string, HandOffSummary>;

type Reason = keyof HandOffSummary["leftOut"];

interface Candidate {
  readonly p: bigint;
  readonly status: ExponentStatus;
  /** The level that its search went to, which is above its depth if there is a gap below. */
  readonly searchedTo?: number;
}

const REASONS: Record<Reason, string> = {
  factored: "factored",
  composite: "composite by a primality test",
  prime: "prime",
  deepEnough: "already that deep",
  hasPminus1: "with P-1 done",
};

function reasonToLeave({ status }: Candidate, wanted: NextWork): Reason | undefined {
  if (status.state !== "open") return status.state;
  if (wanted.type === "pminus1" && status.pminus1Sources.length > 0) return "hasPminus1";
  return wanted.type === "factor" && status.bits >= (wanted.bits ?? FACTOR_BITS) ? "deepEnough" : undefined;
}

function lineOf({ p, status: { bits, pminus1Sources }, searchedTo = 0 }: Candidate, wanted: NextWork): string {
  if (wanted.type === "prp") return prpLine(p, bits, pminus1Sources.length > 0);
  if (wanted.type === "pminus1") return pminus1Line(p, bits);
  const nextLevel = Math.min(FACTOR_BITS, Math.max(bits + 1, searchedTo + 1, levelOf(p, 1n)));
  return factorLine(p, Math.max(bits, 1), wanted.bits ?? nextLevel);
}

function whyNone({ type, bits }: NextWork): string {
  if (type === "pminus1") return "no open exponent lacks P-1";
  return type === "factor" && bits ? `no open exponent is short of ${bits} bits` : "no exponent is open";
}

function noticesOf(
  { lines, leftOut, shortOfTarget, onWord }: Omit<HandOffSummary, "notices">,
  wanted: NextWork,
): string[] {
  const counts = Object.entries(REASONS).flatMap(([reason, words]) => {
    const count = leftOut[reason as Reason];
    return count > 0 ? [`${count} ${words}`] : [];
  });
  const held = lines > 0 ? `${lines} ${lines === 1 ? "line" : "lines"}` : `No lines: ${whyNone(wanted)}`;
  const notices = [`${held}.${counts.length > 0 ? ` Left out: ${counts.join(", ")}.` : ""}`];
  if (shortOfTarget > 0) {
    notices.push(
      `Warning: ${shortOfTarget} of these ${shortOfTarget === 1 ? "is" : "are"} short of GIMPS's target depth, where ` +
        "trial factoring is still the cheaper test. Deepen them first, or import what others have done.",
    );
  }
  return [...notices, ...noticesOfWord(onWord)];
}

/** Those without whose word its line, or its being left out, would differ. */
const sourcesOf = ({ sources, pminus1Sources }: ExponentStatus, wanted: NextWork): Iterable<number> =>
  wanted.type === "factor" || pminus1Sources.length === 0 ? sources : new Set([...sources, ...pminus1Sources]);

async function* linesOf(
  ledger: Ledger,
  batches: AsyncIterable<Candidate[]>,
  wanted: NextWork,
  remarks: readonly string[],
): HandOff {
  const leftOut = { factored: 0, composite: 0, prime: 0, deepEnough: 0, hasPminus1: 0 };
  const summary = { lines: 0, leftOut, shortOfTarget: 0 };
  const tallies = new Map<number, SparedWork>();
  for await (const candidates of batches) {
    let text = "";
    for (const candidate of candidates) {
      for (const source of sourcesOf(candidate.status, wanted))
        tallies.set(source, { exponents: (tallies.get(source)?.exponents ?? 0) + 1, isExact: true });
      const reason = reasonToLeave(candidate, wanted);
      if (reason) {
        leftOut[reason]++;
        continue;
      }
      text += `${lineOf(candidate, wanted)}\n`;
      summary.lines++;
      if (wanted.type !== "factor" && candidate.status.bits < candidate.status.targetBits) summary.shortOfTarget++;
    }
    yield text;
  }
  const told = { ...summary, onWord: namedTallies(ledger.sources.believed(), tallies) };
  return { ...told, notices: [...noticesOf(told, wanted), ...remarks] };
}

export function handOffRange(ledger: Ledger, range: Range, wanted: NextWork): HandOff {
  requireMersenne(formOf(wanted));
  checkWidth(range);
  async function* candidates(): AsyncGenerator<Candidate[]> {
    for await (const stretch of stretchesOf(ledger.mersenne, range, LISTING_WIDTH)) yield [...exponentsIn(stretch)];
  }
  return linesOf(ledger, candidates(), wanted, []);
}

/** Of the exponents that the search has finished. */
export function handOffSearch(ledger: Ledger, id: number, wanted: NextWork): HandOff {
  const search = factorSearch(ledger, id, "work to hand off");
  requireMersenne(search.form);
  async function* candidates(): AsyncGenerator<Candidate[]> {
    for await (const { primes, depthsOf } of finishedChunksOf(ledger, search, 0n)) {
      const statuses = statusesOf(ledger.mersenne, primes);
      yield primes.map((p, index) => {
        const deepest = depthsOf(p).at(-1);
        const searchedTo = deepest?.unit === "bits" ? Number(deepest.to) : 0;
        return { p, status: statuses[index] as ExponentStatus, searchedTo };
      });
    }
  }
  const { state } = ledger.searches.get(id);
  const remark = `Search ${id} is ${state}, and the exponents that it has not finished and checked are left out.`;
  return linesOf(ledger, candidates(), wanted, state === "done" ? [] : [remark]);
}

/** Reads a hand-off only for what it would hold. */
export async function summarize(handOff: HandOff, signal?: AbortSignal): Promise<HandOffSummary> {
  for (let step = await handOff.next(); ; step = await handOff.next()) {
    if (step.done) return step.value;
    signal?.throwIfAborted();
  }
}
