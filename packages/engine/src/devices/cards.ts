/** Which offers are the same physical card. In doubt an offer is left out: two workers on a card halve each other. */
import { marksOf, type NamedOffer } from "./survey.ts";

export interface Card {
  readonly id: string;
  readonly discrete: boolean;
  /** In the order in which they are tried. */
  readonly offers: [NamedOffer, ...NamedOffer[]];
}

/** One driver lists a card once, and another address settles the matter. */
const mayBeSame = (card: Card, offer: NamedOffer): boolean =>
  card.offers.every(
    (other) =>
      other.vendor === offer.vendor &&
      !(other.runtime === offer.runtime && other.driver === offer.driver) &&
      !(other.pciAddress && offer.pciAddress && other.pciAddress !== offer.pciAddress),
  );

/** Whether some process could open it: this one, or one with the offer's environment. */
export const isWithinReach = ({ obstacle, environment }: NamedOffer): boolean => !obstacle || environment !== undefined;

/** The hardware among the offers: discrete cards first, then by address. */
export function cardsOf(offers: readonly NamedOffer[]): Card[] {
  const hardware = offers.filter((offer) => !offer.abilities.software && isWithinReach(offer));
  const cards: Card[] = [];
  // An offer with both an address and a UUID goes first, since it joins those that have only one.
  const rankOf = ({ pciAddress, uuid }: NamedOffer): number => (pciAddress ? 0 : 2) + (uuid ? 0 : 1);
  for (const offer of hardware.toSorted((a, b) => rankOf(a) - rankOf(b))) {
    const marks = marksOf(offer, offers);
    const isProvenSame = (other: NamedOffer): boolean => marksOf(other, offers).some((mark) => marks.includes(mark));
    const proven = cards.find((card) => card.offers.some(isProvenSame));
    const possible = cards.filter((card) => mayBeSame(card, offer));
    const namesakes = possible.filter((card) => card.offers[0].name === offer.name);
    const card = proven ?? (namesakes.length === 1 ? namesakes[0] : undefined);
    if (card) card.offers.push(offer);
    else if (possible.length === 0) cards.push({ id: offer.id, discrete: offer.discrete, offers: [offer] });
  }
  return cards.sort((a, b) => Number(b.discrete) - Number(a.discrete) || a.id.localeCompare(b.id));
}
