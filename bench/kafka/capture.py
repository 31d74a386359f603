"""Penstock and Debezium, each sending PostgreSQL's changes to Kafka in Debezium's format."""

import subprocess
from dataclasses import dataclass, field

from bench.contenders import OUTPUT, Node
from bench.kafka.broker import Broker
from bench.kafka.connect import connect_command
from bench.postgres.contenders import PenstockReader, Reader
from bench.postgres.inputs import Backlog
from bench.postgres.peers import Debezium


@dataclass
class Capture(Reader):
    data: Backlog
    broker: Broker
    prefix: str = field(default="", init=False)

    def prepare(self) -> None:
        super().prepare()
        self.prefix = self.broker.renew_output("{}.public.orders")

    def check(self) -> None:
        self.broker.save_output(OUTPUT, r'{"key":%k,"value":%s}\n')
        self.data.check_debezium_file(OUTPUT)


@dataclass
class PenstockCapture(Capture, PenstockReader):
    name: str = field(default="Penstock", kw_only=True)

    def options(self) -> dict[str, object]:
        return {"schemas": False, "tombstones": False, "decimals": "string"}

    def destination(self) -> Node:
        options = {"topicPrefix": self.prefix, **self.options()}
        return {
            "plugin": "kafka",
            "settings": {"servers": self.broker.address, "format": "debezium", "debezium": options},
        }

    def note(self) -> str:
        return ""


@dataclass
class DebeziumCapture(Capture, Debezium):
    name: str = field(default="Debezium", kw_only=True)

    def command(self) -> list[str]:
        own = {"topic.prefix": self.prefix, "decimal.handling.mode": "string", "extended.headers.enabled": "false"}
        return connect_command(self.broker, "json.JsonConverter", self.settings() | own)

    def wait(self, process: subprocess.Popen[bytes]) -> bool:
        return self.broker.wait_for(self.data.records, process)

    def note(self) -> str:
        return (
            "in the Kafka rows it runs in a standalone Kafka Connect worker with a 1 GB heap. Its messages pass the "
            "same check as Penstock's. Its time includes the JVM's start, but no shutdown."
        )
