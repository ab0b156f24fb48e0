#!/usr/bin/env bash
# lavapipe.sh VERSION: installs that lavapipe from conda-forge into the cache folder, once, and prints its manifest's path.
set -euo pipefail
version=${1:?give a Mesa version such as 25.1.9}
folder=${XDG_CACHE_HOME:-$HOME/.cache}/vkvet/lavapipe/$version

if [ ! -e "$folder/installed" ]; then
  conda=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "micromamba, mamba or conda is needed" >&2
    exit 3
  }
  # Lavapipe has had a package of its own since 26.1.
  package=mesa-lavapipe
  case $version in 2[0-5].* | 26.0.*) package=mesalib ;; esac
  rm -rf "$folder"
  "$conda" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$package=$version" >&2
  touch "$folder/installed"
fi
echo "$folder"/share/vulkan/icd.d/lvp_icd*.json
