#!/usr/bin/env bash
# `npm test`: set-up, lint, types and tests. Arguments go to Vitest, which builds first.
set -euo pipefail
cd "$(dirname "$0")/.."

# These need only the npm packages, so they run while the rest is being installed.
early='npm run lint && npm run types'
if [ $# = 0 ]; then
  early+=' && npm run test:unit'
  set -- --project integration
fi
infra/setup/all.sh sh -c "$early"
.cache/actionlint/bin/actionlint
exec node_modules/.bin/vitest run "$@"
