#!/usr/bin/env bash
# Puts promtool into .cache, for the test of the alert rules. Installing Debian's package would start a Prometheus.
set -euo pipefail
cd "$(dirname "$0")/../.."
source infra/setup/apt.sh

dir=$PWD/.cache/promtool
[ -x "$dir/promtool" ] && exit
mkdir -p "$dir"
if has promtool; then ln -sf "$(command -v promtool)" "$dir/promtool" && exit; fi
has apt-get || fail "This is not Debian or Ubuntu. Install promtool, which comes with Prometheus, and run again"
say "Unpacking promtool from apt into .cache/promtool"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
download() {
  # Debian 13 gave it a package of its own.
  local package=prometheus
  if apt-cache show promtool >/dev/null 2>&1; then package=promtool; fi
  apt-get -qq -o "APT::Sandbox::User=$(id -un)" download "$package"
}
download 2>/dev/null || { apt_update && download; }
dpkg-deb --fsys-tarfile ./*.deb | tar -x ./usr/bin/promtool
mv usr/bin/promtool "$dir"
