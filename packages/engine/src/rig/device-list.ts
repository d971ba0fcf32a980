/** Which devices `all` or a list means, and what to fix when a GPU is missing. */
import { InputError } from "@mfleet/math";
import { type Card, cardsOf, isWithinReach } from "../devices/cards.ts";
import { offersNamed, parseGpuName } from "../devices/device-names.ts";
import { describeSurvey, infoOf, type NamedOffer, type Survey } from "../devices/survey.ts";

const ADVICE =
  "Install the card's driver, with CUDA, OpenCL or Vulkan. In a container, an NVIDIA card needs the NVIDIA Container Toolkit " +
  "with `compute` in NVIDIA_DRIVER_CAPABILITIES; an AMD or Intel card needs /dev/dri and the host's render group. " +
  "`mfleet devices` lists what is visible";

export interface ListedDevice {
  /** For `--device`. It is the card's id and not its number, which would change if another card went missing. */
  readonly device: string;
  readonly label: string;
  readonly environment: Readonly<Record<string, string>>;
}

export interface DeviceList {
  readonly devices: readonly ListedDevice[];
  /** For each card that is not in the list, why not. */
  readonly leftOut: readonly string[];
}

/** At least one, or an InputError that says what to fix. */
export function requireCards(found: Survey): [Card, ...Card[]] {
  const [first, ...others] = cardsOf(found.offers);
  if (first) return [first, ...others];
  throw new InputError(`no hardware GPU is visible: ${describeSurvey(found)}. ${ADVICE}`);
}

function listedOf(prefix: string, offers: readonly [NamedOffer, ...NamedOffer[]]): ListedDevice {
  const [first] = offers;
  const { label } = infoOf(first);
  return {
    device: `${prefix}:${first.id}`,
    label: prefix === "card" && label === first.device ? first.id : label,
    environment: Object.assign({}, ...offers.map(({ environment }) => environment)),
  };
}

function everyCard(found: Survey): DeviceList {
  const cards = requireCards(found);
  const isServed = ({ name, runtime }: NamedOffer): boolean =>
    found.offers.some((other) => other.runtime !== runtime && other.name === name && isWithinReach(other));
  const unreachable = found.offers.filter((offer) => !isWithinReach(offer) && !isServed(offer));
  return {
    devices: cards.map(({ offers }) => listedOf("card", offers)),
    leftOut: unreachable.map(({ device, name, obstacle }) => `${device} (${name}) is left out: ${obstacle}`),
  };
}

function namedDevices(names: readonly string[], found: Survey): ListedDevice[] {
  const cards = cardsOf(found.offers);
  const taken = new Map<unknown, string>();
  const take = (what: unknown, name: string): void => {
    const earlier = taken.get(what);
    if (earlier)
      throw new InputError(`--device names ${earlier} twice${earlier === name ? "" : `: ${name} is the same card`}`);
    taken.set(what, name);
  };
  return names.map((name) => {
    take(name, name);
    if (name === "cpu") return { device: name, label: name, environment: {} };
    const parsed = parseGpuName(name);
    // A missing card that is named by its id is waited for. A missing number is an error, as the other numbers may have shifted.
    const isAway =
      typeof parsed.which === "string" && !found.offers.some(({ id, uuid }) => [id, uuid].includes(`${parsed.which}`));
    if (isAway) return { device: name, label: `${parsed.which}`, environment: {} };
    const offers = offersNamed(parsed, found);
    take(cards.find((card) => card.offers.includes(offers[0])) ?? offers[0], name);
    return listedOf(name.slice(0, name.indexOf(":")), offers);
  });
}

export const namesSeveral = (device: string): boolean => device === "all" || device.includes(",");

/** The devices of `all` or of a list such as `opencl:0,gpu:2,cpu`. */
export function deviceListOf(device: string, found: Survey): DeviceList {
  if (device === "all") return everyCard(found);
  const names = device.split(",").map((name) => name.trim());
  // `gpu` or `auto` could turn out to be a card that the list also names.
  const vague = names.find((name) => name !== "cpu" && !name.includes(":"));
  if (vague !== undefined)
    throw new InputError(`--device: a list takes cpu, or one card each such as opencl:0 or card:ID, not "${vague}"`);
  return { devices: namedDevices(names, found), leftOut: [] };
}
