/** What a hunt here and one on a coordinator share. */
import type { Service } from "@mfleet/client";
import { type Prepared, prepareOn, rowsOf } from "./search.ts";
import type { CallOptions, Hunt, PerfectNumber, SearchStatus } from "./types.ts";

export const prepareHunt = ({ exponents }: Hunt): Prepared => prepareOn(exponents, { kind: "perfect" });

export const perfectNumbersOf = (
  service: Service,
  id: string,
  options: CallOptions<SearchStatus>,
): Promise<PerfectNumber[]> =>
  rowsOf(service, id, options, "digits", ([p = "", digits]) => ({ exponent: BigInt(p), digits: Number(digits) }));
