"""The survey's cases for formats, compression and charsets."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from bench import BenchError
from bench.checks import check_count
from bench.contenders import FOLDER, Pipeline, Settings
from bench.survey import shapes
from bench.survey.case import COPY, JSON, Case, Check, Maker, Row, each_row, made_by, read_back, same_count, same_rows
from bench.survey.shapes import (
    AWKWARD,
    DECIMALS,
    DEEP,
    FLOATS,
    FOREIGN,
    HUGE,
    LISTS,
    NARROW,
    SPARSE,
    TIMES,
    WIDE,
    Shape,
)

LINES = {"format": "lines"}
OPENCDC = {"format": "opencdc"}
SDC = {"format": "sdc"}
CSV = {"format": "csv"}
AVRO = {"format": "avro"}
XML = {"format": "xml", "xml.delimiterElement": "record", "xml.preserveRootElement": "false"}
TEMPLATE = {"format": "template", "template.text": "{{ toJson .Payload.After }}"}

same_values = each_row(lambda row: [row])  # in any order of fields


def _to(destination: Settings, suffix: str = "") -> Pipeline:
    return replace(COPY, destination=destination, suffix=suffix)


def both_ways(
    name: str, shape: Shape, writes: Settings, reads: Settings, check: Check = same_rows, is_typed: bool = False
) -> Iterator[Case]:
    """From JSON to a format, and from that format to JSON. `check` judges the JSON that comes back."""
    yield Case(f"{name}-write", shape, _to(writes), read_back(reads, check), is_typed=is_typed)
    yield Case(f"{name}-read", shape, replace(COPY, source=reads), check, made_by(_to(writes), is_typed))


def _as_text(value: object) -> str:
    return json.dumps(value) if isinstance(value, bool) else str(value)


def _as_cells(row: Row) -> list[Row]:
    return [{name: _as_text(value) for name, value in row.items()}]


def _as_element(value: object) -> Row:
    if not isinstance(value, dict):
        return {"value": _as_text(value)}
    return {name: [*map(_as_element, each if isinstance(each, list) else [each])] for name, each in value.items()}


def _with_nulls(row: Row) -> list[Row]:
    return [dict.fromkeys(shapes.mixed_types(SPARSE.extent)) | row]


def _without_offsets(row: Row) -> list[Row]:
    return [{name: value.removesuffix("Z") if isinstance(value, str) else value for name, value in row.items()}]


def _csv_cases() -> Iterator[Case]:
    for shape in shapes.FLAT:
        yield from both_ways("csv", shape, CSV, CSV, each_row(_as_cells))
    for shape in (WIDE, DECIMALS, FLOATS, TIMES):
        yield Case("csv-read-typed", shape, replace(COPY, source=CSV), same_rows, made_by(_to(CSV)), is_typed=True)
    yield Case("csv-write-typed", SPARSE, _to(CSV), read_back(CSV, same_count), is_typed=True)


def _avro_cases() -> Iterator[Case]:
    for shape in shapes.FLAT:
        yield from both_ways("avro", shape, AVRO, AVRO, is_typed=True)
    yield from both_ways("avro", TIMES, AVRO, AVRO, each_row(_without_offsets), is_typed=True)
    yield Case("avro-write", SPARSE, _to(AVRO), read_back(AVRO, each_row(_with_nulls)), is_typed=True)
    item = {"type": "record", "name": "Item", "fields": _fields(sku="string", quantity="int")}
    arrays = {"numbers": {"type": "array", "items": "long"}, "items": {"type": "array", "items": item}}
    schema = json.dumps({"type": "record", "name": "Row", "fields": _fields(id="long", **arrays)})
    yield from both_ways("avro", LISTS, AVRO | {"avro.schema": schema}, AVRO)
    as_json = AVRO | {"avro.schema": schema, "avro.encoding": "json"}
    yield from both_ways("avro-json", LISTS, as_json, as_json)
    for codec in ("deflate", "snappy", "zstandard"):
        for case in both_ways(f"avro-{codec}", FOREIGN, AVRO | {"avro.codec": codec}, AVRO, is_typed=True):
            yield replace(case, is_packed=True)


def _fields(**types: object) -> list[Row]:
    return [{"name": name, "type": kind} for name, kind in types.items()]


def _events(row_of: Callable[[Row], Row]) -> Check:
    """Each line is an event, and those of the first block hold their rows' ids and names."""

    def check(shape: Shape, output: Path) -> None:
        check_count(output, shape.records)
        with output.open("rb") as events:
            for line, event in zip(shape.block[:1000], events, strict=False):
                wanted, found = json.loads(line, parse_float=Decimal), row_of(json.loads(event))
                if found["id"] != wanted["id"] or not wanted.keys() <= found.keys():
                    raise BenchError(f"{output}: found {event[:500]!r} for {line[:500]!r}")

    return check


