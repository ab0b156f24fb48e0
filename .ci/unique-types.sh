#!/usr/bin/env bash
# unique-types.sh HEADER...: fails if two of the headers define types of one name in one namespace. No file could
# include both, and a program with both links silently and then mixes up their constructors.
set -euo pipefail
awk '
  FNR == 1 { scope = "" }
  /^namespace [a-z_:]+ \{/ { scope = scope " " $2 }
  /^\}  \/\/ namespace / { sub(/ [^ ]+$/, "", scope) }
  /^(struct|class|enum class) [A-Za-z0-9]+ [:{f]/ {
    name = scope "::" ($1 == "enum" ? $3 : $2)
    gsub(/ /, "::", name)
    if (name in defined_in) { print name " is defined in " defined_in[name] " and in " FILENAME; clash = 1 }
    defined_in[name] = FILENAME
  }
  END { exit clash }' "$@"
