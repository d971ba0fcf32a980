/** A search's chains and its need of disk, as readers get them. */
import { InputError } from "@mfleet/math";
import { hasEnded, MAX_CHAINS_SHOWN, type SearchSpec, type SearchView } from "@mfleet/protocol";
import { kindOf } from "@mfleet/searches";
import type { Ledger } from "../ledger/ledger.ts";
import type { SearchRecord } from "../ledger/stores/search-store.ts";

const megabytes = (bytes: number): string => `${Math.ceil(bytes / 1e6).toLocaleString("en-US")} MB`;

export function chainsOf(ledger: Ledger, search: number): Pick<SearchView, "chains" | "chainCount"> {
  const chains = ledger.chainStore.ofSearch(search, MAX_CHAINS_SHOWN).map(({ p, state, faults }) => {
    const { name, share } = ledger.chains.procedureOf(search).stageOf(state);
    return { exponent: String(p), stage: name, share, faults };
  });
  return { chains, chainCount: chains.length < MAX_CHAINS_SHOWN ? chains.length : ledger.chainStore.countOf(search) };
}

/** Why the largest exponent of a search would not fit, even with the disk to itself. */
function lackOfDisk(ledger: Ledger, spec: SearchSpec): string | undefined {
  const needed = kindOf(spec.kind).chaining?.diskOf(spec).leastBytes;
  const free = needed && ledger.residues.freeBytes();
  if (!needed || free === undefined || needed <= free) return undefined;
  return `its largest exponent needs ${megabytes(needed)} of disk beside the ledger, which has ${megabytes(free)} to spare`;
}

export function refuseUnlessFits(ledger: Ledger, spec: SearchSpec): void {
  const lack = lackOfDisk(ledger, spec);
  if (lack) throw new InputError(`this search cannot fit: ${lack}`);
}

export function noticesOfDisk(ledger: Ledger, { id, kind, state }: SearchRecord): string[] {
  const lack = kindOf(kind).chaining && !hasEnded(state) && lackOfDisk(ledger, ledger.searches.plan(id).spec);
  return lack ? [`It may wait for room: ${lack}.`] : [];
}
