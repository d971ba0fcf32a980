import type { Command } from "commander";
import { devicesCommand } from "./devices.ts";
import { factorizeCommand } from "./factorize.ts";
import { isprimeCommand } from "./isprime.ts";
import { orderCommand } from "./order.ts";
import { pow2modCommand } from "./pow2mod.ts";
import { selftestCommand } from "./selftest.ts";
import { workerCommand } from "./worker.ts";

/**
 * Every command, under its heading in the help. All of these files load at every start, so each imports what is
 * heavy (kernels, protocol, coordinator, worker) inside its action.
 */
export const commandGroups: Record<string, readonly (() => Command)[]> = {
  "Searches:": [
    // One command a line.
  ],
  "Numbers:": [
    // One command a line.
    isprimeCommand,
    pow2modCommand,
    factorizeCommand,
    orderCommand,
  ],
  "Fleet:": [
    // One command a line.
    workerCommand,
  ],
  "This machine:": [
    // One command a line.
    devicesCommand,
    selftestCommand,
  ],
};
