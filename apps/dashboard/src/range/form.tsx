import {
  formsNamedIn,
  InputError,
  MERSENNE,
  type Form as NumberForm,
  parseExponent,
  parseExponentRange,
  withoutLetters,
} from "@mfleet/math";
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { sentence, ungrouped } from "../format.ts";
import { TextField } from "../parts/field.tsx";
import { Form } from "../parts/form.tsx";
import { NumberFormField, queryOf } from "../parts/number-form.tsx";
import { pathTo } from "../route.ts";

export function showRange(from: string | bigint, to: string | bigint, form: NumberForm): void {
  location.hash = pathTo("range", `${from}..${to}`) + queryOf(form);
}

function faultOf(end: string, form: NumberForm): string | undefined {
  try {
    parseExponentRange(`${parseExponent(end, form)}`);
    return undefined;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return end ? sentence(error.message) : "Give a number";
  }
}

function faultsOf(from: string, to: string, form: NumberForm): (string | undefined)[] {
  const faults = [faultOf(from, form), to === from ? undefined : faultOf(to, form)];
  if (faults.some(Boolean) || parseExponent(from, form) <= parseExponent(to, form)) return faults;
  return [undefined, "Give one that is not below the first"];
}

interface RangeFormProps {
  range: string;
  form: NumberForm;
  /** Why the coordinator will not show this range. */
  refusal: string | undefined;
}

export function RangeForm({ range, form, refusal }: RangeFormProps): VNode {
  const [first = "", ...rest] = range.split("..");
  const last = rest.join("..");
  const [ends, setEnds] = useState([first, last]);
  const [faults, setFaults] = useState<(string | undefined)[]>([]);
  const [from = "", to = ""] = ends;
  useLayoutEffect(() => type([first, last]), [range]);
  // The coordinator's refusal holds until the range is edited. One of the whole, such as its width, is mended at its end.
  const refused = refusal && from === first && to === last ? faultsOf(first, last || first, form) : undefined;
  const errors = !refused ? faults : refused.some(Boolean) ? refused : [undefined, refusal];

  function type(typed: string[]): void {
    setEnds(typed);
    setFaults([]);
  }

  function submit(): void {
    const [low, high] = [ungrouped(from), ungrouped(to) || ungrouped(from)];
    // A letter says the form, unless another than the default is chosen.
    const [meant = form] = form === MERSENNE ? formsNamedIn(`${low}..${high}`) : [];
    const found = faultsOf(low, high, meant);
    if (found.some(Boolean)) setFaults(found);
    else showRange(low, high, meant);
  }
  return (
    <Form class="card range-form" onSubmit={submit}>
      <TextField label="First exponent" value={from} error={errors[0]} onValue={(value) => type([value, to])} />
      <TextField label="Last exponent" value={to} error={errors[1]} onValue={(value) => type([from, value])} />
      <NumberFormField
        form={form}
        onForm={(other) => location.replace(pathTo("range", withoutLetters(range)) + queryOf(other))}
      />
      <button type="submit">Show</button>
    </Form>
  );
}
