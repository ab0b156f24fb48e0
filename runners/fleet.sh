#!/usr/bin/env bash
# Compiles shaders with the real compilers of Mesa's GPU drivers, on a machine that has none of the GPUs. The
# drivers are Debian's, unpacked into a folder and loaded over Mesa's no-op shims. It needs apt-get, and no root.
# shellcheck disable=SC2329 # `cached` calls the functions that fill the cache by their names.
set -euo pipefail

usage() {
  cat <<'END'
vkvet-fleet [OPTION...] [-- CI_OPTION...] [--program PROGRAM ARGUMENT...]

  --mesa SUITE     The Mesa of this Debian suite; repeatable. Default: trixie, trixie-backports and sid
  --gpu DRIVER:ID  radv:NAME, anv:PCI_ID, nvk:CHIPSET or turnip:MODEL; repeatable. Default: a dozen GPUs
  --output FOLDER  Where each suite gets a folder with its history and reports. Default: vkvet-fleet
  --mirror URL     A Debian archive. Default: the one that apt uses here
  --update         Fetch the drivers again, though they are in the cache
  --set-up         Only set the drivers up, and print a launcher for each GPU
  --program ...    Run the rest of the line on each GPU, and gate the pipelines that it makes in place of vkvet's own

Each suite is gated by `vkvet ci --compile-only`, which gets the options after `--`. The exit code is the worst of theirs.
END
}

readonly default_suites=(trixie trixie-backports sid)
readonly default_gpus=(radv:{polaris10,navi21,navi31,phoenix,gfx1201} anv:{56a1,56a0,7d55,64a0,e20b} nvk:172 turnip:750)
readonly cache=${XDG_CACHE_HOME:-$HOME/.cache}/vkvet/fleet
readonly libraries=usr/lib/x86_64-linux-gnu
readonly keyring=/usr/share/keyrings/debian-archive-keyring.gpg
# Debian packages no shim for Intel. It is built from the Mesa of this suite, and serves every version.
readonly intel_shim_suite=trixie
readonly exit_gate_failed=1 exit_bad_input=2 exit_cannot_run=3

fail() {
  echo "vkvet-fleet: $2" >&2
  exit "$1"
}

# The archive from which apt takes Debian's own main component.
mirror_in_use() {
  # shellcheck disable=SC2016 # The field is for apt-get to fill in.
  apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -E '/debian/?$' | head -n 1
}

# prepare_apt FOLDER SUITE KIND: makes FOLDER the whole state of an apt that knows that suite, and reads its index.
# KIND is deb or deb-src.
prepare_apt() {
  local folder=$1 suite=$2 kind=$3 each
  mkdir -p "$folder"/{lists,archives}/partial
  for each in $(printf '%s\n' "${suite%-backports}" "$suite" | uniq); do
    echo "$kind [arch=amd64 signed-by=$keyring] $mirror $each main"
  done >"$folder/sources.list"
  cat >"$folder/apt.conf" <<END
Dir::Etc::SourceList "$folder/sources.list";
Dir::Etc::SourceParts "/dev/null";
Dir::Etc::Preferences "/dev/null";
Dir::Etc::PreferencesParts "/dev/null";
Dir::State::Lists "$folder/lists";
Dir::State::status "/dev/null";
Dir::Cache "$folder";
Debug::NoLocking "true";
APT::Sandbox::User "$(id -un)";
APT::Install-Recommends "false";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
END
  apt-get -qq -c "$folder/apt.conf" update --error-on=any
}

