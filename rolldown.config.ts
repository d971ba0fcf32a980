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

/**
 * zod is a hundred files, most of them translations, and every search starts by loading it. So the build takes in the
 * part that is used, and with it the one package that must share its classes.
 */
const BUNDLED = ["zod", "fastify-type-provider-zod", "@fastify/error"];

const bundledLicenses: Plugin = {
  name: "bundled-licenses",
  generateBundle() {
    const texts = BUNDLED.map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`);
    this.emitFile({ type: "asset", fileName: "licenses.txt", source: texts.join("\n\n") });
  },
};

// The output is flat, so any chunk finds the entry of a thread or probe beside itself, as it does in the source.
export default defineConfig({
  input: {
    mfleet: "apps/cli/src/main.ts",
    library: "apps/library/src/index.ts",
    "engine-thread": "packages/engine/src/threads/thread-main.ts",
    "gcd-thread": "packages/engine/src/large/pminus1/gcd-main.ts",
    "team-thread": "packages/engine/src/large/cpu/team-main.ts",
    "verifier-thread": "apps/coordinator/src/dispatch/verifier-main.ts",
    "ledger-check": "apps/coordinator/src/ledger-check-main.ts",
    "device-probe": "packages/runtime/src/probe/probe-main.ts",
  },
  external: new RegExp(String.raw`^(?!@mfleet/|apps/|packages/|(${BUNDLED.join("|")})(/|$)|[./]|[A-Za-z]:[\\/]|\\\\)`),
  // No module of ours is imported for its effects alone, so a package's index need not load what its caller leaves unused.
  treeshake: { moduleSideEffects: (id) => (id.includes("node_modules") ? undefined : false) },
  platform: "node",
  preserveEntrySignatures: "allow-extension",
  plugins: [distFolder, libraryTypes, bundledLicenses],
  output: {
    dir: "dist",
    cleanDir: true,
    codeSplitting: {
      includeDependenciesRecursively: false,
      groups: [
        // Every process needs most of these small modules, and a file costs more to find than to read.
        { name: "math", test: /packages.math.src/ },
        { name: "codegen", test: /packages.codegen.src/ },
        // These load libraries, which the users of their package's other modules should not wait for.
        { name: "import-files", test: /packages.gimps.src.(import|exponent-list|large-work)/ },
        { name: "work-text", test: /packages.gimps.src.work-text/ },
      ],
    },
  },
});
