import { defineConfig } from "vite";

export default defineConfig({
  // The coordinator serves the folder that lies beside its own bundle.
  build: { outDir: "../../dist/dashboard", emptyOutDir: true, reportCompressedSize: false },
  server: { proxy: { "^/(api|docs|queues)": { target: "http://127.0.0.1:8080" } } },
});
