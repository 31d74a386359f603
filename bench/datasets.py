"""Seeded inputs, each with the output that a correct run gives. Both are cached."""

import itertools
import json
import random
from base64 import b64encode
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any

from bench.cache import folder_for, write_whole
from bench.checks import lines_of
from bench.forms import Form

Row = list[str]  # the members of a JSON object, as text: '"id":1'
Case = tuple[str, str]  # an input record and its expected output lines, if any, without the position

NAMES = ["Ada Okafor", "Li Wei", "Zoë Martin", "Ravi Patel", "Sam O'Neil", "Maria Souza", "Jan Novak", "Aiko Sato"]
CITIES = ["Lagos", "Zürich", "Osaka", "Lima", "Toronto", "Oslo", "Pune", "Perth"]
NOTES = ["null", '"leave at the door"', '"gift wrap"', '"ring twice"', r'"a 27\" screen"', r'"floor 3\nroom 12"']
OPERATIONS = ["create"] * 11 + ["update"] * 5 + ["delete"] * 2 + ["snapshot"] * 2
ORDER_COLUMNS = [
    {"name": name, "type": kind, "notNull": name != "note"}
    for name, kind in {
        "id": "BIGINT",
        "customer": "VARCHAR(40)",
        "email": "VARCHAR(80)",
        "city": "VARCHAR(40)",
        "quantity": "INTEGER",
        "price": "DECIMAL(10,2)",
        "paid": "BOOLEAN",
        "created": "VARCHAR(20)",
        "note": "VARCHAR",
    }.items()
]


@dataclass(frozen=True)
class Dataset:
    """A smaller `distinct` gives a prefix of the same records."""

    make_case: Callable[[random.Random, int], Case]
    distinct: int
    copies: int = 1
    as_array: bool = False

    @property
    def records(self) -> int:
        return self.distinct * self.copies

    def input(self) -> Path:
        lines, _ = self._generate()
        if self.copies == 1 and not self.as_array:
            return lines
        path = lines.with_suffix(f".x{self.copies}.{'json' if self.as_array else 'jsonl'}")
        if not path.exists():
            records = self._repeat(lines)
            write_whole(path, _array(records) if self.as_array else records)
        return path

    def in_form(self, form: Form, suffix: str = "") -> Path:
        """The input in another format."""
        lines, _ = self._generate()
        path = folder_for(form, lines.parent) / f"{self.distinct}x{self.copies}{suffix}"
        if not path.exists():
            body, head, tail = form(lines.read_bytes())
            write_whole(path, [head, *[body] * self.copies, tail])
        return path

    def expected(self) -> Iterator[bytes]:
        return self._repeat(self._generate()[1])

    def outputs(self) -> int:
        return sum(1 for _ in lines_of(self._generate()[1])) * self.copies

    def _repeat(self, path: Path) -> Iterator[bytes]:
        for _ in range(self.copies):
            yield from lines_of(path)

    def _generate(self) -> tuple[Path, Path]:
        lines = folder_for(self.make_case) / f"{self.distinct}.jsonl"
        expected = lines.with_suffix(".expected")
        if not expected.exists():
            rng = random.Random(1)
            with lines.open("wb") as file:

                def outputs() -> Iterator[bytes]:
                    for number in range(self.distinct):
                        record, output = self.make_case(rng, number)
                        file.write(f"{record}\n".encode())
                        yield f"{output}\n".encode() if output else b""
                    file.flush()

                write_whole(expected, outputs())
        return lines, expected


def _array(records: Iterator[bytes]) -> Iterator[bytes]:
    separators = itertools.chain([b"["], itertools.repeat(b","))
    yield from (separator + record for separator, record in zip(separators, records, strict=False))
    yield b"]\n"


def _object(row: Row | None, arrange: Callable[[Row], Row] = list) -> str:
    return "null" if row is None else f"{{{','.join(arrange(row))}}}"


