import { MAX_PROOF_POWER, Priority } from "@mfleet/protocol";
import type { VNode } from "preact";
import { CheckField, plainChoices, SelectField, TextField } from "../parts/field.tsx";
import { formNamed, NumberFormField } from "../parts/number-form.tsx";
import { PRIORITIES } from "../search/controls.tsx";
import {
  endsOf,
  FORMS,
  type FormKind,
  isFactoring,
  isTesting,
  listFieldOf,
  type RangeField,
  rangesOf,
  takesList,
  takesNumberForm,
  type Values,
} from "./kinds.ts";

const STOPS = { never: "Carry on", level: "Finish its bit level, then stop", factor: "Stop at once" };
const GIVEN = { range: "A range", list: "A list", file: "A file" };
const DEPTHS = { bits: "Bit levels", k: "Values of k" };
const POWERS = {
  ...plainChoices(Array.from({ length: MAX_PROOF_POWER }, (_, index) => index + 1)),
  "": "The cheapest",
};
/** The fields that are lists, and what each offers. */
export const CHOICES = {
  kind: FORMS,
  given: GIVEN,
  depth: DEPTHS,
  stopAfter: STOPS,
  power: POWERS,
  priority: PRIORITIES,
};
const SKIPS = {
  skipKnown: "Skip exponents that already have a known factor",
  skipSearched: "Skip ranges that this ledger has already searched",
};
const WORK_FILE_CHOICES = {
  ...SKIPS,
  assumeLowerLevels: "Assume that the levels below each finished line are searched",
};

export function KindChoice({ kind, onKind }: { kind: FormKind; onKind: (kind: FormKind) => void }): VNode {
  return (
    <fieldset>
      <legend>Kind</legend>
      <div class="kinds">
        {Object.entries(FORMS).map(([choice, { title, purpose }]) => (
          <label key={choice}>
            <input type="radio" name="kind" checked={choice === kind} onChange={() => onKind(choice as FormKind)} />
            {title}
            <small>{purpose}</small>
          </label>
        ))}
      </div>
    </fieldset>
  );
}

interface FieldsProps {
  kind: FormKind;
  values: Values;
  errors: Values;
  /** Shown where the exponents are given as a file. */
  fileField: VNode;
  onValue: (path: string, value: string) => void;
}

export function Fields({ kind, values, errors, fileField, onValue }: FieldsProps): VNode {
  const bound = (path: string): { value: string; error: string | undefined; onValue: (value: string) => void } => ({
    value: values[path] ?? "",
    error: errors[path],
    onValue: (value) => onValue(path, value),
  });

  const rangeFields = (range: RangeField): VNode[] =>
    endsOf(range).map((name, end) => (
      <TextField
        key={name}
        label={range.labels[end] ?? ""}
        placeholder={`e.g. ${range.examples[end]}`}
        hint={range.hints?.[end]}
        {...bound(name)}
      />
    ));

  return (
    <>
      {takesList(kind) && (
        <div class="fields">
          <SelectField label="Given as" choices={GIVEN} {...bound("given")} />
          {listFieldOf(kind, values) === "list" && (
            <TextField
              label="Exponents"
              placeholder="e.g. 1000003 1000033"
              hint="Primes, and ranges as A..B"
              {...bound("list")}
            />
          )}
          {listFieldOf(kind, values) === "file" && fileField}
        </div>
      )}
      <div class="fields">
        {rangesOf(kind, values).flatMap(rangeFields)}
        {kind === "factor" && <SelectField label="Depth in" choices={DEPTHS} {...bound("depth")} />}
        {kind === "deepen" && <TextField label="To bits" hint="Empty for GIMPS's target" {...bound("toBits")} />}
        {kind === "pminus1" && (
          <>
            <TextField label="B1" hint="Empty for the bound that saves the most testing" {...bound("b1")} />
            <TextField label="B2" hint="Likewise. At or below B1 there is no stage 2." {...bound("b2")} />
          </>
        )}
        {isTesting(kind) && (
          <SelectField label="Proof power" hint="Each step up doubles the disk" choices={POWERS} {...bound("power")} />
        )}
        {isFactoring(kind) && <SelectField label="After a factor" choices={STOPS} {...bound("stopAfter")} />}
        {takesNumberForm(kind) && (
          <NumberFormField
            form={formNamed(values.form)}
            error={errors.form}
            onForm={({ name }) => onValue("form", name)}
          />
        )}
        <SelectField label="Priority" hint={Priority.description} choices={PRIORITIES} {...bound("priority")} />
        <TextField label="Name" hint="Optional" {...bound("name")} />
      </div>
      {isFactoring(kind) &&
        Object.entries(kind === "worktodo" ? WORK_FILE_CHOICES : SKIPS).map(([path, words]) => (
          <CheckField
            key={path}
            label={words}
            checked={Boolean(values[path])}
            onChecked={(on) => onValue(path, on ? "on" : "")}
          />
        ))}
    </>
  );
}
