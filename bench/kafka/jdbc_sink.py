"""Debezium's JDBC sink, which applies a backlog that already waits in a topic."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from bench.contenders import TIMEOUT_SECONDS
from bench.kafka.broker import NUMBERS, Broker
from bench.kafka.capture import PenstockCapture
from bench.kafka.connect import connect_command
from bench.postgres.contenders import TwinWriter
from bench.postgres.inputs import Backlog
from bench.postgres.server import HOST

JARS = "DEBEZIUM_JDBC_JARS"
BATCH = 5000


@dataclass
class Filler(PenstockCapture):
    def options(self) -> dict[str, object]:
        return {"tombstones": False}

    def check(self) -> None:
        self.broker.check_count(self.data.records)


@dataclass
class JdbcSink(TwinWriter):
    data: Backlog
    name: str = field(default="Debezium JDBC", kw_only=True)
    broker: Broker = field(default_factory=Broker, init=False)

    def is_available(self) -> bool:
        return bool(os.environ.get(JARS))

    @contextmanager
    def staged(self) -> Iterator[None]:
        """The backlog's own stage, and the topic if this contender runs."""
        with self.data.staged():
            if not self.is_available():
                yield
                return
            with self.broker.running():
                Filler(self.data, self.broker).run()
                yield

    def command(self) -> list[str]:
        connector = {
            "name": f"sink{next(NUMBERS)}",  # also of its consumer group, which must not know an earlier run's offsets
            "connector.class": "io.debezium.connector.jdbc.JdbcSinkConnector",
            "topics": self.broker.output,
            "connection.url": f"jdbc:postgresql://{HOST}:{self.data.target.port}/postgres",
            "connection.username": "postgres",
            "collection.name.format": "orders",
            "insert.mode": "upsert",
            "primary.key.mode": "record_key",
            "delete.enabled": "true",
            "use.reduction.buffer": "true",
            "batch.size": BATCH,
            "consumer.override.max.poll.records": BATCH,
            "consumer.override.max.partition.fetch.bytes": 8 << 20,
            **{f"{part}.converter": "org.apache.kafka.connect.json.JsonConverter" for part in ("key", "value")},
        }
        return connect_command(self.broker, "json.JsonConverter", connector, Path(os.environ[JARS]).absolute())

    def wait(self, process: subprocess.Popen[bytes]) -> bool:
        """A batch's deletes follow its upserts, so the last insert alone does not show the end."""
        rows = self.data.source.sql("SELECT count(*) FROM orders")
        count = f"SELECT (SELECT count(*) FROM orders) FROM orders WHERE id = {self.data.last_key}"
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            if self.data.target.sql(count) == rows:
                return True
            time.sleep(0.2)
        return False

    def note(self) -> str:
        if not self.is_available():
            return f"skipped; set {JARS} to a folder with its jars and Kafka Connect's."
        return (
            f"in a standalone Kafka Connect worker, with its reduction buffer and batches of {BATCH:,}. It only reads "
            "a topic of JSON events with schemas, filled beforehand. Its time includes the JVM's start."
        )
