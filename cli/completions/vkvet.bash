# shellcheck shell=bash
# Completion of vkvet for bash. vkvet itself works out the candidates.

# _vkvet_program FIRST TYPED WORD...: completes the command line of another program, which starts at word FIRST.
_vkvet_program() {
  local first=$1 typed=$2
  shift 2
  if (($# == first + 1)) && [[ $typed != */* ]]; then
    mapfile -t COMPREPLY < <(compgen -c -- "$typed")
  else
    compopt -o default 2>/dev/null || true
  fi
}

_vkvet() {
  local line=${COMP_LINE:0:COMP_POINT} words answer candidate
  # Not COMP_WORDS, which cuts a case id at each "=". Bash replaces only the part after the last of those, which is $2.
  read -ra words <<<"$line"
  [[ $line != *[[:space:]] ]] || words+=("")
  words=("${words[@]#[\"\']}")
  local kept=${words[-1]%"$2"}

  COMPREPLY=()
  mapfile -t answer < <("${1/#\~/$HOME}" --complete "${words[@]:1}" 2>/dev/null)
  if [[ ${answer[0]:-} == command\ * ]]; then
    _vkvet_program "${answer[0]#command }" "$2" "${words[@]:1}"
    return
  fi
  for candidate in "${answer[@]:1}"; do
    candidate=${candidate%%$'\t'*}
    COMPREPLY+=("${candidate#"$kept"}")
  done
  # Bash then offers files if nothing else fits.
  [[ ${answer[0]:-} != files ]] || compopt -o default 2>/dev/null || true
}

complete -F _vkvet vkvet
