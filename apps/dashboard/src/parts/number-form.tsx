/** Which form of number a page is about: that of its search, or else the `form` in its address. */
import { FORM_NAMES, FORMS, type Form, formOf, MERSENNE } from "@mfleet/math";
import { createContext, type VNode } from "preact";
import { useContext } from "preact/hooks";
import { useParams } from "../route.ts";
import { SelectField } from "./field.tsx";

export const SearchFormContext = createContext<Form | undefined>(undefined);

/** A name that is no form's gives the default, as the page's own choice then shows. */
export const formNamed = (name: unknown): Form => formOf({ form: FORM_NAMES.find((each) => each === name) });

export function useNumberForm(): Form {
  const { form } = useParams();
  return useContext(SearchFormContext) ?? formNamed(form);
}

/** For the end of a page's address, or of a request's. */
export const queryOf = (form: Form, lead = "?"): string => (form === MERSENNE ? "" : `${lead}form=${form.name}`);

const CHOICES = Object.fromEntries(Object.values(FORMS).map(({ name, title }) => [name, title]));

interface NumberFormProps {
  form: Form;
  error?: string | undefined;
  onForm: (form: Form) => void;
}

export function NumberFormField({ form, error, onForm }: NumberFormProps): VNode {
  return (
    <SelectField
      label="Numbers"
      choices={CHOICES}
      value={form.name}
      error={error}
      onValue={(name) => onForm(formNamed(name))}
    />
  );
}
