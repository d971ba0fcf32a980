const WINDOW_MS = 30_000;
const SAMPLE_MS = 1000;
/** Results come seconds apart, so a shorter silence says nothing about the rate. */
const GRACE_MS = 10_000;

export interface Amounts {
  readonly cost: number;
  readonly work: number;
  readonly ghzDays: number;
}

const NOTHING: Amounts = { cost: 0, work: 0, ghzDays: 0 };

/** A recent rate, measured from one result to another so that it does not sag between them. */
export class Meter {
  /** Running totals, oldest first. */
  #samples: (Amounts & { at: number })[] = [];

  /** Work has been handed out. Unless some is already under way, the time until now does not count. */
  begin(underWay: boolean): void {
    const at = performance.now();
    const last = this.#samples.at(-1);
    if (!last || (!underWay && at - last.at > SAMPLE_MS)) this.#samples = [{ ...NOTHING, at }];
  }

  add({ cost, work, ghzDays }: Amounts): void {
    const at = performance.now();
    const samples = this.#samples;
    const last = samples.at(-1) ?? NOTHING;
    if (at - (samples.at(-2)?.at ?? -SAMPLE_MS) < SAMPLE_MS) samples.pop();
    samples.push({ cost: last.cost + cost, work: last.work + work, ghzDays: last.ghzDays + ghzDays, at });
    while (at - (samples[1]?.at ?? at) > WINDOW_MS) samples.shift();
  }

  perSecond(): Amounts {
    const [first, last] = [this.#samples[0], this.#samples.at(-1)];
    const now = performance.now();
    if (!first || !last || last.at <= first.at || now - last.at > 4 * WINDOW_MS) return NOTHING;
    const seconds = (Math.max(last.at, now - GRACE_MS) - first.at) / 1000;
    const rateOf = (amount: keyof Amounts): number => (last[amount] - first[amount]) / seconds;
    return { cost: rateOf("cost"), work: rateOf("work"), ghzDays: rateOf("ghzDays") };
  }
}
