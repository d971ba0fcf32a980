// npm's `prepare` step. `npx mfleet` in a checkout runs it too, where a rebuild would be slow and would
// replace the files of a server that is running.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

if (process.env.npm_command !== "exec" || !existsSync("dist/mfleet.js")) {
  // Standard output belongs to the command that npm was asked for: `npm pack` prints its file's name there.
  execSync("npm run --silent build", { stdio: ["ignore", process.stderr, process.stderr] });
}
