/** Controls that narrow a list. Each keeps its value in the address, and turns the list back to its first page. */
import type { VNode } from "preact";
import { setParams, useParams } from "../route.ts";
import { Options } from "./field.tsx";

interface FilterProps {
  label: string;
  param: string;
  /** The parameter that holds the list's page: see `usePages`. */
  list?: string;
}

function useFilter({
  param,
  list,
}: FilterProps): [string | undefined, (event: { currentTarget: { value: string } }) => void] {
  return [
    useParams()[param],
    ({ currentTarget }) => setParams({ [param]: currentTarget.value || undefined, ...(list && { [list]: undefined }) }),
  ];
}

export function TextFilter(props: FilterProps): VNode {
  const [value = "", change] = useFilter(props);
  return (
    <input
      type="search"
      aria-label={props.label}
      placeholder={props.label}
      maxLength={200}
      autocomplete="off"
      autocapitalize="off"
      spellcheck={false}
      value={value}
      onInput={change}
    />
  );
}

/** `choices` has the words for each value, and `usual` is the one shown while none is chosen. */
export function ChoiceFilter({
  choices,
  usual = "",
  ...props
}: FilterProps & { choices: Record<string, string>; usual?: string }): VNode {
  const [value = usual, change] = useFilter(props);
  return (
    <select aria-label={props.label} value={value} onChange={change}>
      <Options choices={choices} />
    </select>
  );
}
