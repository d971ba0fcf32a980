/** A coordinator in this process, behind the interface that a remote one has. */
import { Readable } from "node:stream";
import type { Service } from "@mfleet/client";
import { InputError } from "@mfleet/math";
import { hasEnded } from "@mfleet/protocol";
import { type Coordinator, type CoordinatorOptions, openCoordinator } from "./coordinator.ts";
import { ConflictError, NotFoundError, QuarantineError } from "./errors.ts";

const REPORT_MS = 250;

export function localService(coordinator: Coordinator, dataDir: string | undefined): Service {
  /** For whatever counts only cleared work, of a search that may have stopped short. */
  async function settle(id: string): Promise<void> {
    // It was interrupted for good, so even half an assignment gives up its factor. Only an idle engine is checked at once.
    if (!dataDir && !hasEnded(coordinator.searches.get(id).state)) coordinator.searches.cancel(id);
    await coordinator.searches.waitForChecks(id);
  }

  return {
    alert: async (alert) => coordinator.alert(alert),
    feeds: {
      open: async (opening) => coordinator.feeds.open(opening),
      exchange: async (id, request) => coordinator.feeds.exchange(Number(id), request),
      assignments: async (id, limit) => coordinator.feeds.assignments(Number(id), limit),
    },
    estimate: (spec) => coordinator.searches.estimate(spec),
    submit: async (spec) => coordinator.searches.submit(spec, { reuse: true }).search,
    search: async (id) => coordinator.searches.get(id),
    searches: async (limit) => coordinator.searches.list({ limit }),
    steer: async (id, steering) => coordinator.searches[steering](id),
    delete: (id) => coordinator.searches.delete(id),
    async follow(id, report, stop) {
      const timer = setInterval(() => report(coordinator.searches.get(id)), REPORT_MS);
      try {
        return await coordinator.searches.wait(id, stop);
      } catch (error) {
        if (!(error instanceof QuarantineError && dataDir)) throw error;
        throw new Error(`${error.message}. Once it is seen to, run: mfleet release ${error.worker} --data ${dataDir}`);
      } finally {
        clearInterval(timer);
      }
    },
    async *rows(id, listing) {
      if (listing === "survivors") await settle(id);
      for await (const { rows } of coordinator.searches.pages(id, listing === "results" ? "rows" : listing)) yield rows;
    },
    async *resultsFile(id, reporter) {
      await settle(id);
      yield* coordinator.searches.resultsFile(id, reporter);
    },
    resultsSoFar: (id, reporter) => coordinator.searches.resultsFile(id, reporter),
    async *handOff(source, work) {
      if (typeof source === "string") await settle(source);
      return yield* coordinator.exponents.handOff(source, work);
    },
    range: (exponents, form) => coordinator.exponents.range(exponents, undefined, form),
    async *openExponents(exponents, form) {
      for await (const { rows } of coordinator.exponents.openPages(exponents, form)) yield rows;
    },
    importFacts: (batches, form, name) => coordinator.sources.import(batches, { form, name }),
    sources: async () => coordinator.sources.list(),
    withdrawSource: (id) => coordinator.sources.withdraw(id),
    takeWorkFile: (bytes, form) => coordinator.searches.takeWorkFile(Readable.from([bytes]), form),
    workers: async () => coordinator.workers.list(),
    orderWorker: async (id, order) => coordinator.workers[order](id),
    keys: async () => coordinator.keys.list(),
    addKey: async (key) => coordinator.keys.add(key),
    revokeKey: async (name, redo) => coordinator.keys.revoke(name, redo),
  };
}

/** Opens a coordinator for as long as `use` runs. It works only on the searches that `use` submits. */
export async function withLocalService<T>(
  options: CoordinatorOptions,
  use: (service: Service) => Promise<T>,
): Promise<T> {
  const coordinator = await openCoordinator({ ...options, onlySubmitted: true });
  try {
    return await use(localService(coordinator, options.dataDir));
  } catch (error) {
    // A server's 404 and 409 are bad input too.
    throw error instanceof NotFoundError || error instanceof ConflictError ? new InputError(error.message) : error;
  } finally {
    await coordinator.close();
  }
}
