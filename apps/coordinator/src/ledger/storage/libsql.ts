/** libsql, or a plain reason why this machine cannot have it. Its own is a module that is not found. */
import { createRequire } from "node:module";
import type Libsql from "libsql";
import { messageOf, StorageError } from "../../errors.ts";

export function loadLibsql(): typeof Libsql {
  try {
    return createRequire(import.meta.url)("libsql");
  } catch (error) {
    const { platform, arch } = process;
    const advice =
      platform === "win32" && arch === "arm64"
        ? "It has no build for Windows on ARM: use Node for x64 there"
        : "Install mfleet on this machine itself, with its optional packages";
    const [cause] = messageOf(error).split("\n");
    throw new StorageError(
      `libsql, which keeps the ledger, does not load on ${platform} ${arch} (${cause}). ${advice}`,
    );
  }
}
