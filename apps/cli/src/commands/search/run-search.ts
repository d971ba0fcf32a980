/** Runs a search of any kind, here or on a server: submit, follow, print. */

import type { Service } from "@mfleet/client";
import { InputError } from "@mfleet/math";
import type { SearchView, SearchSpec as Spec } from "@mfleet/protocol";
import type { SearchOptions } from "../../options/ledger.ts";
import { chainFacts, duration, percent, rounded } from "../../output/figures.ts";
import { write } from "../../output/stdout.ts";
import { clearProgress, notice, showProgress } from "../../output/terminal.ts";
import { addressOf, withSearchService } from "../../service.ts";
import { untilStopped } from "../../signals.ts";
import { printEstimate } from "./dry-run.ts";
import { type Keeping, runKeepingProgress } from "./kept-progress.ts";
import { printResults } from "./results.ts";

export interface SearchSteps {
  /** Before the search is submitted. Gives a digest of what it has imported, if anything. */
  prepare?(service: Service, spec: Spec): Promise<{ digest: string } | undefined>;
  /** Gives the fields of the search that only its ledger can make. */
  complete?(service: Service): Promise<object>;
  /** What to say of the search as it begins, and not when it is resumed. */
  outlook?(service: Service, spec: Spec): Promise<string | undefined>;
  /** Runs beside the search, until `ended` aborts. */
  accompany?(service: Service, search: SearchView, ended: AbortSignal): Promise<void>;
  /** For a search that was interrupted and can be taken up again, in place of `present`. Unless `isHere`, it goes on. */
  suspend?(service: Service, search: SearchView, isHere: boolean): Promise<void>;
  /** In place of printing its rows. It is also called for a search that was cut short. */
  present?(service: Service, search: SearchView): Promise<void>;
}

export function showSearch(search: SearchView): void {
  const { state, rowCount, progress } = search;
  const { share, workPerSecond, workUnit, ghzDaysPerDay, secondsLeft } = progress;
  const details = [
    `${rowCount} found`,
    state !== "running" && state,
    state === "running" && secondsLeft !== null && `${duration(secondsLeft)} left`,
    ...chainFacts(search),
    ghzDaysPerDay > 0 && `${rounded(ghzDaysPerDay)} GHz-d/day`,
    workPerSecond > 0 && `${rounded(workPerSecond)} ${workUnit}/s`,
  ];
  showProgress(share, details.filter(Boolean).join(", "));
}

/** Shows progress until the search ends. If the user interrupts first, returns the search as it then stands. */
export function followSearch(service: Service, search: SearchView): Promise<SearchView> {
  let latest = search;
  const report = (view: SearchView): void => {
    latest = view;
    showSearch(view);
  };
  return untilStopped(async (stop) => {
    try {
      return await service.follow(search.id, report, stop);
    } catch (error) {
      if (stop.aborted) return latest;
      throw error;
    } finally {
      clearProgress();
    }
  });
}

/** The other devices have carried on, so nothing else says so. */
async function tellOfQuarantines(service: Service): Promise<void> {
  for (const { name, state, online, reason } of await service.workers.list())
    if (state === "quarantined" && online) notice(`Warning: ${name} is in quarantine, and gets no work: it ${reason}`);
}

/** Pausing idles the engine, which is then checked at once, so that its "no factor" lines may leave. */
export async function pauseForChecks(service: Service, id: string): Promise<void> {
  try {
    await service.searches.pause(id);
  } catch {
    // It has ended meanwhile, or the disk is full. What is ready must still go out.
  }
}

/** Partial rows must never pass for a whole answer, so anything but `done` exits with 1. */
export function requireDone({ id, state, error, progress }: SearchView): void {
  if (state === "done") return;
  const outcome = state === "failed" ? "failed" : `is ${state}`;
  throw new Error(
    `search ${id} ${outcome} at ${percent(progress.share)}${error ? `: ${error}` : ", so its results are partial"}`,
  );
}

