import { formsNamedIn, InputError, MERSENNE, type Form as NumberForm, parseExponent } from "@mfleet/math";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { sentence, ungrouped } from "../format.ts";
import { TextField } from "../parts/field.tsx";
import { Form } from "../parts/form.tsx";
import { NumberFormField, queryOf, useNumberForm } from "../parts/number-form.tsx";
import { pathTo, setParams } from "../route.ts";

export function showRange(from: string | bigint, to: string | bigint, form: NumberForm): void {
  location.hash = pathTo("range", `${from}..${to}`) + queryOf(form);
}

function faultOf(end: string, form: NumberForm): string | undefined {
  try {
    parseExponent(end, form);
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

export function RangeForm({ range }: { range: string }): VNode {
  const [ends, setEnds] = useState(() => range.split(".."));
  const [faults, setFaults] = useState<(string | undefined)[]>([]);
  const [from = "", to = ""] = ends;
  const form = useNumberForm();

  function type(typed: string[]): void {
    setEnds(typed);
    setFaults([]);
  }

  function submit(): void {
    const [first, last] = [ungrouped(from), ungrouped(to) || ungrouped(from)];
    // A letter says the form, unless another than the default is chosen.
    const [meant = form] = form === MERSENNE ? formsNamedIn(`${first}..${last}`) : [];
    const found = faultsOf(first, last, meant);
    setFaults(found);
    if (!found.some(Boolean)) showRange(first, last, meant);
  }
  return (
    <Form class="card range-form" onSubmit={submit}>
      <TextField label="First exponent" value={from} error={faults[0]} onValue={(value) => type([value, to])} />
      <TextField label="Last exponent" value={to} error={faults[1]} onValue={(value) => type([from, value])} />
      <NumberFormField form={form} onForm={({ name }) => setParams({ form: name })} />
      <button type="submit">Show</button>
    </Form>
  );
}
