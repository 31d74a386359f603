#!/bin/bash
# Runs examples/unwrap in a temporary folder, so that each run starts from the first record.
set -euo pipefail

penstock=$(realpath "${1:?usage: $0 PENSTOCK}")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cp "$(dirname "$0")"/../examples/unwrap/{pipeline.yaml,wrapped.jsonl} "$folder"
cd "$folder"

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}
penstock() { "$penstock" "$@"; }

show cat pipeline.yaml
show head -n 3 wrapped.jsonl
show penstock run pipeline.yaml --once
