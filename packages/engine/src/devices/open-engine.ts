import { availableParallelism, cpus } from "node:os";
import { InputError } from "@mfleet/math";
import type { EngineInfo } from "../engine-info.ts";
import type { Engine } from "../threads/engine.ts";
import { startEngine } from "../threads/node-thread.ts";
import { cardsOf } from "./cards.ts";
import { offersNamed, parseGpuName } from "./device-names.ts";
import { SelfTestRecord } from "./self-test-record.ts";
import { infoOf, type NamedOffer, survey } from "./survey.ts";
import { type Contender, gpuContender, openFastest, sharingSweeps } from "./vetting.ts";

export interface EngineOptions {
  /** As `--device` names one. Only `auto` falls back to the CPU. */
  readonly device: string;
  /** For the CPU; by default one for each processor. */
  readonly threads?: number | undefined;
  /** For the CPU: the C compiler and its flags, or `none` for WASM. By default MFLEET_CC, else `cc` for this processor. */
  readonly compiler?: string | undefined;
  /** The percentage of the time in which to compute, once the device is chosen and tested. By default all of it. */
  readonly duty?: number | undefined;
  /** The caller runs the self-test itself, so a GPU that has only one way to it is not tested here. */
  readonly callerTests?: boolean;
}

function startCpu({ threads = availableParallelism(), compiler }: EngineOptions): Promise<Engine> {
  if (!Number.isInteger(threads) || threads < 1) throw new InputError(`${threads} is not a number of threads`);
  return startEngine({ kind: "cpu", compiler }, threads);
}

function cpuContender(options: EngineOptions): Contender {
  const { threads = availableParallelism(), compiler = process.env.MFLEET_CC } = options;
  return {
    title: "cpu",
    record: new SelfTestRecord([cpus()[0]?.model, threads, compiler]),
    start: () => startCpu(options),
  };
}

/** An offer with an obstacle stays only where there is no other, to say what is wrong. */
function contendersFor(offers: readonly NamedOffer[]): Promise<Contender[]> {
  const open = offers.filter(({ obstacle }) => !obstacle);
  return Promise.all((open.length > 0 ? open : offers).map(gpuContender));
}

/** The first card that works, by its fastest runtime. An integrated one has to beat the CPU too, and so has any for a sweep. */
async function openAuto(options: EngineOptions): Promise<Engine> {
  for (const { id, discrete, offers } of cardsOf((await survey()).offers)) {
    try {
      const cpu = cpuContender(options);
      return sharingSweeps(await openFastest([...(await contendersFor(offers)), ...(discrete ? [] : [cpu])]), cpu);
    } catch (error) {
      process.emitWarning(`the card ${id} is passed over: ${(error as Error).message}`);
    }
  }
  return startCpu(options);
}

async function openNamed(options: EngineOptions): Promise<Engine> {
  if (options.device === "auto") return openAuto(options);
  if (options.device === "cpu") return startCpu(options);
  const name = parseGpuName(options.device);
  const contenders = await contendersFor(offersNamed(name, await survey(name.runtime ? [name.runtime] : undefined)));
  const [only] = contenders;
  return only && contenders.length === 1 && options.callerTests ? only.start() : openFastest(contenders);
}

export async function openEngine(options: EngineOptions): Promise<Engine> {
  const engine = await openNamed(options);
  if (options.duty !== undefined) engine.setDuty(options.duty);
  return engine;
}

/** The CPU, as an engine would really run on it, then every GPU by every runtime. */
export async function listDevices(): Promise<EngineInfo[]> {
  const [cpu, { offers }] = await Promise.all([startCpu({ device: "cpu", threads: 1 }), survey()]);
  await cpu.close();
  const inOrder = offers.toSorted((a, b) => a.device.localeCompare(b.device, "en", { numeric: true }));
  return [cpu.info, ...inOrder.map(infoOf)];
}
