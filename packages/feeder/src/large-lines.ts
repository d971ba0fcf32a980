/**
 * The PRP and P-1 lines of a work file. Each stage of a line is one search, under an idempotency key that is made from
 * the work itself. So a restart finds it again, and a line that only gains an assignment id loses nothing.
 *
 * The proof is saved, the result is handed in, and the line is finished, in that order. After a crash the same bytes
 * come again.
 */
import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type { Service } from "@mfleet/client";
import { answerTo, type Fact, type LargeJob } from "@mfleet/gimps";
import { MAX_PMINUS1_EXPONENT, MERSENNE } from "@mfleet/math";
import { hasEnded, parseInput, SearchSpec, type SearchView } from "@mfleet/protocol";
import { jsonOf, keyOfJob } from "./files/line-meanings.ts";
import { saveProof } from "./files/proof-folder.ts";

/** A test needs much disk, so there is one open for each worker, and no more than this. */
const MAX_OPEN = 32;
/** After a refusal, as for want of disk. */
const RETRY_MS = 60_000;
const OBSTACLES_SHOWN = 5;

export interface LargeLinesOptions {
  /** Of the work file, for the source of the factors on its lines. */
  readonly name: string;
  readonly user?: string | undefined;
  readonly computer?: string | undefined;
  readonly priority?: number | undefined;
  /** Without it the proofs stay in the ledger alone. */
  readonly proofDir?: string | undefined;
  tell(line: string): void;
  /** Gives false if it must be tried again. It must pass over a line that it has already. */
  handIn(resultLine: string): boolean | Promise<boolean>;
  /** Takes the job out of the work file, and gives false if it must be tried again. Its test's search is then deleted. */
  remove?(job: LargeJob): boolean;
}

interface Line {
  readonly job: LargeJob;
  stage: "pminus1" | "prp";
  search?: SearchView | undefined;
  hasProof?: boolean;
  isHandedIn?: boolean;
  /** The search that has been resumed if it was paused or had failed, which is done only once. */
  resumed?: string;
  obstacle?: { readonly text: string; readonly untilMs: number } | undefined;
}

/** A test that is past P-1's limit goes without it. */
const firstStageOf = ({ p, pminus1, isTested }: LargeJob): Line["stage"] =>
  pminus1 && !(isTested && p > MAX_PMINUS1_EXPONENT) ? "pminus1" : "prp";

function workOf({ job: { p, factors, pminus1 }, stage }: Line): object {
  const exponents = { from: p, to: p };
  return { kind: stage, exponents, ...(stage === "pminus1" ? pminus1 : factors.length > 0 && { cofactor: true }) };
}

function wordsOf(resultLine: string): string {
  const { worktype, status, factors, b1, b2 = b1, "known-factors": known } = JSON.parse(resultLine);
  if (worktype === "P-1")
    return `has ${factors ? `the factor ${factors.join(" and ")}` : `no ${known ? "new " : ""}factor`} by P-1 to ${b1} and ${b2}`;
  return `${known ? "has a cofactor that " : ""}is ${status === "P" ? "a probable prime" : "composite"}`;
}

export class LargeLines {
  readonly #service: Service;
  readonly #options: LargeLinesOptions;
  /** Those that are not finished, by key, in the file's order. */
  #lines = new Map<string, Line>();

  constructor(service: Service, options: LargeLinesOptions) {
    this.#service = service;
    this.#options = options;
  }

