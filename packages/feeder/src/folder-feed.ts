/**
 * `mfleet watch`: the work file says what the feed holds, and the feed's outbox says what the results file gets.
 *
 * A result is marked as sent, appended, has its work line removed, and is acknowledged, in that order. After a crash
 * it is given again with the same bytes, and each step finds out whether it was done.
 */
import { join } from "node:path";
import { checkpointOf, ghzDaysOfLevels } from "@mfleet/gimps";
import { type FeedResult, MAX_FEED_BATCH, VERSION } from "@mfleet/protocol";
import type { Feeder } from "./feeder.ts";
import { autoPrimeNetWarning } from "./files/autoprimenet.ts";
import { keyOf, keyOfJob, type WorkLine } from "./files/line-meanings.ts";
import { codeOf, Locked } from "./files/lock.ts";
import { addResultLines } from "./files/results-file.ts";
import { WorkFolder } from "./files/work-folder.ts";
import { LargeLines, type LargeLinesOptions } from "./large-lines.ts";

const FULL_DISK = ["ENOSPC", "EDQUOT"];
const CHECKPOINT_MS = 2000;
/** AutoPrimeNet may be set up, or taught the name, while this runs. */
const WARNING_MS = 60_000;
const CHECKPOINTS_AT_ONCE = 8;
/** Where AutoPrimeNet looks for proofs to upload. */
const PROOF_FOLDER = "proof";

interface WatchOptions extends Pick<LargeLinesOptions, "user" | "computer" | "priority"> {
  /** Ends when no line is left. */
  readonly once?: boolean | undefined;
  /** Also does the PRP and P-1 lines. */
  readonly prp?: boolean | undefined;
}

class Watcher {
  readonly large: LargeLines;
  readonly #feeder: Feeder;
  readonly #folder: WorkFolder;
  /** The results that are in the file, and whose work lines still wait for a lock. */
  readonly #appended = new Set<number>();
  /** Undefined until the work file has been read. */
  #lineCount?: number;
  #wasIdle = false;
  #checkpointAt = 0;
  #problems: string[] = [];
  /** What the system refused in the last look, such as a write to a full disk. */
  fault?: Error;

  constructor(feeder: Feeder, dir: string, { prp, user, computer, priority }: WatchOptions) {
    const folder = new WorkFolder(dir, (message) => feeder.log.warn(message), prp);
    const succeeds = (step: () => unknown): boolean => this.#attempt(() => [step()]) !== undefined;
    this.#feeder = feeder;
    this.#folder = folder;
    this.large = new LargeLines(feeder.service, {
      ...{ name: feeder.feed.name, user, computer, priority },
      proofDir: join(dir, PROOF_FOLDER),
      tell: (line) => feeder.log.info(line),
      handIn: (line) => succeeds(() => addResultLines(folder.resultsFile, [line], true)),
      remove: (job) => succeeds(() => folder.remove(new Set([keyOfJob(job)]))),
    });
  }

