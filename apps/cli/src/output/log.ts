import type { Option } from "commander";
import type { DestinationStream, Logger } from "pino";
import { setting } from "../options/common.ts";
import { timeOfDay } from "./figures.ts";
import { escapeControls, notice } from "./terminal.ts";

export function logLevelOption(): Option {
  return setting("--log-level <level>", "least level that is logged")
    .choices(["debug", "info", "warn", "error", "silent"])
    .default("info");
}

function tellPlainly(json: string): void {
  const { time, level, msg, worker, reason } = JSON.parse(json);
  const words = [level === "warn" && "Warning", level === "error" && "Error", msg, worker, reason];
  notice(`${timeOfDay(new Date(time))}  ${words.filter(Boolean).join(": ")}`);
}

/** One JSON object a line on standard error, written at once so that a crash loses none. `isPlain` makes them notices. */
export async function openLog(level: string, isPlain = false): Promise<Logger> {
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
    { write: isPlain ? tellPlainly : (line) => destination.write(line) },
  );
}
