/** A verifier's thread: examines the results that it is sent, one at a time. */
import { kindOf } from "@mfleet/searches";
import { unpackFactors } from "../ledger/stores/packed-factors.ts";
import { type Examination, examine } from "./verifier.ts";
import type { Case } from "./verifier-threads.ts";

export default async function examineAll(cases: readonly Case[]): Promise<Examination[]> {
  const examinations: Examination[] = [];
  for (const { kind, unit, outcome, known } of cases) {
    examinations.push(await examine(kindOf(kind), unit, outcome, (range) => unpackFactors(known, range)));
  }
  return examinations;
}
