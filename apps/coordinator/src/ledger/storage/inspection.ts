/** Looks a ledger over for damage, and throws a DamageError at the first. It changes nothing. */
import { divides, divisorOf, FORMS, MERSENNE } from "@mfleet/math";
import { StorageError } from "../../errors.ts";
import { ALL_KEYS, BlockMap, tuplesOf } from "./block-map.ts";
import { check } from "./checksums.ts";
import type { Sql } from "./sql.ts";
import { checkSums } from "./table-sums.ts";

/** The first schema, which has no checksums. */
const UNSUMMED = 1;

/** What can be shown without checksums: that its factors divide, and that no search has lost a row. */
function inspectUnsummed(sql: Sql): void {
  const factors = `SELECT hex(exponent), hex(factor) FROM factors UNION ALL
    SELECT hex(key), hex(value) FROM results WHERE search IN (SELECT id FROM searches WHERE kind IN ('factor', 'divisors'))`;
  for (const pair of sql.stream<[string, string]>(factors)) {
    const [p = "", q = ""] = pair.map((hex) => Buffer.from(hex, "hex").toString());
    if (!/^\d+ \d+$/.test(`${p} ${q}`) || !divides(MERSENNE, BigInt(p), BigInt(q)))
      throw sql.markDamaged("it holds a false factor");
  }
  const short = sql.number(
    "SELECT id FROM searches WHERE rowCount <> (SELECT count(*) FROM results WHERE search = id)",
  );
  if (short) throw sql.markDamaged(`search ${short} has lost or gained a row`);
}

/** Every page, index and row, but for the bytes of blocks, which are checked whenever they are read. */
export function inspectRows(sql: Sql, version: number): void {
  const [[verdict = ""] = []] = [...sql.stream<[string]>("SELECT hex(integrity_check) FROM pragma_integrity_check(1)")];
  const finding = Buffer.from(verdict, "hex").toString();
  if (finding !== "ok")
    throw sql.markDamaged(`SQLite says "${finding.replace(/^\*\*\*.*\n/, "").replaceAll("\n", " ")}"`);
  try {
    if (version === UNSUMMED) inspectUnsummed(sql);
    else checkSums(sql);
  } catch (error) {
    // These queries fit their version of the schema, so one that SQLite refuses has met another.
    throw error instanceof StorageError ? error : sql.markDamaged("the definitions of its tables have changed");
  }
}

/** All of that, every block, and the arithmetic of every factor, as of one moment. Gives the number of factors. */
export function inspectWhole(sql: Sql, version: number): number {
  return sql.transaction(() => {
    inspectRows(sql, version);
    if (version === UNSUMMED) return sql.number("SELECT count(*) FROM factors");
    const blocks = "SELECT shelf, form, owner, first, checksum, bytes FROM blocks";
    for (const [shelf, form, owner, first, checksum, bytes] of sql.stream<
      [string, number, number, string, number, ArrayBuffer]
    >(blocks)) {
      check(sql, "blocks", { shelf, form, owner, first, checksum, bytes: new Uint8Array(bytes) });
    }
    const archive = "SELECT key, total, checksum, bytes FROM keyArchive";
    for (const [key, total, checksum, bytes] of sql.stream<[number, number, number, ArrayBuffer]>(archive))
      check(sql, "keyArchive", { key, total, checksum, bytes: new Uint8Array(bytes) });
    let count = 0;
    for (const form of Object.values(FORMS)) {
      for (const [p, values] of new BlockMap(sql, "factors", 0, form).entries(ALL_KEYS)) {
        for (const [k = 0n] of tuplesOf(values, 2)) {
          if (!divides(form, p, divisorOf({ p, k })))
            throw sql.markDamaged(`it holds a false factor of ${form.letter}${p}`);
          count++;
        }
      }
    }
    return count;
  });
}
