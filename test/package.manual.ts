/** `npm run test:install`: real installs of the last commit, outside the checkout. They fetch from the npm registry. */
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, expect, test } from "vitest";
import { ROOT } from "./deploy/testing/compose.ts";
import { expectMainJobFactors, MAIN_JOB_ARGS } from "./deploy/testing/main-job.ts";
import { removeScratchDirs, scratchDir } from "./testing/mfleet.ts";

afterAll(removeScratchDirs);

const GIT_URL = `git+${pathToFileURL(ROOT)}`;
// `npm run` passes down its own settings, the checkout's path among them.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_/.test(name)));
const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, env, encoding: "utf8" });

// To try another Node, put it first on PATH.
test("the README's first command prints no warning in a fresh clone", () => {
  const dir = scratchDir();
  run(dir, "git", "clone", "--quiet", ROOT, ".");
  const [command] = /^npm ci && [^#\n]*/m.exec(readFileSync(join(dir, "README.md"), "utf8"));
  const output = run(dir, "sh", "-c", `exec 2>&1; ${command}`);
  expect(output).not.toMatch(/warn/i);
  expect(output.match(/^ *\d+ +\d+ +\d.*$/gm)).toHaveLength(20);
  expect(run(dir, "git", "status", "--porcelain")).toBe("");
});

test("a global install of what npm packs runs the main job", () => {
  const dir = scratchDir();
  const archive = run(dir, "npm", "pack", "--silent", GIT_URL).trim();
  run(dir, "npm", "install", "--global", "--prefix", dir, `./${archive}`);
  expectMainJobFactors(run(dir, join(dir, "bin/mfleet"), ...MAIN_JOB_ARGS));
});

test("a project that depends on the git URL runs the main job, by the command and by the library", () => {
  const dir = scratchDir();
  run(dir, "npm", "init", "--yes");
  run(dir, "npm", "install", GIT_URL);
  expectMainJobFactors(run(dir, join(dir, "node_modules/.bin/mfleet"), ...MAIN_JOB_ARGS));
  copyFileSync(join(ROOT, "test/testing/library-user.mts"), join(dir, "user.mts"));
  run(dir, join(ROOT, "node_modules/.bin/tsc"), "--strict", "--module", "nodenext", "user.mts");
  expectMainJobFactors(run(dir, "node", "user.mjs"));
});
