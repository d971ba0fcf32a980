/** A search's chains and its need of disk, as readers get them. */
import { InputError, MAX_LARGE_EXPONENT } from "@mfleet/math";
import {
  type ChainView,
  type ExponentView,
  hasEnded,
  MAX_CHAINS_SHOWN,
  type SearchSpec,
  type SearchView,
} from "@mfleet/protocol";
import { kindOf } from "@mfleet/searches";
import type { Dispatcher } from "../dispatch/dispatcher.ts";
import { takersOf } from "../dispatch/member.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { ChainRecord } from "../ledger/stores/chain-store.ts";
import type { SearchRecord } from "../ledger/stores/search-store.ts";

const megabytes = (bytes: number): string => `${Math.ceil(bytes / 1e6).toLocaleString("en-US")} MB`;

function chainView(ledger: Ledger, { search, state, faults }: ChainRecord): ChainView {
  const { name, share } = ledger.chains.procedureOf(search).stageOf(state);
  return { stage: name, share, faults };
}

export function unfinishedOf(ledger: Ledger, p: bigint): ExponentView["unfinished"] {
  return (p > MAX_LARGE_EXPONENT ? [] : ledger.chainStore.ofExponent(Number(p))).map((chain) => ({
    ...chainView(ledger, chain),
    searchId: String(chain.search),
    searchState: ledger.searches.get(chain.search).state,
  }));
}

export function chainsOf(ledger: Ledger, search: number): Pick<SearchView, "chains" | "chainCount"> {
  const chains = ledger.chainStore
    .ofSearch(search, MAX_CHAINS_SHOWN)
    .map((chain) => ({ exponent: String(chain.p), ...chainView(ledger, chain) }));
  return { chains, chainCount: chains.length < MAX_CHAINS_SHOWN ? chains.length : ledger.chainStore.countOf(search) };
}

/** Why the largest exponent of a search would not fit into so many bytes. */
function lackOfDisk(spec: SearchSpec, freeBytes: () => number): string | undefined {
  const needed = kindOf(spec.kind).chaining?.diskOf(spec).leastBytes;
  const free = needed && freeBytes();
  if (!needed || free === undefined || needed <= free) return undefined;
  return `its largest exponent needs ${megabytes(needed)} of disk beside the ledger, which has ${megabytes(free)} to spare`;
}

/** Unless it would fit with the disk to itself. */
export function refuseUnlessFits(ledger: Ledger, spec: SearchSpec): void {
  const lack = lackOfDisk(spec, () => ledger.residues.freeBytes());
  if (lack) throw new InputError(`this search cannot fit: ${lack}`);
}

/** Why a search of chains may stand still. */
export function noticesOfWaiting(
  ledger: Ledger,
  { id, kind: name, state }: SearchRecord,
  fleet?: Pick<Dispatcher, "roster">,
): string[] {
  const kind = kindOf(name);
  if (!kind.chaining || hasEnded(state)) return [];
  // With no chain of its own, the room that is promised is that of other searches, paused and failed ones too.
  const room = ledger.chainStore.countOf(id) === 0 ? ledger.chains : ledger.residues;
  const lack = lackOfDisk(ledger.searches.plan(id).spec, () => room.freeBytes());
  const workers = kind.chaining.needsNoTaker ? [] : (fleet?.roster.members ?? []);
  const lacksTaker = workers.length > 0 && takersOf(kind, workers).length === 0;
  return [
    ...(lack ? [`It may wait for room, which other tests may hold: ${lack}.`] : []),
    ...(lacksTaker ? ["It waits for a worker on a CPU, CUDA or OpenCL, as WebGPU and browser tabs only factor."] : []),
  ];
}
