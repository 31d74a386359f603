#!/bin/bash
# Runs a throwaway PostgreSQL for the demo, the tests and the benchmarks. PENSTOCK_POSTGRES names the folder of
# another version's programs.
#
#   postgres.sh create FOLDER [PORT]    makes FOLDER/data; with no port it listens only on a socket in FOLDER
#   postgres.sh ctl FOLDER ARGUMENT...  runs pg_ctl on it, as in `ctl FOLDER start`
#   postgres.sh run FOLDER PROGRAM ...  runs another of the server's programs as the folder's owner
set -euo pipefail

programs=${PENSTOCK_POSTGRES:-$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)}
action=${1:?usage: $0 create|ctl|run FOLDER ...}
folder=$(realpath "${2:?name a folder}")
shift 2

# The server refuses to run as root.
as_owner=()
if ((EUID == 0)); then
  as_owner=(setpriv --reuid nobody --regid nogroup --clear-groups)
  chown nobody "$folder"
fi
run() { (cd "$folder" && exec "${as_owner[@]}" "$programs/$1" "${@:2}"); }

case $action in
  create)
    run initdb --pgdata data --username postgres --auth trust --encoding UTF8 --locale C --no-sync >/dev/null
    cat >>"$folder/data/postgresql.conf" <<SETTINGS
listen_addresses = '${1:+127.0.0.1}'
port = ${1:-5432}
unix_socket_directories = '$folder'
wal_level = logical
max_replication_slots = 40
max_wal_senders = 40
SETTINGS
    ;;
  ctl) run pg_ctl --pgdata data --log log --silent --wait "$@" ;;
  run) run "$@" ;;
  *)
    echo "unknown action $action" >&2
    exit 2
    ;;
esac
