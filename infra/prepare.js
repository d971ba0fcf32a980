// npm's `prepare` step: it builds dist/ after `npm ci`, before `npm pack`, and when installing from a git URL.
import { execSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";

// Standard output belongs to the command that npm was asked for: `npm pack` prints its file's name there.
const npm = (args) => execSync(`npm --global=false --prefix=. ${args}`, { stdio: ["ignore", 2, 2] });

/**
 * For `npm install -g <git URL>`, npm prepares a temporary clone but passes -g on by mistake. That links the clone
 * into the global folder, where the real package would then be unpacked through the link and deleted with the clone.
 */
function undoGlobalLinkToClone() {
  const { npm_config_global_prefix: prefix = "", _PACOTE_NO_PREPARE_: preparingClone } = process.env;
  const installed = join(prefix, process.platform === "win32" ? "" : "lib", "node_modules", "mfleet");
  if (!preparingClone || !existsSync(installed) || !lstatSync(installed).isSymbolicLink()) return;
  if (realpathSync(installed) !== realpathSync(".")) return;
  unlinkSync(installed);
  mkdirSync(installed);
}

// `npx mfleet` in a checkout runs this too, where a rebuild would be slow and replace a running server's files.
if (process.env.npm_command !== "exec" || !existsSync("dist/mfleet.js")) {
  // A global install fetches no build tools.
  if (!existsSync("node_modules/rolldown")) npm("ci --include=dev --ignore-scripts");
  npm("run --silent build");
  undoGlobalLinkToClone();
}
