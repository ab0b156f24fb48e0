#!/usr/bin/env bash
# Runs the commands of docs/guides/NAME.md in order, on lavapipe. guides/NAME.sh says what each must do, and makes the
# driver misbehave between them.
#
#   guide.sh BUILD_FOLDER NAME
set -euo pipefail
build=$(realpath "${1:?usage: guide.sh BUILD_FOLDER NAME}")
name=${2:?usage: guide.sh BUILD_FOLDER NAME}
root=$(realpath "$(dirname "$0")/../..")

scratch=$(mktemp -d)
trap '[ ! -e "$scratch/server" ] || kill -KILL "$(<"$scratch/server")"; rm -rf "$scratch"' EXIT
mkdir "$scratch"/{bin,steps,work}
cd "$scratch/work"
export VKVET_HOME=$scratch/home TMPDIR=$scratch XDG_RUNTIME_DIR=$scratch PATH=$scratch/bin:$build/bin:$PATH
export VK_DRIVER_FILES=$scratch/driver.json VK_ADD_LAYER_PATH=$build/tests/layers VK_INSTANCE_LAYERS=VK_LAYER_VKVET_fault

# Each "$ " line of a console block becomes steps/N.command, and the lines under it steps/N.shown.
awk -v folder="$scratch/steps" '
  /^```/ { is_console = ($0 == "```console"); next }
  is_console && /^\$ / { step = folder "/" ++count; print substr($0, 3) >(step ".command"); printf "" >(step ".shown"); next }
  is_console { print >(step ".shown") }' "$root/docs/guides/$name.md"
steps_done=0

fail() {
  echo "docs/guides/$name.md: $*" >&2
  exit 1
}

# next_command START: takes the guide's next command, which must start so.
next_command() {
  step=$scratch/steps/$((++steps_done))
  [ -e "$step.command" ] || fail "it has no further command, where the test expects '$1'"
  command=$(<"$step.command")
  [[ $command == "$1"* ]] || fail "its next command is '$command', where the test expects '$1'"
}

# expect START STATUS [TEXT...]: the next command exits with STATUS. It prints each TEXT, and so it does in the guide.
expect() {
  local status=0 text
  next_command "$1"
  bash -c "$command" </dev/null >"$step.printed" 2>&1 || status=$?
  ((status == $2)) || fail "'$command' exits with $status: $(<"$step.printed")"
  for text in "${@:3}"; do
    grep -qF -- "$text" "$step.printed" || fail "'$command' does not print '$text': $(<"$step.printed")"
    grep -qF -- "$text" "$step.shown" || fail "it does not show '$text' under '$command'"
  done
}

# What the last command printed.
printed() { cat "$step.printed"; }

# start_server: serves the data folder until the test ends, at the address in $SERVER.
start_server() {
  read -r SERVER < <(echo "$BASHPID" >"$scratch/server" && exec vkvet serve --port 0 --quiet 2>/dev/null)
  export SERVER
}

# given FILE: the next command is `cat FILE`, and the file is made from what the guide shows.
given() {
  next_command "cat $1"
  mkdir -p "$(dirname "$1")"
  cp "$step.shown" "$1"
}

# use_driver SCRIPT: lavapipe from now on behaves as this says. See tests/fault_layer/script.hpp.
use_driver() { { printf '{"vkvet_fault": %s,' "$1" && tail -c +2 "$build/share/vkvet/lavapipe.json"; } >"$VK_DRIVER_FILES"; }

# stand_in NAME: a program of that name runs the shell script on standard input.
stand_in() {
  { echo '#!/bin/sh' && cat; } >"$scratch/bin/$1"
  chmod +x "$scratch/bin/$1"
}

# A whole suite takes minutes on lavapipe, so a probe that names no case gets those of $SMALL_SUITE. None is
# timed twice.
export SMALL_SUITE='--case canary'
stand_in vkvet <<END
case "\$*" in
  probe*--case* | ci*--case*) set -- "\$@" --rounds 1 ;;
  probe* | ci*) set -- "\$@" --rounds 1 \$SMALL_SUITE ;;
esac
exec "$build/bin/vkvet" "\$@"
END
use_driver '{}'

# shellcheck source=/dev/null
source "$root/tests/docs/guides/$name.sh"
[ ! -e "$scratch/steps/$((steps_done + 1)).command" ] || fail "the test ends before its commands do"
echo "Ran $steps_done commands."
