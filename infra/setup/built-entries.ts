import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Plugin } from "vitest/config";

const DIST = join(import.meta.dirname, "../../dist");
const ENTRY = /new URL\("\.\/([\w-]+\.js)", import\.meta\.url\)/g;

/**
 * Has the source start its threads and probes from dist/, as the product does. From the source, each would spend a
 * second compiling TypeScript, and the tests start hundreds. Whoever uses this must build first.
 */
export const builtEntries: Plugin = {
  name: "built-entries",
  enforce: "pre",
  transform(source, file) {
    if (file.includes("node_modules")) return undefined;
    const code = source.replace(ENTRY, (_, name) => `new URL("${pathToFileURL(join(DIST, name))}")`);
    return code === source ? undefined : { code, map: null };
  },
};
