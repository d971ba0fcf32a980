/** Which token, if any, a server on a given address demands. */

import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { BlockList, isIP } from "node:net";
import { dirname, resolve } from "node:path";
import { InputError } from "@mfleet/math";
import { makeFolder } from "@mfleet/runtime/folder";
import type { FastifyBaseLogger } from "fastify";

/** For IPv6, which has many spellings of one address. Asking it takes too long for each request of a fleet. */
const loopback = new BlockList();
loopback.addSubnet("127.0.0.0", 8, "ipv4");
loopback.addAddress("::1", "ipv6");

/** Judged by spelling alone: what a name resolves to is up to whoever owns it. */
export function isLoopback(host: string): boolean {
  const bare = host.toLowerCase().replace(/^\[(.*)\]$/, "$1");
  const version = isIP(bare);
  if (version === 6) return loopback.check(bare, "ipv6");
  return version === 4 ? bare.startsWith("127.") : bare === "localhost";
}

/** Digests have one length, so the time taken reveals neither the token's length nor a matching prefix. */
export function isSameToken(given: string, token: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(token));
}

function checked(token: string, source: string): string {
  if (/^[!-~]+$/.test(token)) return token;
  throw new InputError(`${source} must be printable ASCII with no spaces, since it travels in an HTTP header`);
}

export interface TokenSettings {
  readonly host: string;
  /** Blank counts as unset, as in a compose file that passes on an absent variable. */
  readonly token?: string | undefined;
  /** Where a generated token is kept. */
  readonly dataDir: string;
  readonly trustedProxy?: readonly string[] | undefined;
}

/** The token that was set; else none on loopback, unless a proxy opens it to others; else the one generated at the first start. */
export function resolveToken(
  { host, token, dataDir, trustedProxy }: TokenSettings,
  log: FastifyBaseLogger,
): string | undefined {
  if (token?.trim()) return checked(token.trim(), "MFLEET_TOKEN");
  if (isLoopback(host) && !trustedProxy) return undefined;

  const file = resolve(dataDir, "token");
  if (!existsSync(file)) {
    // Renamed into place, so that a crash or a full disk cannot leave a short token behind.
    makeFolder(dirname(file));
    writeFileSync(`${file}.new`, `${randomBytes(32).toString("base64url")}\n`, { mode: 0o600, flush: true });
    renameSync(`${file}.new`, file);
  }
  log.info(
    { file },
    `${trustedProxy ? "The proxy" : host} is open to other machines, so requests need the token in ${file}`,
  );
  return checked(readFileSync(file, "utf8").trim(), `the token in ${file}`);
}
