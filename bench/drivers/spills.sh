#!/usr/bin/env bash
# Compares the spills of our default tunings with those of ggml's pipelines for the same jobs, on GPUs that are not here.
#
#   bench/drivers/spills.sh TEST_BACKEND_OPS GGML_HEADER [FLEET_OPTION...]
#
# TEST_BACKEND_OPS is ggml's binary, with its libraries beside it or installed, and GGML_HEADER its ggml.h. It needs jq.
# Each cell is the most that any of our variants spills, and then ggml's. The exit code is 1 if ours is ever more.
set -euo pipefail
[ $# -ge 2 ] || { sed -n '2,7s/^# \?//p' "$0" >&2 && exit 2; }
tests=$(realpath "$1")
header=$(realpath "$2")
fleet_options=("${@:3}")
if [ ${#fleet_options[@]} -eq 0 ]; then
  fleet_options=(--mesa sid)
  for gpu in anv:{56a1,56a0,64a0,e20b} radv:{navi21,navi31,phoenix,gfx1201}; do
    fleet_options+=(--gpu "$gpu")
  done
fi
programs=$(dirname "$(realpath "$0")")/../../build/bin
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# The number of an operation in this version of ggml.
operation() {
  sed -n '/enum ggml_op {/,/};/p' "$header" | grep -o '^ *GGML_OP_\w*' | awk -v name="GGML_OP_$1" '$1 == name {print NR - 1}'
}

# tensor TYPE WIDTH HEIGHT DEPTH: a contiguous source, as a line of --test-file spells it.
tensor() {
  local id block_bytes block_elements=1
  case $1 in
    f32) id=0 block_bytes=4 ;;
    f16) id=1 block_bytes=2 ;;
    q4_K) id=12 block_bytes=144 block_elements=256 ;;
  esac
  local row=$(($2 * block_bytes / block_elements))
  echo "$id $2 $3 $4 1 $block_bytes $row $((row * $3)) $((row * $3 * $4))"
}

cases=() lines=()

# product TYPE M N K
product() {
  cases+=("matmul/a=$1/b=f32/m=$2/n=$3/k=$4")
  lines+=("$(operation MUL_MAT) 0 $2 $3 1 1 0 2 $(tensor "$1" "$4" "$2" 1) $(tensor f32 "$4" "$3" 1) -")
}

# attention D N: with sums in f32, as ours are.
attention() {
  local heads=8 kv_heads=2 kv=1024 bits_of_an_eighth=1040187392 f32_sums=10 cache
  cache=$(tensor f16 "$1" $kv $kv_heads)
  local sources=("$(tensor f32 "$1" "$2" $heads)" "$cache" "$cache" "$(tensor f16 $kv "$2" 1)")
  cases+=("attention/d=$1/heads=$heads/kv_heads=$kv_heads/n=$2/kv=$kv/mask=causal")
  lines+=("$(operation FLASH_ATTN_EXT) 0 $1 $heads $2 1 4 $bits_of_an_eighth 0 0 $f32_sums 4 ${sources[*]} -")
}

product f16 4096 512 4096
product f16 1024 1 4096
product q4_K 1024 512 1024
product q4_K 256 1 4096
attention 64 512
attention 128 512
attention 128 1
attention 256 512

# our_spills LAUNCHER CASE
our_spills() {
  VKVET_HOME=$work "$programs/vkvet" probe --driver "$1.json" --case "$2" --json 2>/dev/null |
    jq -e '[.runs[0].results[] | select(.outcome == "compiled") | [.statistics[].spills] | add] | max'
}

# ggml_spills LAUNCHER LINE: it prints the statistics of the pipelines with that character in their names. Its test of
# the values means nothing here.
ggml_spills() {
  echo "$2" >"$work/job"
  cd "${tests%/*}"
  { LD_LIBRARY_PATH=$PWD GGML_VK_PIPELINE_STATS=_ "$1" "$tests" test -b Vulkan0 --test-file "$work/job" 2>&1 || true; } |
    awk -F ': ' 'tolower($2) ~ /^ *(spills|spill count|spilled vgprs)$/ {sum += $3; seen = 1} END {print sum; exit !seen}'
}

mapfile -t launchers < <("$programs/vkvet-fleet" --set-up --output "$work" "${fleet_options[@]}")
[ ${#launchers[@]} -gt 0 ]
(IFS='|' && echo "|Case|${launchers[*]##*/}|")
status=0
for index in "${!cases[@]}"; do
  printf '|%s|' "${cases[index]}"
  for launcher in "${launchers[@]}"; do
    ours=$(our_spills "$launcher" "${cases[index]}")
    theirs=$(ggml_spills "$launcher" "${lines[index]}")
    printf '%s, %s|' "$ours" "$theirs"
    [ "$ours" -le "$theirs" ] || status=1
  done
  echo
done
exit $status
