"""One path on one shape: how its input is made, how it is run, and how its output is checked."""

import json
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from bench import BenchError
from bench.checks import check_content, check_count, lines_of
from bench.contenders import FOLDER, TIMEOUT_SECONDS, Contender, Pipeline, Settings, penstock_command
from bench.survey.shapes import Shape

JSON = {"format": "json"}
COPY = Pipeline(source=JSON, destination=JSON)

Row = dict[str, Any]  # a number with a fraction is a Decimal
Maker = Callable[[Shape], Path]  # gives the input: a file, or a pattern. What it writes belongs in FOLDER.
Check = Callable[[Shape, Path], None]  # raises BenchError if the output is wrong


def convert(source: Path, pipeline: Pipeline, name: str) -> Path:
    """Runs Penstock untimed, and leaves only its output, under that name."""
    command = penstock_command(pipeline.write(source))
    shutil.rmtree(FOLDER / "state", ignore_errors=True)
    done = subprocess.run(command, cwd=FOLDER, capture_output=True, timeout=TIMEOUT_SECONDS, check=False)
    if done.returncode != 0:
        raise BenchError(f"{source} could not be converted:\n{done.stderr.decode(errors='replace')[-2000:]}")
    shutil.rmtree(FOLDER / "state")
    return pipeline.output.rename(FOLDER / f"{name}{pipeline.suffix}")


def made_by(pipeline: Pipeline, is_typed: bool = False) -> Maker:
    """The input is what this pipeline makes of the shape's JSON lines."""
    return lambda shape: convert(shape.input(), _typed(pipeline, shape) if is_typed else pipeline, "input")


def same_rows(shape: Shape, output: Path) -> None:
    check_content(output, shape.block * shape.copies)


def same_count(shape: Shape, output: Path) -> None:
    check_count(output, shape.records)


def each_row(expect: Callable[[Row], list[Row]]) -> Check:
    """Each input row gives the JSON rows that `expect` makes of it. The first block is compared, the rest counted."""

    def check(shape: Shape, output: Path) -> None:
        expected = [row for line in shape.block for row in expect(json.loads(line, parse_float=Decimal))]
        check_count(output, len(expected) * shape.copies)
        for number, (wanted, line) in enumerate(zip(expected, lines_of(output), strict=False), start=1):
            if json.loads(line, parse_float=Decimal) != wanted:
                raise BenchError(f"{output}:{number}: found {line[:500]!r}, expected {str(wanted)[:500]}")

    return check


def read_back(source: Settings, then: Check = same_rows) -> Check:
    """Penstock turns the output into JSON lines again, and those are checked."""

    def check(shape: Shape, output: Path) -> None:
        written = output.rename(output.with_stem("written"))
        then(shape, convert(written, replace(COPY, source=source), "read-back"))

    return check


def _typed(pipeline: Pipeline, shape: Shape) -> Pipeline:
    return replace(pipeline, attributes=shape.columns)


@dataclass(frozen=True)
class Case:
    name: str  # of the path; the table adds the shape's
    shape: Shape
    pipeline: Pipeline
    check: Check = same_rows
    make_input: Maker = Shape.input
    is_typed: bool = False  # whether the source declares the shape's columns
    is_packed: bool = False  # if so, bytes are counted as the floor's are, so that packing well is not held against it

    @property
    def title(self) -> str:
        return f"{self.name}/{self.shape.name}"

    def contender(self) -> "Trial":
        return Trial(self.shape, self, name=self.title)


@dataclass
class Trial(Contender):
    """A run of a case. It leaves the count of the bytes that were read and written."""

    data: Shape
    case: Case
    source: Path = field(init=False)
    bytes_moved: int = field(default=0, init=False)

    def prepare(self) -> None:
        self.source = self.case.make_input(self.data)
        self.bytes_moved = sum(path.stat().st_size for path in self.source.parent.glob(self.source.name))

    def command(self) -> list[str]:
        pipeline = _typed(self.case.pipeline, self.data) if self.case.is_typed else self.case.pipeline
        return penstock_command(pipeline.write(self.source))

    def check(self) -> None:
        output = self.case.pipeline.output
        self.bytes_moved += output.stat().st_size
        if self.case.is_packed:
            self.bytes_moved = 2 * self.data.input().stat().st_size
        self.case.check(self.data, output)
