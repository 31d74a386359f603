#!/bin/bash
# Runs a throwaway Kafka broker on loopback, from the jars that `make build/kafka/fetched` copies.
#
#   kafka.sh start FOLDER PORT CONTROLLER_PORT   keeps its files in FOLDER/kafka, and returns once it listens
#   kafka.sh stop FOLDER                         ends it, and removes those files
set -euo pipefail

usage="usage: $0 start FOLDER PORT CONTROLLER_PORT | stop FOLDER"
jars=$(realpath --canonicalize-missing "${PENSTOCK_KAFKA_JARS:-$(dirname "$0")/../build/kafka}")
folder=$(realpath "${2:?$usage}")/kafka
java=(java -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -classpath "$jars/*")

fail() {
  echo "$1" >&2
  exit 1
}

start() {
  [[ -e $jars/fetched ]] || fail "$jars holds no broker: run \`make build/kafka/fetched\`"
  mkdir "$folder"
  cd "$folder"
  cat >server.properties <<SETTINGS
process.roles=broker,controller
node.id=1
listeners=PLAINTEXT://127.0.0.1:$1,CONTROLLER://127.0.0.1:$2
controller.listener.names=CONTROLLER
controller.quorum.voters=1@127.0.0.1:$2
log.dirs=$folder/data
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
SETTINGS
  "${java[@]}" kafka.tools.StorageTool format --config server.properties --cluster-id penstockThrowawayKafkA &>log ||
    fail "$(<log)"
  "${java[@]}" kafka.Kafka server.properties </dev/null &>log &
  echo $! >pid
  until grep -q 'Kafka Server started' log; do
    [[ $(jobs -r) ]] || fail "the broker did not start: see $folder/log, and remove that folder to try again"
    sleep 0.2
  done
}

stop() {
  # The id may have passed to another process since the broker ended.
  local pid
  pid=$(<"$folder/pid")
  [[ ! /proc/$pid/cwd -ef $folder ]] || kill -KILL "$pid"
  rm -rf "$folder"
}

case $1 in
  start) start "${3:?$usage}" "${4:?$usage}" ;;
  stop) stop ;;
  *) fail "$usage" ;;
esac
