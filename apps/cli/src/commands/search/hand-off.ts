/** Printing the open exponents of a search or a range as work lines. */

import type { Service } from "@mfleet/client";
import { FACTOR_BITS, InputError, type Range } from "@mfleet/math";
import type { Command } from "../../command.ts";
import { parsedOption, wholeNumber } from "../../options/common.ts";
import type { FormOptions } from "../../options/form.ts";
import { FORMATS, type Format } from "../../output/rows.ts";
import { write } from "../../output/stdout.ts";
import { notice } from "../../output/terminal.ts";

const WORK_TYPES = { worktodo: "factor", prp: "prp", pminus1: "pminus1" } as const;
type WorkFormat = keyof typeof WORK_TYPES;

export interface HandOffOptions {
  readonly format: Format | WorkFormat;
  readonly nextBits?: number;
}

export const isWorkFormat = (format: string): format is WorkFormat => format in WORK_TYPES;

/** For a command that already has `--format`. */
export function addHandOffOptions(command: Command, otherFormats: readonly string[] = []): Command {
  command.options
    .find(({ long }) => long === "--format")
    ?.choices([...FORMATS, ...otherFormats, ...Object.keys(WORK_TYPES)]);
  const description = "the level that --format worktodo goes to; by default the next";
  return command.addOption(parsedOption("--next-bits <bits>", description, wholeNumber(2, FACTOR_BITS)));
}

export function checkHandOffOptions({ format, nextBits }: { format: string; nextBits?: number }): void {
  if (nextBits && format !== "worktodo") throw new InputError("--next-bits needs --format worktodo");
}

export async function printHandOff(
  service: Service,
  source: string | Range,
  { format, nextBits, form }: HandOffOptions & FormOptions & { format: WorkFormat },
): Promise<void> {
  const file = service.exponents.handOff(source, { type: WORK_TYPES[format], bits: nextBits, form });
  let step = await file.next();
  for (; !step.done; step = await file.next()) if (step.value) await write(step.value);
  for (const line of step.value.notices) notice(line);
}