# unpack_debs FOLDER TARGET
unpack_debs() {
  local package
  for package in "$1"/*.deb; do
    dpkg-deb --extract "$package" "$2"
  done
}

# fetch_mesa SUITE FOLDER: the drivers with all that they load, down to the C library.
fetch_mesa() {
  local suite=$1 folder=$2
  prepare_apt "$folder/apt" "$suite" deb
  apt-get -qq -c "$folder/apt/apt.conf" --target-release "$suite" install --yes --download-only \
    mesa-vulkan-drivers mesa-drm-shim
  unpack_debs "$folder/apt/archives" "$folder/root"
  rm -r "$folder/apt"
}

# build_intel_shim SUITE FOLDER: compiles the few files that it needs, since Mesa's own build would want all of LLVM.
build_intel_shim() {
  local suite=$1 folder=$2
  local work=$folder/work
  prepare_apt "$work/binary" "$suite" deb
  prepare_apt "$work/source" "$suite" deb-src
  cd "$work"
  apt-get -qq -c binary/apt.conf download python3-mako python3-markupsafe libdrm-dev
  unpack_debs . tools
  apt-get -qq -c source/apt.conf source --download-only mesa
  mkdir mesa
  tar --extract --file mesa_*.orig.tar.?z --directory mesa --strip-components 1 --wildcards \
    '*/include' '*/src/'{c11,util,drm-shim,intel/common,intel/dev,intel/tools,compiler/shader_enums.h}

  cd mesa/src/intel/dev
  export PYTHONPATH=$work/tools/usr/lib/python3/dist-packages
  python3 intel_device_info_gen_h.py intel_device_info_gen.h
  python3 gen_wa_helpers.py mesa_defs.json intel_wa.h intel_wa.c

  cd ../..
  local sources=(
    drm-shim/*.c
    intel/tools/intel_noop_drm_shim.c
    intel/dev/{intel_device_info,intel_wa,i915/intel_device_info}.c
    c11/impl/{threads_posix,time}.c
    util/{anon_file,futex,hash_table,log,os_file,os_misc,ralloc,set,simple_mtx,u_call_once,u_debug,u_process,vma}.c
  )
  local system=(ENDIAN_H FUNC_ATTRIBUTE_VISIBILITY LIBDRM LINUX_FUTEX_H MEMFD_CREATE PROGRAM_INVOCATION_NAME PTHREAD
    SECURE_GETENV STRUCT_TIMESPEC SYSCONF)
  # What it never calls stays undefined, and is never looked up.
  "${CC:-cc}" -w -O1 -shared -fPIC -fvisibility=hidden -ffunction-sections -Wl,--gc-sections,-z,lazy -pthread \
    -D_GNU_SOURCE -DNDEBUG -DMESA_DEBUG=0 -DUSE_GCC_ATOMIC_BUILTINS -DXXH_FORCE_ALIGN_CHECK=0 "${system[@]/#/-DHAVE_}" \
    -I. -I../include -Iintel -Iintel/dev -Iutil -I"$work"/tools/usr/include{,/libdrm} \
    "${sources[@]}" -ldl -lm -o "$folder/libintel_noop_drm_shim.so"
  cd "$folder"
  rm -r "$work"
}

# cached NAME FUNCTION SUITE: has `FUNCTION SUITE FOLDER` fill a folder of the cache, unless it has done so before.
cached() {
  local folder=$cache/$1
  mkdir -p "$cache"
  (
    flock 9
    if [ ! -e "$folder/complete" ] || [ "$folder/complete" -ot "$not_before" ]; then
      echo "Setting up $1 in $folder" >&2
      trap 'fail $exit_cannot_run "could not set up $1"' EXIT
      rm -rf "$folder"
      "$2" "$3" "$folder" >&2
      touch "$folder/complete"
      trap - EXIT
    fi
  ) 9>"$folder.lock"
}

# write_launcher SUITE GPU FILE: FILE runs a program on that GPU, and FILE.json is the manifest that tells vkvet so.
# Debian's own dynamic loader starts the program, so that a driver may need a newer C library than this system has.
write_launcher() {
  local root=$cache/$1/root driver=${2%%:*} id=${2#*:} file=$3 manifest shim variable loader
  case $driver in
    radv) manifest=radeon shim=$root/$libraries/libamdgpu_noop_drm_shim.so variable=AMDGPU_GPU_ID ;;
    anv) manifest=intel shim=$cache/intel-shim/libintel_noop_drm_shim.so variable=INTEL_STUB_GPU_DEVICE_ID ;;
    nvk) manifest=nouveau shim=$root/$libraries/libnouveau_noop_drm_shim.so variable=NOUVEAU_CHIPSET ;;
    turnip) manifest=freedreno shim=$root/$libraries/libfreedreno_noop_drm_shim.so variable=FD_GPU_ID ;;
  esac
  loader=$(find "$root" -type f -name ld-linux-x86-64.so.2)
  cat >"$file.json" <<END
{
  "file_format_version": "1.0.0",
  "ICD": {"library_path": "libvulkan_$manifest.so", "api_version": "1.4.0"},
  "vkvet_launcher": "${file##*/}"
}
END
  {
    echo '#!/usr/bin/env bash'
    printf 'export %s=%q VK_DRIVER_FILES=%q MESA_SHADER_CACHE_DISABLE=true\n' "$variable" "$id" "$file.json"
    # shellcheck disable=SC2016 # These expand when the launcher runs.
    printf 'exec %q --library-path %q"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" --preload %q "$(command -v "$1")" "${@:2}"\n' \
      "$loader" "$root/$libraries:${loader%/*}" "$shim"
  } >"$file"
  chmod +x "$file"
}

