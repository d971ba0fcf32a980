#!/usr/bin/env bash
# For `npm run bench:counts`: puts the OpenCL compilers of NVIDIA's, AMD's and Intel's drivers into .cache.
# It needs Debian 12 on x86-64, and installs no driver.
set -euo pipefail
cd "$(dirname "$0")/../.."
source infra/setup/apt.sh

# unpack FOLDER "SUITE COMPONENT" PACKAGE...
unpack() (
  dir=$PWD/.cache/$1 source=$2 && shift 2
  [ ! -e "$dir" ] || exit 0
  say "Unpacking $1 from $source"
  work=$(mktemp -d) && trap 'rm -rf "$work"' EXIT
  unpack_debian "$source" "$work" "$@"
  mkdir -p .cache && mv "$work/files/usr" "$dir"
)

unpack nvvm "bookworm non-free" libnvidia-nvvm4
unpack ocloc "bookworm main" intel-opencl-icd libigc1 libigdfcl1 libopencl-clang14 libllvmspirvlib14 libllvm14 libclang-cpp14
conda_install comgr lib/libamd_comgr.so rocm-comgr=6.3.3
