/** The ways to read a search: its rows, its survivors, and GIMPS's files. */
import { appendFile } from "node:fs/promises";
import type { Service, Text } from "@mfleet/client";
import { ResultsWriter } from "@mfleet/feeder/results-writer";
import { formOf, InputError } from "@mfleet/math";
import type { SearchView } from "@mfleet/protocol";
import type { Command } from "../../command.ts";
import { refusePath } from "../../input.ts";
import { setting } from "../../options/common.ts";
import type { SearchOptions } from "../../options/ledger.ts";
import { FORMATS, printPages } from "../../output/rows.ts";
import { write } from "../../output/stdout.ts";
import { notice } from "../../output/terminal.ts";
import { addHandOffOptions, checkHandOffOptions, type HandOffOptions, isWorkFormat, printHandOff } from "./hand-off.ts";
import { checkProofDir, writeProofs } from "./proofs.ts";
import { printResults } from "./results.ts";
import { pauseForChecks, runSearch, type SearchSteps } from "./run-search.ts";

/** For another program's lock, where the lines are safe in a ledger and the user has asked to stop. */
const PATIENCE_AT_STOP_MS = 5000;

const WHY_NO_LINES: Record<string, string> = { prp: "no test is finished and verified", pminus1: "no run is finished" };

export interface ReportOptions extends Omit<HandOffOptions, "format"> {
  readonly format: HandOffOptions["format"] | "gimps";
  readonly survivors?: boolean;
  readonly results?: string;
  readonly user?: string;
  readonly computer?: string;
  readonly proof?: string;
}

/** For a command that already has `--format`. */
export function addReportOptions(command: Command): Command {
  addResultLineOptions(command).option("--survivors", "print the exponents with no factor in this search");
  return addHandOffOptions(command, ["gimps"]);
}

/** The part of those that a search with no survivors takes. */
export function addResultLineOptions(command: Command): Command {
  command.options.find(({ long }) => long === "--format")?.choices([...FORMATS, "gimps"]);
  return command
    .option("--results <file>", "also add GIMPS result lines, as --format gimps prints them, to this file")
    .addOption(setting("--user <name>", "the PrimeNet user in result lines"))
    .addOption(setting("--computer <name>", "the computer in result lines"));
}

/** Refuses now what would otherwise fail after all the work. */
export async function checkReportOptions(options: ReportOptions, spec: object): Promise<void> {
  const { format, survivors, results, user, computer, proof } = options;
  if (proof && !("kind" in spec && (spec.kind === "prp" || spec.kind === "verify")))
    throw new InputError("--proof is for a search of PRP tests");
  if (proof) await checkProofDir(proof);
  if (survivors && format === "gimps") throw new InputError("--survivors has no gimps format: use worktodo or prp");
  checkHandOffOptions(options);
  if (format !== "gimps" && !results && !isWorkFormat(format)) return;
  const { MAX_REPORTER_LENGTH, requireMersenne } = await import("@mfleet/gimps");
  requireMersenne(formOf(spec));
  if (format !== "gimps" && !results) return;
  for (const [flag, name] of Object.entries({ user, computer })) {
    if (name && name.length > MAX_REPORTER_LENGTH)
      throw new InputError(`--${flag}: GIMPS allows ${MAX_REPORTER_LENGTH} characters`);
  }
  if (results) await appendFile(results, "").catch(refusePath("write", results));
}

async function printText(chunks: Text, whyEmpty: string): Promise<void> {
  let isEmpty = true;
  for await (const chunk of chunks) {
    isEmpty &&= chunk.length === 0;
    await write(chunk);
  }
  if (isEmpty) notice(`No lines: ${whyEmpty}`);
}

const writerOf = ({ results }: ReportOptions): ResultsWriter | undefined =>
  results ? new ResultsWriter(results, notice) : undefined;

export async function report(
  service: Service,
  search: SearchView,
  options: ReportOptions,
  writer = writerOf(options),
): Promise<void> {
  const { id } = search;
  const { format, survivors, nextBits, user, computer } = options;
  if (writer || survivors || format === "gimps" || isWorkFormat(format)) await service.settle(id);
  // First, as a reader of standard output may leave early.
  await writer?.finish(service.searches.resultsFile(id, { user, computer }));
  if (options.proof) await writeProofs(service, search, options.proof);
  if (format === "gimps") {
    const whyEmpty = WHY_NO_LINES[search.kind] ?? "no bit level was searched and checked";
    return printText(service.searches.resultsFile(id, { user, computer }), whyEmpty);
  }
  if (isWorkFormat(format)) return printHandOff(service, id, { format, nextBits });
  if (survivors) return printPages(format, ["exponent"], service.searches.pages(id, "survivors"));
  return printResults(service, search, format);
}

/** The result of an assignment goes out as soon as it is ready, and at an interruption. */
function handingIn(
  options: Omit<SearchOptions, "format"> & ReportOptions,
  writer: ResultsWriter | undefined,
): SearchSteps {
  const { format, user, computer } = options;
  const reporter = { user, computer };
  return {
    accompany:
      writer && ((service, { id }, ended) => writer.follow(() => service.searches.resultsFile(id, reporter), ended)),
    async suspend(service, { id, kind }, isHere) {
      if (!writer && format !== "gimps") return;
      if (isHere) await pauseForChecks(service, id);
      await service.settle(id);
      await writer?.finish(service.searches.resultsFile(id, reporter), PATIENCE_AT_STOP_MS);
      if (format !== "gimps") return;
      await printText(service.searches.resultsFile(id, reporter), WHY_NO_LINES[kind] ?? "no assignment is finished");
    },
  };
}

/** Runs a search, and prints it as the options ask. With `handsInEarly`, result lines go out as they become ready. */
export async function runAndReport(
  input: object,
  options: Omit<SearchOptions, "format"> & ReportOptions,
  { handsInEarly, ...steps }: SearchSteps & { handsInEarly?: boolean } = {},
): Promise<void> {
  const later = (["results", "survivors", "proof"] as const).find((name) => options[name]);
  if (options.detach && later)
    throw new InputError(`--detach prints only the id: give --${later} to mfleet results later`);
  await checkReportOptions(options.dryRun ? { ...options, results: undefined, proof: undefined } : options, input);
  const writer = writerOf(options);
  const present: SearchSteps["present"] = (service, search) => report(service, search, options, writer);
  await runSearch(
    input,
    { ...options, format: FORMATS.find((name) => name === options.format) ?? "table" },
    { ...steps, ...(handsInEarly && handingIn(options, writer)), present },
  );
}
