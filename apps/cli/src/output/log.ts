import type { Option } from "commander";
import type { DestinationStream, Logger } from "pino";
import { setting } from "../options/common.ts";
import { escapeControls } from "./terminal.ts";

export function logLevelOption(): Option {
  return setting("--log-level <level>", "least level that is logged")
    .choices(["debug", "info", "warn", "error", "silent"])
    .default("info");
}

/** One JSON object a line on standard error, written at once so that a crash loses none. */
export async function openLog(level: string): Promise<Logger> {
  const { default: pino } = await import("pino");
  // A line that cannot be written, as to a terminal that has closed, is dropped with the stream that would hoard it.
  const open = (): DestinationStream =>
    pino.destination({ dest: 2, sync: true }).on("error", () => {
      destination = open();
    });
  let destination = open();
  return pino(
    {
      level,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label: string) => ({ level: label }) },
      hooks: { streamWrite: escapeControls },
      // ioredis hangs the failed command on its errors, and that of a refused login holds the password.
      redact: { paths: ["err.command"], remove: true },
    },
    { write: (line) => destination.write(line) },
  );
}
