"""The survey's cases for processors, `attributes` and functions."""

import base64
import html
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import ROUND_FLOOR, Context
from typing import Any
from urllib.parse import quote_plus
from zoneinfo import ZoneInfo

from bench.contenders import Node
from bench.survey.case import COPY, Case, Row, Trial, each_row, made_by, same_count
from bench.survey.shapes import AWKWARD, DECIMALS, DEEP, FOREIGN, HUGE, LISTS, NARROW, SPARSE, TIMES, WIDE, Shape

AFTER = ".Payload.After"
EXACT = Context(prec=1_000_000)
SPARSE_FEW = replace(SPARSE, name="sparse-few", extent=16)  # half of the columns, so that nulls do not swell the output

Steps = Callable[[Shape], Sequence[Node]]


@dataclass(frozen=True)
class StepCase(Case):
    """Its steps follow from the shape, so that a wider row has more of them."""

    steps: Steps = field(kw_only=True)

    def contender(self) -> Trial:
        pipeline = replace(self.pipeline, processors=self.steps(self.shape))
        return Trial(self.shape, replace(self, pipeline=pipeline), name=self.title)


def case(name: str, shape: Shape, steps: Steps, expect: Callable[[Row], Row], is_typed: bool = False) -> Case:
    return StepCase(name, shape, COPY, each_row(lambda row: [expect(row)]), is_typed=is_typed, steps=steps)


def step(plugin: str, **settings: object) -> Node:
    return {"plugin": plugin, "settings": settings}


def fields(expressions: Iterable[tuple[str, str]]) -> Node:
    return step("expression", fields={path: f"${{{text}}}" for path, text in expressions})


def names(shape: Shape, start: int = 0, stride: int = 1) -> list[str]:
    """Every fourth column from 0 is an integer, and from 1 a word."""
    return [f"c{column}" for column in range(start, shape.extent, stride)]


def unchanged(row: Row) -> Row:
    return row


def renamed(row: Row) -> Row:
    return {name.replace("c", "n"): value for name, value in row.items()}


def renames(shape: Shape) -> list[Node]:
    return [step("field.rename", mapping=[f"{AFTER}.{name}:n{name[1:]}" for name in names(shape)])]


def exclusions(shape: Shape) -> list[Node]:
    return [step("field.exclude", fields=[f"{AFTER}.{name}" for name in names(shape, 1, 2)])]


def even_columns(row: Row) -> Row:
    return {name: value for name, value in row.items() if name == "id" or int(name[1:]) % 2 == 0}


def copies(shape: Shape, under: str = "") -> list[tuple[str, str]]:
    return [(f"{under}/n{name[1:]}", name) for name in names(shape)]


def copied(row: Row) -> Row:
    return {name: value for name, value in renamed(row).items() if name != "id"}


def mapping(shape: Shape, computes: bool) -> list[Node]:
    def attribute(column: Node) -> Node:
        read = f"source.{column['name']}"
        adds = computes and column["type"] == "BIGINT"
        return {**column, "name": str(column["name"]).replace("c", "n"), "expression": f"{read} + 1" if adds else read}

    return [{"plugin": "mapping", "attributes": [attribute(column) for column in shape.columns]}]


def incremented(row: Row) -> Row:
    return {name: value + 1 if type(value) is int else value for name, value in row.items()}


def leaf_path(shape: Shape) -> str:
    return "/child" * shape.extent + "/leaf"


def with_upper_leaf(row: Row) -> Row:
    level = row
    while "child" in level:
        level = level["child"]
    level["leaf"] = level["leaf"].upper()
    return row


MANY_EDITS = [
    case("rename-all", WIDE, renames, renamed),
    case("rename-all-typed", WIDE, renames, renamed, is_typed=True),
    case("rename-all", SPARSE, renames, renamed),
    case("exclude-half", WIDE, exclusions, even_columns),
    case("exclude-half", SPARSE, exclusions, even_columns),
    case("overwrite-all", WIDE, lambda shape: [fields((f"/{name}", name) for name in names(shape))], unchanged),
    case("copy-all", WIDE, lambda shape: [fields(copies(shape))], lambda row: row | copied(row)),
    case(
        "nest-all",
        WIDE,
        lambda shape: [fields([("/all", "emptyMap()"), *copies(shape, "/all")])],
        lambda row: row | {"all": copied(row)},
    ),
    case(
        "words-to-lists",
        WIDE,
        lambda shape: [fields((f"/{name}", f"str:split({name}, ',')") for name in names(shape, 1, 4))],
        lambda row: {name: [value] if isinstance(value, str) else value for name, value in row.items()},
    ),
    case(
        "headers-of-all",
        WIDE,
        lambda shape: [step("expression", headers={name: f"${{{name}}}" for name in names(shape)})],
        unchanged,
    ),
    case("mapping-copies", WIDE, lambda shape: mapping(shape, computes=False), renamed, is_typed=True),
    case(
        "mapping-computes",
        WIDE,
        lambda shape: mapping(shape, computes=True),
        lambda row: renamed(incremented(row)),
        is_typed=True,
    ),
    case(
        "set-leaf",
        DEEP,
        lambda shape: [fields([(leaf_path(shape), f"str:toUpper(record:value('{leaf_path(shape)}'))")])],
        with_upper_leaf,
    ),
]