  /** The lines that can still be done. */
  get count(): number {
    return [...this.#lines.values()].filter(({ obstacle }) => !obstacle).length;
  }

  /** Sentences on the others. */
  get obstacles(): string[] {
    return [...this.#lines.values()].flatMap(({ obstacle }) => obstacle?.text ?? []).slice(0, OBSTACLES_SHOWN);
  }

  /** The first search that is under way. */
  get front(): SearchView | undefined {
    return [...this.#lines.values()].find(({ search }) => search && !hasEnded(search.state))?.search;
  }

  /** Takes the file as it now stands. The search of a line that has gone is only paused, as it may hold days of work. */
  async setJobs(jobs: readonly LargeJob[]): Promise<void> {
    const before = this.#lines;
    this.#lines = new Map(
      jobs.map((job) => [keyOfJob(job), before.get(keyOfJob(job)) ?? { job, stage: firstStageOf(job) }]),
    );
    for (const [key, { job, search }] of before) {
      if (this.#lines.has(key) || !search || hasEnded(search.state)) continue;
      try {
        await this.#service.searches.pause(search.id);
        this.#options.tell(`The line of M${job.p} has gone or changed, so search ${search.id} is paused`);
      } catch {
        // It has ended meanwhile.
      }
    }
  }

  /** Starts what there is room for, and hands in what is done. Gives whether a stage was finished. */
  async advance(): Promise<boolean> {
    if (this.#lines.size === 0) return false;
    const { workersOnline } = (await this.#service.overview()).fleet;
    const room = Math.min(MAX_OPEN, Math.max(1, workersOnline));
    // An exponent's lines go one after another.
    const busy = new Set<bigint>();
    let hasFinished = false;
    for (const line of this.#lines.values()) {
      const { job, obstacle, search } = line;
      if (obstacle && performance.now() < obstacle.untilMs) continue;
      if (!search && (busy.size >= room || busy.has(job.p))) continue;
      try {
        if (await this.#advanceOne(line)) hasFinished = true;
        line.obstacle = undefined;
        busy.add(job.p);
      } catch (error) {
        const text = `The line of M${job.p} is kept, as it cannot be done now: ${(error as Error).message}`;
        if (text !== obstacle?.text) this.#options.tell(text);
        Object.assign(line, { search: undefined, obstacle: { text, untilMs: performance.now() + RETRY_MS } });
      }
    }
    return hasFinished;
  }

  async #advanceOne(line: Line): Promise<boolean> {
    const { searches } = this.#service;
    const { job, stage } = line;
    const { user, computer, proofDir, handIn, remove, tell } = this.#options;
    const search = await (line.search ? searches.get(line.search.id) : this.#open(line));
    line.search = search;
    const { id, state, error } = search;
    if (!hasEnded(state)) return false;
    if (state === "cancelled") throw new Error(`search ${id} was cancelled. Delete it, and the line starts afresh`);
    if (state === "failed") throw new Error(`search ${id} failed: ${error}`);

    const resultLine = (await text(searches.resultsFile(id, { user, computer }))).trim();
    if (!resultLine) throw new Error(`search ${id} gave no result`);
    const answer = answerTo(job, resultLine);
    if (stage === "prp" && proofDir && !line.hasProof) await saveProof(this.#service, search, job.p, proofDir);
    line.hasProof = stage === "prp";
    if (!line.isHandedIn) {
      if (!(await handIn(answer.line))) return false;
      tell(`M${job.p} ${wordsOf(answer.line)}`);
      line.isHandedIn = true;
    }
    if (stage === "pminus1" && job.isTested && answer.newFactors.length === 0) {
      Object.assign(line, { stage: "prp", search: undefined, isHandedIn: false });
      return true;
    }
    if (remove && !remove(job)) return false;
    this.#lines.delete(keyOfJob(job));
    // The verdict stays. A second copy of each proof would fill the disk in the end.
    if (remove && line.hasProof && proofDir) await searches.delete(id);
    return true;
  }

  async #open(line: Line): Promise<SearchView> {
    const { searches, sources } = this.#service;
    const { p, factors } = line.job;
    const { name, priority, tell } = this.#options;
    const facts = factors.map((q): Fact => ({ p, type: "factor", q }));
    if (facts.length > 0) await sources.import(Readable.from([facts]), { form: MERSENNE, name });

    const work = workOf(line);
    const idempotencyKey = createHash("sha256")
      .update(jsonOf([work, factors]))
      .digest("hex");
    const spec = parseInput(SearchSpec, JSON.parse(jsonOf({ ...work, priority })));
    const { search } = await searches.submit(spec, { idempotencyKey });
    if (line.resumed === search.id) return search;
    line.resumed = search.id;
    if (search.state !== "done") tell(`Search ${search.id}: ${search.summary}`);
    return search.state === "paused" || search.state === "failed" ? searches.resume(search.id) : search;
  }
}
