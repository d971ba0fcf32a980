/**
 * The reports of a stretch of exponents, as one small number for each. Most exponents share their report with many others,
 * so each different one is unpacked once.
 */
import type { Range } from "@mfleet/math";
import type { Holdings } from "../ledger/holdings.ts";
import { type Report, valuesOfReport } from "../ledger/report.ts";
import { type Payload, unpack } from "../ledger/storage/packing.ts";
import { MAX_CLUSTER_WIDTH } from "../ledger/stores/clusters.ts";

export const NO_REPORT = 0;
export const IS_FACTORED = 1;
/** With its length, this many bytes fit a double. */
const BYTES_IN_A_KEY = 6;

/** For each number of the latest stretch, its place among that stretch's reports. */
export const briefs = new Uint32Array(Number(MAX_CLUSTER_WIDTH));

function keyOf({ bytes, start, end }: Payload): number | string {
  if (end - start > BYTES_IN_A_KEY)
    return Buffer.from(bytes.buffer, bytes.byteOffset + start, end - start).toString("latin1");
  let key = 1;
  for (let index = start; index < end; index++) key = 256 * key + (bytes[index] as number);
  return key;
}

/** Fills `briefs`, and gives the reports that they stand for, without the bounds of P-1, which would set many apart. */
export function readBriefs(held: Holdings, span: Range): Report[] {
  const width = Number(span.to - span.from) + 1;
  const reports: Report[] = [[], []];
  const [ofBytes, ofMeaning] = [new Map<number | string, number>(), new Map([["", NO_REPORT]])];
  const read = held.reports.reader();

  function learn(payload: Payload): number {
    const report = read(unpack(payload)).map((each) =>
      each.type === "pminus1" ? { ...each, low: 0n, high: 0n } : each,
    );
    const meaning = valuesOfReport(report).join();
    const brief = ofMeaning.get(meaning) ?? reports.push(report) - 1;
    ofMeaning.set(meaning, brief);
    ofBytes.set(keyOf(payload), brief);
    return brief;
  }

  briefs.fill(NO_REPORT, 0, width);
  for (const cursor of held.reports.shelf.cursors(span)) {
    while (cursor.next() && cursor.key < width)
      if (cursor.key >= 0) briefs[cursor.key] = ofBytes.get(keyOf(cursor)) ?? learn(cursor);
  }
  for (const cursor of held.factors.shelf.cursors(span)) {
    while (cursor.next() && cursor.key < width) if (cursor.key >= 0) briefs[cursor.key] = IS_FACTORED;
  }
  return reports;
}
