/** What the runtimes can reach at this moment, and what each offer is called. */
import type { GpuOffer } from "@mfleet/runtime";
import { probe } from "@mfleet/runtime/probe";
import { GPU_RUNTIMES, gpuRuntime } from "@mfleet/runtime/registry";
import type { EngineInfo } from "../engine-info.ts";

export interface NamedOffer extends GpuOffer {
  /** Such as `opencl:1`. It changes when a card comes or goes. */
  readonly device: string;
  /** It does not: the PCI address, the UUID, or failing both the name. */
  readonly id: string;
}

export interface Survey {
  readonly offers: readonly NamedOffer[];
  /** For each runtime that offers nothing, a clause that says why. */
  readonly absences: readonly string[];
}

/** A slow host, or a driver that wakes many cards, may need over a minute. To end up on the CPU would cost far more. */
const PATIENCE_MS = 600_000;
/** After this the user is told why nothing happens, and a runtime may be left behind by one that has found a card. */
const SLOW_MS = 60_000;

/** Those of its address and UUID that no other offer of its driver has. Parts of a card share an address, and some drivers give a UUID to a model. */
export function marksOf(offer: GpuOffer, offers: readonly GpuOffer[]): string[] {
  const siblings = offers.filter((other) => other.runtime === offer.runtime && other.driver === offer.driver);
  return (["pciAddress", "uuid"] as const).flatMap((field) => {
    const mark = offer[field];
    return mark && siblings.filter((other) => other[field] === mark).length === 1 ? [mark] : [];
  });
}

/** `offers` are all those of its runtime. */
export function nameOffer(offer: GpuOffer, index: number, offers: readonly GpuOffer[]): NamedOffer {
  const { runtime, name, twin, pciAddress, uuid } = offer;
  const plainName = `${name.toLowerCase().replace(/[^a-z\d]+/g, "-")}-${twin}`;
  const id = marksOf(offer, offers)[0] ?? pciAddress ?? uuid ?? plainName;
  return { ...offer, device: `${gpuRuntime(runtime).prefix}:${index}`, id };
}

/** A broken driver must not stop a search that can run on something else, so among several it is only a warning. */
export async function survey(
  runtimes: readonly string[] = Object.keys(GPU_RUNTIMES),
  environment: GpuOffer["environment"] = {},
): Promise<Survey> {
  const [startMs, patience, awaited] = [performance.now(), new AbortController(), new Set(runtimes)];
  const giveUpIn = (ms: number): NodeJS.Timeout => setTimeout(() => patience.abort(), ms);
  const tell = (): void => {
    const titles = [...awaited].map((runtime) => gpuRuntime(runtime).title).join(" and ");
    process.emitWarning(`still waiting for ${titles} to list devices; --device can name another runtime, or cpu`);
  };
  const timers = [setTimeout(tell, SLOW_MS), giveUpIn(PATIENCE_MS)];
  const found = await Promise.all(
    runtimes.map(async (runtime) => {
      const { offers, absence, isBroken } = await probe(runtime, patience.signal, environment);
      awaited.delete(runtime);
      // This one has shown how slow the host is.
      if (offers.some(({ discrete }) => discrete))
        timers.push(giveUpIn(Math.max(SLOW_MS, performance.now() - startMs)));
      const absences = absence ? [`${gpuRuntime(runtime).title}: ${absence}`] : [];
      if (isBroken && runtimes.length > 1) process.emitWarning(absences.join());
      return { offers: offers.map(nameOffer), absences };
    }),
  ).finally(() => timers.forEach(clearTimeout));
  return { offers: found.flatMap(({ offers }) => offers), absences: found.flatMap(({ absences }) => absences) };
}

export function infoOf({ device, id, runtime, name, driver, pciAddress, uuid, abilities }: NamedOffer): EngineInfo {
  const { software } = abilities;
  const address = !software && (pciAddress || uuid) ? id : undefined;
  const detail = address ? `${driver}, ${address}` : driver;
  return { device, label: address ?? device, target: gpuRuntime(runtime).target, name, isGpu: true, software, detail };
}

/** For a message: what there is, and why there is no more. */
export function describeSurvey({ offers, absences }: Survey): string {
  const present = offers.map(
    ({ device, name, abilities }) => `${device} (${name}${abilities.software ? ", a software adapter" : ""})`,
  );
  return [...(present.length > 0 ? [`found ${present.join(", ")}`] : []), ...absences].join("; ");
}
