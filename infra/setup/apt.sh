# Shared by the set-up scripts.

say() { printf '==> %s\n' "$*" >&2; }
fail() { say "$@"; exit 1; }
has() { command -v "$1" >/dev/null; }
has_library() { PATH=$PATH:/sbin:/usr/sbin ldconfig -p | grep -F "$1" >/dev/null; }

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

apt_update() {
  [ -z "${apt_updated:-}" ] || return 0
  # One dead third-party source fails the update, though Debian's own lists have arrived.
  as_root apt-get -qq update || say "Some package lists could not be fetched; going on with the rest"
  apt_updated=yes
}

apt_install() {
  has apt-get || fail "This is not Debian or Ubuntu. Install the equivalents of these and run again: $*"
  local package wanted=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || wanted+=("$package")
  done
  [ ${#wanted[@]} != 0 ] || return 0
  [ "$(id -u)" = 0 ] || has sudo || fail "Installing needs root or sudo. As root, run: apt-get install ${wanted[*]}"
  say "Installing with apt-get: ${wanted[*]}"
  apt_update
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
    install --no-install-recommends "${wanted[@]}" >/dev/null
}

# unpack_debian "SUITE COMPONENT" FOLDER PACKAGE...: leaves the packages in FOLDER and their contents in FOLDER/files,
# installing none.
# Runs in a subshell, whose every step says how it fails: `set -e` does not hold inside a condition.
unpack_debian() (
  source=$1 work=$2 && shift 2
  apt_update
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | sed -n 1p)
  [ -n "$mirror" ] && cd "$work" && mkdir -p lists/partial || exit
  echo "deb $mirror $source" >sources.list
  apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update && "${apt[@]}" download "${@/%//${source% *}}" || exit
  for package in ./*.deb; do dpkg-deb -x "$package" files || exit; done
)

# conda_install FOLDER FILE PACKAGE...: does nothing if .cache/FOLDER has the file.
conda_install() {
  local dir=.cache/$1 file=$2 && shift 2
  [ ! -e "$dir/$file" ] || return 0
  has micromamba || fail "${file##*/} comes from conda-forge. Install micromamba, or put the files of $* in $dir"
  say "Installing $* from conda-forge into $dir"
  micromamba create --yes --quiet --prefix "$PWD/$dir" --override-channels --channel conda-forge "$@" >/dev/null
}

vulkan_manifest() {
  node -e 'console.log(JSON.stringify({ file_format_version: "1.0.0",
    ICD: { library_path: process.argv[1], api_version: "1.3.0" } }))' "$1"
}