WILDCARDS = [
    case("wildcard-all", WIDE, lambda _: [fields([("/*", "f:value()")])], unchanged),
    case(
        "wildcard-name",
        SPARSE,
        lambda _: [fields([("/c*", "0")])],
        lambda row: dict.fromkeys(row, 0) | {"id": row["id"]},
    ),
    case(
        "wildcard-condition",
        WIDE,
        lambda _: [fields([("/*[${f:type() == 'LONG'}]", "f:value() + 1")])],
        incremented,
    ),
    case(
        "wildcard-items",
        LISTS,
        lambda _: [fields([("/numbers[*]", "f:value() + 1"), ("/items[*]/quantity", "f:value() + 1")])],
        lambda row: row | {"numbers": [n + 1 for n in row["numbers"]], "items": list(map(incremented, row["items"]))},
    ),
    case(
        "attribute-on-all",
        WIDE,
        lambda _: [step("expression", fieldAttributes={"/*": {"origin": "shop", "column": "${f:name()}"}})],
        unchanged,
    ),
]

WORD_COLUMNS = names(WIDE, 1, 4)

TYPING = [
    case("attributes", NARROW, lambda _: [], unchanged, is_typed=True),
    case("attributes", WIDE, lambda _: [], unchanged, is_typed=True),
    case("attributes", DECIMALS, lambda _: [], unchanged, is_typed=True),
    StepCase("attributes", TIMES, COPY, same_count, is_typed=True, steps=lambda _: []),
    StepCase("attributes", SPARSE_FEW, COPY, same_count, is_typed=True, steps=lambda _: []),
    Case("attributes-id-only", SPARSE, replace(COPY, attributes=[{"name": "id", "type": "BIGINT"}])),
    Case(
        "attributes-of-lists",
        WIDE,
        replace(COPY, attributes=[{"name": name, "expression": "${emptyList()}"} for name in WORD_COLUMNS]),
        each_row(lambda row: [row | {name: [] for name in WORD_COLUMNS}]),
    ),
]


def routes(count: int) -> list[Node]:
    outputs = {f"to{index}": f"${{id % {count} == {index}}}" for index in range(count)}
    return [{**step("selector", outputs=outputs), "discard": ["default"]}]


def for_even_tables(count: int) -> list[Node]:
    """The table changes with each record, and a step lists every second one."""
    naming = step("expression", headers={"opencdc.collection": f"shop.table${{id % {2 * count}}}"})
    return [naming, {**fields([("/id", "0")]), "tables": [f"table{2 * index}" for index in range(count)]}]


def with_even_ids_cleared(row: Row) -> Row:
    return row if row["id"] % 2 else row | {"id": 0}


def unwrapping(plugin: str, envelope: str, shape: Shape) -> Case:
    wrap = step("field.set", field=AFTER, value=envelope.replace("ROW", f"{{{{ toJson {AFTER} }}}}"))
    wrapping = replace(COPY, processors=[wrap, step("json.decode", field=AFTER)])
    return Case(plugin, shape, replace(COPY, processors=[step(plugin)]), each_row(lambda row: [row]), made_by(wrapping))


def there_and_back(name: str, shape: Shape, *steps: Node) -> Case:
    return case(name, shape, lambda _: steps, unchanged)


AVRO = step("avro.encode", schema={"strategy": "autoRegister", "autoRegister": {"subject": "rows"}})
SCRIPT = step("custom.javascript", script="function process(r) { r.Payload.After.id += 1; return r; }")

PROCESSORS = [
    Case(
        "select-100",
        FOREIGN,
        replace(COPY, processors=routes(100), inputs=[f"step0.to{index}" for index in range(100)]),
    ),
    case(
        "chain-100", FOREIGN, lambda _: [fields([("/id", "id + 1")])] * 100, lambda row: row | {"id": row["id"] + 100}
    ),
    case("tables-1000", FOREIGN, lambda _: for_even_tables(1000), with_even_ids_cleared),
    Case(
        "split",
        LISTS,
        replace(
            COPY, processors=[step("field.exclude", fields=f"{AFTER}.numbers"), step("split", field=f"{AFTER}.items")]
        ),
        each_row(lambda row: [{"id": row["id"], "items": item} for item in row["items"]]),
    ),
    Case("clone", FOREIGN, replace(COPY, processors=[step("clone", count=3)]), each_row(lambda row: [row] * 4)),
    case(
        "convert",
        DECIMALS,
        lambda _: [step("field.convert", field=f"{AFTER}.d0", type="float")],
        unchanged,
    ),
    *(
        there_and_back("json-and-back", shape, step("json.encode", field=AFTER), step("json.decode", field=AFTER))
        for shape in (WIDE, DEEP, AWKWARD)
    ),
    *(there_and_back("avro-and-back", shape, AVRO, step("avro.decode")) for shape in (FOREIGN, LISTS)),
    there_and_back(
        "base64-and-back", HUGE, *(step(f"base64.{way}", field=f"{AFTER}.body") for way in ("encode", "decode"))
    ),
    unwrapping("unwrap.debezium", '{"before":null,"after":ROW,"source":{"table":"t"},"op":"c"}', WIDE),
    unwrapping("unwrap.kafkaconnect", '{"schema":null,"payload":ROW}', DEEP),
    unwrapping("unwrap.opencdc", '{"operation":"create","metadata":{},"key":null,"payload":{"after":ROW}}', LISTS),
    case("script", WIDE, lambda _: [SCRIPT], lambda row: row | {"id": row["id"] + 1}),
]


