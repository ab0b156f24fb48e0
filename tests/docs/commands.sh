#!/usr/bin/env bash
# Holds README.md and docs/ to the program: the verbs, options and case ids of their commands exist, the commands that
# need no file, server or suite succeed, and relative links lead to a file and a heading.
#
#   VK_DRIVER_FILES=LAVAPIPE_MANIFEST commands.sh VKVET
set -euo pipefail
vkvet=$(realpath "${1:?usage: commands.sh VKVET}")
root=$(realpath "$(dirname "$0")/../..")
: "${VK_DRIVER_FILES:?must name lavapipe, so that no GPU is used}"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export VKVET_HOME=$scratch/home TMPDIR=$scratch
cd "$scratch"

verbs=$("$vkvet" --help | sed -nE 's/^  ([a-z]+)  .*/\1/p' | paste -sd '|')
declare -A already_ran
commands=0 runs=0 links=0 failures=0

fail() {
  echo "${page#"$root"/}: $*" >&2
  failures=$((failures + 1))
}

# The page's lines of code and its code spans, one a line. A span that starts with a verb and has an option, as the
# tables write commands, gets its "vkvet".
code_in() {
  awk -v verb="^($verbs) .*--" '
    /^ *```/ { fenced = !fenced; next }
    fenced || /^    / { print; next }
    { prose = prose " " $0 }
    END {
      count = split(prose, parts, "`")
      for (i = 2; i <= count; i += 2) print (parts[i] ~ verb ? "vkvet " : "") parts[i]
    }' "$1"
}

# What follows each "vkvet" that stands where a shell expects a command, up to a comment, pipe, redirection or bracket.
commands_in() {
  code_in "$1" | sed -nE 's/^( *|\$ |.*(; |\| |&& |\$\(|=[^ ]+ ))vkvet +([a-z])/\3/p' | sed -E 's/( +#| [|>] |\)).*//'
}

# succeeds ARGUMENT...: runs vkvet, once for each distinct command.
succeeds() {
  [ -z "${already_ran[$*]:-}" ] || return 0
  already_ran[$*]=yes
  runs=$((runs + 1))
  "$vkvet" "$@" </dev/null >output 2>&1 || fail "vkvet $* exits $?: $(head -n 3 output)"
}

needs_nothing() {
  local placeholder='[A-Z]{2}|\[|\.\.\.' file='\.[a-z]|/( |$)' choice='--device|--driver|draft'
  [[ ! $1 =~ $placeholder|$file|$choice ]] &&
    [[ $1 =~ ^(devices|cases|policy|rules|search|token\ create)( |$) || $1 =~ ^(probe|ci)\ --case\ canary$ ]]
}

check_command() {
  local command=$1 words word help
  commands=$((commands + 1))
  read -ra words <<<"${command%% -- *}"
  [[ ${words[0]} =~ ^($verbs)$ ]] || { fail "vkvet $command: there is no such verb"; return; }

  local verb=("${words[0]}")
  if [[ ${words[0]} =~ ^(token|rules)$ && ${words[1]:-} =~ ^[a-z] ]]; then
    "$vkvet" "${words[0]}" --help | grep -w -- "${words[1]}" >/dev/null || fail "vkvet $command: there is no such action"
    verb+=("${words[1]}")
  fi
  # The examples are left out, so that a stale one vouches for nothing.
  help=$("$vkvet" "${verb[@]}" --help 2>&1 | sed '/^Examples:/,$d') || true

  for word in "${words[@]}"; do
    if [[ $word =~ ^\[?(--[a-z-]+) ]]; then
      grep -qE -- "^ +(-., +)?${BASH_REMATCH[1]}([ {]|$)" <<<"$help" || fail "vkvet $command: there is no option $word"
    elif [[ $word =~ ^([a-z0-9_]+(/[a-z_]+=[A-Za-z0-9_]+)+)(@|$) ]]; then
      # This parses the case and computes nothing, whatever its size.
      succeeds policy --case "${BASH_REMATCH[1]}"
    fi
  done

  if needs_nothing "$command"; then
    mapfile -t words < <(xargs printf '%s\n' <<<"$command")
    succeeds "${words[@]}"
  fi
}

# The anchors that GitHub gives a page's headings.
anchors_in() { sed -nE '/^`{3}/,//d; s/^#+ //p' "$1" | tr '[:upper:] ' '[:lower:]-' | tr -cd 'a-z0-9_\n-'; }

check_link() {
  local target=$page
  links=$((links + 1))
  [[ $1 == \#* ]] || target=$(dirname "$page")/${1%%#*}
  if [ ! -e "$target" ]; then
    fail "the link $1 leads to no file"
  elif [[ $1 == *\#* ]] && ! grep -qxF -- "${1#*#}" <(anchors_in "$target"); then
    fail "the link $1 leads to no heading"
  fi
}

# The pages take a probe for granted.
"$vkvet" probe --case canary >/dev/null

for page in "$root"/README.md "$root"/docs/*.md "$root"/docs/guides/*.md; do
  while read -r command; do check_command "$command"; done < <(commands_in "$page")
  while read -r link; do check_link "$link"; done < <(grep -oE '\]\([^):]+\)' "$page" | sed -E 's/^..|.$//g')
done

echo "Checked $commands commands and $links links, and ran $runs commands. Failures: $failures."
# With nothing found, the fault is in the patterns above.
((failures == 0 && commands > 0 && runs > 0 && links > 0))
