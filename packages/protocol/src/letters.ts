/** The letter of an exponent, as in W67, says the form in a request just as it does in a command. */
import { agreedForm, FORM_NAMES, type Form, formsNamedIn, MERSENNE, withoutLetters } from "@mfleet/math";

type Fields = Record<string, unknown>;

/** A holder, and its field that may be an exponent or a range of them. */
type Place = readonly [holder: unknown, field: string];

/** Takes the letters off, before validation, and gives `chooser` the `form` that they name. */
export function takeFormFromLetters(chooser: Fields, places: readonly Place[]): void {
  const chosen = FORM_NAMES.find((name) => name === chooser.form);
  if (chooser.form !== undefined && !chosen) return;
  const named: Form[] = [];
  for (const [holder, field] of places) {
    const text = (holder as Fields | null | undefined)?.[field];
    if (typeof text !== "string") continue;
    named.push(...formsNamedIn(text));
    (holder as Fields)[field] = withoutLetters(text);
  }
  const form = agreedForm(named, chosen);
  if (form !== MERSENNE) chooser.form = form.name;
}

/** For a search as JSON. Kinds that have no form take only Mersenne numbers. */
export function takeFormOfSearch(search: Fields): void {
  const { kind, exponents, assignments } = search;
  if (kind !== "factor" && kind !== "deepen") return;
  const lines = Array.isArray(assignments) ? assignments.map((line): Place => [line, "exponent"]) : [];
  takeFormFromLetters(search, [[exponents, "from"], [exponents, "to"], ...lines]);
}
