import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Service } from "@mfleet/client";
import { type Holder, holderOf } from "@mfleet/client/holder-note";
import type { LocalOptions, LocalService } from "@mfleet/coordinator";
import type { Engine } from "@mfleet/engine";
import { InputError } from "@mfleet/math";
import type { Logger } from "pino";
import { withEngine } from "./engine.ts";
import { readAlertOptions } from "./options/alerts.ts";
import type { DeviceOptions } from "./options/common.ts";
import { WATCH_LEDGER } from "./options/data-dir.ts";
import type { LedgerOptions } from "./options/ledger.ts";
import { readToken } from "./options/secrets.ts";
import { notice } from "./output/terminal.ts";

/** The holder of a folder may be starting or ending, or may be a command that is over in a moment. */
const PATIENCE_MS = 8000;
const RETRY_MS = 100;

/** `isAtRest` says that no other process holds the ledger, so that nothing works on it. */
type Use<T> = (service: Service, isAtRest: boolean) => T | Promise<T>;

type Local = Pick<LocalOptions, "logger" | "dashboard" | "takesSearches">;

/** Another command of this user holds the data folder, and answers. */
class Held extends Error {
  readonly holder: Holder;

  constructor(data: string, holder: Holder) {
    const advice = holder.takesSearches
      ? ": stop that one, or choose another folder"
      : ", which ends with its own work and so takes no other: wait for it, or choose another folder";
    super(`${data} is in use by another coordinator${advice}. To see it: mfleet status --watch --data ${data}`);
    this.holder = holder;
  }
}

/** The process that held a data folder has ended, in the middle of a command that had reached it. */
export class HolderGone extends Error {}

async function serverService(server: URL, options: LedgerOptions): Promise<Service> {
  const { Requester, remoteService } = await import("@mfleet/client");
  const caller = { token: await readToken(options), tokenSetting: "MFLEET_TOKEN or --token-file", onRetry: notice };
  return remoteService(new Requester(server, caller));
}

async function holderService(data: string, holder: Holder): Promise<Service> {
  const { Requester, remoteService } = await import("@mfleet/client");
  const gone = (): Error => new HolderGone(`the command that held ${data} has ended meanwhile: run this one again`);
  return remoteService(new Requester(holder.url, { token: holder.token, tokenSetting: "--data", gone }));
}

/** A coordinator in this process, which computes only if given an engine. */
export async function withOwnService<T>(
  options: LedgerOptions,
  use: (service: LocalService) => T | Promise<T>,
  local: Local & Pick<LocalOptions, "engine"> = {},
): Promise<T> {
  const { data } = options;
  const { InUseError, withLocalService } = await import("@mfleet/coordinator");
  const alerts = await readAlertOptions(options, local.logger);
  for (const endsAtMs = performance.now() + PATIENCE_MS; ; await sleep(RETRY_MS)) {
    try {
      return await withLocalService({ ...local, dataDir: data, alerts }, use);
    } catch (error) {
      if (!(data && error instanceof InUseError)) throw error;
      const holder = await holderOf(data);
      if (holder) throw new Held(data, holder);
      if (performance.now() > endsAtMs)
        throw new Error(`${data} is in use by another coordinator, which does not answer, or is not this user's`);
    }
  }
}

/** The server that the options name, the process that holds their folder, or else a coordinator in this process. */
export async function withService<T>(options: LedgerOptions, use: Use<T>): Promise<T> {
  const { server, data } = options;
  if (server) return use(await serverService(server, options), false);
  const holder = data && (await holderOf(data));
  if (holder) return use(await holderService(data, holder), false);
  return withOwnService(options, (service) => use(service, true)).catch((error) => {
    if (!(error instanceof Held)) throw error;
    return withService(options, use);
  });
}

/** Opens the options' devices for a coordinator in this process. */
export async function withOwnEngine<T>(
  options: DeviceOptions,
  use: (engine: Engine) => Promise<T>,
  logger?: Logger,
): Promise<T> {
  // The coordinator loads while the engine's thread starts, which a short search notices.
  return (await Promise.all([withEngine(options, use, logger), import("@mfleet/coordinator")]))[0];
}

/** For a command that needs work done: by the server, or else by this process, which must have the folder to itself. */
export function withWorkingService<T>(
  options: LedgerOptions & DeviceOptions,
  use: (service: Service) => Promise<T>,
  local: Local = {},
): Promise<T> {
  if (options.server) return withService(options, use);
  return withOwnEngine(options, (engine) => withOwnService(options, use, { ...local, engine }), local.logger);
}

/** For a search: the same, or else the server or feeder that holds the folder. `isHere` says that this process computes. */
export async function withSearchService<T>(
  options: LedgerOptions & DeviceOptions,
  use: (service: Service, isHere: boolean) => Promise<T>,
): Promise<T> {
  const { server, data } = options;
  try {
    // Before any device is opened, since the holder may be using it.
    const holder = data && (await holderOf(data));
    if (holder) throw new Held(data, holder);
    return await withWorkingService(options, (service) => use(service, !server));
  } catch (error) {
    if (!(data && error instanceof Held && error.holder.takesSearches)) throw error;
    return use(await holderService(data, error.holder), false);
  }
}

/** The option by which another command reaches the same ledger. */
export const addressOf = ({ server, data }: LedgerOptions): string =>
  server ? `--server ${server.origin}${server.pathname.replace(/\/$/, "")}` : `--data ${data}`;

export function requireLedger({ server, data }: LedgerOptions, purpose = "say where the ledger is"): void {
  if (!server && !data) throw new InputError(`${purpose}: give --server URL (or MFLEET_SERVER) or --data DIR`);
}

/** For a command that works on searches made earlier, where a mistyped folder must not become an empty ledger. */
export function withLedger<T>(options: LedgerOptions, use: Use<T>): Promise<T> {
  requireLedger(options);
  const { data } = options;
  // With only the mark of a ledger, the coordinator finishes a restore, or says what was lost.
  if (data && !["ledger.db", "ledger.created"].some((name) => existsSync(join(data, name)))) {
    const below = join(data, WATCH_LEDGER);
    throw new InputError(`--data: there is no ledger in ${data}${existsSync(below) ? `, but there is ${below}` : ""}`);
  }
  return withService(options, use);
}
