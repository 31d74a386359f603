"""The survey's cases for the connectors that need no server."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

from bench import BenchError
from bench.checks import check_content, check_count, lines_of
from bench.contenders import FOLDER, Node, Pipeline, await_lines, penstock_command, write_pipeline
from bench.postgres.server import free_port
from bench.survey.case import COPY, JSON, Case, Trial, convert
from bench.survey.shapes import AWKWARD, HUGE, NARROW, WIDE, Shape

SMALL_FILES = 4000
GENERATED_TYPES = {"BIGINT": "int", "VARCHAR": "string", "DECIMAL(12,2)": "time", "BOOLEAN": "bool"}


def _small_files(shape: Shape) -> Path:
    folder, lines = FOLDER / "input", shape.block * shape.copies
    folder.mkdir()
    for number in range(SMALL_FILES):
        part = lines[len(lines) * number // SMALL_FILES : len(lines) * (number + 1) // SMALL_FILES]
        (folder / f"{number:06}.jsonl").write_bytes(b"".join(part))
    return folder / "*.jsonl"


class ToLog(Pipeline):
    @property
    def output(self) -> Path:
        return FOLDER / "log"

    def write(self, source: Path, **both_ends: str) -> str:
        file = {"plugin": "file", "settings": {"path": str(source), **JSON}}
        return write_pipeline(file, {"plugin": "log", "settings": JSON})


def _logged_rows(shape: Shape, log: Path) -> None:
    rows = (row for line in lines_of(log) if (row := line.partition(b" record=")[2]))
    check_content(log, shape.block * shape.copies, lambda _: rows)


class Generating(Trial):
    """Makes up as many rows as the shape has, with as many columns."""

    def prepare(self) -> None:
        self.source, self.bytes_moved = Path(), 0

    def command(self) -> list[str]:
        fields = {column["name"]: GENERATED_TYPES[str(column["type"])] for column in self.data.columns}
        settings = {"format": {"type": "structured", "options": fields}, "recordCount": self.data.records}
        file = {"plugin": "file", "settings": {"path": str(COPY.output), **JSON}}
        return penstock_command(write_pipeline({"plugin": "generator", "settings": settings}, file))


def _same_columns(shape: Shape, output: Path) -> None:
    check_count(output, shape.records)
    if json.loads(next(lines_of(output))).keys() != json.loads(shape.block[0]).keys():
        raise BenchError(f"{output} does not have the columns that were asked for")


class Relaying(Trial):
    """A sender and its receiver in one process. The records count as sdc, unpacked, at either end of the wire."""

    def prepare(self) -> None:
        super().prepare()
        as_sdc = convert(self.source, replace(COPY, destination={"format": "sdc"}), "wire")
        self.bytes_moved += 2 * as_sdc.stat().st_size

    def command(self) -> list[str]:
        def pipeline(name: str, source: Node, destination: Node) -> Node:
            ends = {"source": source, "destination": destination}
            return {"id": name, "connectors": [{"id": kind, "type": kind, **end} for kind, end in ends.items()]}

        def file(path: Path) -> Node:
            return {"plugin": "file", "settings": {"path": str(path), **JSON}}

        def rpc(**settings: str) -> Node:
            return {"plugin": "sdc.rpc", "settings": {"appId": "survey", **settings}}

        address, path = f"127.0.0.1:{free_port()}", FOLDER / "pipelines.yaml"
        both = [
            pipeline("receive", rpc(address=address), file(COPY.output)),
            pipeline("send", file(self.source), rpc(hosts=address)),
        ]
        path.write_text(json.dumps({"version": "2.2", "pipelines": both}))
        return ["--api.enabled=false" if word == "--once" else word for word in penstock_command(str(path))]

    def wait(self, process: subprocess.Popen[bytes]) -> bool:
        return await_lines(self.data.records, process)


CASES = [
    Case("small-files", NARROW, COPY, make_input=_small_files),
    *(Case("log", shape, ToLog(), _logged_rows) for shape in (NARROW, AWKWARD, HUGE)),
    *(Case("generator", shape, COPY, _same_columns, trial=Generating) for shape in (NARROW, WIDE)),
    *(Case("sdc.rpc", shape, COPY, trial=Relaying) for shape in (WIDE, AWKWARD, HUGE)),
]
