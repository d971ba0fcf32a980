#!/usr/bin/env bash
# `npm test`: set-up, lint, types and tests. Arguments go to Vitest, which builds first.
set -euo pipefail
cd "$(dirname "$0")/.."

infra/setup/all.sh sh -c 'npm run lint && npm run types'
.cache/actionlint/bin/actionlint
exec node_modules/.bin/vitest run "$@"
