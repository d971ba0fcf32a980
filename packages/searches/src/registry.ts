import { pminus1 } from "./chains/pminus1/kind.ts";
import { prp, verify } from "./chains/prp/kinds.ts";
import { deepen } from "./factor/deepen.ts";
import { factor } from "./factor/factor.ts";
import { feed } from "./factor/feed.ts";
import { perfect } from "./hunt/perfect.ts";
import type { Kind } from "./kind.ts";
import { cycles } from "./numbers/cycles.ts";
import { divisors } from "./numbers/divisors.ts";

const KINDS = new Map<string, Kind>([
  ["factor", factor],
  ["deepen", deepen],
  ["feed", feed],
  ["divisors", divisors],
  ["cycles", cycles],
  ["perfect", perfect],
  ["pminus1", pminus1],
  ["prp", prp],
  ["verify", verify],
]);

export function kindOf(name: string): Kind {
  const kind = KINDS.get(name);
  if (!kind) throw new Error(`this version of mfleet has no kind of search named "${name}"`);
  return kind;
}
