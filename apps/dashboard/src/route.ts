/**
 * Pages live in the URL's fragment, so the server needs no rule for them. So does all that a user has chosen on a
 * page, as in `#/searches?state=done`, so that Back, a reload and a link all give the same view.
 */
import { useLayoutEffect, useState } from "preact/hooks";

export const pathTo = (...parts: (string | number)[]): string => `#/${parts.map(encodeURIComponent).join("/")}`;

export function goTo(...parts: (string | number)[]): void {
  location.hash = pathTo(...parts);
}

const addressOf = (hash: string): URL => new URL(`http://page/${hash.replace(/^#\/*/, "")}`);

const PARAMS_CHANGED = "paramschange";

function useAddress(): URL {
  const [, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const listening = new AbortController();
    for (const type of ["hashchange", PARAMS_CHANGED]) {
      addEventListener(type, () => setHash(location.hash), { signal: listening.signal });
    }
    return () => listening.abort();
  }, []);
  return addressOf(location.hash);
}

/** Unlike `decodeURIComponent`, it takes a stray percent sign. */
const decoded = (part: string): string =>
  new URLSearchParams(`part=${part.replace(/[+&]/g, encodeURIComponent)}`).get("part") ?? "";

/** The parts of the path, as they were typed. */
export const useRoute = (): string[] => useAddress().pathname.split("/").slice(1).map(decoded);

export const useParams = (): Record<string, string> => Object.fromEntries(useAddress().searchParams);

/** An address may be mistyped or old. What is none of the `choices` counts as not given, and its control shows that. */
export const choiceAmong = (choices: object, value: string | undefined): string | undefined =>
  value !== undefined && Object.hasOwn(choices, value) ? value : undefined;

export const useChoice = (param: string, choices: object): string | undefined =>
  choiceAmong(choices, useParams()[param]);

/** Changes the present entry of the history, so that Back still leaves the page. `undefined` drops a parameter. */
export function setParams(changes: Record<string, string | undefined>): void {
  const address = addressOf(location.hash);
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined) address.searchParams.delete(name);
    else address.searchParams.set(name, value);
  }
  history.replaceState(history.state, "", `#${address.pathname}${address.search}`);
  dispatchEvent(new Event(PARAMS_CHANGED));
}
