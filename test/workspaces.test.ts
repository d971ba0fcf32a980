// Biome holds each import against its workspace's manifest. This holds the manifests against the design.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";

const ROOT = join(import.meta.dirname, "..");
/** Each may depend only on those before it. */
const LAYERS = [
  ...["math", "gimps", "protocol", "searches", "codegen", "kernels", "runtime", "engine", "client", "feeder"].map(
    (name) => `packages/${name}`,
  ),
  ...["worker", "coordinator", "library", "cli", "dashboard", "tab"].map((name) => `apps/${name}`),
];

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const manifestOf = (folder) => JSON.parse(read(join(folder, "package.json")));
const tracked = (...patterns) =>
  execFileSync("git", ["ls-files", ...patterns], { cwd: ROOT, encoding: "utf8" })
    .trim()
    .split("\n");

test("every workspace has a layer", () => {
  expect(
    tracked("*/*/package.json")
      .map((file) => dirname(file))
      .sort(),
  ).toEqual(LAYERS.toSorted());
});

test.each(LAYERS)("%s depends on earlier layers, and on what the installed package brings", (folder) => {
  const { dependencies = {}, devDependencies = {} } = manifestOf(folder);
  const root = manifestOf(".");
  const names = LAYERS.map((layer) => manifestOf(layer).name);
  const earlier = names.slice(0, LAYERS.indexOf(folder));
  const strangers = (wanted, workspaces, offered) =>
    Object.keys(wanted).filter((name) => !workspaces.includes(name) && !offered[name]);
  expect(strangers(dependencies, earlier, root.dependencies)).toEqual([]);
  // A test may run a later layer, as the worker's run a coordinator.
  expect(strangers(devDependencies, names, { ...root.dependencies, ...root.devDependencies })).toEqual([]);
});

test.each(LAYERS)("no relative import leaves the source of %s, but for the product's version", (folder) => {
  const sources = tracked(`${folder}/src/*.ts`, `${folder}/src/*.tsx`).filter(
    (file) => !/\.test\.|\/testing\//.test(file),
  );
  const targets = sources.flatMap((file) =>
    Array.from(read(file).matchAll(/(?:from |import\()"(\.[^"]+)"/g), ([, path]) => join(dirname(file), path)),
  );
  const outside = targets.filter((path) => relative(folder, path).startsWith(".."));
  expect(outside).toEqual(folder === "packages/protocol" ? ["package.json"] : []);
});