def _debezium_cases() -> Iterator[Case]:
    bare = _to({"format": "debezium", "debezium.schemas": "false"})
    for shape in (WIDE, AWKWARD, DECIMALS, FLOATS, TIMES):
        yield Case("debezium", shape, bare, _events(lambda event: event["after"]), is_typed=True)
    in_payload = _events(lambda event: event["payload"]["after"])
    yield Case("debezium-schemas", WIDE, _to({"format": "debezium"}), in_payload, is_typed=True)
    for shape in (WIDE, SPARSE, DEEP, LISTS, AWKWARD):
        yield Case("debezium-json", shape, _to({"format": "debezium/json"}), in_payload)


def _encoded(charset: str) -> Maker:
    def make(shape: Shape) -> Path:
        path = FOLDER / "input"
        path.write_bytes(shape.input().read_text(encoding="utf-8").encode(charset))
        return path

    return make


def _as_array(shape: Shape) -> Path:
    path = FOLDER / "input"
    path.write_bytes(b"[" + b",".join(shape.block * shape.copies) + b"]\n")
    return path


def _packed(shape: Shape, suffix: str) -> Iterator[Case]:
    packs = _to(JSON, suffix)
    yield Case(f"{suffix[1:]}-write", shape, packs, read_back(JSON), is_packed=True)
    yield Case(f"{suffix[1:]}-read", shape, COPY, make_input=made_by(packs), is_packed=True)


def _cases() -> Iterator[Case]:
    for shape in shapes.ALL:
        yield Case("json", shape, COPY)
        yield from both_ways("xml", shape, {"format": "xml"}, XML, each_row(lambda row: [_as_element(row)]))
    for shape in (DEEP, LISTS, AWKWARD):
        yield Case("json-array", shape, COPY, make_input=_as_array)
    for shape in (NARROW, HUGE):
        yield Case("lines", shape, Pipeline(source=LINES, destination=LINES))
    for shape in (NARROW, WIDE, SPARSE, DEEP, AWKWARD):
        yield from both_ways("opencdc", shape, OPENCDC, OPENCDC, same_values)
    for shape in (NARROW, WIDE, SPARSE, DEEP, LISTS):
        yield from both_ways("opencdc-types", shape, OPENCDC | {"opencdc.types": "true"}, OPENCDC)
    # An sdc field holds its whole path twice, so 100 levels would make a gigabyte.
    for shape in (WIDE, SPARSE, replace(DEEP, name="deep-10", extent=10), LISTS):
        yield from both_ways("sdc", shape, SDC, SDC)
    for shape in (DECIMALS, FLOATS, TIMES):
        yield from both_ways("sdc", shape, SDC, SDC, is_typed=True)
    for shape in (NARROW, WIDE, DEEP, AWKWARD):
        yield Case("template", shape, _to(TEMPLATE), same_values)
    yield from _csv_cases()
    yield from _avro_cases()
    yield from _debezium_cases()
    for suffix in (".gz", ".zst"):
        yield from _packed(WIDE, suffix)
    for charset, shape in {"windows-1252": shapes.WESTERN, "utf-16": FOREIGN, "gb18030": FOREIGN}.items():
        yield Case(charset, shape, replace(COPY, source=JSON | {"charset": charset}), make_input=_encoded(charset))


CASES = list(_cases())
