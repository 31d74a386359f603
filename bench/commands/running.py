"""Commands that end by themselves."""

import json
import subprocess
from dataclasses import dataclass
from typing import ClassVar

from bench import BenchError
from bench.checks import check_content, lines_of
from bench.commands.files import (
    assignment,
    clear_state,
    json_file,
    output_of,
    pipeline,
    program,
    state_flags,
    write_folder,
)
from bench.contenders import FOLDER, OUTPUT, Contender, penstock_command
from bench.datasets import Dataset
from bench.postgres.server import Server

ADD_ONE = assignment("/id", "${id + 1}")


@dataclass
class SideBySide(Contender):
    """As many pipelines as it takes to read `data.records`, each with all of `rows`."""

    rows: Dataset

    def names(self) -> list[str]:
        return [f"p{number}" for number in range(self.data.records // self.rows.records)]

    def command(self) -> list[str]:
        return penstock_command(write_folder(pipeline(name, json_file(self.rows.input())) for name in self.names()))

    def check(self) -> None:
        for name in self.names():
            check_content(output_of(name), self.rows.expected())


@dataclass
class Chain(Contender):
    """Counts a record once for each step that it passes."""

    rows: Dataset

    @property
    def steps(self) -> int:
        return self.data.records // self.rows.records

    def command(self) -> list[str]:
        return penstock_command(write_folder([pipeline("chain", json_file(self.rows.input()), [ADD_ONE] * self.steps)]))

    def check(self) -> None:
        rows = (line.partition(b",")[2] for line in self.rows.expected())
        check_content(output_of("chain"), (b'{"id":%d,%s' % each for each in enumerate(rows, start=self.steps)))


@dataclass
class ManyTables(Contender):
    """Records of the tables take turns, through a mapping and five steps."""

    tables: int

    def command(self) -> list[str]:
        line = '{"operation":"create","metadata":{"opencdc.collection":"t%d"},"payload":{"after":{"id":%d}}}\n'
        source = FOLDER / "changes.jsonl"
        source.write_text("".join(line % (number % self.tables, number) for number in range(self.data.records)))
        reader = {"plugin": "file", "settings": {"path": str(source), "format": "opencdc"}}
        mapping = {"plugin": "mapping", "attributes": [{"name": "id", "type": "INTEGER"}]}
        return penstock_command(write_folder([pipeline("tables", reader, [mapping, *[ADD_ONE] * 5])]))

    def check(self) -> None:
        check_content(output_of("tables"), (b'{"id":%d}\n' % (number + 5) for number in range(self.data.records)))


@dataclass
class Previewing(Contender):
    data: Dataset
    prints_output: ClassVar[bool] = True

    def command(self) -> list[str]:
        steps = [ADD_ONE, assignment("/id", "${id - 1}")]
        folder = write_folder([pipeline("preview", json_file(self.data.input()), steps)])
        return [program(), "preview", folder, "--json", f"--limit={self.data.records}"]

    def check(self) -> None:
        traces = json.loads(OUTPUT.read_bytes())["pipelines"][0]["sources"][0]["records"]
        output_of("shown").write_text("".join(trace["steps"][-1]["bytes"]["text"] for trace in traces))
        check_content(output_of("shown"), self.data.expected())


@dataclass
class Failing(Contender):
    """Every record becomes a dead letter."""

    data: Dataset
    state: Server | None = None

    def dlq(self, *words: str) -> list[str]:
        return [program(), "dlq", *words, "--state", str(FOLDER / "state"), *state_flags(self.state)]

    def prepare(self) -> None:
        clear_state(self.state)

    def write(self, expression: str) -> str:
        failing = pipeline("letters", json_file(self.data.input()), [assignment("/id", expression)])
        return write_folder([{**failing, "dead-letter-queue": {"window-size": 0}}])

    def command(self) -> list[str]:
        return [*penstock_command(self.write("${city * 2}")), *state_flags(self.state)]

    def letters(self) -> int:
        listing = subprocess.run(self.dlq("list", "--json"), capture_output=True, check=True)
        return len(json.loads(listing.stdout))

    def check(self) -> None:
        if (count := self.letters()) != self.data.records or any(lines_of(output_of("letters"))):
            raise BenchError(f"{count} of {self.data.records} records became dead letters")


@dataclass
class Replaying(Failing):
    """The letters have failed in one replay already, and pass in this one."""

    def prepare(self) -> None:
        super().prepare()
        subprocess.run(super().command(), cwd=FOLDER, capture_output=True, check=True)
        subprocess.run(self.replay("${city * 3}"), cwd=FOLDER, capture_output=True, check=False)

    def replay(self, expression: str) -> list[str]:
        return self.dlq("replay", self.write(expression))

    def command(self) -> list[str]:
        return self.replay("${id + 0}")

    def check(self) -> None:
        check_content(output_of("letters"), self.data.expected())
        if count := self.letters():
            raise BenchError(f"{count} dead letters are left")
