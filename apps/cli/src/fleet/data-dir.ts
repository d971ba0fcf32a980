import type { Option } from "commander";
import envPaths from "env-paths";
import { setting } from "../options.ts";

/** The folder of a server's ledger, which is the same for `serve`, `backup` and `restore`. */
export function serverDataOption(): Option {
  return setting("--data <dir>", "the folder of the server's ledger").default(envPaths("mfleet", { suffix: "" }).data);
}
