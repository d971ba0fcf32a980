import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { satisfies } from "semver";
import { afterAll, beforeAll, expect, test } from "vitest";
import build from "../rolldown.config.ts";
import { ROOT } from "./deploy/testing/compose.ts";
import { expectMainJobFactors, MAIN_JOB_ARGS } from "./deploy/testing/main-job.ts";
import { Child } from "./testing/child.ts";
import { removeScratchDirs, scratchDir } from "./testing/mfleet.ts";

afterAll(removeScratchDirs);

const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" });

const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const project = scratchDir();
const installed = join(project, "node_modules/mfleet");

// What npm packs, with only the declared dependencies beside it. `npm run test:install` does a real npm install.
beforeAll(() => {
  const copy = scratchDir();
  // npm 10 runs `prepare` whatever it is told, and a rebuild would pull dist/ from under the other tests.
  run(ROOT, "cp", "-R", "apps", "packages", "dist", "package.json", ".gitignore", copy);
  run(copy, "npm", "pkg", "delete", "scripts");
  const archive = run(copy, "npm", "pack", "--silent").trim();
  mkdirSync(installed, { recursive: true });
  run(installed, "tar", "-xf", join(copy, archive), "--strip-components=1");

  for (const name of Object.keys(manifest.dependencies)) {
    const link = join(installed, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(ROOT, "node_modules", name), link);
  }
});

/** It must end by itself, and say nothing on standard error. */
async function node(...args) {
  const { status, stdout, stderr } = await new Child(process.execPath, args, { cwd: project }).ended;
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return stdout;
}

test("the installed command runs the main job, and has its pages", () => {
  for (const page of ["dashboard", "tab"]) expect(existsSync(join(installed, "dist", page, "index.html"))).toBe(true);
  expectMainJobFactors(run(project, join(installed, manifest.bin.mfleet), ...MAIN_JOB_ARGS, "--device", "cpu"));
});

test("a program in strict TypeScript compiles against the library, runs the main job, and exits", async () => {
  copyFileSync(join(ROOT, "test/testing/library-user.mts"), join(project, "user.mts"));
  run(project, join(ROOT, "node_modules/.bin/tsc"), "--strict", "--module", "nodenext", "user.mts");
  expectMainJobFactors(await node("user.mjs"));
});

test("importing the library starts nothing and loads no other package", async () => {
  const script = `const library = require("mfleet");
    const others = Object.keys(require.cache).filter((file) => !file.includes("/mfleet/dist/"));
    const { version } = require("mfleet/package.json");
    console.log(JSON.stringify([Object.keys(library), others, process.getActiveResourcesInfo(), version]));`;
  const names = [
    "InputError",
    "connect",
    "factor",
    "factorize",
    "isPrime",
    "order",
    "perfect",
    "pminus1",
    "pow2mod",
    "prp",
    "verify",
  ];
  expect(JSON.parse(await node("--no-warnings", "-e", script))).toEqual([names, [], [], manifest.version]);
});

const textOf = (file) => readFileSync(join(installed, "dist", file), "utf8");
const AT_ONCE = /^import [^"]*"(.+)";$/gm;
const EVER = /(?:^import [^"]*|\bimport\()"([^"]+)"/gm;

/** The packages that a built file loads, by the imports that match. The build takes zod in, so that is known by its text. */
function packagesOf(entry, imports) {
  const names = new Set([`./${entry}`]);
  for (const name of names) {
    if (!name.startsWith(".")) continue;
    for (const [, imported] of textOf(name).matchAll(imports)) names.add(imported);
    if (textOf(name).includes('"$ZodType"')) names.add("zod");
  }
  return [...names].filter((name) => !/^(\.|node:)/.test(name)).sort();
}

test("the command loads no heavy package before it knows what to do", () => {
  expect(packagesOf("mfleet.js", AT_ONCE)).toEqual(["commander", "env-paths"]);
});

test("a coordinator starts without the packages of servers and files", () => {
  const chunks = readdirSync(join(installed, "dist")).filter((name) => name.endsWith(".js"));
  const coordinator = chunks.find((name) => textOf(name).includes("const openCoordinator ="));
  expect(packagesOf(coordinator, AT_ONCE)).toEqual(["birpc", "env-paths", "zod"]);
});

test.each(["engine-thread.js", "device-probe.js"])("%s never loads the schema library", (entry) => {
  const packages = packagesOf(entry, EVER);
  expect(packages).toContain("koffi");
  expect(packages).not.toContain("zod");
});

test("an aborted search lets a one-line program exit", async () => {
  const script = `import { factor } from "mfleet";
    const stop = new AbortController();
    const endless = { exponents: { from: 66362159, to: 66362159 }, bits: { from: 70, to: 100 }, device: "cpu" };
    await factor({ ...endless, signal: stop.signal, onProgress: () => stop.abort("enough") }).catch(console.log);`;
  expect(await node("--input-type=module", "-e", script)).toBe("enough\n");
});

test("where libsql has no build, a search says what to do", async () => {
  const posing = `Object.defineProperties(process, { platform: { value: "win32" }, arch: { value: "arm64" } });
    const search = { exponents: { from: 11, to: 11 }, bits: { from: 1, to: 10 } };
    import("mfleet").then(({ factor }) => factor(search)).catch(({ message }) => console.log(message));`;
  expect(await node("-e", posing)).toMatch(/^libsql, .* does not load on win32 arm64 .* use Node for x64 there\n$/);
});

test("npm ci has nothing to warn of, on any Node that mfleet asks for", () => {
  const { packages } = JSON.parse(readFileSync(join(ROOT, "package-lock.json"), "utf8"));
  const oldest = ["20.20.2", "22.12.0", "24.0.0"];
  const installable = Object.entries(packages).filter(([, { cpu }]) => !cpu?.includes("wasm32"));
  const complaints = installable.filter(
    ([path, { engines, deprecated, hasInstallScript }]) =>
      deprecated ||
      oldest.some((version) => !satisfies(version, engines?.node ?? "*")) ||
      (path && hasInstallScript && !(path.split("node_modules/").at(-1) in manifest.allowScripts)),
  );
  expect(complaints.map(([path]) => path)).toEqual([]);
});

test.each([
  ["c:\\mfleet\\apps\\cli\\src\\main.ts", false],
  ["C:/mfleet/apps/cli/src/main.ts", false],
  ["\\\\host\\share\\main.ts", false],
  ["zod/v4/core", false],
  ["fastify", true],
])("the build takes %s for an outside package: %s", (path, isOutside) => {
  expect(build.external.test(path)).toBe(isOutside);
});

test("the lockfile names no registry, so that any mirror serves it", () => {
  expect(readFileSync(join(ROOT, "package-lock.json"), "utf8")).not.toMatch(/"resolved": "https?:/);
});
