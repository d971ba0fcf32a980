/** Controls that narrow a list. Each keeps its value in the address, and turns the list back to its first page. */
import type { VNode } from "preact";
import { setParams, useChoice, useParams } from "../route.ts";
import { Options } from "./field.tsx";

const MAX_TEXT_LENGTH = 200;

interface FilterProps {
  label: string;
  param: string;
  /** The parameter that holds the list's page: see `usePages`. */
  list?: string;
}

const changeOf =
  ({ param, list }: FilterProps) =>
  ({ currentTarget }: { currentTarget: { value: string } }): void =>
    setParams({ [param]: currentTarget.value || undefined, ...(list && { [list]: undefined }) });

export const useFilterText = (param: string): string => useParams()[param]?.slice(0, MAX_TEXT_LENGTH) ?? "";

export function TextFilter(props: FilterProps): VNode {
  return (
    <input
      type="search"
      aria-label={props.label}
      placeholder={props.label}
      maxLength={MAX_TEXT_LENGTH}
      autocomplete="off"
      autocapitalize="off"
      spellcheck={false}
      value={useFilterText(props.param)}
      onInput={changeOf(props)}
    />
  );
}

/** `choices` has the words for each value, and `usual` is the one shown while none is chosen. */
export function ChoiceFilter({
  choices,
  usual = "",
  ...props
}: FilterProps & { choices: Record<string, string>; usual?: string }): VNode {
  return (
    <select aria-label={props.label} value={useChoice(props.param, choices) ?? usual} onChange={changeOf(props)}>
      <Options choices={choices} />
    </select>
  );
}
