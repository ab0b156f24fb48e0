#compdef vkvet
# Completion of vkvet for zsh. vkvet itself works out the candidates.

local -a answer candidates
local line
answer=("${(@f)$(${(Q)~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")

if [[ $answer[1] == command\ * ]]; then
  local -i skipped=$((${answer[1]#command } + 1))
  shift $skipped words
  ((CURRENT -= skipped))
  _normal
  return
fi

for line in "${(@)answer[2,-1]}"; do
  candidates+=("${${line%%$'\t'*}//:/\\:}${${line#*$'\t'}:+:${line#*$'\t'}}")
done
local -i nothing_fits=1
_describe vkvet candidates && nothing_fits=0
[[ $answer[1] == files ]] && _files && nothing_fits=0
return nothing_fits
