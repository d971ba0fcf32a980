/** How runtimes say which physical card an offer is, in one spelling so that they can be compared. */
import type { GpuOffer } from "./gpu-device.ts";

const hex = (n: number, digits: number): string => n.toString(16).padStart(digits, "0");

export const pciAddressOf = (domain: number, bus: number, device: number, part: number): string =>
  `${hex(domain, 4)}:${hex(bus, 2)}:${hex(device, 2)}.${hex(part, 1)}`;

/** Some drivers give all zeros. */
export const uuidOf = (bytes: Buffer): string | undefined => (bytes.some(Boolean) ? bytes.toString("hex") : undefined);

export function numberTwins<Offer extends Omit<GpuOffer, "twin">>(
  offers: readonly Offer[],
): (Offer & { twin: number })[] {
  return offers.map((offer, index) => {
    const isTwin = ({ name, driver }: Offer): boolean => name === offer.name && driver === offer.driver;
    return { ...offer, twin: offer.pciAddress || offer.uuid ? 0 : offers.slice(0, index).filter(isTwin).length };
  });
}

/** OpenCL on top of Direct3D 12 or Vulkan. These show a card that its maker's driver runs faster. */
const TRANSLATING_DRIVER = /^(OpenCLOn12|clvk)\b/;

/** Discrete cards, integrated ones, those behind a translating driver, then software. Within each by PCI address, and those with none last. */
export function byPreference(a: Omit<GpuOffer, "twin">, b: Omit<GpuOffer, "twin">): number {
  const rankOf = ({ abilities, driver, discrete }: typeof a): number => {
    if (abilities.software) return 3;
    return TRANSLATING_DRIVER.test(driver) ? 2 : Number(!discrete);
  };
  return (
    rankOf(a) - rankOf(b) ||
    Number(!a.pciAddress) - Number(!b.pciAddress) ||
    (a.pciAddress ?? "").localeCompare(b.pciAddress ?? "")
  );
}