def function(name: str, shape: Shape, column: str, text: str, expect: Callable[[Any], object]) -> Case:
    """Replaces a column by an expression, or by a template if `text` is one. In both, `@` reads that column."""
    node = (
        step("field.set", field=f"{AFTER}.{column}", value=text.replace("@", f"{AFTER}.{column}"))
        if text.startswith("{{")
        else fields([(f"/{column}", text.replace("@", column))])
    )
    return case(name, shape, lambda _: [node], lambda row: row | {column: expect(row[column])})


def in_paris(moment: str) -> str:
    return datetime.fromisoformat(moment).astimezone(ZoneInfo("Europe/Paris")).strftime("%d %b %Y %H:%M")


def escaped_for_xml(text: str) -> str:
    return html.escape(text).replace("&#x27;", "&apos;")


FUNCTIONS = [
    function("str:length", HUGE, "body", "str:length(@)", len),
    function("str:toUpper", FOREIGN, "body", "str:toUpper(@)", str.upper),
    function("str:replace", HUGE, "body", "str:replace(@, ' ', '_')", lambda text: text.replace(" ", "_")),
    function("str:replaceAll", HUGE, "body", "str:replaceAll(@, ' +', '_')", lambda text: text.replace(" ", "_")),
    function("str:regExCapture", FOREIGN, "body", "str:regExCapture(@, ' (.+?) ', 1)", lambda text: text.split()[1]),
    function("str:escapeXML10", HUGE, "body", "str:escapeXML10(@)", escaped_for_xml),
    function("str:escapeXML10", AWKWARD, "body", "str:escapeXML10(@)", escaped_for_xml),
    function("str:unescapeXML", HUGE, "body", "str:unescapeXML(@)", html.unescape),
    function("str:urlEncode", HUGE, "body", "str:urlEncode(@, 'UTF-8')", quote_plus),
    function("str:urlEncode", FOREIGN, "body", "str:urlEncode(@, 'UTF-8')", quote_plus),
    function(
        "base64:encodeString",
        HUGE,
        "body",
        "base64:encodeString(@, false, 'UTF-16BE')",
        lambda text: base64.b64encode(text.encode("utf-16-be")).decode(),
    ),
    function("uuid:uuid", NARROW, "c1", "str:length(uuid:uuid())", lambda _: 36),
    function("multiply", DECIMALS, "d0", "@ * @", lambda number: EXACT.multiply(number, number)),
    function("divide", DECIMALS, "d0", "d1 / @ > 0", lambda _: True),
    function("math:floor", DECIMALS, "d0", "math:floor(@)", lambda number: number.to_integral_value(ROUND_FLOOR)),
    function(
        "time-in-zone",
        TIMES,
        "t0",
        "time:extractStringFromDateTZ(sql:cast(@, 'TIMESTAMPTZ'), 'Europe/Paris', 'dd MMM yyyy HH:mm')",
        in_paris,
    ),
    function("template-upper", HUGE, "body", "{{ upper @ }}", str.upper),
    function("template-nospace", HUGE, "body", "{{ nospace @ }}", lambda text: text.replace(" ", "")),
    function("template-trim", HUGE, "body", "{{ trim @ }}", str.strip),
    function("template-quote", HUGE, "body", "{{ quote @ }}", json.dumps),
    function("template-js", HUGE, "body", "{{ js @ }}", str),
    function("template-splitList", HUGE, "body", '{{ splitList " " @ | last }}', lambda text: text.split()[-1]),
    function("template-uniq", LISTS, "numbers", "{{ uniq @ | len }}", lambda numbers: str(len(set(numbers)))),
    function("template-sortAlpha", LISTS, "numbers", "{{ sortAlpha @ | first }}", lambda items: min(map(str, items))),
    function(
        "template-range",
        LISTS,
        "numbers",
        "{{ $sum := 0 }}{{ range @ }}{{ $sum = add $sum . }}{{ end }}{{ $sum }}",
        lambda numbers: str(sum(numbers)),
    ),
    case(
        "template-index-all",
        WIDE,
        lambda _: [
            step(
                "field.set",
                field=".Metadata.names",
                value=f"{{{{ range keys {AFTER} }}}}{{{{ index ${AFTER} . }}}}{{{{ end }}}}",
            )
        ],
        unchanged,
    ),
]

CASES: list[Case] = [*MANY_EDITS, *WILDCARDS, *TYPING, *PROCESSORS, *FUNCTIONS]
