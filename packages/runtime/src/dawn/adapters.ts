/**
 * Dawn's adapters as offers: each card once, and how to reach each.
 *
 * Dawn opens the first adapter whose name contains a given text, and shows no address or UUID, so it cannot tell
 * identical cards apart. On Linux we ask Vulkan which card is which. Mesa's device-select layer, which serves every
 * vendor's driver, then moves the card named by DRI_PRIME to the front for one process.
 */
import type { GpuOffer } from "../gpu-device.ts";
import { byPreference, numberTwins } from "../identity.ts";
import { webGpuAbilities } from "../webgpu/device.ts";
import type { VulkanDevice } from "./vulkan-devices.ts";

export interface DawnAdapter {
  readonly name: string;
  readonly driver: string;
  readonly vendor: string;
  readonly software: boolean;
}

function obstacleOf(inFront: string, primeTag: string | undefined): string {
  const problem = `WebGPU cannot tell it from the ${inFront} that is listed before it`;
  if (!primeTag) return `${problem}: use OpenCL, or give each card a container or machine of its own`;
  return (
    `${problem}: use OpenCL, or set DRI_PRIME=${primeTag}, which needs the Vulkan device-select layer of a recent ` +
    "Mesa (mesa-vulkan-drivers from Debian 13 or bookworm-backports)"
  );
}

/** Both lists are in this process's order. The result's does not depend on that of identical cards. */
export function arrangeAdapters(found: readonly DawnAdapter[], devices: readonly VulkanDevice[]): GpuOffer[] {
  const unmatched = [...devices];
  const cards = found.map((adapter, position) => {
    const match = unmatched.findIndex(({ name }) => name === adapter.name);
    const device = match < 0 ? undefined : unmatched.splice(match, 1)[0];
    const identity = device ? (device.pciAddress ?? `${device.name} ${device.uuid}`) : `unknown ${position}`;
    return { ...adapter, device, identity };
  });
  // Two drivers, or two files that name one driver, show the same card twice.
  const distinct = cards.filter((card) => card === cards.find(({ identity }) => identity === card.identity));
  const offers = distinct.map(({ name, driver, vendor, software, device, identity }) => {
    const inFront = cards.find((card) => card.name.includes(name));
    const primeTag = device?.pciAddress && `pci-${device.pciAddress.replace(/\W/g, "_")}`;
    return {
      runtime: "webgpu",
      name,
      driver,
      vendor,
      discrete: device?.discrete ?? false,
      pciAddress: device?.pciAddress,
      uuid: device?.uuid,
      obstacle: inFront && inFront.identity !== identity ? obstacleOf(inFront.name, primeTag) : undefined,
      environment: primeTag ? { DRI_PRIME: primeTag } : undefined,
      abilities: webGpuAbilities(software),
    };
  });
  return numberTwins(offers.sort(byPreference));
}
