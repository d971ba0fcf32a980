import { Readable } from "node:stream";
import type { Form } from "@mfleet/math";
import type { Fact } from "../facts.ts";
import { type ImportOptions, ImportReader } from "../reader.ts";

function wordsOf(fact: Fact): string {
  switch (fact.type) {
    case "factor":
      return `${fact.q}`;
    case "depth":
      return `${fact.isEcho ? "echo" : "to"} ${fact.toBits}`;
    case "assumed":
      return `assumed ${fact.bits}`;
    case "pminus1":
      return `P-1 ${fact.b1} ${fact.b2}`;
    case "test":
      return fact.isPrime ? "prime" : "composite";
  }
}

/** All that the reader makes of a text, or of chunks of bytes. `said` has each fact in a few words. */
export async function read(
  file: string | Uint8Array[],
  format?: ImportOptions["format"],
  form?: Form,
  options?: Partial<ImportOptions>,
): Promise<{ said: string[]; facts: Fact[]; rejected: string[]; notices: string[] }> {
  const [facts, rejected]: [Fact[], string[]] = [[], []];
  const onRejected: ImportOptions["onRejected"] = ({ line, reason }) => rejected.push(`${line}: ${reason}`);
  const reader = new ImportReader({ form, format, formatOption: "--known-format", onRejected, ...options });
  const chunks = typeof file === "string" ? [Buffer.from(file)] : file;
  for await (const batch of reader.readAll(Readable.from(chunks))) facts.push(...batch);
  return { said: facts.map((fact) => `${fact.p} ${wordsOf(fact)}`), facts, rejected, notices: reader.finish().notices };
}
