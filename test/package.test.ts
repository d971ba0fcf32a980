import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { ROOT } from "./deploy/testing/compose.ts";
import { expectMainJobFactors, MAIN_JOB_ARGS } from "./deploy/testing/main-job.ts";
import { removeScratchDirs, scratchDir } from "./testing/mfleet.ts";

afterAll(removeScratchDirs);

const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" });

// This needs no network. `npm run test:install` does the same through a real npm install.
test("the files that npm packs run the main job with only the declared dependencies beside them", () => {
  const [copy, installed] = [scratchDir(), scratchDir()];
  // npm 10 runs `prepare` whatever it is told, and a rebuild would pull dist/ from under the other tests.
  const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  run(ROOT, "cp", "-R", "apps", "packages", "dist", "package.json", ".gitignore", copy);
  run(copy, "npm", "pkg", "delete", "scripts");
  const archive = run(copy, "npm", "pack", "--silent").trim();
  run(installed, "tar", "-xf", join(copy, archive), "--strip-components=1");
  expect(run(copy, "tar", "-tf", archive)).toMatch(/dist\/dashboard\/index\.html/);

  for (const name of Object.keys(manifest.dependencies)) {
    const link = join(installed, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(ROOT, "node_modules", name), link);
  }
  expectMainJobFactors(run(installed, join(installed, manifest.bin.mfleet), ...MAIN_JOB_ARGS, "--device", "cpu"));
});

test("the lockfile names no registry, so that any mirror serves it", () => {
  expect(readFileSync(join(ROOT, "package-lock.json"), "utf8")).not.toMatch(/"resolved": "https?:/);
});
