"""The order rows in other formats, written without Penstock: as inputs, and as the outputs that are expected."""

import csv
import gzip
import io
import itertools
import json
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple
from xml.sax.saxutils import escape


class Document(NamedTuple):
    body: bytes  # may be repeated
    head: bytes = b""
    tail: bytes = b""


Form = Callable[[bytes], Document]  # from JSON lines

AVRO_TYPES = {
    "id": "long",
    "customer": "string",
    "email": "string",
    "city": "string",
    "quantity": "int",
    "price": {"type": "bytes", "logicalType": "decimal", "precision": 10, "scale": 2},
    "paid": "boolean",
    "created": "string",
    "note": ["null", "string"],
}
AVRO_SCHEMA = json.dumps(
    {"type": "record", "name": "Order", "fields": [{"name": name, "type": kind} for name, kind in AVRO_TYPES.items()]}
)
AVRO_SYNC = bytes(range(16))
AVRO_BLOCK_ROWS = 700  # about the 64 KB of Apache Avro's own writer


def _rows(lines: bytes) -> Iterator[dict[str, Any]]:
    return map(json.JSONDecoder(parse_float=Decimal).decode, lines.decode().splitlines())


def _text_rows(lines: bytes) -> Iterator[dict[str, Any]]:
    for row in map(json.JSONDecoder(parse_float=str, parse_int=str).decode, lines.decode().splitlines()):
        yield row | {"paid": "true" if row["paid"] else "false"}


def _json_lines(rows: Iterator[object]) -> Document:
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    return Document("".join(encode(row) + "\n" for row in rows).encode())


def as_gzip(lines: bytes) -> Document:
    return Document(gzip.compress(lines, compresslevel=6))


def as_csv(lines: bytes) -> Document:
    body = io.StringIO()
    csv.writer(body, lineterminator="\n").writerows(row.values() for row in _text_rows(lines))
    return Document(body.getvalue().encode(), head=f"{','.join(next(_rows(lines)))}\n".encode())


def read_from_csv(lines: bytes) -> Document:
    return _json_lines(_text_rows(lines))


def _xml(lines: bytes, null: str) -> Document:
    def element(name: str, text: str | None) -> str:
        return null.format(name) if text is None else f"<{name}>{escape(text)}</{name}>".replace("\n", "&#10;")

    records = (f"<record>{''.join(itertools.starmap(element, row.items()))}</record>\n" for row in _text_rows(lines))
    return Document("".join(records).encode(), head=b"<records>\n", tail=b"</records>\n")


def as_xml(lines: bytes) -> Document:
    return _xml(lines, null="")


def written_as_xml(lines: bytes) -> Document:
    """Only the lines of the records."""
    return Document(_xml(lines, null='<{} xsi:nil="true"/>').body)


def read_from_xml(lines: bytes) -> Document:
    return _json_lines(
        {"record": {name: [{"value": text}] for name, text in row.items() if text is not None}}
        for row in _text_rows(lines)
    )


def _long(number: int) -> bytes:
    """Requires a number of 0 or more."""
    rest, out = number * 2, bytearray()
    while rest > 0x7F:
        out.append(rest & 0x7F | 0x80)
        rest >>= 7
    return bytes([*out, rest])


def _sized(data: bytes) -> bytes:
    return _long(len(data)) + data


def _unscaled(price: Decimal) -> bytes:
    cents = int(price * 100)
    return cents.to_bytes(cents.bit_length() // 8 + 1, "big")


def _avro_row(row: dict[str, Any]) -> bytes:
    parts = [
        _long(row["id"]),
        *(_sized(row[name].encode()) for name in ("customer", "email", "city")),
        _long(row["quantity"]),
        _sized(_unscaled(row["price"])),
        bytes([row["paid"]]),
        _sized(row["created"].encode()),
        _long(0) if row["note"] is None else _long(1) + _sized(row["note"].encode()),
    ]
    return b"".join(parts)


def as_avro(lines: bytes) -> Document:
    """A container file with no compression."""
    rows, blocks = map(_avro_row, _rows(lines)), []
    while block := list(itertools.islice(rows, AVRO_BLOCK_ROWS)):
        blocks.append(_long(len(block)) + _sized(b"".join(block)) + AVRO_SYNC)
    metadata = _long(1) + _sized(b"avro.schema") + _sized(AVRO_SCHEMA.encode()) + _long(0)
    return Document(b"".join(blocks), head=b"Obj\x01" + metadata + AVRO_SYNC)


def as_avro_json(lines: bytes) -> Document:
    """Avro's JSON encoding, which its tools read and write."""
    return _json_lines(
        row | {"price": _unscaled(row["price"]).decode("latin-1"), "note": row["note"] and {"string": row["note"]}}
        for row in _rows(lines)
    )
