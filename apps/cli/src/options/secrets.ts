/** The API token, a worker's key and the Redis password. No message here repeats a value that may hold one. */
import { InputError } from "@mfleet/math";
import type { Option } from "commander";
import type { Command } from "../command.ts";
import { readInput } from "../input.ts";
import { setting } from "./common.ts";

export interface TokenOptions {
  readonly tokenFile?: string;
}

export interface RedisOptions {
  readonly redis?: string;
  readonly redisPasswordFile?: string;
}

export async function readSecret(path: string): Promise<string> {
  const { decodeText } = await import("@mfleet/gimps");
  const secret = decodeText(await readInput(path)).trim();
  if (!secret) throw new InputError(`${path} is empty`);
  return secret;
}

/** The token has no flag of its own: any user of a machine can read its command lines. */
export function tokenFileOption(): Option {
  return setting("--token-file <file>", "read the API token from a file, in place of MFLEET_TOKEN");
}

export async function readToken({ tokenFile }: TokenOptions): Promise<string | undefined> {
  const token = tokenFile ? await readSecret(tokenFile) : process.env.MFLEET_TOKEN?.trim();
  if (token && !/^[ -~]+$/.test(token)) throw new InputError("the token must be one line of printable ASCII");
  return token || undefined;
}

export async function readKey(keyFile: string | undefined): Promise<string> {
  const { isKeyShaped } = await import("@mfleet/protocol");
  const key = keyFile ? await readSecret(keyFile) : process.env.MFLEET_KEY?.trim();
  const advice = "mfleet keys add NAME --role worker makes one";
  if (!key) throw new InputError(`a worker with --server needs a key, in MFLEET_KEY or --key-file: ${advice}`);
  if (isKeyShaped(key)) return key;
  throw new InputError(
    `${keyFile ?? "MFLEET_KEY"} does not hold a whole key, which is mfk_ and 64 hex digits: ${advice}`,
  );
}

export function addRedisOptions(command: Command, description: string): Command {
  return command
    .addOption(setting("--redis <url>", description))
    .addOption(setting("--redis-password-file <file>", "read the Redis password from a file"));
}

/** The URL to connect to, with its password. */
export async function readRedisUrl({ redis, redisPasswordFile }: RedisOptions): Promise<string | undefined> {
  if (redis === undefined) return undefined;
  const url = URL.parse(redis);
  const unescaped = /#|%(?![\da-f]{2})/i.test(redis) || !/^\/?\d*$/.test(url?.pathname ?? "");
  if (!url?.hostname || !["redis:", "rediss:"].includes(url.protocol) || unescaped) {
    throw new InputError(
      "--redis must be like redis://host:6379 or rediss://user:password@host:6380, with any / # ? or % in the password percent-encoded",
    );
  }
  if (redisPasswordFile) url.password = encodeURIComponent(await readSecret(redisPasswordFile));
  return url.href;
}
