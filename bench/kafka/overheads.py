"""Rows whose time goes to requests and not to bytes: one record, many partitions, many topics."""

import json
import shlex
import subprocess
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from confluent_kafka import TopicPartition

from bench import BenchError, datasets
from bench.contenders import FOLDER, OUTPUT, Contender, penstock_command, shell, write_pipeline
from bench.datasets import Dataset
from bench.kafka.broker import NUMBERS, QUICK, Broker
from bench.targets import BOUNDED_MEMORY, AtMost, Within
from bench.workload import Workload

BROKER = Broker()
ONE, ROWS = Dataset(datasets.order_row, 1), Dataset(datasets.order_row, 50_000)
FEW = Dataset(datasets.order_row, 2_000)
INPUT, WIDE, PARTITIONS, TOPICS = "input", "wide", 300, 100


def kafka(**settings: object) -> Mapping[str, object]:
    return {"plugin": "kafka", "settings": {"servers": BROKER.address, **settings}}


def rows_of(data: Dataset) -> Mapping[str, object]:
    return {"plugin": "file", "settings": {"path": str(data.input()), "format": "json"}}


def check_rows(found: list[bytes], data: Dataset) -> None:
    """Partitions have no order among them."""
    if sorted(found) != sorted(data.input().read_bytes().splitlines()):
        raise BenchError("The topics do not hold the input's rows")


@dataclass
class OneRecord(Contender):
    data: Dataset
    is_exactly_once: bool = field(kw_only=True)

    def prepare(self) -> None:
        """A run with nothing to read creates the state, and the topics that transactions need."""
        BROKER.renew_output()
        (FOLDER / "input").touch()
        subprocess.run(self.command(), check=True, capture_output=True)
        (FOLDER / "input").write_bytes(self.data.input().read_bytes())

    def command(self) -> list[str]:
        source = {"plugin": "file", "settings": {"path": str(FOLDER / "input")}}
        destination = kafka(topic=BROKER.output, format="lines", exactlyOnce=self.is_exactly_once)
        return penstock_command(write_pipeline(source, destination))

    def check(self) -> None:
        BROKER.save_output(OUTPUT, r"%s\n")
        check_rows(OUTPUT.read_bytes().splitlines(), self.data)


@contextmanager
def wide_topics() -> Iterator[None]:
    with BROKER.running():
        BROKER.create(INPUT, PARTITIONS)
        BROKER.create(WIDE, PARTITIONS)
        keyed = b"".join(b"%d\t%b\n" % each for each in enumerate(ROWS.input().read_bytes().splitlines()))
        subprocess.run(BROKER.kcat("-P", "-z", "snappy", "-K", "\t", "-t", INPUT), input=keyed, check=True)
        yield


@dataclass
class WideRelay(Contender):
    """Making so many partitions is slow, so all runs add to one topic."""

    data: Dataset
    before: list[bytes] = field(default_factory=list, init=False)

    def _rows(self) -> list[bytes]:
        return subprocess.check_output(BROKER.kcat("-C", "-e", "-t", WIDE, *QUICK)).splitlines()

    def prepare(self) -> None:
        self.before = self._rows()

    def command(self) -> list[str]:
        source = kafka(topics=INPUT, readFromBeginning=True)
        return penstock_command(write_pipeline(source, kafka(topic=WIDE, format="lines")))

    def check(self) -> None:
        check_rows(list((Counter(self._rows()) - Counter(self.before)).elements()), self.data)


@dataclass
class WideKcat(WideRelay):
    def command(self) -> list[str]:
        read = BROKER.kcat("-C", "-t", INPUT, "-K", "\t", "-o", "beginning", "-c", str(self.data.records), *QUICK)
        write = BROKER.kcat("-P", "-z", "snappy", "-K", "\t", "-t", WIDE, "-X", "enable.idempotence=true")
        return shell(f"{shlex.join(read)} | {shlex.join(write)}")


@dataclass
class NewTopics(Contender):
    data: Dataset
    prefix: str = field(default="", init=False)

    def prepare(self) -> None:
        self.prefix = f"many{next(NUMBERS)}."

    def command(self) -> list[str]:
        topic = f"{self.prefix}{{{{ mod .Payload.After.id {TOPICS} }}}}"
        return penstock_command(write_pipeline(rows_of(self.data), kafka(topic=topic, format="json")))

    def check(self) -> None:
        found: list[bytes] = []
        with BROKER.consumer() as consumer:
            consumer.assign([TopicPartition(f"{self.prefix}{number}", 0, 0) for number in range(TOPICS)])
            while len(found) < self.data.records and (message := consumer.poll(30)):
                found.append(message.value() or b"")
                if message.topic() != f"{self.prefix}{json.loads(found[-1])['id'] % TOPICS}":
                    raise BenchError(f"Topic {message.topic()} holds another's row")
        check_rows(found, self.data)


OVERHEAD_WORKLOADS = [
    Workload(
        "kafka-one",
        "start, one line → a topic with exactlyOnce, exit; and the same without it",
        [OneRecord(ONE, name="Penstock", is_exactly_once=True), OneRecord(ONE, name="without", is_exactly_once=False)],
        [AtMost("wall", 250)],
        repeats=3,
        stage=BROKER.running,
    ),
    Workload(
        "kafka-wide",
        f"rows with keys in {PARTITIONS} partitions → a topic of as many; the floor pipes kcat into kcat",
        [WideRelay(ROWS, name="Penstock"), WideKcat(ROWS, name="floor")],
        [Within("wall", 1.25, "floor"), BOUNDED_MEMORY],
        repeats=3,
        stage=wide_topics,
    ),
    Workload(
        "kafka-topics",
        f"JSON rows → {TOPICS} topics that do not exist yet",
        [NewTopics(FEW, name="Penstock")],
        [AtMost("wall", 2000)],
        repeats=3,
        stage=BROKER.running,
    ),
]
