#!/usr/bin/env bash
# build.sh ROUTE BUILD_FOLDER: builds consumer.c as a stranger would, and checks what it picks.
set -euo pipefail
route=$1 build=$2
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export VKVET_HOME=$work/home
unset VKVET_POLICY "${!GIT_@}"
dependencies=${CMAKE_PREFIX_PATH:-/usr}

# expect ANSWER [POLICY_FILE]
expect() { diff <(echo "$1") <(LD_LIBRARY_PATH=$dependencies/lib "$work/out/consumer" "${@:2}"); }

if [ "$route" = FetchContent ]; then
  # A repository with none of the other folders, so that nothing in them can be needed.
  git init --quiet --initial-branch=main "$work/source"
  cp -r "$here/../../../"{CMakeLists.txt,base,quirks} "$work/source"
  git -C "$work/source" add .
  git -C "$work/source" -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm Test
  cmake -S "$here" -B "$work/out" -G Ninja -DVKVET_URL="file://$work/source"
  cmake --build "$work/out" --parallel 2
else
  cmake --install "$build" --component lookup --prefix "$work/installed"
  mv "$work/installed" "$work/moved"
  if [ "$route" = find_package ]; then
    cmake -S "$here" -B "$work/out" -G Ninja -DCMAKE_PREFIX_PATH="$work/moved"
    cmake --build "$work/out"
  else
    mkdir "$work/out"
    read -ra flags <<<"${CFLAGS:-} $(PKG_CONFIG_PATH=$work/moved/lib/pkgconfig pkg-config --cflags --libs vkvet)"
    "${CC:-cc}" -std=c99 "$here/consumer.c" "${flags[@]}" -Wl,-rpath,"$work/moved/lib" -o "$work/out/consumer"
  fi
  # It shows only its C functions, needs no C++ runtime, and finds the installed rules by itself.
  diff /dev/null <(nm --dynamic --defined-only "$work/moved/lib/libvkvet.so" | grep -v ' vkvet_')
  diff /dev/null <(readelf --dynamic "$work/moved/lib/libvkvet.so" | grep 'libstdc++')
  expect "no error; coopmat deny; portable unknown, tile 0"
fi
expect "no error; coopmat deny; vector allow, tile 64" "$here/../policy-1.db"
expect "there is no policy file; coopmat unknown; portable unknown, tile 0" "$work/missing.db"
