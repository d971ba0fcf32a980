/** What a hunt here and one on a coordinator share. */
import type { Service } from "@mfleet/client";
import { parseInput, SearchSpec } from "@mfleet/protocol";
import { jsonOf } from "./input.ts";
import { rowsOf } from "./search.ts";
import type { CallOptions, Hunt, PerfectNumber, SearchStatus } from "./types.ts";

export function huntSpecOf({ exponents }: Hunt): SearchSpec {
  return parseInput(SearchSpec, jsonOf({ kind: "perfect", exponents }));
}

export const perfectNumbersOf = (
  service: Service,
  id: string,
  options: CallOptions<SearchStatus>,
): Promise<PerfectNumber[]> =>
  rowsOf(service, id, options, "digits", ([p = "", digits]) => ({ exponent: BigInt(p), digits: Number(digits) }));
