#!/usr/bin/env bash
# `npm run bundle [FILE]`: packs Node, Dawn, the OpenCL and Vulkan loaders and mfleet into one archive for Linux x64.
# Run it on Debian 12: the archive needs a glibc at least as new as that of the libraries which go into it.
set -euo pipefail
archive=$(realpath "${1:-mfleet-linux-x64.tar.xz}")
cd "$(dirname "$0")/../.."
source infra/setup/apt.sh

MAX_BYTES=50000000
# The loaders, then what NVIDIA's Vulkan driver links or opens.
LIBRARIES=(libOpenCL.so.1 libvulkan.so.1 libEGL.so.1 libXext.so.6)

[ "$(uname -sm)" = "Linux x86_64" ] || fail "The bundle takes this machine's Node, so pack it on Linux x64"
node=$(node -p process.execPath)
if ldd "$node" | grep -E 'libnode|libuv|libicu' >/dev/null; then
  fail "$node is split into shared libraries. Use a Node from nodejs.org, which is one file"
fi
apt_install ocl-icd-libopencl1 libvulkan1 libegl1 libxext6 xz-utils

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
bundle=$work/mfleet
mkdir -p "$bundle"/{lib,share,licenses}

npm run --silent build >/dev/null
cp -r dist package.json "$bundle"
npm ls --omit=dev --all --parseable | sed -n "s#^$PWD/\(node_modules/\)#\1#p" | tar -c -T - | tar -x -C "$bundle"
(cd "$bundle" && "$OLDPWD/infra/trim-modules.sh")
install -m 755 "$node" "$bundle/node"
install -m 755 infra/bundle/mfleet.sh "$bundle/mfleet"
for license in "${node%/bin/node}"/{LICENSE,share/doc/nodejs/LICENSE}; do
  [ ! -e "$license" ] || cp "$license" "$bundle/licenses/node"
done

# Each library gets a folder of its own, so that the launcher can offer it or not.
for name in "${LIBRARIES[@]}"; do
  library=/usr/lib/x86_64-linux-gnu/$name
  for file in "$library" $(ldd "$library" | awk '$2 == "=>" && $1 !~ /^lib[cm]\.so/ { print $3 }'); do
    soname=${file##*/}
    install -D -m 644 "$file" "$bundle/lib/$soname/$soname"
    package=$(dpkg-query -S "*/x86_64-linux-gnu/$soname" | sed -n '1s/:.*//p')
    cp "/usr/share/doc/$package/copyright" "$bundle/licenses/$package"
  done
done
manifest() { printf '{ "file_format_version": "1.0.0", "ICD": { %s } }\n' "$1"; }
manifest '"library_path": "libGLX_nvidia.so.0", "api_version": "1.3.0"' >"$bundle/share/nvidia-icd.json"
manifest '"library_path": "libEGL_nvidia.so.0"' >"$bundle/share/nvidia-egl.json"

say "Compressing"
tar -c -C "$work" --owner=0 --group=0 --sort=name mfleet | xz --x86 --lzma2=preset=6 >"$archive"
bytes=$(stat -c %s "$archive")
[ "$bytes" -lt $MAX_BYTES ] || fail "$archive has $bytes bytes, past the limit of $MAX_BYTES"
say "Packed $archive: $bytes bytes"
