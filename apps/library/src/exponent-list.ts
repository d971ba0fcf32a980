import { ListChecker, type Listed } from "@mfleet/gimps";
import { agreedForm, type Form, type FormName, formsNamedIn, InputError, parseExponentRange } from "@mfleet/math";
import { integerOf } from "./input.ts";
import type { Integer, Range } from "./types.ts";

/** A few milliseconds' worth. */
const ITEMS_PER_BATCH = 4096;

type Item = Integer | Range;

function textOf(item: Item): string {
  if (typeof item === "object" && item !== null) return `${textOf(item.from)}..${textOf(item.to)}`;
  return typeof item === "string" ? item : `${integerOf(item)}`;
}

/** The form that was chosen, or else that the letters name, as in "W67". */
export function formOfList(items: readonly Item[], chosen: FormName | undefined): Form {
  const named = new Set<Form>();
  for (const item of items) {
    for (const end of typeof item === "object" ? [item?.from, item?.to] : [item])
      if (typeof end === "string") for (const form of formsNamedIn(end)) named.add(form);
  }
  return agreedForm([...named], chosen);
}

/** A refusal names the item's index. */
export function* batchesOf(items: readonly Item[], form: Form): Generator<Listed[]> {
  if (items.length === 0) throw new InputError("exponents: the list is empty");
  const checker = new ListChecker(form);
  const batch: Listed[] = [];
  for (const [index, item] of items.entries()) {
    try {
      const text = textOf(item);
      batch.push(/^\d+$/.test(text) ? checker.ofText(text) : checker.ofRange(parseExponentRange(text, form)));
    } catch (error) {
      throw error instanceof InputError ? new InputError(`exponents.${index}: ${error.message}`) : error;
    }
    if (batch.length === ITEMS_PER_BATCH) yield batch.splice(0);
  }
  yield batch;
}
