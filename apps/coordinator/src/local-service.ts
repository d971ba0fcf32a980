/** A coordinator in this process, behind the interface that a remote one has. */
import type { Service } from "@mfleet/client";
import { InputError } from "@mfleet/math";
import { hasEnded } from "@mfleet/protocol";
import { type Coordinator, type CoordinatorOptions, openCoordinator } from "./coordinator.ts";
import { ConflictError, NotFoundError, QuarantineError } from "./errors.ts";

const REPORT_MS = 250;

export function localService(coordinator: Coordinator, dataDir: string | undefined): Service {
  const { searches, exponents, workers, keys, sources, feeds } = coordinator;
  return {
    ...{ searches, exponents, workers, keys, sources, feeds },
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

/** Opens a coordinator for as long as `use` runs. It works only on the searches that `use` submits. */
export async function withLocalService<T>(
  options: CoordinatorOptions,
  use: (service: Service) => T | Promise<T>,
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
