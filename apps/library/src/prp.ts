/** What PRP tests and verifications here and on a coordinator share. */
import { mkdir, open } from "node:fs/promises";
import { Readable } from "node:stream";
import type { Service } from "@mfleet/client";
import { saveProofs } from "@mfleet/feeder/proof-folder";
import { assert, InputError } from "@mfleet/math";
import { PrpResult, parseInput, SearchSpec } from "@mfleet/protocol";
import { type Prepared, prepareOn, rowsOf } from "./search.ts";
import type { CallOptions, Proof, PrpSearch, SearchStatus, Test } from "./types.ts";

export const PRP_OPTIONS = ["exponents", "cofactor", "power", "proof"];

export const preparePrp = ({ exponents, cofactor, power }: PrpSearch): Prepared =>
  prepareOn(exponents, { kind: "prp", cofactor: cofactor || undefined, power });

const refuse =
  (action: string) =>
  (error: Error): never => {
    throw new InputError(`cannot ${action}: ${error.message}`);
  };

/** Refuses now what would otherwise fail after all the work. */
export async function makeProofFolder({ proof }: PrpSearch): Promise<void> {
  if (proof !== undefined) await mkdir(proof, { recursive: true }).catch(refuse("write the proofs"));
}

export async function verifySpecOn(service: Service, proof: Proof): Promise<SearchSpec> {
  const file = proof instanceof Uint8Array ? undefined : await open(proof).catch(refuse("read the proof"));
  try {
    const { source } = await service.proofs.upload(file?.createReadStream() ?? Readable.from([proof]));
    return parseInput(SearchSpec, { kind: "verify", ...source });
  } finally {
    await file?.close();
  }
}

export async function testsOf(
  service: Service,
  id: string,
  options: CallOptions<SearchStatus> & Pick<PrpSearch, "proof">,
): Promise<Test[]> {
  const tests = await rowsOf(service, id, options, "result", ([p = "", result, res64 = ""]) => ({
    ...{ exponent: BigInt(p), res64 },
    result: PrpResult.parse(result),
  }));
  if (options.proof !== undefined) await saveProofs(service, await service.searches.get(id), options.proof);
  return tests;
}

export async function verdictOf(service: Service, id: string, options: CallOptions<SearchStatus>): Promise<Test> {
  const [test] = await testsOf(service, id, options);
  assert(test, "a verification that is done has its row");
  return test;
}
