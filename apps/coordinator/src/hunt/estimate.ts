/** What a hunt would do if it were submitted now. A wide band is judged by samples of the ledger. */
import { min, type Range } from "@mfleet/math";
import { type Estimate, noticesOfWord, type PerfectSpec } from "@mfleet/protocol";
import { bandOf, lengthOf } from "@mfleet/searches";
import { namedTallies, type SparedWork } from "../exponents/sources/word-taken.ts";
import { exponentsIn, stretchesOf } from "../exponents/statuses.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { HERE } from "../ledger/stores/source-store.ts";
import { HuntTally } from "./outlook.ts";
import type { FleetSpeeds } from "./speeds.ts";

const SAMPLES_A_BAND = 4n;
/** Some hundreds of exponents. */
const SAMPLE_WIDTH = 1n << 13n;

/** Each with the number of exponents that one of its own stands for. */
function* samplesOf({ from, to }: Range): Generator<[sample: Range, scale: number]> {
  while (from <= to) {
    const band = bandOf(Number(from));
    const end = min(to, band.to);
    const width = lengthOf({ from, to: end }) / SAMPLES_A_BAND + 1n;
    for (; from <= end; from += width) {
      const part = { from, to: min(end, from + width - 1n) };
      const sample = { from, to: min(part.to, from + SAMPLE_WIDTH - 1n) };
      yield [sample, Number(lengthOf(part)) / Number(lengthOf(sample))];
    }
    from = end + 1n;
  }
}

/** `plain` is its estimate as a search of any kind. */
export async function huntEstimate(
  ledger: Ledger,
  { exponents }: PerfectSpec,
  speeds: FleetSpeeds | undefined,
  plain: Estimate,
): Promise<Estimate> {
  const [tally, spared] = [new HuntTally(), new Map<number, SparedWork>()];
  for (const [sample, scale] of samplesOf(exponents)) {
    for await (const stretch of stretchesOf(ledger.mersenne, sample)) {
      for (const { p, status } of exponentsIn(stretch)) {
        // A prime is never taken on trust.
        const isDoubted = status.state === "prime" && status.sources.length > 0;
        if (status.state === "open" || isDoubted) tally.add(Number(p), status, scale);
        for (const source of isDoubted ? [] : new Set([...status.sources, ...status.pminus1Sources])) {
          const { exponents = 0, isExact = true } = spared.get(source) ?? {};
          if (source !== HERE) spared.set(source, { exponents: exponents + scale, isExact: isExact && scale === 1 });
        }
      }
    }
  }
  const { expectedFactors, ...hunt } = await tally.outlook(speeds);
  const onWord = namedTallies(ledger.sources.believed(), spared);
  const { threadSeconds, seconds } = hunt;
  const notices = [...plain.notices, ...noticesOfWord(onWord)];
  return { ...plain, threadSeconds, seconds, expectedFactors, hunt, onWord, notices };
}