  get isFinished(): boolean {
    const [folder, feeder] = [this.#folder, this.#feeder];
    const isEmpty = this.#lineCount === 0 && this.large.count === 0;
    return isEmpty && feeder.unanswered === 0 && !folder.hasChanged && !folder.hasLinesToAdd;
  }

  /** Gives whether anything happened. */
  async look(): Promise<boolean> {
    const [folder, feeder] = [this.#folder, this.#feeder];
    [this.#problems, this.fault] = [[], undefined];
    this.#attempt(() => folder.recoverLocks());
    this.#attempt(() => folder.takeAddedLines());
    const lines = this.#attempt(() => (folder.hasChanged ? folder.read() : undefined));
    if (lines) await this.large.setJobs(folder.largeJobs);
    feeder.setNotices("work file", folder.leftAlone);
    feeder.setNotices("PRP and P-1", this.large.obstacles);
    const { results } = await feeder.exchange({ ...(lines && this.#offer(lines)), take: MAX_FEED_BATCH });
    const hasDelivered = results.length > 0 && (await this.#deliver(results));
    if (lines || hasDelivered || Math.abs(Date.now() - this.#checkpointAt) > CHECKPOINT_MS)
      await this.#writeCheckpoints();
    const hasAdvanced = await this.large.advance();
    const [problem = null] = this.#problems;
    if (problem && problem !== feeder.feed.problem && FULL_DISK.includes(codeOf(this.fault ?? {}) ?? "")) {
      const { name } = feeder.feed;
      await feeder.service.alert({ event: "disk-full", subject: name, text: `Feed ${name}: ${problem}` });
    }
    await feeder.setProblem(problem);
    return hasDelivered || hasAdvanced || lines !== undefined;
  }

  /** The feed holds only the front of a long file. */
  #offer(lines: readonly WorkLine[]): Parameters<Feeder["exchange"]>[0] {
    const { largeJobs, workFile } = this.#folder;
    const isIdle = lines.length + largeJobs.length === 0;
    if (isIdle && !this.#wasIdle) this.#feeder.log.info(`${workFile} has no line to do`);
    [this.#lineCount, this.#wasIdle] = [lines.length, isIdle];
    const rest = lines.slice(MAX_FEED_BATCH);
    const ghzDays = rest.reduce((sum, { exponent, bits }) => sum + ghzDaysOfLevels(exponent, bits.from, bits.to), 0);
    const assignments = lines.slice(0, MAX_FEED_BATCH).map(({ exponent, bits, id }) => ({ exponent, bits, id }));
    return { assignments, dropOthers: true, backlog: { count: rest.length + largeJobs.length, ghzDays } };
  }

  /** Gives false if it must be tried again. */
  async #deliver(results: readonly FeedResult[]): Promise<boolean> {
    const [folder, feeder] = [this.#folder, this.#feeder];
    const fresh = results.filter(({ id }) => !this.#appended.has(id));
    const isDone = this.#attempt(() => {
      const mayBeHeld = fresh.some(({ mayHaveArrived }) => mayHaveArrived);
      addResultLines(
        folder.resultsFile,
        fresh.map(({ line }) => line),
        mayBeHeld,
      );
      for (const result of fresh) {
        this.#appended.add(result.id);
        feeder.logResult(result, "written");
      }
      folder.remove(
        new Set(results.map(({ exponent, fromBits, toBits, aid }) => keyOf(exponent, fromBits, toBits, aid))),
      );
      return true;
    });
    if (!isDone) return false;
    await feeder.exchange({ answers: results.map(({ id }) => ({ id, outcome: "accepted" })) });
    this.#appended.clear();
    return true;
  }

  async #writeCheckpoints(): Promise<void> {
    this.#checkpointAt = Date.now();
    const front = await this.#feeder.assignments(CHECKPOINTS_AT_ONCE);
    const { secondsLeft, ghzDaysInHand } = this.#feeder.feed;
    const msPerGhzDay = (1000 * (secondsLeft ?? 0)) / ghzDaysInHand || 0;
    const checkpoints = front
      .filter(({ share }, place) => share > 0 || (place === 0 && msPerGhzDay > 0))
      .map((assignment) => checkpointOf({ ...assignment, wholeMs: assignment.ghzDays * msPerGhzDay }, VERSION));
    this.#attempt(() => this.#folder.keepCheckpoints(checkpoints));
  }

  /** A lock or a full disk passes, and the computing goes on meanwhile. The next look tries again. */
  #attempt<T>(step: () => T): T | undefined {
    try {
      return step();
    } catch (error) {
      if (error instanceof Locked) {
        if (error.isStale) this.#problems.push(error.message);
      } else if (error instanceof Error && "syscall" in error) {
        this.fault = error;
        this.#problems.unshift(`cannot keep the work folder: ${error.message}`);
      } else throw error;
      return undefined;
    }
  }
}

export async function feedFromFolder(feeder: Feeder, dir: string, options: WatchOptions = {}): Promise<void> {
  const { once } = options;
  const watcher = new Watcher(feeder, dir, options);
  let warnAtMs = 0;
  let warning: string | null = null;
  while (!feeder.stop.aborted) {
    if (performance.now() >= warnAtMs) {
      warnAtMs = performance.now() + WARNING_MS;
      const before: string | null = warning;
      warning = autoPrimeNetWarning(dir);
      if (warning && warning !== before) feeder.log.warn(warning);
      feeder.setNotices("AutoPrimeNet", warning ? [warning] : []);
    }
    const wasBusy = await watcher.look();
    if (once && watcher.fault) throw new Error(`${feeder.feed.problem}. Nothing is lost; the same command carries on`);
    if (once && watcher.isFinished) {
      await feeder.exchange({ isLast: true });
      const [obstacle] = watcher.large.obstacles;
      if (obstacle) throw new Error(obstacle);
      return;
    }
    await feeder.rest(wasBusy);
  }
  // What has finished since the last look is not left for the next start.
  await watcher.look();
  if (once && !watcher.isFinished) throw new Error("interrupted with lines left; the same command carries on");
}
