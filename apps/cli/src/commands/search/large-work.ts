/** `factor --worktodo --prp`: the work file's PRP and P-1 lines, which come after its trial factoring. */
import { Readable } from "node:stream";
import type { Service } from "@mfleet/client";
import { ResultsWriter } from "@mfleet/feeder/results-writer";
import type { LargeJob } from "@mfleet/gimps";
import { InputError, MERSENNE } from "@mfleet/math";
import { Option } from "commander";
import { nameOfInput } from "../../input.ts";
import type { SearchOptions } from "../../options/ledger.ts";
import { write } from "../../output/stdout.ts";
import { clearProgress, notice } from "../../output/terminal.ts";
import { withSearchService } from "../../service.ts";
import { untilStopped } from "../../signals.ts";
import { tell } from "./gimps-files.ts";
import type { ReportOptions } from "./reports.ts";
import { showSearch } from "./run-search.ts";

/** Between two looks at the lines behind the first. */
const LOOK_MS = 1000;

type Options = Omit<SearchOptions, "format"> & ReportOptions;

export const prpOption = (): Option =>
  new Option("--prp", "also do the PRP=, PRPDC=, Pfactor= and Pminus1= lines, which may take days each");

/** Parts a work file into its PRP and P-1 jobs, and the rest if that may hold trial factoring. Lines keep their numbers. */
export async function partWorkFile(path: string, bytes: Buffer): Promise<{ jobs: LargeJob[]; rest?: Buffer }> {
  const { readLargeLine, readWorkLine, streamLines } = await import("@mfleet/gimps");
  const [jobs, rest, leftAlone]: [LargeJob[], string[], string[]] = [[], [], []];
  const unread: string[] = [];
  let hasFactoring = false;
  for await (const lines of streamLines(Readable.from([bytes]))) {
    for (const { line, content } of lines) {
      const type = attempt(() => readWorkLine(content, MERSENNE).type);
      // A damaged line is for the reader of Factor= lines to refuse.
      hasFactoring ||= type === "job" || type instanceof InputError;
      const job = type === "other work" ? attempt(() => readLargeLine(content)) : undefined;
      if (job instanceof InputError) leftAlone.push(`Left line ${line} alone: ${job.message}.`);
      else if (job) jobs.push(job);
      else rest[line - 1] = content;
      if (!job && type !== "comment") unread.push(`Left line ${line} alone, which is no work that mfleet does.`);
    }
  }
  tell(path, hasFactoring ? leftAlone : [...leftAlone, ...unread]);
  if (!hasFactoring && jobs.length === 0)
    throw new InputError(`${nameOfInput(path)}: it has no line that mfleet can do`);
  return { jobs, ...(hasFactoring && { rest: Buffer.from(rest.join("\n")) }) };
}

function attempt<T>(read: () => T): T | InputError {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
}

export async function runLargeJobs(path: string, jobs: readonly LargeJob[], options: Options): Promise<void> {
  if (jobs.length === 0) return;
  const { LargeLines } = await import("@mfleet/feeder/large-lines");
  const { results, format, user, computer, priority, proof: proofDir } = options;
  async function handIn(line: string): Promise<true> {
    if (results) await new ResultsWriter(results, notice).finish(Readable.from([`${line}\n`]));
    if (format === "gimps") await write(`${line}\n`);
    return true;
  }

  async function run(service: Service, stop: AbortSignal): Promise<void> {
    const name = nameOfInput(path);
    const lines = new LargeLines(service, { name, user, computer, priority, proofDir, handIn, tell: notice });
    await lines.setJobs(jobs);
    while (lines.count > 0) {
      if (stop.aborted) throw new Error("interrupted with lines left; the same command carries on");
      const front = (await lines.advance()) ? undefined : lines.front;
      if (!front) continue;
      const pause = new AbortController();
      const timer = setTimeout(() => pause.abort(), LOOK_MS);
      await service
        .follow(front.id, showSearch, AbortSignal.any([stop, pause.signal]))
        .catch((error) => stop.aborted || pause.signal.aborted || Promise.reject(error))
        .finally(() => clearTimeout(timer));
    }
    if (lines.obstacles.length > 0) throw new Error("some lines are not done; the same command tries them again");
  }
  await withSearchService({ ...options, forSteps: true }, (service) =>
    untilStopped((stop) => run(service, stop)).finally(clearProgress),
  );
}
