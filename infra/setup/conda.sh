#!/usr/bin/env bash
# Puts the programs that come from conda-forge into .cache.
set -euo pipefail
cd "$(dirname "$0")/../.."
source infra/setup/apt.sh

# The tests hold instruction counts to a bound, so the assembler's version is fixed.
conda_install cuda bin/nvdisasm cuda-nvcc-tools=13.2 cuda-nvdisasm=13.2
# Debian's package would start a server on port 80.
conda_install caddy bin/caddy caddy=2
conda_install actionlint bin/actionlint actionlint=1
