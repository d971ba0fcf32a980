#!/usr/bin/env bash
# `npm test`: set-up, lint, types, build and tests. Arguments go to Vitest.
set -euo pipefail
cd "$(dirname "$0")/.."

infra/setup/all.sh
npm run lint
npm run types
npm run build
exec node_modules/.bin/vitest run "$@"
