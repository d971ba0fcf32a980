import type { Option } from "commander";
import envPaths from "env-paths";
import { setting } from "./common.ts";

export const DATA_DIR: string = envPaths("mfleet", { suffix: "" }).data;
/** Where `watch` keeps its ledger by default, in the work folder. */
export const WATCH_LEDGER = "mfleet-ledger";

/** The folder of a server's ledger, which is the same for `serve`, `backup` and `restore`. */
export function serverDataOption(): Option {
  return setting("--data <dir>", "the folder of the server's ledger").default(DATA_DIR);
}
