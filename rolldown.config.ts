import { mkdirSync, readFileSync } from "node:fs";
import { defineConfig, type Plugin } from "rolldown";
import { isolatedDeclarationSync } from "rolldown/experimental";

/** The library's two public files, whose declarations need nothing else of the source. */
const libraryTypes: Plugin = {
  name: "library-types",
  generateBundle() {
    for (const name of ["index", "types"]) {
      const file = `apps/library/src/${name}.ts`;
      const { code, errors } = isolatedDeclarationSync(file, readFileSync(file, "utf8"));
      if (errors[0]) this.error(`${file}: ${errors[0].message}`);
      this.emitFile({ type: "asset", fileName: `types/${name}.d.ts`, source: code.replaceAll('.ts";', '.js";') });
    }
  },
};

/** On Windows, `cleanDir` warns of a folder that is not there yet. */
const distFolder: Plugin = { name: "dist-folder", buildStart: () => void mkdirSync("dist", { recursive: true }) };

// The output is flat, so any chunk finds the entry of a thread or probe beside itself, as it does in the source.
export default defineConfig({
  input: {
    mfleet: "apps/cli/src/main.ts",
    library: "apps/library/src/index.ts",
    "engine-thread": "packages/engine/src/threads/thread-main.ts",
    "verifier-thread": "apps/coordinator/src/dispatch/verifier-main.ts",
    "ledger-check": "apps/coordinator/src/ledger-check-main.ts",
    "device-probe": "packages/runtime/src/probe/probe-main.ts",
  },
  external: /^(?!@mfleet\/|apps\/|packages\/|[./]|[A-Za-z]:[\\/]|\\\\)/,
  platform: "node",
  plugins: [distFolder, libraryTypes],
  output: { dir: "dist", cleanDir: true },
});
