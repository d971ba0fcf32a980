import type { KnownFactorFormat } from "@mfleet/gimps";
import { FACTOR_BITS, type Form, InputError, parseRange, type Range } from "@mfleet/math";
import { Option } from "commander";
import { Command } from "../command.ts";
import { readInput, refuseResultsAmong } from "../input.ts";
import { parsedOption } from "../options/common.ts";
import { chooseForm, type Exponents, type FormOptions, formOption } from "../options/form.ts";
import { addSearchOptions, type SearchOptions } from "../options/ledger.ts";
import { notice } from "../output/terminal.ts";
import { requireLedger } from "../service.ts";
import { addExponents, type ListOptions, readExponents } from "./search/exponent-list.ts";
import { type AssumeOptions, assumeOption, knownFormatOption, openImport, workFileStep } from "./search/gimps-files.ts";
import { partWorkFile, prpOption, runLargeJobs } from "./search/large-work.ts";
import { proofOption } from "./search/proofs.ts";
import { addReportOptions, checkReportOptions, type ReportOptions, runAndReport } from "./search/reports.ts";

interface FactorOptions extends Omit<SearchOptions, "format">, ReportOptions, FormOptions, AssumeOptions, ListOptions {
  readonly bits?: { from: number; to: number };
  readonly k?: Range;
  readonly worktodo?: string;
  readonly prp?: boolean;
  readonly stopAfter: string;
  readonly knownFactors?: string;
  readonly knownFormat?: KnownFactorFormat;
  readonly skipFactored?: boolean;
  readonly skipSearched?: boolean;
}

export function parseBits(text: string): FactorOptions["bits"] {
  // The ways in which GIMPS's files write a pair of levels.
  if (/^\d+[,:-]\d+$/.test(text)) throw new InputError(`write the range as ${text.replace(/\D/, "..")}`);
  const { from, to } = parseRange(text);
  if (to > FACTOR_BITS) throw new InputError(`${to} is past the limit of ${FACTOR_BITS} bits`);
  return { from: Number(from), to: Number(to) };
}

function checkCombination(given: readonly Exponents[], options: FactorOptions): void {
  const { bits, k, file, worktodo, knownFactors, results, format, nextBits } = options;
  const exponents = given.length > 0 || file;
  if (worktodo && exponents) throw new InputError("give exponents or --worktodo, not both");
  if (!worktodo && !exponents)
    throw new InputError("give an exponent or a range of them, --file FILE or --worktodo FILE");
  if (exponents && !bits && !k) throw new InputError("say how deep to search: --bits LO..HI or --k A..B");
  if (k && (results || format === "gimps"))
    throw new InputError("GIMPS result lines are for whole bit levels: use --bits, not --k");
  if (bits && nextBits && nextBits <= bits.to)
    throw new InputError(`--next-bits must be above ${bits.to}, where this search ends`);
  refuseResultsAmong([worktodo, knownFactors], results);
  if (file === "-" && knownFactors === "-") throw new InputError("only one file can be standard input");
  if (options.knownFormat && !knownFactors) throw new InputError("--known-format needs --known-factors FILE");
  if (options.assumeLowerLevels && !worktodo && !knownFactors)
    throw new InputError("--assume-lower-levels needs --worktodo FILE or --known-factors FILE");
  if (options.prp && !worktodo) throw new InputError("--prp is for the lines of --worktodo FILE; or see mfleet prp");
  if (options.prp && !results && format !== "gimps")
    throw new InputError("--prp gives GIMPS result lines: add --results FILE or --format gimps");
  if (options.prp) requireLedger(options, "--prp needs a ledger, which keeps a test's progress");
  if (options.proof && !options.prp) throw new InputError("--proof needs --prp");
  if (options.skipSearched) requireLedger(options, "--skip-searched needs a ledger");
  if (options.skipFactored && !knownFactors)
    requireLedger(options, "--skip-factored needs --known-factors or a ledger");
}

