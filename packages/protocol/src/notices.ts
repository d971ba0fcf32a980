import { holdsNoPrime } from "./prime-exponents.ts";
import type { WordTaken } from "./sources.ts";

interface Noticeable {
  readonly notices: readonly string[] | undefined;
  readonly exponents?: { readonly from: bigint | string; readonly to: bigint | string } | undefined;
}

/** What a person should know of a search that its summary does not say. Takes its spec, parsed or as JSON. */
export function noticesOf({ notices = [], exponents }: Noticeable): string[] {
  const isEmpty = exponents && holdsNoPrime({ from: BigInt(exponents.from), to: BigInt(exponents.to) });
  return isEmpty ? [...notices, `No prime exponent lies in ${exponents.from}..${exponents.to}.`] : [...notices];
}

const SOURCES_NAMED = 5;

/** A sentence, if anything is taken. */
export function noticesOfWord(taken: readonly WordTaken[]): string[] {
  if (taken.length === 0) return [];
  const shares = taken.slice(0, SOURCES_NAMED).map(({ source, name, exponents, ghzDays, isExact }) => {
    const work = ghzDays === undefined ? "" : ` and ${Number(ghzDays.toPrecision(3))} GHz-days`;
    const count = `${isExact ? "" : "about "}${exponents} ${exponents === 1 ? "exponent" : "exponents"}`;
    return `${count}${work} from source ${source} (${name})`;
  });
  const others = taken.length > SOURCES_NAMED ? [`and some from ${taken.length - SOURCES_NAMED} more`] : [];
  return [`Taken on another's word, and not searched here: ${[...shares, ...others].join("; ")}.`];
}
