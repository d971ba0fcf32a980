#!/usr/bin/env bash
# Installs whatever the tests need and this machine lacks. The three installers work side by side.
# Arguments are a command to run as soon as the npm packages are there.
set -euo pipefail
cd "$(dirname "$0")/../.."
source infra/setup/apt.sh

infra/setup/debian.sh &
debian=$!
infra/setup/conda.sh &
conda=$!
# A failure here must not leave apt-get half done.
trap wait EXIT

if ! npm ls --include=dev >/dev/null 2>&1; then
  say "Installing the npm packages"
  npm ci --include=dev --no-audit --no-fund
fi
"$@"

wait "$debian"
infra/setup/vulkan.sh
infra/setup/promtool.sh
wait "$conda"
