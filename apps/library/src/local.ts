/** Searches run in a coordinator of their own, so that their results are verified as a fleet's are. */
import type { Service } from "@mfleet/client";
import { withLocalService } from "@mfleet/coordinator";
import { InputError } from "@mfleet/math";
import { onDevice } from "./device.ts";
import { CALL_OPTIONS, checkOptions, DEVICE_OPTIONS } from "./input.ts";
import { perfectNumbersOf, prepareHunt } from "./perfect.ts";
import { PMINUS1_OPTIONS, preparePminus1 } from "./pminus1.ts";
import { makeProofFolder, PRP_OPTIONS, preparePrp, testsOf, verdictOf, verifySpecOn } from "./prp.ts";
import { factorsOf, type Prepared, prepareSearch, SEARCH_OPTIONS } from "./search.ts";
import type {
  CallOptions,
  DeviceOptions,
  Factor,
  FactorSearch,
  Hunt,
  LedgerOptions,
  PerfectNumber,
  Pminus1Search,
  Proof,
  PrpSearch,
  SearchStatus,
  Test,
} from "./types.ts";

type Options = DeviceOptions & LedgerOptions & CallOptions<SearchStatus>;

const OPTIONS = ["data", ...DEVICE_OPTIONS, ...CALL_OPTIONS];

function searchHere<Given extends Options & { readonly forSteps?: boolean }, Answer>(
  options: Given,
  specOn: Prepared,
  answerOf: (service: Service, id: string, options: Given) => Promise<Answer>,
): Promise<Answer> {
  return onDevice(options, (engine) =>
    withLocalService({ dataDir: options.data, engine }, async (service) =>
      answerOf(service, (await service.searches.submit(await specOn(service), { reuse: true })).search.id, options),
    ),
  );
}

export function factorHere(options: FactorSearch & Options): Promise<Factor[]> {
  checkOptions(options, [...SEARCH_OPTIONS, ...OPTIONS]);
  return searchHere(options, prepareSearch(options), factorsOf);
}

export function pminus1Here(options: Pminus1Search & Options): Promise<Factor[]> {
  checkOptions(options, [...PMINUS1_OPTIONS, ...OPTIONS]);
  return searchHere({ ...options, forSteps: true }, preparePminus1(options), factorsOf);
}

export async function prpHere(options: PrpSearch & Options): Promise<Test[]> {
  checkOptions(options, [...PRP_OPTIONS, ...OPTIONS]);
  const prepared = preparePrp(options);
  if (options.cofactor && options.data === undefined)
    throw new InputError("cofactor needs a ledger that holds the known factors: give the option data");
  await makeProofFolder(options);
  return searchHere({ ...options, forSteps: true }, prepared, testsOf);
}

export function verifyHere(proof: Proof, options: Options = {}): Promise<Test> {
  checkOptions(options, OPTIONS);
  return searchHere({ ...options, forSteps: true }, (service) => verifySpecOn(service, proof), verdictOf);
}

export function perfectHere(options: Hunt & Options): Promise<PerfectNumber[]> {
  checkOptions(options, ["exponents", ...OPTIONS]);
  return searchHere(options, prepareHunt(options), perfectNumbersOf);
}
