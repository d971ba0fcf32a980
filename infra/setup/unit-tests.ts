/**
 * Which tests are unit tests: those beside the source that start no engine, driver, Redis or other program, either
 * themselves or through a helper in a `testing` folder of theirs. Such things take seconds, or need more than `npm ci`.
 */
import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { globSync } from "tinyglobby";

const ROOT = join(import.meta.dirname, "../..");
const STARTS_SOMETHING =
  /\b(openEngine|openDevice|openGpuDevice|openNativeMachine|probe|startRedis)\(|"node:child_process"|"webgpu"\)?;/;
/** Unit tests share their modules, which saves most of their time, so they cannot replace one. */
const REPLACES_A_MODULE = /\bvi\.mock\(/;
const HELPER_IMPORT = /from "(\.[^"]+\.ts)"/g;
const HELPER = /\/src\/(.+\/)?testing\//;

function isUnit(file: string): boolean {
  // A set that grows while it is walked visits each helper once.
  const files = new Set([file]);
  for (const each of files) {
    const source = readFileSync(join(ROOT, each), "utf8");
    if (STARTS_SOMETHING.test(source) || REPLACES_A_MODULE.test(source)) return false;
    for (const [, path = ""] of source.matchAll(HELPER_IMPORT)) {
      const imported = posix.join(each, "..", path);
      if (HELPER.test(imported)) files.add(imported);
    }
  }
  return true;
}

/** From the root of the checkout. */
export const UNIT_TESTS: string[] = globSync("{apps,packages}/*/src/**/*.test.{ts,tsx}", { cwd: ROOT }).filter(isUnit);
