#!/usr/bin/env bash
# Makes sure that WebGPU has an adapter, for machines with no GPU.
#
# Dawn rejects the lavapipe of Debian 12 (Mesa 22). The newer one from backports is unpacked under .cache,
# so the system's graphics stack stays as it is. The checkout's `mfleet` and the tests both look there.
set -euo pipefail
cd "$(dirname "$0")/../.."
source infra/setup/apt.sh

dir=$PWD/.cache/vulkan
manifest=$dir/icd.json

has_adapter() {
  local adapter
  adapter=$(VK_ADD_DRIVER_FILES=$manifest node infra/setup/has-adapter.js 2>/dev/null) || return
  say "WebGPU adapter: $adapter"
}

use_library() {
  mkdir -p "$dir"
  vulkan_manifest "$1" >"$manifest"
}

unpack_backported_lavapipe() (
  say "Unpacking lavapipe from bookworm-backports into .cache/vulkan"
  work=$(mktemp -d) && trap 'rm -rf "$work"' EXIT && unpack_debian "bookworm-backports main" "$work" mesa-vulkan-drivers || exit
  cd "$work" && mkdir -p "$dir" && cp files/usr/lib/*/libvulkan_lvp.so "$dir" || exit
  # Debian 12's own versions of these libraries serve: only the hardware drivers need the newer libdrm.
  apt_install $(dpkg-deb -f ./*.deb Depends | sed -E 's/ \([^)]*\)//g; s/,//g')
)

has_adapter && exit
[ -z "${VK_DRIVER_FILES:-}" ] || fail "Dawn finds no adapter with VK_DRIVER_FILES=$VK_DRIVER_FILES; unset it"

if grep -qs '^VERSION_CODENAME=bookworm' /etc/os-release; then
  if unpack_backported_lavapipe; then use_library "$dir/libvulkan_lvp.so"; fi
else
  apt_install mesa-vulkan-drivers
fi
has_adapter && exit

say "No lavapipe that Dawn accepts is to be had; using Chromium's SwiftShader, which is much slower"
swiftshader=/usr/lib/chromium/libvk_swiftshader.so
[ -e "$swiftshader" ] || apt_install chromium
use_library "$swiftshader"
has_adapter || fail "Dawn accepts no Vulkan driver here. Install one and name its JSON file in VK_DRIVER_FILES"
