/** A coordinator in this process, behind the interface that a remote one has. */
import type { Service } from "@mfleet/client";
import { assert, InputError } from "@mfleet/math";
import { hasEnded } from "@mfleet/protocol";
import { type Coordinator, type CoordinatorOptions, openCoordinator } from "./coordinator.ts";
import { ConflictError, NotFoundError, QuarantineError } from "./errors.ts";
import type { ServerOptions } from "./http/index.ts";
import { overviewOf } from "./http/overview.ts";
import { PrivatePort } from "./private-port.ts";

const REPORT_MS = 250;

export interface LocalOptions extends CoordinatorOptions {
  /** Serves the dashboard and the HTTP API too. It needs `dataDir`, `engine` and `logger`. */
  readonly dashboard?: Pick<ServerOptions, "host" | "port" | "token">;
  /** It runs until it is stopped, so other commands that are given its folder may run their searches in it. */
  readonly takesSearches?: boolean;
}

export interface LocalService extends Service {
  /** Carries a temporary ledger on in this folder, so that its searches can be resumed. */
  keepIn(dataDir: string): void;
}

export function localService(
  coordinator: Coordinator,
  dataDir?: string,
  onKept?: (dataDir: string) => void,
): LocalService {
  const { searches, exponents, workers, keys, sources, proofs, feeds } = coordinator;
  return {
    ...{ searches, exponents, workers, keys, sources, proofs, feeds },
    overview: () => overviewOf(coordinator),
    keepIn(folder) {
      coordinator.moveTo(folder);
      dataDir = folder;
      onKept?.(folder);
    },
    alert: (alert) => coordinator.alert(alert),
    async follow(id, report, stop) {
      const timer = setInterval(() => report(searches.get(id)), REPORT_MS);
      try {
        return await searches.wait(id, stop);
      } catch (error) {
        if (!(error instanceof QuarantineError && dataDir)) throw error;
        throw new Error(`${error.message}. Once it is seen to, run: mfleet release ${error.worker} --data ${dataDir}`);
      } finally {
        clearInterval(timer);
      }
    },
    async settle(id) {
      // A search in a temporary ledger cannot resume. Cancelling it releases the factors of unfinished assignments,
      // and idles the engine, which is then checked at once.
      if (!dataDir && !hasEnded(searches.get(id).state)) searches.cancel(id);
      await searches.waitForChecks(id);
    },
  };
}

async function serveDashboard(coordinator: Coordinator, options: LocalOptions): Promise<() => Promise<void>> {
  const { dashboard, dataDir, engine, logger: log } = options;
  assert(dashboard && dataDir && engine && log, "a dashboard needs a folder, an engine and a log");
  const { startServer } = await import("./http/index.ts");
  const { url, close } = await startServer({ ...dashboard, dataDir, log, coordinator, engine: async () => engine });
  log.info({ url }, `Listening on ${url}`);
  return close;
}

/** Opens a coordinator for as long as `use` runs. It works only on the searches that are submitted or resumed meanwhile. */
export async function withLocalService<T>(
  options: LocalOptions,
  use: (service: LocalService) => T | Promise<T>,
): Promise<T> {
  const coordinator = await openCoordinator({ ...options, onlySubmitted: true });
  const closers = [() => coordinator.close()];
  const openPort = (dataDir: string): void => {
    const port = new PrivatePort(coordinator, dataDir, { log: options.logger, takesSearches: options.takesSearches });
    closers.push(() => port.close());
  };
  try {
    if (options.dataDir) openPort(options.dataDir);
    if (options.dashboard) closers.push(await serveDashboard(coordinator, options));
    return await use(localService(coordinator, options.dataDir, openPort));
  } catch (error) {
    // A server's 404 and 409 are bad input too.
    throw error instanceof NotFoundError || error instanceof ConflictError ? new InputError(error.message) : error;
  } finally {
    for (const close of closers.toReversed()) await close();
  }
}
