#!/usr/bin/env bash
# `npm run test:intel`: runs mfleet's kernels through a second OpenCL compiler, that of Intel's runtime for x86-64 CPUs.
# `npm run test:intel -- COMMAND...` runs any command in which `--device opencl` means that runtime.
set -euo pipefail
cd "$(dirname "$0")/.."
source infra/setup/apt.sh

has_library libOpenCL.so.1 || apt_install ocl-icd-libopencl1
conda_install intel lib/intel-ocl-cpu/libintelocl.so intel-opencl-rt=2026.2
export OCL_ICD_VENDORS=$PWD/.cache/intel/lib/intel-ocl-cpu/libintelocl.so
export LD_LIBRARY_PATH=$PWD/.cache/intel/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

[ $# != 0 ] || set -- node_modules/.bin/vitest run --config infra/vitest.manual.config.ts intel
exec "$@"
