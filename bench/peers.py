"""Other programs that know our formats: as contenders, and as readers of what Penstock wrote."""

import csv
import gzip
import shutil
import subprocess
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from bench import BUILD, BenchError, forms
from bench.contenders import OUTPUT, Contender
from bench.datasets import Dataset

AVRO_TOOLS = ["java", "-jar", str(BUILD / "bench" / "avro-tools.jar")]


def avro_lines(path: Path) -> Iterator[bytes]:
    """A container file's records, as Apache Avro reads them."""
    with subprocess.Popen([*AVRO_TOOLS, "tojson", path], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as tool:
        yield from tool.stdout or ()
    if tool.returncode != 0:
        raise BenchError(f"Apache Avro cannot read {path}")


def xml_lines(path: Path) -> Iterator[bytes]:
    """The lines of a well-formed document that hold its records."""
    with path.open("rb") as file:
        try:
            expat.ParserCreate(namespace_separator=" ").ParseFile(file)
        except expat.ExpatError as error:
            raise BenchError(f"{path}: {error}") from error
        file.seek(0)
        yield from (line for line in file if line.startswith(b"<record>"))


def gzip_lines(path: Path) -> Iterator[bytes]:
    with gzip.open(path) as file:
        yield from file


@dataclass
class Converter(Contender):
    """Turns a format into JSON lines, or with `writes` the other way round, on its standard output."""

    data: Dataset
    writes: bool = False
    prints_output = True

    @abstractmethod
    def count(self) -> int:
        """Of the records that it wrote in its format."""

    def check(self) -> None:
        if not self.writes:
            super().check()
        elif (found := self.count()) != self.data.records:
            raise BenchError(f"{OUTPUT} holds {found} records, not {self.data.records}")


@dataclass
class Miller(Converter):
    name: str = field(default="Miller", kw_only=True)

    def is_available(self) -> bool:
        return shutil.which("mlr") is not None

    def command(self) -> list[str]:
        if self.writes:
            return ["mlr", "--ijsonl", "--ocsv", "cat", str(self.data.input())]
        return ["mlr", "--icsv", "--ojsonl", "cat", str(self.data.in_form(forms.as_csv))]

    def count(self) -> int:
        with OUTPUT.open(newline="", encoding="utf-8") as file:
            return sum(1 for _ in csv.reader(file)) - 1

    def note(self) -> str:
        return "`mlr cat` on the first quarter of the records. It does not sync its output; checked by count."


@dataclass
class AvroTools(Converter):
    name: str = field(default="Avro Java", kw_only=True)

    def is_available(self) -> bool:
        return shutil.which("java") is not None and Path(AVRO_TOOLS[-1]).exists()

    def command(self) -> list[str]:
        if self.writes:
            lines = self.data.in_form(forms.as_avro_json)
            return [*AVRO_TOOLS, "fromjson", "--codec", "null", "--schema", forms.AVRO_SCHEMA, str(lines)]
        return [*AVRO_TOOLS, "tojson", str(self.data.in_form(forms.as_avro))]

    def count(self) -> int:
        return int(subprocess.run([*AVRO_TOOLS, "count", OUTPUT], capture_output=True, check=True).stdout)

    def note(self) -> str:
        return (
            "avro-tools' `tojson` and `fromjson`, on twice the records so that the JVM's start counts for little. "
            "Its JSON leaves decimals as bytes, and it does not sync its output; checked by count."
        )
