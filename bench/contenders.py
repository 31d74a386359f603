"""The programs that are timed: how each is started, when it is done, and how its output is checked."""

import json
import os
import shutil
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, NamedTuple, Protocol

from bench import BUILD, BenchError
from bench.checks import Reader, check_content, check_count, count_new_lines, digest_of, lines_of
from bench.datasets import Dataset
from bench.forms import Form

FOLDER = BUILD / "bench" / "run"
OUTPUT = FOLDER / "output"
DEAD_LETTERS = FOLDER / "dead-letters"
TIMEOUT_SECONDS = 600

Settings = Mapping[str, str]
Node = Mapping[str, object]  # a connector or processor, without its id


class Figures(NamedTuple):
    wall: float  # seconds
    cpu: float  # seconds, user and system
    memory: float  # peak resident bytes
    p99: float = 0  # seconds of delay, where that is measured


def write_pipeline(
    source: Node,
    destination: Node,
    processors: Sequence[Node] = (),
    status: str = "running",
    dead_letters: Node | None = None,
) -> str:
    ends = {"source": source, "destination": destination}
    pipeline = {
        "id": "bench",
        "status": status,
        "connectors": [{"id": kind, "type": kind, **connector} for kind, connector in ends.items()],
        "processors": [{"id": f"step{index}", **step} for index, step in enumerate(processors)],
        **({"dead-letter-queue": dead_letters} if dead_letters else {}),
    }
    path = FOLDER / "pipeline.yaml"
    path.write_text(json.dumps({"version": "2.2", "pipelines": [pipeline]}, indent=2))
    return str(path)


def shell(script: str) -> list[str]:
    return ["bash", "-o", "pipefail", "-c", script]


def await_lines(count: int, process: subprocess.Popen[bytes]) -> bool:
    """For a program that never ends by itself: whether the output became complete while it ran."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    OUTPUT.touch()
    with OUTPUT.open("rb") as output:
        while count > 0 and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.01)
            count -= count_new_lines(output)
    return count <= 0


def penstock_command(pipeline: str) -> list[str]:
    program = os.path.abspath(os.environ.get("PENSTOCK_BIN", BUILD / "penstock"))
    return [program, "run", pipeline, "--once", "--state", str(FOLDER / "state")]


@dataclass(frozen=True)
class Pipeline:
    """One file through some processors into another."""

    processors: Sequence[Node] = ()
    source: Settings = field(default_factory=dict)
    destination: Settings = field(default_factory=dict)
    inputs: Sequence[str] = ()  # of the destination; the steps are named step0, step1 and so on
    attributes: Sequence[Mapping[str, object]] = ()  # of the source
    suffix: str = ""  # of both files' names, which asks for compression
    has_dead_letters: bool = False

    @property
    def output(self) -> Path:
        return OUTPUT.with_suffix(self.suffix)

    def write(self, source: Path, **both_ends: str) -> str:
        def connector(path: Path, settings: Settings, **more: Sequence[object]) -> dict[str, object]:
            given = {key: value for key, value in more.items() if value}
            return {"plugin": "builtin:file", "settings": {"path": str(path), **settings, **both_ends}, **given}

        queue = {"plugin": "builtin:file", "settings": {"path": str(DEAD_LETTERS)}, "window-size": 0}
        return write_pipeline(
            connector(source, self.source, attributes=self.attributes),
            connector(self.output, self.destination, inputs=self.inputs),
            self.processors,
            dead_letters=queue if self.has_dead_letters else None,
        )


class Input(Protocol):
    @property
    def records(self) -> int: ...


@dataclass
class Contender(ABC):
    data: Input
    name: str = field(kw_only=True)
    prints_output: ClassVar[bool] = False

    @abstractmethod
    def command(self) -> list[str]: ...

    def is_available(self) -> bool:
        return True

    def note(self) -> str:
        """What a reader of the table has to know about this contender's figures."""
        return ""

    def prepare(self) -> None:
        """Comes before each run, and is not timed."""
        return

    def wait(self, process: subprocess.Popen[bytes]) -> bool:
        """Returns when the work is done, with whether it went well."""
        return process.wait(TIMEOUT_SECONDS) == 0

    def check(self) -> None:
        check_count(OUTPUT, self.data.records)

    def run(self) -> Figures:
        """Times one run from an empty folder and a quiet disk. After a failure the folder stays until the next run."""
        shutil.rmtree(FOLDER, ignore_errors=True)
        FOLDER.mkdir(parents=True)
        self.prepare()
        report, log = FOLDER / "figures", FOLDER / "log"
        command = [str(BUILD / "bench" / "measure"), str(report), *self.command()]
        os.sync()
        with (
            log.open("ab") as errors,
            (OUTPUT if self.prints_output else log).open("ab") as printed,
            subprocess.Popen(command, cwd=FOLDER, stdout=printed, stderr=errors) as process,
        ):
            try:
                succeeded = self.wait(process)
            except subprocess.TimeoutExpired:
                succeeded = False
            finally:
                process.terminate()
        if not succeeded:
            raise BenchError(f"{self.name} did not finish its work:\n{log.read_text(errors='replace')[-2000:]}")
        self.check()
        figures = Figures(*map(float, report.read_text().split()))
        shutil.rmtree(FOLDER)
        return figures


