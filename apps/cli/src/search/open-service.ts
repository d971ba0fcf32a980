import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Engine } from "@mfleet/engine";
import { InputError } from "@mfleet/math";
import type { Logger } from "pino";
import { readAlertOptions } from "../fleet/alerts.ts";
import { readToken } from "../fleet/secrets.ts";
import { ApiClient } from "./client.ts";
import type { LedgerOptions } from "./options.ts";
import type { Service } from "./service.ts";

/** The server that the options name, or else a coordinator in this process, which computes only if given an engine. */
export async function withService<T>(
  options: LedgerOptions,
  use: (service: Service) => Promise<T>,
  engine?: Engine,
  logger?: Logger,
): Promise<T> {
  const { server, data } = options;
  if (server) {
    const { remoteService } = await import("./remote-service.ts");
    return use(remoteService(new ApiClient(server, await readToken(options))));
  }
  const [{ ConflictError, NotFoundError, openCoordinator }, { localService }] = await Promise.all([
    import("@mfleet/coordinator"),
    import("./local-service.ts"),
  ]);
  const alerts = await readAlertOptions(options, logger);
  const coordinator = await openCoordinator({ dataDir: data, engine, alerts, logger, onlySubmitted: true });
  try {
    return await use(localService(coordinator, data));
  } catch (error) {
    // A server's 404 and 409 are bad input too.
    throw error instanceof NotFoundError || error instanceof ConflictError ? new InputError(error.message) : error;
  } finally {
    await coordinator.close();
  }
}

export function requireLedger({ server, data }: LedgerOptions, purpose = "say where the ledger is"): void {
  if (!server && !data) throw new InputError(`${purpose}: give --server URL (or MFLEET_SERVER) or --data DIR`);
}

/** For a command that works on searches made earlier, where a mistyped folder must not become an empty ledger. */
export function withLedger<T>(options: LedgerOptions, use: (service: Service) => Promise<T>): Promise<T> {
  requireLedger(options);
  const { data } = options;
  // With only the mark of a ledger, the coordinator finishes a restore, or says what was lost.
  if (data && !["ledger.db", "ledger.created"].some((name) => existsSync(join(data, name)))) {
    throw new InputError(`--data: there is no ledger in ${data}`);
  }
  return withService(options, use);
}
