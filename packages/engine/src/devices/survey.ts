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

export function nameOffer(offer: GpuOffer, index: number): NamedOffer {
  const { runtime, name, twin, pciAddress, uuid } = offer;
  const plainName = `${name.toLowerCase().replace(/[^a-z\d]+/g, "-")}-${twin}`;
  return { ...offer, device: `${gpuRuntime(runtime).prefix}:${index}`, id: pciAddress ?? uuid ?? plainName };
}

/** A broken driver must not stop a search that can run on something else, so among several it is only a warning. */
export async function survey(runtimes: readonly string[] = Object.keys(GPU_RUNTIMES)): Promise<Survey> {
  const found = await Promise.all(
    runtimes.map(async (runtime) => {
      const { offers, absence, isBroken } = await probe(runtime);
      const absences = absence ? [`${gpuRuntime(runtime).title}: ${absence}`] : [];
      if (isBroken && runtimes.length > 1) process.emitWarning(absences.join());
      return { offers: offers.map(nameOffer), absences };
    }),
  );
  return { offers: found.flatMap(({ offers }) => offers), absences: found.flatMap(({ absences }) => absences) };
}

export function infoOf({ device, runtime, name, driver, pciAddress, uuid, abilities }: NamedOffer): EngineInfo {
  const { software } = abilities;
  const address = software ? undefined : (pciAddress ?? uuid);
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
