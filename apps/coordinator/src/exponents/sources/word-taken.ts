/** How much a search or a hand-off takes on another's word, and whose. */
import { ghzDaysOfSlice } from "@mfleet/gimps";
import type { Range } from "@mfleet/math";
import type { WordTaken } from "@mfleet/protocol";
import {
  bitLevels,
  type DepthsAsked,
  kRangeOf,
  lengthOf,
  only,
  overlapOf,
  pacer,
  type Selection,
  subtractRanges,
} from "@mfleet/searches";
import { kOnWord, verdictOf } from "../../ledger/statements.ts";
import type { FormStores } from "../../ledger/stores/form-stores.ts";
import { HERE, type SourceRecord, spanOfSource } from "../../ledger/stores/source-store.ts";

/** Of statements, each some hundreds of exponents. All sources share these, but each span of theirs gets at least a few. */
const SAMPLED_BLOCKS = 32;
const LEAST_SAMPLED_BLOCKS = 2;
const FEW_SELECTED = 1000;

export interface SparedWork {
  exponents: number;
  ghzDays?: number;
  isExact: boolean;
}

/** Calls `count` for each exponent of which a source spares the search some work, with the k that are spared. */
function countSpared(
  stores: FormStores,
  { bitsOf }: DepthsAsked,
  exponents: Range,
  count: (source: number, p: bigint, spared: readonly Range[]) => void,
): void {
  const factored = new Map(stores.factors.within(exponents));
  const coverage = stores.coverage.readCleared(exponents);
  for (const [p, statements] of stores.statements.within(exponents)) {
    const verdict = verdictOf(stores.form, p, statements);
    if (factored.has(p) || verdict?.source === HERE) continue;
    const lacking = subtractRanges(kRangeOf(bitLevels(0, bitsOf(p)?.to ?? 0), p), coverage.searchedK(p));
    for (const source of new Set(statements.map((statement) => statement.source))) {
      const said = kOnWord(
        p,
        statements.filter((statement) => statement.source === source),
      );
      const spared =
        verdict?.source === source ? lacking : lacking.flatMap((k) => said.map((word) => overlapOf(k, word)));
      if (spared.some(lengthOf)) count(source, p, spared.filter(lengthOf));
    }
  }
}

/** Each exponent of a selection that has few in a span. A sample of blocks could miss them all. */
function everyFew(selection: Selection, span: Range): { parts: Range[]; scale: number } | undefined {
  const parts: Range[] = [];
  for (const p of selection.within(span)) if (parts.push(only(p)) > FEW_SELECTED) return undefined;
  return { parts, scale: 1 };
}

/** Each source is sampled where it lies, so that a small one is not lost among a large one. */
export async function wordTakenBy(stores: FormStores, asked: DepthsAsked, selection?: Selection): Promise<WordTaken[]> {
  const bySpan = new Map<string, { span: Range; ids: Set<number> }>();
  for (const source of stores.sources.believed()) {
    const span = overlapOf(spanOfSource(source), asked.span);
    if (!lengthOf(span)) continue;
    const key = `${span.from} ${span.to}`;
    bySpan.set(key, { span, ids: (bySpan.get(key)?.ids ?? new Set<number>()).add(source.id) });
  }
  const [tallies, pace] = [new Map<number, Required<SparedWork>>(), pacer()];
  const blockCount = Math.max(LEAST_SAMPLED_BLOCKS, Math.floor(SAMPLED_BLOCKS / bySpan.size));
  for (const { span, ids } of bySpan.values()) {
    const { parts, scale } = (selection && everyFew(selection, span)) ?? stores.statements.map.sample(span, blockCount);
    for (const part of parts) {
      await pace();
      countSpared(stores, asked, part, (source, p, spared) => {
        if (!ids.has(source) || selection?.has(p) === false) return;
        const tally = tallies.get(source) ?? { exponents: 0, ghzDays: 0, isExact: scale === 1 };
        tally.exponents += scale;
        for (const { from, to } of spared) tally.ghzDays += scale * ghzDaysOfSlice({ p, firstK: from, lastK: to });
        tallies.set(source, tally);
      });
    }
  }
  return namedTallies(stores.sources.believed(), tallies);
}

/** The largest first. */
export function namedTallies(sources: readonly SourceRecord[], tallies: ReadonlyMap<number, SparedWork>): WordTaken[] {
  return sources
    .flatMap(({ id, name }) => {
      const tally = tallies.get(id);
      return tally ? [{ source: String(id), name, ...tally, exponents: Math.round(tally.exponents) }] : [];
    })
    .sort((a, b) => b.exponents - a.exponents);
}