type Searched = Partial<Awaited<ReturnType<typeof readExponents>>>;

async function trialFactor({ exponents, complete }: Searched, form: Form, options: FactorOptions): Promise<void> {
  const { bits, k, worktodo, stopAfter, knownFactors, skipSearched } = options;
  const importKnown = knownFactors ? await openImport(knownFactors, form, options) : undefined;
  if (options.dryRun && importKnown && (options.data || options.server))
    notice(`A dry run imports nothing, so the estimate may not allow for ${knownFactors}`);
  const skipKnown = options.skipFactored || importKnown !== undefined;
  const spec = {
    kind: "factor",
    form: form.name,
    exponents,
    bits,
    k,
    stopAfter,
    skipKnown,
    skipSearched,
    // A file that has gained or lost a line is a new search, and must not do the other lines again.
    carryOver: worktodo && (options.data || options.server) ? true : undefined,
    assumeLowerLevels: worktodo ? options.assumeLowerLevels : undefined,
  };
  await runAndReport(spec, options, { handsInEarly: Boolean(worktodo), complete, prepare: importKnown });
}

async function factor(given: readonly Exponents[], options: FactorOptions): Promise<void> {
  const form = chooseForm(options, given);
  checkCombination(given, options);
  const { worktodo, prp } = options;
  if (!worktodo) return trialFactor(await readExponents(given, options, form), form, options);
  const bytes = await readInput(worktodo);
  if (prp) await checkReportOptions(options, { kind: "prp", form: form.name });
  const { jobs, rest } = prp ? await partWorkFile(worktodo, bytes) : { jobs: [], rest: bytes };
  const onDevices = { ...options, forSteps: jobs.length > 0, proof: undefined };
  if (rest) await trialFactor({ complete: workFileStep(worktodo, rest, form) }, form, onDevices);
  await runLargeJobs(worktodo, jobs, options);
}

export function factorCommand(): Command {
  const command = addExponents(new Command("factor"))
    .description("Find the prime factors q = 2kp + 1 of 2^p - 1, or of (2^p + 1) / 3, by trial factoring")
    .addOption(parsedOption("--bits <lo..hi>", "search 2^lo < q < 2^hi", parseBits).conflicts(["k", "worktodo"]))
    .addOption(parsedOption("--k <a..b>", "search these k, both ends included", parseRange).conflicts("worktodo"))
    .addOption(formOption())
    .option("--worktodo <file>", "search the Factor= lines of a GIMPS work file; - is standard input")
    .addOption(prpOption().conflicts(["detach", "dryRun", "idempotencyKey", "knownFactors"]))
    .addOption(proofOption())
    .addOption(
      new Option("--stop-after <what>", "leave an exponent after its first factor, or after that factor's bit level")
        .choices(["never", "level", "factor"])
        .default("never"),
    )
    .option("--known-factors <file>", "verify and import these factors, and skip their exponents")
    .addOption(knownFormatOption())
    .addOption(assumeOption())
    .option("--skip-factored", "skip exponents that already have a factor in the ledger")
    .option("--skip-searched", "take what the ledger has already searched from the ledger");
  return addReportOptions(addSearchOptions(command))
    .examples({
      "factor 138000000..138010000 --bits 1..48": "Every factor below 2^48, for each prime exponent in the range",
      "factor M66362159 --bits 60..66 --data runs": "One exponent, deep; the same command resumes it",
      "factor 1e6..1001000 --k 1..1e4 --survivors": "The exponents with no factor in the range",
      "factor --file open.csv --k 1..1e6": "The exponents of a file, such as range --open prints",
      "factor 14e6..14.02e6 --k 1..1e4 --form wagstaff": "Factors of Wagstaff numbers",
      "factor --worktodo worktodo.txt --stop-after level --results results.json.txt --user ME": "GIMPS assignments",
      "factor 1e8..1.001e8 --bits 1..60 --server http://rig1:8080 --detach": "Leave it to a fleet",
    })
    .action(factor);
}
