"""A throwaway Apache Kafka on loopback, with its default settings."""

import itertools
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from confluent_kafka import Consumer, TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from bench import BUILD, BenchError
from bench.contenders import TIMEOUT_SECONDS
from bench.postgres.server import HOST, free_port

JAVA = ["java", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Djava.net.preferIPv4Stack=true"]
NUMBERS = itertools.count(1)
# By default kcat pauses when its queue is full, and is slow to see a partition's end.
QUICK = ("-X", "queued.min.messages=10000000", "-X", "fetch.wait.max.ms=10")


def write_properties(path: Path, properties: Mapping[str, object]) -> str:
    path.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
    return str(path)


class Broker:
    """Usable only inside `running`."""

    address: str
    admin: AdminClient
    output = ""  # the topic that the current run writes
    partitions = 1

    @contextmanager
    def running(self) -> Iterator[None]:
        with tempfile.TemporaryDirectory(prefix="penstock-bench-", dir=os.environ.get("TMPDIR", "/var/tmp")) as name:
            self.address, self.output, controller = f"{HOST}:{free_port()}", "", f"{HOST}:{free_port()}"
            settings = {
                "process.roles": "broker,controller",
                "node.id": 1,
                "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
                "controller.listener.names": "CONTROLLER",
                "controller.quorum.voters": f"1@{controller}",
                "log.dirs": f"{name}/data",
                "offsets.topic.num.partitions": 1,
                "offsets.topic.replication.factor": 1,
                "transaction.state.log.num.partitions": 1,
                "transaction.state.log.replication.factor": 1,
                "transaction.state.log.min.isr": 1,
                "group.initial.rebalance.delay.ms": 0,
                "log.segment.delete.delay.ms": 0,
            }
            config = write_properties(Path(name) / "server.properties", settings)
            java = [*JAVA, "-Xmx1g", "-classpath", f"{BUILD}/kafka/*"]
            prepare = [
                "kafka.tools.StorageTool",
                "format",
                "--config",
                config,
                "--cluster-id",
                "cGVuc3RvY2stYmVuY2gtMQ",
            ]
            subprocess.run([*java, *prepare], check=True, capture_output=True)
            with subprocess.Popen([*java, "kafka.Kafka", config], stderr=subprocess.DEVNULL) as process:
                try:
                    self.admin = AdminClient({"bootstrap.servers": self.address, "log_level": 0})
                    self.admin.list_topics(timeout=60)
                    yield
                finally:
                    process.kill()

    def create(self, topic: str, partitions: int) -> None:
        self.admin.create_topics([NewTopic(topic, partitions, 1)])[topic].result()

    def renew_output(self, pattern: str = "{}", partitions: int = 1) -> str:
        """Replaces the output topic by an empty one, and returns the new word that stands in its name."""
        if self.output:
            self.admin.delete_topics([self.output])[self.output].result()
        word = f"run{next(NUMBERS)}"
        self.output, self.partitions = pattern.format(word), partitions
        self.create(self.output, partitions)
        time.sleep(0.5)  # The broker makes and removes the files after it has answered.
        return word

    def consumer(self) -> "closing[Consumer]":
        own = {"group.id": "judge", "enable.auto.commit": False, "socket.nagle.disable": True, "log_level": 0}
        return closing(Consumer({"bootstrap.servers": self.address, **own}))

    def _count(self, consumer: Consumer) -> int:
        places = (TopicPartition(self.output, partition) for partition in range(self.partitions))
        return sum(consumer.get_watermark_offsets(place, 30)[1] for place in places)

    def check_count(self, expected: int, or_more: bool = False) -> None:
        with self.consumer() as consumer:
            found = self._count(consumer)
            if found < expected or (found > expected and not or_more):
                raise BenchError(f"Topic {self.output} holds {found} messages, not {expected}")

    def wait_for(self, count: int, process: subprocess.Popen[bytes]) -> bool:
        """For a program that never ends by itself: whether the output became complete while it ran."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        with self.consumer() as consumer:
            while process.poll() is None and time.monotonic() < deadline:
                if self._count(consumer) >= count:
                    return True
                time.sleep(0.05)
        return False

    def kcat(self, *arguments: str) -> list[str]:
        return ["kcat", "-q", "-b", self.address, *arguments]

    def save_output(self, path: Path, form: str) -> None:
        """Writes each message as kcat's `-f` says."""
        with path.open("wb") as file:
            subprocess.run(self.kcat("-C", "-e", "-t", self.output, "-f", form, *QUICK), stdout=file, check=True)
