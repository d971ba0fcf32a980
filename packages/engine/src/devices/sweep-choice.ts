/** A card that `auto` has taken gets a sweep only if it is faster at it than the CPU. With few k an exponent it may not be. */
import type { Engine } from "../threads/engine.ts";
import type { SelfTestRecord } from "./self-test-record.ts";

const TRIAL_MS = 200;

/** Sweeps are timed at 4, 64, 1,024... k an exponent, and each goes by the nearest. */
const timedDepthOf = (k: number): number => 4 * 16 ** Math.floor(Math.log2(Math.max(k, 1)) / 4);

type Rates = Pick<SelfTestRecord, "read" | "save">;

/** Exponents a second. `open` is called only if that is not remembered. */
async function sweepRateOf(record: Rates, open: () => Promise<Engine>, k: number): Promise<number> {
  const known = (await record.read())?.sweepRates;
  if (known?.[k]) return known[k];
  const engine = await open();
  const timings = Array.from({ length: engine.threads }, () =>
    engine.run("measureSweepRate", { k, trialMs: TRIAL_MS }),
  );
  const rate = (await Promise.all(timings)).reduce((a, b) => a + b);
  await record.save({ sweepRates: { ...known, [k]: rate } });
  return rate;
}

/** The card's engine, with a CPU engine beside it that starts when a sweep first calls for it. */
export function withCpuSweeps(
  card: Engine,
  cardRecord: Rates,
  cpu: { readonly record: Rates; start(): Promise<Engine> },
): Engine {
  const choices = new Map<number, Promise<Engine>>();
  const openCalls = new Set<Promise<unknown>>();
  let cpuEngine: Promise<Engine> | undefined;
  /** Other work would spoil a timing that is kept for good, so the two take turns. */
  let timing: Promise<unknown> = Promise.resolve();

  const tracked = (engine: Engine): Engine => ({
    ...engine,
    run(operation, input, signal) {
      const call = timing.then(() => engine.run(operation, input, signal));
      const forget = (): boolean => openCalls.delete(call);
      openCalls.add(call);
      call.then(forget, forget);
      return call;
    },
  });

  async function openCpu(): Promise<Engine> {
    if (card.isClosed()) throw new Error("the engine is closed");
    cpuEngine ??= cpu.start();
    const engine = await cpuEngine;
    engine.setDuty(card.duty());
    return engine;
  }

  async function choose(k: number, earlier: readonly Promise<unknown>[]): Promise<Engine> {
    await Promise.allSettled(earlier);
    const cardRate = await sweepRateOf(cardRecord, async () => card, k);
    return tracked(cardRate > (await sweepRateOf(cpu.record, openCpu, k)) ? card : await openCpu());
  }

  return {
    ...tracked(card),
    sweeperFor(kAnExponent) {
      const k = timedDepthOf(kAnExponent);
      let choice = choices.get(k);
      if (!choice) {
        choice = choose(k, [timing, ...openCalls]);
        choices.set(k, choice);
        timing = choice.catch(() => choices.delete(k));
      }
      return choice;
    },
    setDuty(duty) {
      card.setDuty(duty);
      cpuEngine?.then((engine) => engine.setDuty(duty)).catch(() => {});
    },
    async close() {
      const closeCpu = cpuEngine?.then((engine) => engine.close()).catch(() => {});
      await Promise.all([card.close(), closeCpu]);
    },
  };
}
