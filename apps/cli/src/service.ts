import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Service } from "@mfleet/client";
import type { Engine } from "@mfleet/engine";
import { InputError } from "@mfleet/math";
import type { Logger } from "pino";
import { withEngine } from "./engine.ts";
import { readAlertOptions } from "./options/alerts.ts";
import type { DeviceOptions } from "./options/common.ts";
import type { LedgerOptions } from "./options/ledger.ts";
import { readToken } from "./options/secrets.ts";
import { notice } from "./output/terminal.ts";

/** The server that the options name, or else a coordinator in this process, which computes only if given an engine. */
export async function withService<T>(
  options: LedgerOptions,
  use: (service: Service) => T | Promise<T>,
  engine?: Engine,
  logger?: Logger,
): Promise<T> {
  const { server, data } = options;
  if (server) {
    const { Requester, remoteService } = await import("@mfleet/client");
    const caller = { token: await readToken(options), tokenSetting: "MFLEET_TOKEN or --token-file", onRetry: notice };
    return use(remoteService(new Requester(server, caller)));
  }
  const { withLocalService } = await import("@mfleet/coordinator");
  return withLocalService({ dataDir: data, engine, alerts: await readAlertOptions(options, logger), logger }, use);
}

/** The same, for a command that needs work done: without a server, it opens the options' device too. */
export async function withWorkingService<T>(
  options: LedgerOptions & DeviceOptions,
  use: (service: Service) => Promise<T>,
  logger?: Logger,
): Promise<T> {
  if (options.server) return withService(options, use);
  const used = withEngine(options, (engine) => withService(options, use, engine, logger), logger);
  // The coordinator loads while the engine's thread starts, which a short search notices.
  return (await Promise.all([used, import("@mfleet/coordinator")]))[0];
}

/** The option by which another command reaches the same ledger. */
export const addressOf = ({ server, data }: LedgerOptions): string =>
  server ? `--server ${server.origin}${server.pathname.replace(/\/$/, "")}` : `--data ${data}`;

export function requireLedger({ server, data }: LedgerOptions, purpose = "say where the ledger is"): void {
  if (!server && !data) throw new InputError(`${purpose}: give --server URL (or MFLEET_SERVER) or --data DIR`);
}

/** For a command that works on searches made earlier, where a mistyped folder must not become an empty ledger. */
export function withLedger<T>(options: LedgerOptions, use: (service: Service) => T | Promise<T>): Promise<T> {
  requireLedger(options);
  const { data } = options;
  // With only the mark of a ledger, the coordinator finishes a restore, or says what was lost.
  if (data && !["ledger.db", "ledger.created"].some((name) => existsSync(join(data, name)))) {
    throw new InputError(`--data: there is no ledger in ${data}`);
  }
  return withService(options, use);
}
