"""Checks of a contender's output. A run counts only after its check has passed."""

import hashlib
import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from bench import BenchError

POSITION = b'{"position":"'


Reader = Callable[[Path], Iterator[bytes]]  # gives a file's records as lines


def lines_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from file


def digest_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def count_new_lines(file: BinaryIO) -> int:
    return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))


def check_count(output: Path, expected: int) -> None:
    with output.open("rb") as file:
        found = count_new_lines(file)
    if found != expected:
        raise BenchError(f"{output} holds {found} records, not {expected}")


def check_content(output: Path, expected: Iterable[bytes], read: Reader = lines_of) -> None:
    """Compares records in order, numbers by their digits. An OpenCDC position is opaque and is passed over."""
    for number, (found, wanted) in enumerate(itertools.zip_longest(read(output), expected, fillvalue=b""), start=1):
        if found.startswith(POSITION):
            found = b"{" + found.partition(b'",')[2]
        if found != wanted and not _same_json(found, wanted):
            raise BenchError(f"{output}:{number}: found {found[:500]!r}, expected {wanted[:500]!r}")


def _same_json(left: bytes, right: bytes) -> bool:
    def parse(text: bytes) -> object:
        # A number becomes the bytes of its digits, which equal neither a string nor another spelling.
        return json.loads(text, parse_int=str.encode, parse_float=str.encode)

    try:
        return parse(left) == parse(right)
    except ValueError:
        return False
