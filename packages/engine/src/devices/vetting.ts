/** Opens GPUs so that none searches before it has passed the self-test, and chooses between engines by timing them. */
import { InputError } from "@mfleet/math";
import type { SelfTestReport } from "../factor/self-test.ts";
import type { TuneOptions, TuneReport } from "../gpu/tune.ts";
import type { Engine } from "../threads/engine.ts";
import { type OwnProcess, startEngineProcess } from "../threads/node-process.ts";
import { startEngine } from "../threads/node-thread.ts";
import { SelfTestRecord } from "./self-test-record.ts";
import { infoOf, type NamedOffer } from "./survey.ts";
import { withCpuSweeps } from "./sweep-choice.ts";
import { loadSettings, saveSettings } from "./tuning-file.ts";

const TRIAL_MS = 300;

/** An engine that could be opened. */
export interface Contender {
  readonly title: string;
  readonly record: SelfTestRecord;
  /** Does not test it. */
  start(): Promise<Engine>;
}

const origins = new WeakMap<Engine, { offer: NamedOffer; record: SelfTestRecord }>();

export async function gpuContender(offer: NamedOffer, ownProcess?: OwnProcess): Promise<Contender> {
  const { runtime, id, name, driver, device, obstacle } = offer;
  const settings = await loadSettings(offer);
  const record = new SelfTestRecord([runtime, id, name, driver, settings]);
  const title = `${device} (${name})`;
  const start = async (): Promise<Engine> => {
    if (obstacle) throw new InputError(`${title} cannot be opened: ${obstacle}`);
    const setup = { kind: "gpu", offer, info: infoOf(offer), settings } as const;
    const engine = await (ownProcess ? startEngineProcess(setup, ownProcess) : startEngine(setup, 1));
    origins.set(engine, { offer, record });
    return engine;
  };
  return { title, record, start };
}

/** A card's engine, but that its sweeps go to the CPU where that is faster. Any other engine stays as it is. */
export function sharingSweeps(engine: Engine, cpu: Contender): Engine {
  const origin = origins.get(engine);
  if (!origin) return engine;
  const sharing = withCpuSweeps(engine, origin.record, cpu);
  origins.set(sharing, origin);
  return sharing;
}

/** Rejects, naming the first wrong answer, unless the engine finds every known factor and matches the reference. */
export async function selfTest(engine: Engine): Promise<SelfTestReport> {
  const record = origins.get(engine)?.record;
  const report = await engine.run("selfTest", undefined).catch(async (error: Error) => {
    // Closing an engine cuts its test short, which is not the card's failure.
    if (!engine.isClosed() && error.name !== "AbortError") await record?.remove();
    throw error;
  });
  await record?.save();
  return report;
}

/** Saves the best settings, which an engine reads when it opens. */
export async function tune(engine: Engine, options: TuneOptions = {}): Promise<TuneReport & { file: string }> {
  const report = await engine.run("tuneGpu", options);
  const offer = origins.get(engine)?.offer;
  if (!offer) throw new Error("this engine was not opened on a GPU");
  const file = await saveSettings(offer, report.best.settings);
  await (await gpuContender(offer)).record.save({ kPerSecond: report.best.kPerSecond });
  return { ...report, file };
}

async function openVetted({ record, start }: Contender): Promise<Engine> {
  const engine = await start();
  try {
    if (engine.info.isGpu && !(await record.read())) await selfTest(engine);
    return engine;
  } catch (error) {
    await engine.close();
    throw error;
  }
}

async function rateOf(contender: Contender): Promise<number> {
  const known = (await contender.record.read())?.kPerSecond;
  if (known) return known;
  const engine = await openVetted(contender);
  try {
    const rates = await Promise.all(Array.from({ length: engine.threads }, () => engine.run("measureRate", TRIAL_MS)));
    const kPerSecond = rates.reduce((a, b) => a + b);
    await contender.record.save({ kPerSecond });
    return kPerSecond;
  } finally {
    await engine.close();
  }
}

/** The fastest that passes. Those that fail get a warning; if all do, the first failure is thrown. */
export async function openFastest(contenders: readonly Contender[]): Promise<Engine> {
  const failures: { title: string; error: Error }[] = [];
  const attempt = <Result>(
    contender: Contender,
    act: (contender: Contender) => Promise<Result>,
  ): Promise<Result | undefined> =>
    act(contender).catch((error: Error) => {
      // The caller has given up, which is no contender's failure.
      if (error.name === "AbortError") throw error;
      return void failures.push({ title: contender.title, error });
    });
  const warn = (): void => {
    for (const { title, error } of failures) process.emitWarning(`${title} is passed over: ${error.message}`);
  };

  const timed: { contender: Contender; rate: number }[] = [];
  // One at a time, since they share a card or a power budget.
  for (const contender of contenders) {
    const rate = contenders.length === 1 ? 1 : await attempt(contender, rateOf);
    if (rate) timed.push({ contender, rate });
  }
  for (const { contender } of timed.sort((a, b) => b.rate - a.rate)) {
    const engine = await attempt(contender, openVetted);
    if (!engine) continue;
    warn();
    return engine;
  }
  const first = failures.shift();
  warn();
  throw first?.error;
}
