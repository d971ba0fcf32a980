import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Child } from "./child.ts";
import { environmentOf, MFLEET, scratchDir } from "./mfleet.ts";

let launcher = "";

/** The command in a pseudo-terminal, which its `stdout` copies. in-terminal.c says what signals do. */
export function inTerminal(args: readonly string[], env: Readonly<Record<string, string>> = {}): Child {
  if (!existsSync(launcher)) {
    launcher = join(scratchDir(), "in-terminal");
    execFileSync("cc", ["-o", launcher, join(import.meta.dirname, "in-terminal.c"), "-lutil"]);
  }
  return new Child(launcher, [process.execPath, MFLEET, ...args], { env: environmentOf({ TERM: "xterm", ...env }) });
}
