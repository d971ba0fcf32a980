#!/bin/sh
# Cuts the node_modules of the current folder, installed without dev packages, down to what runs on this platform.
set -eu
cd node_modules
find webgpu/dist -mindepth 1 -maxdepth 1 ! -name "linux-$(node -p process.arch)" -exec rm -r {} +
# The workspaces are already in dist/, and TypeScript is here only as another package's optional peer.
rm -rf .bin @mfleet typescript @typescript @types @libsql/*-musl @koromix/*/musl_*
# Of GMP's package, only one build is loaded.
find gmp-wasm -type f ! -name index.umd.js ! -name package.json ! -name LICENSE ! -name AUTHORS -delete
find . -type f \( -name '*.map' -o -name '*.d.ts' -o -name '*.d.[cm]ts' \) -delete
