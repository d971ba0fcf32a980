import { formOf } from "@mfleet/math";
import { z } from "zod";
import { BitLevel } from "./factor-spec.ts";
import { primesIn } from "./number-specs.ts";
import { faultOfExponent } from "./prime-exponents.ts";
import { NoticesField, SelectionField } from "./selection.ts";
import { commonFields, Exponent, FormField } from "./spec-fields.ts";

export const DeepenSpec = z
  .strictObject({
    kind: z.literal("deepen"),
    form: FormField,
    exponents: primesIn(Exponent).describe("The open exponents in this range"),
    selection: SelectionField,
    notices: NoticesField,
    toBits: BitLevel.min(2, "give at least 2 bits").optional().describe("By default, GIMPS's depth for each exponent"),
    ...commonFields,
  })
  .check(({ value, issues }) => {
    const message = faultOfExponent(formOf(value), value.exponents.to);
    if (message && value.exponents.from === 2n) issues.push({ code: "custom", path: ["form"], message, input: value });
  });
export type DeepenSpec = z.output<typeof DeepenSpec>;
