/** Searches whose answers were computed with PARI/GP and GMP. */
import { createHash } from "node:crypto";

/** The SHA-256 of rows joined by newlines. */
export const digestOf = (rows: readonly string[]): string => createHash("sha256").update(rows.join("\n")).digest("hex");

export const MAIN_JOB = {
  command: "factor 138000000..138010000 --bits 1..48",
  spec: { kind: "factor", exponents: { from: "138000000", to: "138010000" }, bits: { from: 1, to: 48 } },
  count: 259,
  digest: "8d16fef64254fb44a3a64ee98bd377fb52d29eb5d3252fc9b2613f56317150d9",
};

/** Years of work for any device. */
export const ENDLESS_JOB = {
  command: "factor 66362159 --bits 90..95",
  spec: { kind: "factor", exponents: { from: "66362159", to: "66362159" }, bits: { from: 90, to: 95 } },
};

/** For a process that has endless work while its test waits for something else, so that other tests get the processor. */
export const LIGHT_DUTY = ["--duty", "20"];
