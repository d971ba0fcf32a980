#!/usr/bin/env bash
# For `npm run bench:counts`: unpacks Mesa 25's driver for AMD cards into .cache/radv, on Debian 12.
set -euo pipefail
cd "$(dirname "$0")/../.."
source infra/setup/apt.sh

dir=$PWD/.cache/radv
apt_install libvulkan-dev
[ ! -e "$dir/icd.json" ] || exit 0
work=$(mktemp -d) && trap 'rm -rf "$work"' EXIT
say "Unpacking RADV from bookworm-backports into .cache/radv"
unpack_debian "bookworm-backports main" "$work" mesa-vulkan-drivers libdrm2 libdrm-amdgpu1
mkdir -p "$dir"
cp -a "$work"/files/usr/lib/*/{libvulkan_radeon.so,libdrm*} "$dir"
vulkan_manifest "$dir/libvulkan_radeon.so" >"$dir/icd.json"
