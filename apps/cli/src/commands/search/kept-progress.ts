/**
 * A search with neither `--data` nor `--server` begins in a temporary ledger, which costs a short one nothing. Once it
 * has run for a while, that ledger moves to a folder named after the search, where the same command finds it again.
 */
import { createHash } from "node:crypto";
import { existsSync, readdirSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Service } from "@mfleet/client";
import { holderOf } from "@mfleet/client/holder-note";
import type { LocalService } from "@mfleet/coordinator";
import type { SearchSpec } from "@mfleet/protocol";
import { makeFolder } from "@mfleet/runtime/folder";
import { DATA_DIR } from "../../options/data-dir.ts";
import type { SearchOptions } from "../../options/ledger.ts";
import { notice } from "../../output/terminal.ts";
import { withOwnEngine, withOwnService } from "../../service.ts";

const UNFINISHED = join(DATA_DIR, "unfinished");
/** Marks a folder for removal. Windows may refuse that until the process has ended, and then the next search does it. */
const FINISHED = "finished";

type Options = SearchOptions & { readonly worktodo?: string; readonly knownFactors?: string };

/** How a search's progress is kept, as its run sees it. */
export interface Keeping {
  /** Set once it is kept. */
  folder?: string;
  /** The run sets it once it has ended or been interrupted, after which there is no progress to keep. */
  hasStopped?: boolean;
  /** The run sets it once the search has ended for good, and its results are out. */
  isFinished?: boolean;
}

interface Search {
  /** As it would be posted, but without what only a ledger can make. */
  readonly input: object;
  specOn(service: Service, fields?: { carryOver: true }): Promise<SearchSpec>;
  /** Gives a digest of what it has imported, if anything. */
  prepare(service: Service, spec: SearchSpec): Promise<string | undefined>;
  run(service: Service, spec: SearchSpec, keeping: Keeping): Promise<void>;
}

/** Known factors decide which exponents are skipped, so other ones make another search. */
function folderOf(search: object, imported: string | undefined): string {
  const work = { ...search, name: undefined, priority: undefined, notices: undefined, imported };
  const text = JSON.stringify(work, (_, value) => (typeof value === "bigint" ? `${value}` : value));
  return join(UNFINISHED, createHash("sha256").update(text).digest("hex").slice(0, 16));
}

function removeFinished(): void {
  try {
    for (const folder of readdirSync(UNFINISHED).map((name) => join(UNFINISHED, name))) {
      if (!existsSync(join(folder, FINISHED))) continue;
      // The mark goes last, so that half a ledger is never taken for progress.
      for (const name of readdirSync(folder)) if (name !== FINISHED) rmSync(join(folder, name), { recursive: true });
      rmSync(folder, { recursive: true });
    }
  } catch {
    // There is no such folder yet, or a later search must try again.
  }
}

async function canResume(folder: string): Promise<boolean> {
  if (!existsSync(join(folder, "ledger.db")) || existsSync(join(folder, FINISHED))) return false;
  if (!(await holderOf(folder))) return true;
  notice(`The same search is running already, and this one starts afresh. See it with: mfleet status --data ${folder}`);
  return false;
}

async function keep(service: LocalService, folder: string, keeping: Keeping): Promise<void> {
  const { InUseError } = await import("@mfleet/coordinator");
  if (keeping.hasStopped) return;
  try {
    makeFolder(UNFINISHED, 0o700);
    service.keepIn(folder);
    keeping.folder = folder;
    notice(`Progress is kept in ${folder} until the search is done; the same command resumes it`);
  } catch (error) {
    const cause =
      error instanceof InUseError ? `the same search is running already, in ${folder}` : (error as Error).message;
    notice(`Warning: progress is not kept, as it would be with --data DIR: ${cause}`);
  }
}

/** A pipe has a path too, such as /dev/fd/63, but another run may send anything through it. */
function lastingPathOf(path: string | undefined): string | undefined {
  return path && path !== "-" && statSync(path, { throwIfNoEntry: false })?.isFile() ? realpathSync(path) : undefined;
}

export async function runKeepingProgress(options: Options, { input, specOn, prepare, run }: Search): Promise<void> {
  // A work file is known by its path, so that one with a line more or less does not start from nothing.
  // But that is a new search in the kept ledger. If it skipped known factors, it would hide those that the first found.
  const workFile = options.knownFactors ? undefined : lastingPathOf(options.worktodo);
  const keeping: Keeping = {};

  async function runAndMark(service: Service, spec: SearchSpec): Promise<void> {
    try {
      await run(service, spec, keeping);
    } finally {
      // While the folder is still held, so that no other command takes up what is about to be removed.
      if (keeping.folder && keeping.isFinished) writeFileSync(join(keeping.folder, FINISHED), "");
    }
  }

  /** Only a ledger can name a list by its contents. Gives the search, in place of running it, if it is kept. */
  async function begin(service: LocalService): Promise<{ folder: string; spec: SearchSpec } | undefined> {
    const spec = await specOn(service);
    const folder = folderOf(workFile ? { ...input, workFile } : spec, await prepare(service, spec));
    if (await canResume(folder)) return { folder, spec };
    const timer = setTimeout(() => void keep(service, folder, keeping), 1000 * options.keepAfter);
    await runAndMark(service, spec).finally(() => clearTimeout(timer));
    return undefined;
  }

  removeFinished();
  try {
    await withOwnEngine(options, async (engine) => {
      const kept = await withOwnService(options, begin, { engine });
      if (!kept) return;
      notice(`Taking up the progress in ${kept.folder}; remove that folder to start afresh`);
      keeping.folder = kept.folder;
      const resume = async (service: Service): Promise<void> =>
        runAndMark(service, workFile ? await specOn(service, { carryOver: true }) : kept.spec);
      await withOwnService({ ...options, data: kept.folder }, resume, { engine });
    });
  } finally {
    if (keeping.isFinished) removeFinished();
  }
}
