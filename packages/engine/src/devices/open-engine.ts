import { availableParallelism, cpus } from "node:os";
import { InputError } from "@mfleet/math";
import type { EngineInfo } from "../engine-info.ts";
import { deviceListOf, type ListedDevice, namesSeveral } from "../rig/device-list.ts";
import { pooledEngine } from "../rig/pooled-engine.ts";
import { type Device, Supervisor } from "../rig/supervisor.ts";
import type { Engine } from "../threads/engine.ts";
import type { OwnProcess } from "../threads/node-process.ts";
import { startEngine } from "../threads/node-thread.ts";
import { cardsOf } from "./cards.ts";
import { offersNamed, parseGpuName } from "./device-names.ts";
import { refuseUnfit, surveyFor } from "./fit-runtimes.ts";
import { SelfTestRecord } from "./self-test-record.ts";
import { infoOf, type NamedOffer, type Survey, survey } from "./survey.ts";
import { type Contender, gpuContender, openFastest, sharingSweeps } from "./vetting.ts";

export interface EngineOptions {
  /** As `--device` names one or several. Only `auto` falls back to the CPU. */
  readonly device: string;
  /** For the CPU; by default one for each processor. */
  readonly threads?: number | undefined;
  /** For the CPU: the C compiler and its flags, or `none` for WASM. By default MFLEET_CC, else `cc` for this processor. */
  readonly compiler?: string | undefined;
  /** The percentage of the time in which to compute, once the device is chosen and tested. By default all of it. */
  readonly duty?: number | undefined;
  /** It is for primality tests or P-1. A runtime that cannot do those is refused if it is named, and else passed over. */
  readonly forSteps?: boolean | undefined;
  /** The caller runs the self-test itself, so a GPU that has only one way to it is not tested here. */
  readonly callerTests?: boolean;
  /** With `all` or a list, it is no error if no device opens at first. The caller takes each from `rig` when it does. */
  readonly keepsTrying?: boolean;
  /** Called each time that a device has opened, before it gets work. If it rejects, the device has failed. */
  readonly onOpen?: (engine: Engine) => Promise<void> | void;
  /** Hears of each device that is left out or fails while there are others. By default, a warning of the process. */
  readonly warn?: (line: string) => void;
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
function contendersFor(offers: readonly NamedOffer[], ownProcess?: OwnProcess): Promise<Contender[]> {
  const open = offers.filter(({ obstacle }) => !obstacle);
  return Promise.all((open.length > 0 ? open : offers).map((offer) => gpuContender(offer, ownProcess)));
}

const warnerOf = ({ warn }: EngineOptions): ((line: string) => void) => warn ?? ((line) => process.emitWarning(line));

/** `found` is a survey that is still fresh. */
async function openNamed(options: EngineOptions, found?: Survey, ownProcess?: OwnProcess): Promise<Engine> {
  if (options.device === "cpu") return startCpu(options);
  const name = parseGpuName(options.device);
  const { environment } = ownProcess ?? {};
  found ??= await (name.runtime ? survey([name.runtime], environment) : surveyFor(options, environment));
  const contenders = await contendersFor(offersNamed(name, found), ownProcess);
  const [only] = contenders;
  return only && contenders.length === 1 && options.callerTests ? only.start() : openFastest(contenders);
}

/** Readies an engine that has just opened. */
async function prepare(engine: Engine, { duty, onOpen }: EngineOptions): Promise<Engine> {
  try {
    await onOpen?.(engine);
    if (duty !== undefined) engine.setDuty(duty);
    return engine;
  } catch (error) {
    await engine.close();
    throw error;
  }
}

/** Each card opens in a process of its own. */
function devicesIn(found: Survey, options: EngineOptions): Device[] {
  const isAuto = options.device === "auto";
  const { devices, leftOut } = deviceListOf(isAuto ? "all" : options.device, found);
  for (const line of leftOut) warnerOf(options)(line);
  /** Under `auto`, one card's sweeps may go to the CPU. A second such engine would only halve the first. */
  let sharer: Engine | undefined;

  function deviceOf({ device, label, environment }: ListedDevice): Device {
    // Another environment shows the cards in another order, and by a second try they may have changed.
    let fresh = Object.keys(environment).length === 0 ? found : undefined;
    return {
      title: device === "cpu" ? "the CPU" : `the card ${label}`,
      async open(signal) {
        const opening = openNamed({ ...options, device }, fresh, { environment, signal });
        fresh = undefined;
        const engine = await opening;
        if (!isAuto || sharer?.isClosed() === false) return prepare(engine, options);
        sharer = sharingSweeps(engine, cpuContender(options));
        return prepare(sharer, options);
      },
    };
  }
  return devices.map(deviceOf);
}

async function openSeveral(found: Survey, options: EngineOptions): Promise<Engine> {
  const supervisor = await Supervisor.start(devicesIn(found, options), warnerOf(options), options.keepsTrying);
  const engine = pooledEngine(supervisor, options.device);
  return prepare(engine, { ...options, onOpen: undefined });
}

/**
 * Every card that works, each by its fastest runtime, or else the CPU. A lone integrated card has to beat the CPU too,
 * and so has any for a sweep.
 */
async function openAuto(found: Survey, options: EngineOptions): Promise<Engine> {
  const [card, ...others] = cardsOf(found.offers);
  let engine: Engine | undefined;
  if (others.length > 0) {
    // Each card's failure has been told.
    const several = await openSeveral(found, { ...options, callerTests: false, keepsTrying: false }).catch(
      () => undefined,
    );
    if (several) return several;
  } else if (card) {
    try {
      const cpu = cpuContender(options);
      const fastest = await openFastest([...(await contendersFor(card.offers)), ...(card.discrete ? [] : [cpu])]);
      engine = sharingSweeps(fastest, cpu);
    } catch (error) {
      warnerOf(options)(`the card ${card.id} is passed over: ${(error as Error).message}`);
    }
  }
  return prepare(engine ?? (await startCpu(options)), options);
}

/** An engine on several devices has a `rig`. */
export async function openEngine(options: EngineOptions): Promise<Engine> {
  refuseUnfit(options);
  if (options.device === "auto") return openAuto(await surveyFor(options), options);
  if (namesSeveral(options.device)) return openSeveral(await surveyFor(options), options);
  return prepare(await openNamed(options), options);
}

/** For a caller that takes the devices one by one, to test or time them. */
export async function devicesOf(options: EngineOptions): Promise<Device[]> {
  const { device: title } = options;
  if (title !== "auto" && !namesSeveral(title)) return [{ title, open: () => openEngine(options) }];
  refuseUnfit(options);
  const found = await surveyFor(options);
  const isLone = title === "auto" && cardsOf(found.offers).length <= 1;
  return isLone ? [{ title, open: () => openAuto(found, options) }] : devicesIn(found, options);
}

/** The CPU, as an engine would really run on it, then every GPU by every runtime. */
export async function listDevices(): Promise<EngineInfo[]> {
  const [cpu, { offers }] = await Promise.all([startCpu({ device: "cpu", threads: 1 }), survey()]);
  await cpu.close();
  const inOrder = offers.toSorted((a, b) => a.device.localeCompare(b.device, "en", { numeric: true }));
  return [cpu.info, ...inOrder.map(infoOf)];
}
