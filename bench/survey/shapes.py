"""Seeded rows of unusual shapes, as JSON lines. Each file repeats one block, since Python makes rows slowly."""

import json
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from bench.cache import folder_for, write_whole
from bench.contenders import Node

FILE_BYTES = 16_000_000
BLOCK_BYTES = 1_000_000

WORDS = ["order", "invoice", "north", "depot", "pallet", "return", "express", "parcel", "credit", "winter"]
FOREIGN_WORDS = ["Zürich", "façade", "Ελλάδα", "привет", "東京都", "配送センター", "주문", "مرحبا", "🚚", "İstanbul"]
WESTERN_WORDS = ["Zürich", "façade", "señor", "Ångström", "crème", "brûlée", "Größe", "œuvre", "5€", "naïve"]
AWKWARD_WORDS = ['"a"', "<b>", "&amp;", "x,y", "C:\\tmp", "it's", "\n", "\t", "a&b", '""']
MIXED_TYPES = ["BIGINT", "VARCHAR", "DECIMAL(12,2)", "BOOLEAN"]
TEXT_NAMES = ["title", "body", "note"]


@dataclass(frozen=True)
class Shape:
    """Every row has an integer `id`. `extent` is what makes a row large: its columns, depth, items, words or digits."""

    name: str
    make_row: Callable[[random.Random, int], str]  # from the extent, the members that follow `id`
    extent: int
    make_types: Callable[[int], dict[str, str]] | None = None  # only for rows whose columns can be declared

    def scaled(self, factor: float) -> "Shape":
        """Larger or smaller rows in a file of the same size, so that linear work takes the same time."""
        return replace(self, extent=max(1, round(self.extent * factor)))

    @property
    def columns(self) -> Sequence[Node]:
        """For a source's `attributes`."""
        types = {"id": "BIGINT", **self.make_types(self.extent)} if self.make_types else {}
        return [{"name": name, "type": kind} for name, kind in types.items()]

    @cached_property
    def block(self) -> list[bytes]:
        """The lines that the file repeats."""
        path = folder_for(self.make_row) / f"{self.extent}.block"
        if not path.exists():
            write_whole(path, self._generate())
        return path.read_bytes().splitlines(keepends=True)

    @cached_property
    def copies(self) -> int:
        return max(1, round(FILE_BYTES / sum(map(len, self.block))))

    @property
    def records(self) -> int:
        return len(self.block) * self.copies

    def input(self) -> Path:
        path = folder_for(self.make_row) / f"{self.extent}x{self.copies}.jsonl"
        if not path.exists():
            write_whole(path, self.block * self.copies)
        return path

    def _generate(self) -> Iterator[bytes]:
        rng, number, size = random.Random(1), 0, 0
        while size < BLOCK_BYTES:
            line = f'{{"id":{number},{self.make_row(rng, self.extent)}}}\n'.encode()
            number, size = number + 1, size + len(line)
            yield line


def _text(rng: random.Random, words: list[str], count: int) -> str:
    return json.dumps(" ".join(["a", *rng.choices(words, k=count)]), ensure_ascii=False)


def _mixed_value(rng: random.Random, column: int) -> str:
    match MIXED_TYPES[column % len(MIXED_TYPES)]:
        case "BIGINT":
            return str(rng.getrandbits(20))
        case "VARCHAR":
            return f'"{rng.choice(WORDS)}"'
        case "BOOLEAN":
            return rng.choice(["true", "false"])
    return f"{rng.getrandbits(10)}.{rng.randrange(100):02}"


def mixed_row(rng: random.Random, columns: int) -> str:
    return ",".join(f'"c{column}":{_mixed_value(rng, column)}' for column in range(columns))


def mixed_types(columns: int) -> dict[str, str]:
    return {f"c{column}": MIXED_TYPES[column % len(MIXED_TYPES)] for column in range(columns)}


def sparse_row(rng: random.Random, columns: int) -> str:
    chosen = sorted(rng.sample(range(columns), min(8, columns)))
    return ",".join(f'"c{column}":{_mixed_value(rng, column)}' for column in chosen)


