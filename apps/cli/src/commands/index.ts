import type { Command } from "../command.ts";
import { backupCommand, checkCommand, restoreCommand } from "./backup.ts";
import { benchCommand } from "./bench.ts";
import { cyclesCommand } from "./cycles.ts";
import { deepenCommand } from "./deepen.ts";
import { deleteCommand } from "./delete.ts";
import { devicesCommand } from "./devices.ts";
import { divisorsCommand } from "./divisors.ts";
import { exponentCommand } from "./exponent.ts";
import { factorCommand } from "./factor.ts";
import { gimpsCommand } from "./gimps.ts";
import { importCommand } from "./import.ts";
import { kernelCommand } from "./kernel.ts";
import { keysCommand } from "./keys.ts";
import { factorizeCommand, isprimeCommand, orderCommand, pow2modCommand } from "./numbers.ts";
import { perfectCommand } from "./perfect.ts";
import { pminus1Command } from "./pminus1.ts";
import { prpCommand } from "./prp.ts";
import { rangeCommand } from "./range.ts";
import { resultsCommand } from "./results.ts";
import { selftestCommand } from "./selftest.ts";
import { serveCommand } from "./serve.ts";
import { sourcesCommand } from "./sources.ts";
import { statusCommand } from "./status.ts";
import { cancelCommand, pauseCommand, resumeCommand } from "./steer.ts";
import { testAlertCommand } from "./test-alert.ts";
import { verifyCommand } from "./verify.ts";
import { watchCommand } from "./watch.ts";
import { workerCommand } from "./worker.ts";
import { releaseCommand, workersCommand } from "./workers.ts";

/**
 * Every command, under its heading in the help. All of these files load at every start, so each imports what is
 * heavy (kernels, protocol, coordinator, worker) inside its action.
 */
export const commandGroups: Record<string, readonly (() => Command)[]> = {
  "Searches:": [
    perfectCommand,
    factorCommand,
    deepenCommand,
    pminus1Command,
    prpCommand,
    verifyCommand,
    divisorsCommand,
    cyclesCommand,
  ],
  "Unattended, for GIMPS:": [watchCommand, gimpsCommand],
  "Numbers:": [isprimeCommand, pow2modCommand, factorizeCommand, orderCommand],
  "Ledger:": [
    rangeCommand,
    exponentCommand,
    statusCommand,
    resultsCommand,
    pauseCommand,
    resumeCommand,
    cancelCommand,
    deleteCommand,
    importCommand,
    sourcesCommand,
  ],
  "Fleet:": [
    serveCommand,
    workerCommand,
    workersCommand,
    releaseCommand,
    keysCommand,
    backupCommand,
    restoreCommand,
    checkCommand,
    testAlertCommand,
  ],
  "This machine:": [devicesCommand, selftestCommand, benchCommand, kernelCommand],
};
