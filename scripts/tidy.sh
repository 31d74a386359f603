#!/bin/bash
# Runs clang-tidy on all cores over the given C++ files, or over all of them.
set -euo pipefail
cd "$(dirname "$0")/.."

build=${1:?usage: $0 BUILD_FOLDER [FILE...]}
shift

# Largest first, so that no core is left waiting on one long file at the end.
files() {
  if (($#)); then ls -S "$@"; else find src tests bench -name '*.cpp' -exec ls -S {} +; fi
}

# Each file is checked alone, with no precompiled header, which also finds a missing include. The compile commands are
# GCC's, so clang passes over flags that it does not know. Files that CMake does not build (bench/, tests/fuzz) borrow the
# flags of one that it does, which may not know of src.
cmake -S . -B "$build/tidy" -G Ninja -DPENSTOCK_TESTS=ON -DPENSTOCK_UNITY=OFF -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON >/dev/null
sed -i 's/ -mno-stv//' "$build/tidy/compile_commands.json"
files "$@" | xargs --delimiter='\n' --max-args=1 --max-procs="$(nproc)" \
  clang-tidy-22 -p "$build/tidy" --quiet --extra-arg=-Wno-error --extra-arg=-Wno-unknown-warning-option \
  --extra-arg=-Wno-ignored-optimization-argument --extra-arg=-Qunused-arguments --extra-arg=-I"$PWD/src" 2>&1 |
  sed -E '/^[0-9]+ warnings? generated\.$/d'
