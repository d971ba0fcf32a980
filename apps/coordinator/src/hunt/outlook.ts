/** What a hunt would still have to do of some exponents. */
import { type Funnel, type HuntOutlook, HuntStage } from "@mfleet/protocol";
import { bandOf, huntDepth, type OpenExponent, pacer, prospectOf, type Speeds } from "@mfleet/searches";
import type { ExponentStatus } from "../exponents/statuses.ts";
import { ONE_THREAD } from "./speeds.ts";

/** Open exponents of one band that have come equally far. */
interface Group extends Omit<OpenExponent, "p"> {
  count: number;
  /** A test's cost goes by p^2, so their root mean square stands for them all. */
  sumOfSquares: number;
}

export class HuntTally {
  readonly #groups = new Map<string, Group>();

  /** For `count` open exponents near p. */
  add(p: number, { bits, pminus1Sources }: ExponentStatus, count: number): void {
    const known = { bits, hasPminus1: pminus1Sources.length > 0, isProbablePrime: false };
    // Among the least exponents, the chance of a prime changes much within a band.
    const key = `${p < 1024 ? p : bandOf(p).from} ${Object.values(known)}`;
    const group = this.#groups.get(key) ?? { ...known, count: 0, sumOfSquares: 0 };
    group.count += count;
    group.sumOfSquares += count * p * p;
    this.#groups.set(key, group);
  }

  /** Without `speeds`, for a CPU. */
  async outlook(speeds: Speeds | undefined): Promise<HuntOutlook & { expectedFactors: number }> {
    const sums = new Map(HuntStage.options.map((stage) => [stage, { waiting: 0, expected: 0, cost: 0 }]));
    let [expectedPrimes, expectedFactors, chanceOfNone] = [0, 0, 1];
    const pace = pacer();
    for (const { count, sumOfSquares, ...known } of this.#groups.values()) {
      const p = Math.sqrt(sumOfSquares / count);
      const depth = huntDepth(p, speeds ?? ONE_THREAD);
      // The best depth moves with the measured rates, and a hunt does not go back for one more level.
      const prospect = prospectOf({ ...known, p }, known.bits === depth - 1 ? known.bits : depth);
      for (const [place, { name, chance, cost }] of prospect.stages.entries()) {
        const sum = sums.get(name);
        if (!sum) continue;
        if (place === 0) sum.waiting += count;
        sum.expected += count * chance;
        sum.cost += count * cost;
      }
      expectedPrimes += count * prospect.chanceOfPrime;
      expectedFactors += count * prospect.chanceOfFactor;
      chanceOfNone *= (1 - prospect.chanceOfPrime) ** count;
      await pace();
    }
    const stages = Array.from(sums, ([stage, { waiting, expected, cost }]) => {
      const speed = stage === "trial factoring" ? "factoring" : "steps";
      const times = { threadSeconds: cost / ONE_THREAD[speed], seconds: speeds ? cost / speeds[speed] : null };
      return { stage, waiting: Math.round(waiting), expected, ...times };
    });
    return {
      ...{ stages, expectedPrimes, expectedFactors, chanceOfPrime: 1 - chanceOfNone },
      threadSeconds: stages.reduce((sum, { threadSeconds }) => sum + threadSeconds, 0),
      seconds: speeds ? stages.reduce((sum, { seconds }) => sum + (seconds ?? 0), 0) : null,
    };
  }

  async funnel(speeds: Speeds | undefined, removed: Record<HuntStage, number>): Promise<Funnel> {
    const { stages, expectedFactors: _, ...totals } = await this.outlook(speeds);
    return { ...totals, stages: stages.map((each) => ({ ...each, removed: removed[each.stage] })) };
  }
}