/** `input` is the search as it would be posted, less its name and priority; its numbers may be bigints. */
export async function runSearch(input: object, options: SearchOptions, steps: SearchSteps = {}): Promise<void> {
  const { server, detach, name, priority, format, idempotencyKey } = options;
  if (!server && (detach || idempotencyKey))
    throw new InputError(`${detach ? "--detach" : "--idempotency-key"} needs --server`);
  if (idempotencyKey && !/^[!-~]+$/.test(idempotencyKey))
    throw new InputError("--idempotency-key takes ASCII with no spaces");
  const { hasEnded, noticesOf, parseInput, SearchSpec } = await import("@mfleet/protocol");
  function specOf(fields: object): Spec {
    const json = JSON.stringify({ ...input, ...fields, name, priority }, (_, value) =>
      typeof value === "bigint" ? `${value}` : value,
    );
    return parseInput(SearchSpec, JSON.parse(json));
  }
  // Bad input is refused before an engine starts, wherever it can be.
  const known = steps.complete ? undefined : specOf({});

  const specOn = async (service: Service, fields = {}): Promise<Spec> =>
    known ?? specOf({ ...(await steps.complete?.(service)), ...fields });
  async function prepare(service: Service, spec: Spec, mayImport = true): Promise<string | undefined> {
    // Those of a work file were told as it was read.
    for (const line of noticesOf({ ...spec, notices: [] })) notice(line);
    return mayImport ? (await steps.prepare?.(service, spec))?.digest : undefined;
  }
  async function preparedOn(service: Service, mayImport?: boolean): Promise<Spec> {
    const spec = await specOn(service);
    await prepare(service, spec, mayImport);
    return spec;
  }
  if (options.dryRun) return printEstimate(options, preparedOn);

  async function run(service: Service, spec: Spec, keeping: Keeping, isHere = true): Promise<void> {
    const outlook = await steps.outlook?.(service, spec);
    const { search: submitted } = await service.searches.submit(spec, {
      idempotencyKey,
      reuse: server ? undefined : true,
    });
    const { id, state, progress } = submitted;
    if (outlook && state !== "done" && progress.unitsDone === 0) notice(outlook);
    // A test may wait for disk or for a fit worker, which only its coordinator knows.
    if (progress.workUnit === "squarings")
      for (const line of submitted.notices) if (!noticesOf({ ...spec, notices: [] }).includes(line)) notice(line);
    if (detach) return write(format === "json" ? `${JSON.stringify({ id })}\n` : `${id}\n`);
    if (server) notice(`Search ${id} on ${server.origin}`);
    else if (state === "done" && options.data) notice(`Search ${id} in ${options.data} is already finished`);
    else if (!isHere) notice(`Search ${id} runs in the command that holds ${options.data}, on that command's devices`);
    else if (progress.unitsDone > 0) notice(`Resuming search ${id} at ${percent(progress.share)}`);

    const ended = new AbortController();
    const companion = steps.accompany?.(service, submitted, ended.signal);
    const search = await followSearch(service, submitted).finally(() => {
      keeping.hasStopped = true;
      ended.abort();
      return companion;
    });
    if (isHere) await tellOfQuarantines(service);
    const interrupted = hasEnded(search.state) ? undefined : `interrupted at ${percent(search.progress.share)}`;
    if (interrupted && (server || options.data)) await steps.suspend?.(service, search, isHere);
    if (interrupted && !isHere) {
      throw new Error(
        `${interrupted}; the search goes on. Follow it with: mfleet results ${id} --wait ${addressOf(options)}`,
      );
    }
    if (interrupted && options.data) throw new Error(`${interrupted}; the same command resumes the search`);
    if (interrupted && keeping.folder) await pauseForChecks(service, id);
    // Its user has named no ledger to come back to, and may never see what was found otherwise.
    await (steps.present?.(service, search) ?? printResults(service, search, format));
    keeping.isFinished = search.state === "done" || search.state === "cancelled";
    if (interrupted) {
      const future = keeping.folder
        ? `the same command resumes the search, from ${keeping.folder}`
        : "its progress was not kept";
      throw new Error(`${interrupted}, so the results are partial; ${future}`);
    }
    requireDone(search);
  }
  if (!server && !options.data) return runKeepingProgress(options, { input, specOn, prepare, run });
  await withSearchService(options, async (service, isHere) => run(service, await preparedOn(service), {}, isHere));
}
