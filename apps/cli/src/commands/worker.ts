import { parseServerUrl } from "@mfleet/client/server-url";
import { InputError } from "@mfleet/math";
import type { Coordinator } from "@mfleet/worker";
import { Command } from "../command.ts";
import { addDeviceOptions, type DeviceOptions, setting } from "../options/common.ts";
import { addRedisOptions, type RedisOptions, readKey, readRedisUrl } from "../options/secrets.ts";
import { logLevelOption, openLog } from "../output/log.ts";
import { untilStopped } from "../signals.ts";

const MAX_NAME_LENGTH = 200;

interface WorkerOptions extends DeviceOptions, RedisOptions {
  readonly server?: URL;
  readonly keyFile?: string;
  readonly name?: string;
  readonly requireGpu?: boolean;
  readonly healthFile?: string;
  readonly logLevel: string;
}

function parseName(name: string): string {
  if (!name.trim() || name.length > MAX_NAME_LENGTH) throw new InputError(`give 1 to ${MAX_NAME_LENGTH} characters`);
  return name;
}

function parseSwitch(text: string): boolean {
  if (/^(1|true|yes|on)$/i.test(text)) return true;
  if (/^(0|false|no|off)$/i.test(text)) return false;
  throw new InputError(`"${text}" is neither yes nor no`);
}

/** A flag wins over the environment. Where both come from there, MFLEET_SERVER is meant for the other commands. */
async function coordinatorOf(command: Command): Promise<Coordinator> {
  const options = command.opts<WorkerOptions>();
  const isFlag = (name: string): boolean => command.getOptionValueSource(name) === "cli";
  if (isFlag("server") && isFlag("redis")) throw new InputError("give --server or --redis, not both");
  const redisUrl = isFlag("server") ? undefined : await readRedisUrl(options);
  if (redisUrl) return { redisUrl };
  if (options.server) return { server: options.server.href, key: await readKey(options.keyFile) };
  throw new InputError("a worker needs --server URL and a key, or --redis URL: the Redis that its coordinator uses");
}

async function work(command: Command, stop: AbortSignal): Promise<void> {
  const options = command.opts<WorkerOptions>();
  const coordinator = await coordinatorOf(command);
  const [log, { startWorker }] = await Promise.all([openLog(options.logLevel), import("@mfleet/worker")]);
  await startWorker({ ...options, coordinator, log }, stop);
}

export function workerCommand(): Command {
  const command = new Command("worker")
    .description("Compute units for a coordinator, over HTTP or through its Redis")
    .addOption(setting("--server <url>", "the coordinator's address; the key is MFLEET_KEY", parseServerUrl))
    .addOption(setting("--key-file <file>", "read the key from a file, in place of MFLEET_KEY"));
  addRedisOptions(command, "the coordinator's Redis, redis:// or rediss://");
  return addDeviceOptions(command)
    .addOption(setting("--name <name>", "the worker's name; by default its host and device", parseName))
    .addOption(setting("--require-gpu [yes|no]", "exit unless a hardware GPU is visible", parseSwitch).preset("yes"))
    .addOption(
      setting("--health-file <file>", "rewrite this file every few seconds while the coordinator or its Redis answers"),
    )
    .addOption(logLevelOption())
    .examples({
      "worker --server https://fleet.example.org --key-file key.txt":
        "Every card of this machine, or else its CPU, from anywhere",
      "worker --redis redis://127.0.0.1:6379": "The same, beside the coordinator",
      "worker --redis rediss://worker@hub:6380 --redis-password-file password.txt --device all":
        "Every card, for a coordinator elsewhere",
    })
    .action(() => untilStopped((stop) => work(command, stop)));
}
