#!/usr/bin/env bash
# Puts the programs that come from conda-forge into .cache.
set -euo pipefail
cd "$(dirname "$0")/../.."
source infra/setup/apt.sh

# conda_install FOLDER PROGRAM PACKAGE...: does nothing if .cache/FOLDER/bin has the program.
conda_install() {
  local dir=.cache/$1 program=$2 && shift 2
  [ ! -x "$dir/bin/$program" ] || return 0
  has micromamba || fail "$program comes from conda-forge. Install micromamba, or put the programs of $* in $dir/bin"
  say "Installing $* from conda-forge into $dir"
  micromamba create --yes --quiet --prefix "$PWD/$dir" --override-channels --channel conda-forge "$@" >/dev/null
}

# The tests hold instruction counts to a bound, so the assembler's version is fixed.
conda_install cuda nvdisasm cuda-nvcc-tools=13.2 cuda-nvdisasm=13.2
# Debian's package would start a server on port 80.
conda_install caddy caddy caddy=2
conda_install actionlint actionlint actionlint=1
