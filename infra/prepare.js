// npm's `prepare` step: it builds dist/ after `npm ci`, before `npm pack`, and when installing from a git URL.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

if (!existsSync("node_modules/rolldown")) {
  // With -g, npm fetches no build tools for a folder or a git URL, and unpacks the latter through a temporary link.
  console.error('mfleet cannot be built without its dev packages. In a checkout, run "npm ci" first.');
  console.error('To install the command from git, run: npm install -g "./$(npm pack <git URL>)"');
  process.exit(1);
}

// `npx mfleet` in a checkout runs this too, where a rebuild would be slow and replace a running server's files.
if (process.env.npm_command !== "exec" || !existsSync("dist/mfleet.js")) {
  // Standard output belongs to the command that npm was asked for: `npm pack` prints its file's name there.
  execSync("npm run --silent build", { stdio: ["ignore", "ignore", "inherit"] });
}
