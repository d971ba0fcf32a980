#!/usr/bin/env bash
# Installs the Debian packages that the tests need and this machine lacks, in one run of apt-get.
set -euo pipefail
cd "$(dirname "$0")/../.."
source infra/setup/apt.sh

missing=()
has redis-server || missing+=(redis-server)
has chromium || has chromium-browser || has google-chrome || missing+=(chromium)
has cc && echo '#include <stdint.h>' | cc -E - >/dev/null 2>&1 || missing+=(gcc libc6-dev)
has aarch64-linux-gnu-gcc && [ -e /usr/aarch64-linux-gnu/include/stdio.h ] || missing+=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross)
has qemu-aarch64 || missing+=(qemu-user)
has docker-compose || docker compose version >/dev/null 2>&1 || missing+=(docker-compose)
has openssl || missing+=(openssl)
has git || missing+=(git)

# These run and check the GPU's kernels on a machine with no GPU.
[ "$(uname)" != Linux ] || has_library libvulkan.so.1 || missing+=(libvulkan1)
has_library libOpenCL.so.1 || missing+=(ocl-icd-libopencl1)
[ -e /etc/OpenCL/vendors/pocl.icd ] || missing+=(pocl-opencl-icd)
[ -e /usr/lib/oclgrind/liboclgrind-rt-icd.so ] || missing+=(oclgrind)
has clang-15 && [ -e /usr/lib/clc/nvptx64--nvidiacl.bc ] || missing+=(clang-15 libclc-15)

[ ${#missing[@]} = 0 ] || apt_install "${missing[@]}"