def deep_row(rng: random.Random, depth: int) -> str:
    levels = "".join(f'"n":{rng.getrandbits(10)},"child":{{' for _ in range(depth))
    return f'{levels}"leaf":"{rng.choice(WORDS)}"{"}" * depth}'


def list_row(rng: random.Random, length: int) -> str:
    numbers = ",".join(str(rng.getrandbits(20)) for _ in range(length))
    items = ",".join(f'{{"sku":"{rng.choice(WORDS)}","quantity":{rng.getrandbits(6)}}}' for _ in range(length // 5))
    return f'"numbers":[{numbers}],"items":[{items}]'


def _text_row(rng: random.Random, words: list[str], count: int) -> str:
    return ",".join(f'"{name}":{_text(rng, words, count)}' for name in TEXT_NAMES)


def text_types(_: int) -> dict[str, str]:
    return dict.fromkeys(TEXT_NAMES, "VARCHAR")


def huge_row(rng: random.Random, words: int) -> str:
    return f'"title":"a","body":{_text(rng, WORDS, words)},"note":"a"'


def foreign_row(rng: random.Random, words: int) -> str:
    return _text_row(rng, FOREIGN_WORDS, words)


def western_row(rng: random.Random, words: int) -> str:
    return _text_row(rng, WESTERN_WORDS, words)


def awkward_row(rng: random.Random, words: int) -> str:
    return _text_row(rng, AWKWARD_WORDS, words)


def _digits(rng: random.Random, count: int) -> str:
    return "".join([rng.choice("123456789"), *rng.choices("0123456789", k=count - 1)])


def decimal_row(rng: random.Random, digits: int) -> str:
    return ",".join(f'"d{column}":{_digits(rng, digits)}.{_digits(rng, digits)}' for column in range(4))


def decimal_types(digits: int) -> dict[str, str]:
    return {f"d{column}": f"DECIMAL({2 * digits},{digits})" for column in range(4)}


def float_row(rng: random.Random, columns: int) -> str:
    return ",".join(f'"f{column}":{rng.uniform(1, 1e6)!r}' for column in range(columns))


def float_types(columns: int) -> dict[str, str]:
    return {f"f{column}": "DOUBLE" for column in range(columns)}


def time_row(rng: random.Random, columns: int) -> str:
    def moment() -> str:
        day = f"{rng.randrange(1990, 2040)}-{rng.randrange(1, 13):02}-{rng.randrange(1, 29):02}"
        return f"{day}T{rng.randrange(24):02}:{rng.randrange(60):02}:{rng.randrange(60):02}.{_digits(rng, 5)}1Z"

    return ",".join(f'"t{column}":"{moment()}"' for column in range(columns))


def time_types(columns: int) -> dict[str, str]:
    return {f"t{column}": "TIMESTAMPTZ(6)" for column in range(columns)}


NARROW = Shape("narrow", mixed_row, 2, mixed_types)  # id, c0, c1
WIDE = Shape("wide", mixed_row, 999, mixed_types)  # id, c0 to c998
SPARSE = Shape("sparse", sparse_row, 200, mixed_types)  # id, and eight of c0 to c199
DEEP = Shape("deep", deep_row, 100)  # id, n, child.n, child.child.n and so on, down to a leaf
LISTS = Shape("lists", list_row, 5000)  # id, numbers[], items[].sku, items[].quantity
HUGE = Shape("huge", huge_row, 143_000, text_types)  # id, title, a body of 1 MB, note
FOREIGN = Shape("foreign", foreign_row, 12, text_types)  # id, title, body, note, in many scripts
WESTERN = Shape("western", western_row, 12, text_types)  # the same, within windows-1252
AWKWARD = Shape("awkward", awkward_row, 20, text_types)  # the same, full of what formats must escape
DECIMALS = Shape("decimals", decimal_row, 30, decimal_types)  # id, d0 to d3, of 60 digits
FLOATS = Shape("floats", float_row, 8, float_types)  # id, f0 to f7, of 16 or 17 digits
TIMES = Shape("times", time_row, 6, time_types)  # id, t0 to t5, as ISO 8601 text

FLAT = [NARROW, WIDE, HUGE, FOREIGN, AWKWARD, DECIMALS, FLOATS]  # every row has the same scalar columns
ALL = [*FLAT, SPARSE, DEEP, LISTS]
