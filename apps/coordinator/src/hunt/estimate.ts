/** What a hunt would do if it were submitted now. A wide band is judged by samples of the ledger. */
import { min, type Range } from "@mfleet/math";
import { type Estimate, noticesOfWord, type PerfectSpec } from "@mfleet/protocol";
import { bandOf, exponentsOf, lengthOf, pacer, type Selection, sumOverPrimes } from "@mfleet/searches";
import { namedTallies, type SparedWork } from "../exponents/sources/word-taken.ts";
import { statusesOf } from "../exponents/statuses.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { HERE } from "../ledger/stores/source-store.ts";
import { HuntTally } from "./outlook.ts";
import type { FleetSpeeds } from "./speeds.ts";

const SAMPLES_A_BAND = 4n;
const SAMPLE_LENGTH = 512;

/** Each with the number of exponents that one of its own stands for. */
function* samplesOf({ from, to }: Range, selection?: Selection): Generator<[sample: bigint[], scale: number]> {
  while (from <= to) {
    const end = min(to, bandOf(Number(from)).to);
    const width = lengthOf({ from, to: end }) / SAMPLES_A_BAND + 1n;
    for (; from <= end; from += width) {
      const part = { from, to: min(end, from + width - 1n) };
      const sample: bigint[] = [];
      for (const p of exponentsOf(part, selection)) if (sample.push(p) === SAMPLE_LENGTH) break;
      yield [sample, sample.length < SAMPLE_LENGTH ? 1 : sumOverPrimes(part, selection, () => 1) / SAMPLE_LENGTH];
    }
    from = end + 1n;
  }
}

/** `plain` is its estimate as a search of any kind. */
export async function huntEstimate(
  ledger: Ledger,
  spec: PerfectSpec,
  speeds: FleetSpeeds | undefined,
  plain: Estimate,
): Promise<Estimate> {
  const [tally, spared, pace] = [new HuntTally(), new Map<number, SparedWork>(), pacer()];
  for (const [sample, scale] of samplesOf(spec.exponents, ledger.selectionOf(spec))) {
    for (const [place, status] of statusesOf(ledger.mersenne, sample).entries()) {
      // A prime is never taken on trust.
      const isDoubted = status.state === "prime" && status.sources.length > 0;
      if (status.state === "open" || isDoubted) tally.add(Number(sample[place]), status, scale);
      for (const source of isDoubted ? [] : new Set([...status.sources, ...status.pminus1Sources])) {
        const { exponents = 0, isExact = true } = spared.get(source) ?? {};
        if (source !== HERE) spared.set(source, { exponents: exponents + scale, isExact: isExact && scale === 1 });
      }
    }
    await pace();
  }
  const { expectedFactors, ...hunt } = await tally.outlook(speeds);
  const onWord = namedTallies(ledger.sources.believed(), spared);
  const { threadSeconds, seconds } = hunt;
  const notices = [...plain.notices, ...noticesOfWord(onWord)];
  return { ...plain, threadSeconds, seconds, expectedFactors, hunt, onWord, notices };
}
