/** Blocks of the map of factors, as they cross to a thread that has no ledger. */
import { compare, divisorOf, type Range } from "@mfleet/math";
import { contains, type Row } from "@mfleet/searches";
import { BlockCursor, unpack } from "../storage/packing.ts";

export type PackedFactors = readonly { readonly first: bigint; readonly bytes: Uint8Array }[];

/** By exponent and then by factor. */
export function unpackFactors(blocks: PackedFactors, exponents: Range): Row[] {
  const rows: Row[] = [];
  for (const { first, bytes } of blocks) {
    for (const cursor = new BlockCursor(bytes, 0); cursor.next(); ) {
      const p = first + BigInt(cursor.key);
      if (!contains(exponents, p)) continue;
      const ks = unpack(cursor).filter((_, index) => index % 2 === 0);
      for (const k of ks.sort(compare)) rows.push([p, divisorOf({ p, k })]);
    }
  }
  return rows;
}