@dataclass
class Penstock(Contender):
    data: Dataset
    pipeline: Pipeline
    reads: Form | None = None  # if not JSON lines
    gives: Form | None = None  # if not the data set's own expected output
    read_output: Reader = lines_of
    name: str = field(default="Penstock", kw_only=True)
    checked_digest: bytes = field(default=b"", init=False)

    def command(self) -> list[str]:
        source = self.data.in_form(self.reads, self.pipeline.suffix) if self.reads else self.data.input()
        return penstock_command(self.pipeline.write(source))

    def check(self) -> None:
        """An output that equals one which passed, byte for byte, is not read record by record again."""
        digest = digest_of(self.pipeline.output)
        if digest != self.checked_digest:
            expected = lines_of(self.data.in_form(self.gives)) if self.gives else self.data.expected()
            check_content(self.pipeline.output, expected, self.read_output)
        self.checked_digest = digest


@dataclass
class Floor(Contender):
    data: Dataset
    name: str = field(default="floor", kw_only=True)

    def command(self) -> list[str]:
        return [str(BUILD / "bench" / "json_floor"), str(self.data.input()), str(OUTPUT)]

    def note(self) -> str:
        return "simdjson's DOM parse and print of the records as JSON lines, on one thread; checked by count."


@dataclass
class ConduitProgram(Contender):
    name: str = field(default="Conduit", kw_only=True)

    @abstractmethod
    def pipeline_file(self, batching: dict[str, str]) -> str: ...

    def is_available(self) -> bool:
        return bool(os.environ.get("CONDUIT_BIN"))

    def command(self) -> list[str]:
        # The fastest of the settings tried: both engines, and batches of 1 to 10,000 records.
        batching = {"sdk.batch.size": "1000", "sdk.batch.delay": "10ms"}
        return [
            os.path.abspath(os.environ["CONDUIT_BIN"]),
            "run",
            "--api.enabled=false",
            "--preview.pipeline-arch-v2",
            "--preview.pipeline-arch-v2-disable-metrics",
            "--pipelines.exit-on-degraded",
            f"--pipelines.path={self.pipeline_file(batching)}",
        ]

    def note(self) -> str:
        if not self.is_available():
            return "skipped; set CONDUIT_BIN to its program."
        return (
            "v2 engine, batches of 1,000. It is timed until its output is complete, and does not sync a file; "
            "checked by count, as it rounds numbers."
        )


@dataclass
class Conduit(ConduitProgram):
    data: Dataset
    pipeline: Pipeline
    outputs: int = field(default=0, init=False)

    def prepare(self) -> None:
        self.outputs = self.data.outputs()

    def check(self) -> None:
        check_count(OUTPUT, self.outputs)

    def pipeline_file(self, batching: dict[str, str]) -> str:
        return self.pipeline.write(self.data.input(), **batching)

    def wait(self, process: subprocess.Popen[bytes]) -> bool:
        """Conduit follows its input for ever, so it is done when the output holds every record."""
        return await_lines(self.outputs, process)
