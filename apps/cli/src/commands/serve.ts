import { isIP } from "node:net";
import type { Settings } from "@mfleet/coordinator";
import { InputError } from "@mfleet/math";
import { Command } from "../command.ts";
import { type AlertFlags, addAlertOptions, readAlertOptions } from "../options/alerts.ts";
import { addDeviceOptions, type DeviceOptions, setting, wholeNumber } from "../options/common.ts";
import { serverDataOption } from "../options/data-dir.ts";
import { hostOption, portOption } from "../options/listen.ts";
import {
  addRedisOptions,
  type RedisOptions,
  readRedisUrl,
  readToken,
  type TokenOptions,
  tokenFileOption,
} from "../options/secrets.ts";
import { logLevelOption, openLog } from "../output/log.ts";
import { notice } from "../output/terminal.ts";
import { untilStopped } from "../signals.ts";

interface ServeOptions extends AlertFlags, DeviceOptions, RedisOptions, TokenOptions, Partial<Settings> {
  readonly port: number;
  readonly host: string;
  readonly data: string;
  readonly logLevel: string;
  readonly maxBodyBytes?: number;
  readonly requestsPerMinute?: number;
  readonly trustedProxy?: readonly string[];
}

function parseShare(text: string): number {
  const share = text.endsWith("%") ? Number(text.slice(0, -1)) / 100 : Number(text);
  if (!/\d/.test(text) || !(share >= 0 && share <= 1))
    throw new InputError(`"${text}" is not a share such as 0.02 or 2%`);
  return share;
}

const PROXY_RANGES = new Map([
  ["loopback", ["loopback"]],
  ["localhost", ["loopback"]],
  ["private", ["uniquelocal"]],
]);

function parseProxies(text: string): string[] {
  return text
    .trim()
    .split(/[\s,]+/)
    .flatMap((entry) => {
      const [, address = "", bits] = /^([^/]*)(?:\/([1-9]\d*))?$/.exec(entry) ?? [];
      const version = isIP(address);
      if (version > 0 && Number(bits ?? 1) <= (version === 4 ? 32 : 128)) return [entry];
      const named = PROXY_RANGES.get(entry.toLowerCase());
      if (!named)
        throw new InputError(`"${entry}" is not an address, a subnet such as 10.0.0.0/8, loopback or private`);
      return named;
    });
}

/** The coordinator and the HTTP server hold these settings' defaults, and the coordinator its exact ranges. */
function addTuning(command: Command): Command {
  const positive = wholeNumber(1, Number.MAX_SAFE_INTEGER);
  return command
    .optionsGroup("Checks, limits and timings:")
    .addOption(setting("--recheck-share <share>", "share of units that are run twice; 2% by default", parseShare))
    .addOption(setting("--check-ms <ms>", "time between a busy worker's checks; 120000 by default", positive))
    .addOption(setting("--seed <text>", "for tests: draw salts, second runs and checks from this; secret by default"))
    .addOption(setting("--max-open-searches <count>", "unfinished searches at once; 100 by default", positive))
    .addOption(setting("--max-body-bytes <bytes>", "largest request; 8 MiB by default", wholeNumber(1024, 2 ** 28)))
    .addOption(
      setting(
        "--requests-per-minute <count>",
        "from one key, or else one address; 6000 by default, 0 for no limit",
        wholeNumber(0, 1e9),
      ),
    )
    .addOption(setting("--workers-per-key <count>", "workers that may use one key at once; 64 by default", positive))
    .addOption(
      setting(
        "--unit-ms <ms>",
        "how long a unit should last its worker; 3000 by default, and more past 250 workers",
        positive,
      ),
    )
    .addOption(setting("--max-unit-cost <k>", "largest unit, about in k; 1e14 by default", positive))
    .addOption(
      setting("--worker-timeout-ms <ms>", "silence after which a worker counts as dead; 15000 by default", positive),
    )
    .addOption(
      setting(
        "--straggler-ms <ms>",
        "wait before a slow unit goes to another; 15000 by default, and five units at least",
        positive,
      ),
    );
}

async function readSettings(options: ServeOptions): Promise<Settings> {
  const { data, error } = (await import("@mfleet/coordinator")).Settings.strip().safeParse(options);
  if (data) return data;
  const [issue] = error.issues;
  const flag = String(issue?.path[0]).replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  throw new InputError(`--${flag}: ${issue?.message}`);
}

function onListening(url: string): void {
  if (process.stderr.isTTY) notice(`The dashboard is at ${url} (Ctrl-C stops the server)`);
}

async function runServer(options: ServeOptions): Promise<void> {
  const { serve } = await import("@mfleet/coordinator/serve");
  const log = await openLog(options.logLevel);
  const read = {
    settings: await readSettings(options),
    redisUrl: await readRedisUrl(options),
    token: await readToken(options),
    alerts: await readAlertOptions(options, log),
  };
  await untilStopped((stop) => serve({ ...options, ...read, dataDir: options.data, log, onListening }, stop));
}

export function serveCommand(): Command {
  const command = new Command("serve")
    .description("Run the coordinator, its HTTP API and the dashboard")
    .addOption(portOption("the port").default(8080))
    .addOption(hostOption())
    .addOption(serverDataOption())
    .addOption(tokenFileOption())
    .addOption(
      setting(
        "--trusted-proxy <addresses>",
        "believe the X-Forwarded-* headers of these addresses or subnets, loopback or private; needs a token",
        parseProxies,
      ),
    )
    .addOption(logLevelOption());
  addRedisOptions(command, "hand units to workers through this Redis; without it, compute here");
  return addTuning(addAlertOptions(addDeviceOptions(command)))
    .examples({
      serve: "The dashboard at http://127.0.0.1:8080, computing on this machine",
      "serve --host 0.0.0.0 --redis redis://127.0.0.1:6379 --data /srv/mfleet": "The coordinator of a fleet",
    })
    .action(runServer);
}
