/**
 * The statements about a stretch of exponents, as one small number for each exponent. Most exponents have the same
 * *pattern* of statements as many others, so each different pattern is unpacked once.
 */
import type { Range } from "@mfleet/math";
import { type Statements, valuesOfStatements } from "../ledger/statements.ts";
import { type Payload, unpack } from "../ledger/storage/packing.ts";
import { MAX_CLUSTER_WIDTH } from "../ledger/stores/clusters.ts";
import type { FormStores } from "../ledger/stores/form-stores.ts";

const NO_STATEMENTS = 0;
export const IS_FACTORED = 1;
/** With its length, this many bytes fit a double. */
const BYTES_IN_A_KEY = 6;

/** For each number of the latest stretch, its place among that stretch's patterns. */
export const patternIds = new Uint32Array(Number(MAX_CLUSTER_WIDTH));

function keyOf({ bytes, start, end }: Payload): number | string {
  if (end - start > BYTES_IN_A_KEY)
    return Buffer.from(bytes.buffer, bytes.byteOffset + start, end - start).toString("latin1");
  let key = 1;
  for (let index = start; index < end; index++) key = 256 * key + (bytes[index] as number);
  return key;
}

/** Fills `patternIds`, and gives the patterns that they stand for, without the bounds of P-1, which would set many apart. */
export function readPatterns(stores: FormStores, span: Range): Statements[] {
  const width = Number(span.to - span.from) + 1;
  const patterns: Statements[] = [[], []];
  const [ofBytes, ofMeaning] = [new Map<number | string, number>(), new Map([["", NO_STATEMENTS]])];
  const read = stores.statements.reader();

  function learn(payload: Payload): number {
    const statements = read(unpack(payload)).map((each) =>
      each.type === "pminus1" ? { ...each, low: 0n, high: 0n } : each,
    );
    const meaning = valuesOfStatements(statements).join();
    const id = ofMeaning.get(meaning) ?? patterns.push(statements) - 1;
    ofMeaning.set(meaning, id);
    ofBytes.set(keyOf(payload), id);
    return id;
  }

  patternIds.fill(NO_STATEMENTS, 0, width);
  for (const cursor of stores.statements.map.cursors(span)) {
    while (cursor.next() && cursor.key < width)
      if (cursor.key >= 0) patternIds[cursor.key] = ofBytes.get(keyOf(cursor)) ?? learn(cursor);
  }
  for (const cursor of stores.factors.map.cursors(span)) {
    while (cursor.next() && cursor.key < width) if (cursor.key >= 0) patternIds[cursor.key] = IS_FACTORED;
  }
  return patterns;
}
