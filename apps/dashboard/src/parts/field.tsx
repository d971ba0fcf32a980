import type { ComponentChildren, VNode } from "preact";
import { useEffect, useId, useRef } from "preact/hooks";
import type { ApiError } from "../client.ts";
import { sentence } from "../format.ts";

const INPUT_STATUSES = [400, 401, 403, 409, 413];

/** For a form's one field: the words of a refusal that is about what was given. Show any other with `Failure`. */
export const faultOfInput = (error: ApiError | undefined): string | undefined =>
  error && INPUT_STATUSES.includes(error.status) ? sentence(error.issues[0]?.message ?? error.message) : undefined;

interface ControlProps {
  id: string;
  "aria-invalid": boolean;
  "aria-describedby": string;
}

interface FieldProps {
  label: string;
  hint?: ComponentChildren;
  /** Takes the place of the hint. */
  error?: string | undefined;
  children: (control: ControlProps) => ComponentChildren;
}

/** A control with its label above it, and its hint or error below it where a screen reader finds them too. */
export function Field({ label, hint, error, children }: FieldProps): VNode {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children({ id, "aria-invalid": error !== undefined, "aria-describedby": `${id}-note` })}
      <small id={`${id}-note`} class={error ? "fault" : undefined} aria-live="polite">
        {error ?? hint}
      </small>
    </div>
  );
}

interface TextFieldProps extends Omit<FieldProps, "children"> {
  value: string;
  placeholder?: string | undefined;
  onValue: (value: string) => void;
}

export function TextField({ value, placeholder, onValue, ...field }: TextFieldProps): VNode {
  return (
    <Field {...field}>
      {(control) => (
        <input
          {...control}
          type="text"
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          value={value}
          placeholder={placeholder}
          onInput={(event) => onValue(event.currentTarget.value)}
        />
      )}
    </Field>
  );
}

interface FileFieldProps extends Omit<FieldProps, "children"> {
  file: File | undefined;
  onFile: (file: File | undefined) => void;
}

export function FileField({ file, onFile, ...field }: FileFieldProps): VNode {
  const input = useRef<HTMLInputElement>(null);
  // The control shows the name of a dropped file too.
  useEffect(() => {
    const transfer = new DataTransfer();
    if (file) transfer.items.add(file);
    if (input.current) input.current.files = transfer.files;
  }, [file]);

  // Choosing the same file again, as after mending it, fires `cancel` and not `change`.
  const take = (): void => onFile(input.current?.files?.[0]);
  return (
    <Field {...field}>
      {(control) => <input {...control} ref={input} type="file" onChange={take} onCancel={take} />}
    </Field>
  );
}

/** `choices` has the words shown for each value. */
export function Options({ choices }: { choices: Record<string, string> }): VNode {
  return (
    <>
      {Object.entries(choices).map(([choice, words]) => (
        <option key={choice} value={choice}>
          {words}
        </option>
      ))}
    </>
  );
}

/** Choices that are shown as they are written. */
export const plainChoices = (values: readonly (string | number)[]): Record<string, string> =>
  Object.fromEntries(values.map((value) => [value, String(value)]));

interface SelectFieldProps extends Omit<FieldProps, "children"> {
  value: string;
  choices: Record<string, string>;
  onValue: (value: string) => void;
}

export function SelectField({ value, choices, onValue, ...field }: SelectFieldProps): VNode {
  return (
    <Field {...field}>
      {(control) => (
        <select {...control} value={value} onChange={(event) => onValue(event.currentTarget.value)}>
          <Options choices={choices} />
        </select>
      )}
    </Field>
  );
}

interface CheckFieldProps {
  label: string;
  checked: boolean;
  onChecked: (checked: boolean) => void;
}

export function CheckField({ label, checked, onChecked }: CheckFieldProps): VNode {
  return (
    <label>
      <input type="checkbox" checked={checked} onChange={(event) => onChecked(event.currentTarget.checked)} /> {label}
    </label>
  );
}
