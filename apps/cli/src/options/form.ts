/** The form of number, from `--form` or from the letter of an exponent such as W67. */
import {
  agreedForm,
  FORM_NAMES,
  type Form,
  type FormName,
  formsNamedIn,
  type Range,
  withoutLetters,
} from "@mfleet/math";
import { Option } from "commander";
import { named } from "./common.ts";

export interface FormOptions {
  readonly form?: FormName;
}

export interface Exponents {
  readonly range: Range;
  /** The forms that its ends name. */
  readonly named: readonly Form[];
}

export function formOption(): Option {
  return new Option("--form <form>", "2^p - 1, which is the default, or (2^p + 1) / 3").choices(FORM_NAMES);
}

/** For a command's argument. */
export function exponentsWith(parse: (text: string) => Range): (text: string) => Exponents {
  return named("exponents", (text) => ({ range: parse(withoutLetters(text)), named: formsNamedIn(text) }));
}

export const chooseForm = (options: FormOptions, exponents: readonly Exponents[] = []): Form =>
  agreedForm(
    exponents.flatMap(({ named }) => named),
    options.form,
  );