# set_up SUITE: leaves in `launchers` one for each GPU that the suite's Mesa can pose as.
set_up() {
  local suite=$1 gpu launcher
  cached "$suite" fetch_mesa "$suite"
  if [[ ${gpus[*]} == *anv:* ]]; then
    cached intel-shim build_intel_shim "$intel_shim_suite"
  fi
  mkdir -p "$output/$suite/gpus"
  launchers=()
  for gpu in "${gpus[@]}"; do
    launcher=$output/$suite/gpus/${gpu/:/-}
    write_launcher "$suite" "$gpu" "$launcher"
    if "$vkvet" devices --driver "$launcher.json" >"$launcher.log" 2>&1; then
      launchers+=("$launcher")
    else
      echo "The Mesa of $suite has no $gpu, which is left out: see $launcher.log" >&2
    fi
  done
  [ ${#launchers[@]} -gt 0 ] || fail $exit_cannot_run "the Mesa of $suite has none of these GPUs"
}

# A failed gate is the worst, since the other codes only say that something could not be tried.
note_exit_code() {
  if [ "$status" -ne $exit_gate_failed ]; then
    status=$1
  fi
}

# gate SUITE FOLDER CI_OPTION...: writes the reports to FOLDER. Each suite has a history of its own, so that it is held
# to its own last results.
gate() {
  local folder=$2
  VKVET_HOME=$output/$1/history "$vkvet" ci --compile-only --risky --output "$folder/runs.json" \
    --junit "$folder/junit.xml" --markdown "$folder/summary.md" --html "$folder/report.html" "${@:3}" \
    "${ci_options[@]}" || note_exit_code $?
}

gate_all_gpus() {
  local launcher drivers=()
  for launcher in "${launchers[@]}"; do
    drivers+=(--driver "$launcher.json")
  done
  gate "$1" "$output/$1" "${drivers[@]}"
}

# A program chooses its shaders by the device, so each GPU gets a recording and reports of its own.
gate_program() {
  local suite=$1 launcher folder pipeline
  : >"$output/$suite/summary.md"
  for launcher in "${launchers[@]}"; do
    folder=$output/$suite/${launcher##*/}
    rm -rf "$folder"
    mkdir "$folder"
    echo "Recording ${program[0]} on ${launcher##*/} of $suite" >&2
    # What it finds is found again by the gate, which knows what was accepted.
    VKVET_HOME=$folder/scratch "$vkvet" check --driver "$launcher.json" --output "$folder/pipelines" \
      -- "${program[@]}" >"$folder/recording.log" 2>&1 </dev/null || true
    rm -rf "$folder/scratch"
    if [ -z "$(ls -A "$folder/pipelines" 2>/dev/null)" ]; then
      echo "vkvet-fleet: the program made no pipeline there: see $folder/recording.log" >&2
      note_exit_code $exit_cannot_run
      continue
    fi
    # Without the hash of its contents, a pipeline keeps its baseline when its shader is edited.
    for pipeline in "$folder"/pipelines/*; do
      [ -e "${pipeline%-*}" ] || mv "$pipeline" "${pipeline%-*}"
    done
    gate "$suite" "$folder" --driver "$launcher.json" --case "$folder/pipelines"
    [ ! -e "$folder/summary.md" ] || cat "$folder/summary.md" >>"$output/$suite/summary.md"
  done
}

# Takes everything from --program on into `program`, and leaves the rest in `options`.
split_off_program() {
  options=() program=()
  while [ $# -gt 0 ] && [ "$1" != --program ]; do
    options+=("$1")
    shift
  done
  [ $# -ne 1 ] || fail $exit_bad_input "--program needs a program"
  program=("${@:2}")
  [ $# -eq 0 ] || command -v "$2" >/dev/null || fail $exit_bad_input "there is no program $2"
}

split_off_program "$@"
set -- "${options[@]}"
suites=() gpus=() output=vkvet-fleet mirror='' only_set_up=false not_before=/nonexistent
while [ $# -gt 0 ] && [ "$1" != -- ]; do
  case $1 in
    --mesa | --gpu | --output | --mirror) [ $# -gt 1 ] || fail $exit_bad_input "$1 needs a value" ;;&
    --mesa)
      [[ $2 =~ ^[a-z]+(-backports)?$ ]] || fail $exit_bad_input "$2 is no Debian suite, such as ${default_suites[*]}"
      suites+=("$2")
      shift
      ;;
    --gpu)
      [[ $2 =~ ^(radv|anv|nvk|turnip):[0-9a-z_]+$ ]] || fail $exit_bad_input "$2 is no GPU, such as ${default_gpus[*]}"
      gpus+=("$2")
      shift
      ;;
    --output) output=$2 && shift ;;
    --mirror) mirror=$2 && shift ;;
    --update) not_before=$(mktemp) && trap 'rm "$not_before"' EXIT ;;
    --set-up) only_set_up=true ;;
    --help) usage && exit ;;
    *) usage >&2 && fail $exit_bad_input "there is no option $1" ;;
  esac
  shift
done
ci_options=("${@:2}")
[ ${#suites[@]} -gt 0 ] || suites=("${default_suites[@]}")
[ ${#gpus[@]} -gt 0 ] || gpus=("${default_gpus[@]}")
output=$(realpath --canonicalize-missing "$output")
vkvet=${VKVET:-$(dirname "$(realpath "$0")")/vkvet}

command -v "$vkvet" >/dev/null || fail $exit_cannot_run "$vkvet is missing: name the program in VKVET"
[ "$(uname -m)" = x86_64 ] || fail $exit_cannot_run "it needs an x86-64 machine"
command -v apt-get >/dev/null || fail $exit_cannot_run "it needs apt-get: run it in a Debian container"
[ -e $keyring ] || fail $exit_cannot_run "it needs the package debian-archive-keyring"
mirror=${mirror:-$(mirror_in_use || true)}
[ -n "$mirror" ] || fail $exit_cannot_run "apt knows no Debian archive here: name one with --mirror"

status=0
for suite in "${suites[@]}"; do
  set_up "$suite"
  if $only_set_up; then
    printf '%s\n' "${launchers[@]}"
  elif [ ${#program[@]} -gt 0 ]; then
    gate_program "$suite"
  else
    gate_all_gpus "$suite"
  fi
done
exit "$status"
