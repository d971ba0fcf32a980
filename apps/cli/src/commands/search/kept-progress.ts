/**
 * A search with neither `--data` nor `--server` begins in a temporary ledger, which costs a short one nothing. Once it
 * has run for a while, that ledger moves to a folder named after the search, where the same command finds it again.
 */
import { createHash } from "node:crypto";
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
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
  specOn(service: Service): Promise<SearchSpec>;
  run(service: Service, spec: SearchSpec, keeping: Keeping): Promise<void>;
}

function folderOf(search: object, { knownFactors }: Options): string {
  const work = { ...search, name: undefined, priority: undefined, knownFactors: knownFactors && resolve(knownFactors) };
  const text = JSON.stringify(work, (_, value) => (typeof value === "bigint" ? `${value}` : value));
  return join(UNFINISHED, createHash("sha256").update(text).digest("hex").slice(0, 16));
}

function removeFinished(): void {
  try {
    for (const folder of readdirSync(UNFINISHED).map((name) => join(UNFINISHED, name))) {
      if (!existsSync(join(folder, FINISHED))) continue;
      // The mark goes last, so that half a ledger is never taken for progress.
      for (const name of readdirSync(folder)) if (name !== FINISHED) rmSync(join(folder, name));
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

function keep(service: LocalService, folder: string, keeping: Keeping): void {
  if (keeping.hasStopped) return;
  try {
    makeFolder(UNFINISHED, 0o700);
    service.keepIn(folder);
    keeping.folder = folder;
    notice(`Progress is kept in ${folder} until the search is done; the same command resumes it`);
  } catch (error) {
    notice(`Warning: progress is not kept, as it would be with --data DIR: ${(error as Error).message}`);
  }
}

export async function runKeepingProgress(options: Options, { input, specOn, run }: Search): Promise<void> {
  const { worktodo, keepAfter } = options;
  // A work file is known by its path, so that one with a line more or less does not start from nothing.
  const ofWorkFile = worktodo && worktodo !== "-" && folderOf({ ...input, worktodo: resolve(worktodo) }, options);
  const keeping: Keeping = {};
  removeFinished();
  try {
    await withOwnEngine(options, async (engine) => {
      function resume(folder: string, specIn: Search["specOn"]): Promise<void> {
        notice(`Taking up the progress in ${folder}; remove that folder to start afresh`);
        keeping.folder = folder;
        const use = async (service: Service): Promise<void> => run(service, await specIn(service), keeping);
        return withOwnService({ ...options, data: folder }, use, { engine });
      }
      if (ofWorkFile && (await canResume(ofWorkFile)))
        return resume(ofWorkFile, async (service) => ({ ...(await specOn(service)), carryOver: true }));

      /** Only a ledger can name a list by its contents. Gives the search, in place of running it, if it is kept. */
      async function begin(service: LocalService): Promise<{ folder: string; spec: SearchSpec } | undefined> {
        const spec = await specOn(service);
        const folder = ofWorkFile || folderOf(spec, options);
        if (!ofWorkFile && (await canResume(folder))) return { folder, spec };
        const timer = setTimeout(() => keep(service, folder, keeping), 1000 * keepAfter);
        await run(service, spec, keeping).finally(() => clearTimeout(timer));
        return undefined;
      }
      const kept = await withOwnService(options, begin, { engine });
      if (kept) await resume(kept.folder, async () => kept.spec);
    });
  } finally {
    if (keeping.folder && keeping.isFinished) {
      writeFileSync(join(keeping.folder, FINISHED), "");
      removeFinished();
    }
  }
}
