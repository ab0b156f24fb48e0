#!/usr/bin/env bash
# Probes a ladder of real lavapipe versions, and shows what changed at each step.
#
#   bench/drivers/ladder.sh [VERSION...] [-- PROBE_OPTION...]
#
# The drivers come from conda-forge and are kept in the cache folder. The runs go to vkvet's data folder.
set -euo pipefail
root=$(dirname "$(readlink -f "$0")")/../..
vkvet=${VKVET:-$root/run}

versions=()
while [ $# -gt 0 ] && [ "$1" != -- ]; do
  [[ $1 =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]] || { echo "ladder: $1 is not a Mesa version such as 25.1.9" >&2 && exit 2; }
  versions+=("$1")
  shift
done
[ ${#versions[@]} -gt 0 ] || versions=(25.0.5 25.1.9 25.2.8 25.3.5 26.0.3 26.1.6 26.2.3)
options=("${@:2}")
[ ${#options[@]} -gt 0 ] || options=(--suite quick)

runs=$(mktemp -d)
trap 'rm -r "$runs"' EXIT
previous=
for version in "${versions[@]}"; do
  manifest=$("$root/tests/support/lavapipe.sh" "$version")
  "$vkvet" probe --driver "$manifest" --output "$runs/$version.json" "${options[@]}"
  if [ -n "$previous" ]; then
    echo
    # A regression is what the ladder is there to show, and a step may have nothing to compare.
    "$vkvet" diff "$runs/$previous.json" "$runs/$version.json" || true
  fi
  previous=$version
done
