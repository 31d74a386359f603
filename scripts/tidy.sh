#!/bin/bash
# Runs clang-tidy on all cores over all C++ code, a folder of src at a time as it is compiled. Files that are named are
# checked each alone instead, which is slower, and also finds a missing include or an unused `using`.
set -euo pipefail
cd "$(dirname "$0")/.."

commands=${1:?usage: $0 BUILD_FOLDER [FILE...]}/tidy/compile_commands.json
shift

# The commands are GCC's, so clang goes without the precompiled header and passes over flags that it does not know.
cmake -S . -B "${commands%/*}" -G Ninja -DPENSTOCK_TESTS=ON -DPENSTOCK_UNITY=$(($# == 0)) \
  -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON >/dev/null
sed -i 's/ -mno-stv//' "$commands"

# Files that CMake does not build borrow the flags of one that it does, which may not know of src.
files() {
  if (($#)); then
    printf '%s\n' "$@"
  else
    { sed -nE 's/^ *"file": "(.*)",?$/\1/p' "$commands" && find "$PWD"/{tests,bench} -name '*.cpp'; } | sort -u
  fi
}

files "$@" | xargs --delimiter='\n' --max-args=1 --max-procs="$(nproc)" \
  clang-tidy-22 -p "${commands%/*}" --quiet --extra-arg=-Wno-error --extra-arg=-Wno-unknown-warning-option \
  --extra-arg=-Wno-ignored-optimization-argument --extra-arg=-Qunused-arguments --extra-arg=-I"$PWD/src" 2>&1 |
  sed -E '/^[0-9]+ warnings? generated\.$/d'