def _wrap(number: int, operation: str, before: Row | None, after: Row | None) -> Case:
    """The input has its columns in table order; the `opencdc` format has to sort them."""
    position = b64encode(b"%d" % number).decode()
    metadata = f'{{"opencdc.collection":"orders","opencdc.readAt":"{1_767_225_600_000_000_000 + number * 1013}"}}'
    head = f'"operation":"{operation}","metadata":{metadata},"key":{{"id":{number}}},"payload":'
    return (
        f'{{"position":"{position}",{head}{{"before":{_object(before)},"after":{_object(after)}}}}}',
        f'{{{head}{{"before":{_object(before, sorted)},"after":{_object(after, sorted)}}}}}',
    )


def _price(rng: random.Random) -> str:
    cents = rng.getrandbits(17)
    return f"{cents // 100}.{cents % 100:02}"


def _order(rng: random.Random, number: int) -> Row:
    return [
        f'"id":{number}',
        f'"customer":"{rng.choice(NAMES)}"',
        f'"email":"u{rng.getrandbits(16)}@example.com"',
        f'"city":"{rng.choice(CITIES)}"',
        f'"quantity":{rng.getrandbits(6)}',
        f'"price":{_price(rng)}',
        f'"paid":{"true" if rng.getrandbits(2) else "false"}',
        f'"created":"2026-01-{number % 28 + 1:02}T10:{number % 60:02}:00Z"',
        f'"note":{rng.choice(NOTES)}',
    ]


def _order_change(rng: random.Random, number: int) -> tuple[str, Row | None, Row | None]:
    operation, row = rng.choice(OPERATIONS), _order(rng, number)
    if operation == "update":
        return operation, row, _order(rng, number)
    return (operation, row, None) if operation == "delete" else (operation, None, row)


def wrapped_order(rng: random.Random, number: int) -> Case:
    return _wrap(number, *_order_change(rng, number))


def _columns(row: Row) -> dict[str, Any]:
    columns: dict[str, Any] = json.loads(_object(row), parse_float=Decimal)
    return columns


def _with_computed(row: Row | None) -> Row | None:
    if row is None:
        return None
    order = _columns(row)
    gross = (order["price"] * Decimal("1.19")).quantize(Decimal("0.01"), ROUND_HALF_UP)
    return [
        *row,
        f'"total":{order["price"] * order["quantity"]}',
        f'"gross":{gross}',
        f'"label":"{order["city"].upper()}-{order["id"]}"',
        f'"domain":"{order["email"].split("@")[1]}"',
        f'"status":"{"paid" if order["paid"] else "open"}"',
    ]


def computed_order(rng: random.Random, number: int) -> Case:
    """Five computed columns, then large and other orders routed apart and joined again, deletes first."""
    operation, old, new = _order_change(rng, number)
    before, after = _with_computed(old), _with_computed(new)
    changes = [(operation, before, after)]
    if before and after:
        was_large, is_large = (_columns(row)["total"] > 50_000 for row in (before, after))
        if was_large != is_large:
            changes = [("delete", before, None), ("create", None, after)]
    return _wrap(number, operation, old, new)[0], "\n".join(_wrap(number, *change)[1] for change in changes)


def scripted_order(rng: random.Random, number: int) -> Case:
    operation, before, after = _order_change(rng, number)
    edited = after and [*after, f'"bulk":{"true" if _columns(after)["quantity"] > 40 else "false"}']
    output = _wrap(number, operation, before, edited)[1].replace('"},"key"', '","seen":"yes"},"key"', 1)
    return _wrap(number, operation, before, after)[0], output


def wrapped_large(rng: random.Random, number: int) -> Case:
    """About 100 KB: half in one text, half in a list of small objects."""
    items = ",".join(f'{{"price":{_price(rng)},"quantity":{line % 9},"sku":"A-{line:05}"}}' for line in range(1100))
    document = rng.randbytes(25_000).hex()
    return _wrap(number, "create", None, [*_order(rng, number), f'"items":[{items}]', f'"document":"{document}"'])


def wrapped_unique_keys(rng: random.Random, number: int) -> Case:
    row = [member.replace('":', f'_{number}":', 1) for member in _order(rng, number)]
    return _wrap(number, "create", None, row)


def order_row(rng: random.Random, number: int) -> Case:
    row = _object(_order(rng, number))
    return row, row


def small_row(rng: random.Random, number: int) -> Case:
    row = f'{{"id":{number},"shipTo":"{rng.choice(CITIES)}","amount":{_price(rng)}}}'
    return row, row
