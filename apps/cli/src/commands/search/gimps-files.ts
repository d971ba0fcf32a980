/** The files that GIMPS users bring. */

import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import type { Service } from "@mfleet/client";
import type { ImportTally, KnownFactorFormat } from "@mfleet/gimps";
import { type Form, InputError } from "@mfleet/math";
import { Option } from "commander";
import { nameOfInput, openInput } from "../../input.ts";
import { notice } from "../../output/terminal.ts";
import type { SearchSteps } from "./run-search.ts";

export function knownFormatOption(): Option {
  const description = "what two columns with no header are; mersenne.ca's files are p,k";
  return new Option("--known-format <columns>", description).choices(["p,q", "p,k"]);
}

/** For `catch`: makes a refusal say which file it is about. */
export const refuseFile =
  (path: string) =>
  (error: unknown): never => {
    const isAboutContent = error instanceof InputError && !error.message.startsWith("cannot read");
    throw isAboutContent ? new InputError(`${nameOfInput(path)}: ${error.message}`) : error;
  };

export function tell(path: string, notices: readonly string[]): void {
  for (const line of notices) notice(`${nameOfInput(path)}: ${line}`);
}

export interface AssumeOptions {
  readonly assumeLowerLevels?: boolean;
}

export const assumeOption = (): Option =>
  new Option("--assume-lower-levels", "take the levels below each line as searched, though it has no assignment id");

/** Its lines go to the ledger, which gives the fields of a search. */
export function workFileStep(path: string, bytes: Buffer, form: Form): SearchSteps["complete"] {
  let hasTold = false;
  return async (service) => {
    const { source, notices } = await service.searches
      .takeWorkFile(Readable.from([bytes]), form)
      .catch(refuseFile(path));
    if (!hasTold) tell(path, notices);
    hasTold = true;
    return { ...source, notices };
  };
}

/** `digest` is that of the file, and of the options by which it was read. */
export type Import = (
  service: Service,
) => Promise<ImportTally & Awaited<ReturnType<Service["sources"]["import"]>> & { digest: string }>;

/** Opens a file to import. Each line that is not taken is named or counted on standard error. */
export async function openImport(
  path: string,
  form: Form,
  { knownFormat, assumeLowerLevels }: AssumeOptions & { readonly knownFormat?: KnownFactorFormat },
): Promise<Import> {
  const [{ ImportReader }, bytes] = await Promise.all([import("@mfleet/gimps"), openInput(path)]);
  const reader = new ImportReader({
    form,
    format: knownFormat,
    assumeLowerLevels,
    formatOption: "--known-format",
    onRejected: ({ line, reason }) => tell(path, [`line ${line}: ${reason}`]),
  });
  const hash = createHash("sha256").update(`${knownFormat} ${assumeLowerLevels}\n`);
  async function* hashed(): AsyncGenerator<Uint8Array> {
    for await (const chunk of bytes) {
      hash.update(chunk);
      yield chunk;
    }
  }
  async function run(service: Service): ReturnType<Import> {
    const quarantined = new Set((await service.workers.list()).filter(({ reason }) => reason).map(({ id }) => id));
    const imported = await service.sources.import(reader.readAll(hashed()), { form, name: nameOfInput(path) });
    // A factor that lies in finished work shows that its worker missed it.
    for (const { id, name, state, reason } of imported.added > 0 ? await service.workers.list() : []) {
      if (state === "quarantined" && !quarantined.has(id))
        notice(`Worker ${name} is in quarantine, and its work is open again: it ${reason}`);
    }
    const tally = reader.finish();
    tell(path, tally.notices);
    if (tally.rejectedCount > 0 && Object.values(tally.taken).every((count) => count === 0)) {
      throw new InputError("no line holds a true factor or a result");
    }
    return { ...tally, ...imported, digest: hash.digest("hex") };
  }
  return (service) => run(service).catch(refuseFile(path));
}
