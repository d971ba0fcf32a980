/** What `--device` can say, and which offers it means. */
import { InputError } from "@mfleet/math";
import { DEVICE_NAMES, GPU_RUNTIMES, gpuRuntime } from "@mfleet/runtime/registry";
import { cardsOf } from "./cards.ts";
import { describeSurvey, type NamedOffer, type Survey } from "./survey.ts";

export interface GpuName {
  readonly text: string;
  /** Absent for `card:ID`, which is any. */
  readonly runtime: string | undefined;
  /** A place in the runtime's list, or an id. */
  readonly which: number | string;
}

export function parseGpuName(text: string): GpuName {
  const [, prefix, which] = /^([a-z]+)(?::([\w:.-]+))?$/.exec(text) ?? [];
  const runtime = Object.keys(GPU_RUNTIMES).find((name) => gpuRuntime(name).prefix === prefix);
  if (!runtime && !(prefix === "card" && which)) {
    throw new InputError(`unknown device "${text}": use ${DEVICE_NAMES}`);
  }
  // A UUID may happen to have no letter.
  return { text, runtime, which: /^\d{0,9}$/.test(which ?? "") ? Number(which ?? 0) : `${which}`.toLowerCase() };
}

/** At least one, or an InputError that says what there is. */
export function offersNamed({ text, runtime, which }: GpuName, found: Survey): [NamedOffer, ...NamedOffer[]] {
  const offers = found.offers.filter((offer) => !runtime || offer.runtime === runtime);
  const hasId = ({ id, uuid }: NamedOffer): boolean => id === which || uuid === which;
  const [first, ...others] =
    runtime && typeof which === "number"
      ? offers.slice(which, which + 1)
      : (cardsOf(offers).find((card) => card.offers.some(hasId))?.offers ?? offers.filter(hasId));
  if (!first) throw new InputError(`there is no ${text}: ${describeSurvey(found)}`);
  return [first, ...others];
}
