/** What a hunt would still have to do of some exponents. */
import { type HuntOutlook, HuntStage } from "@mfleet/protocol";
import { bandOf, huntDepth, type OpenExponent, pacer, prospectOf, type Stage } from "@mfleet/searches";
import type { ExponentStatus } from "../exponents/statuses.ts";
import { type FleetSpeeds, ONE_THREAD } from "./speeds.ts";

/** Open exponents of one band that have come equally far. */
interface Group extends OpenExponent {
  /** A test's cost goes by p^2, so this is their root mean square. */
  p: number;
  count: number;
  /** Of the stage that is under way, for an exponent with a chain. */
  readonly shareLeft?: number;
}

export class HuntTally {
  readonly #groups = new Map<string, Group>();
  readonly #begun: Group[] = [];

  /** For `count` open exponents near p. */
  add(p: number, status: ExponentStatus, count: number): void {
    const group = this.#groupOf(p, status);
    group.p = Math.sqrt((group.count * group.p ** 2 + count * p ** 2) / (group.count + count));
    group.count += count;
  }

  /** One of those that were added has a chain. */
  begin(p: number, status: ExponentStatus, { name, share }: Stage): void {
    const group = this.#groupOf(p, status);
    if (group.count < 1) return;
    group.count--;
    const isProbablePrime = name === "Lucas-Lehmer";
    const hasPminus1 = !name.startsWith("P-1");
    // Making and verifying a proof take next to nothing, and P-1's share is only of one of its stages.
    const shareLeft = isProbablePrime || name === "PRP test" ? 1 - share : Number(!hasPminus1);
    this.#begun.push({ p, bits: status.bits, hasPminus1, isProbablePrime, count: 1, shareLeft });
  }

  #groupOf(p: number, { bits, pminus1Sources }: ExponentStatus): Group {
    const hasPminus1 = pminus1Sources.length > 0;
    // Among the least exponents, the chance of a prime changes much within a band.
    const key = `${p < 1024 ? Math.round(p) : bandOf(p).from} ${bits} ${hasPminus1}`;
    const group = this.#groups.get(key) ?? { p, bits, hasPminus1, isProbablePrime: false, count: 0 };
    this.#groups.set(key, group);
    return group;
  }

  /** Without `speeds`, for a CPU. */
  async outlook(speeds: FleetSpeeds | undefined): Promise<HuntOutlook & { expectedFactors: number }> {
    const sums = new Map(
      HuntStage.options.map((stage) => [stage, { waiting: 0, expected: 0, cost: 0, longestSeconds: 0 }]),
    );
    let [expectedPrimes, expectedFactors, chanceOfNone] = [0, 0, 1];
    const pace = pacer();
    for (const { count, shareLeft, ...exponent } of [...this.#groups.values(), ...this.#begun]) {
      const depth = huntDepth(exponent.p, speeds ?? ONE_THREAD);
      // The best depth moves with the measured rates, and a hunt does not go back for one more level.
      const isDeepEnough = shareLeft !== undefined || exponent.bits === depth - 1;
      const prospect = prospectOf(exponent, isDeepEnough ? exponent.bits : depth);
      for (const [place, { name, chance, cost }] of prospect.stages.entries()) {
        const sum = sums.get(name);
        if (!sum) continue;
        if (place === 0) sum.waiting += count;
        sum.expected += count * chance;
        const costLeft = cost * (place === 0 ? (shareLeft ?? 1) : 1);
        sum.cost += count * costLeft;
        if (!speeds || name === "trial factoring") continue;
        const ofOne = costLeft * Math.min(count, 1 / chance);
        sum.longestSeconds = Math.max(sum.longestSeconds, ofOne / speeds.ofOneChain(exponent.p));
      }
      expectedPrimes += count * prospect.chanceOfPrime;
      expectedFactors += count * prospect.chanceOfFactor;
      chanceOfNone *= (1 - prospect.chanceOfPrime) ** count;
      await pace();
    }
    const stages = Array.from(sums, ([stage, { waiting, expected, cost, longestSeconds }]) => {
      const speed = stage === "trial factoring" ? "factoring" : "steps";
      const seconds = speeds ? Math.max(cost / speeds[speed], longestSeconds) : null;
      return { stage, waiting: Math.round(waiting), expected, threadSeconds: cost / ONE_THREAD[speed], seconds };
    });
    return {
      ...{ stages, expectedPrimes, expectedFactors, chanceOfPrime: 1 - chanceOfNone },
      threadSeconds: stages.reduce((sum, { threadSeconds }) => sum + threadSeconds, 0),
      seconds: speeds ? stages.reduce((sum, { seconds }) => sum + (seconds ?? 0), 0) : null,
    };
  }
}
