"""Steps on wide rows, long lists and long text, where edits share copies and text is taken in runs."""

import html
import json
import random
from urllib.parse import quote_plus

import pytest
from harness import destination, processor, source, text

AFTER = ".Payload.After"
WIDE = {f"c{column}": column for column in range(100)}


def run(penstock, rows, *steps):
    penstock.write("in.jsonl", text(json.dumps(row) for row in rows))
    penstock.pipeline(source("in.jsonl", format="json"), destination("out.jsonl", format="json"), processors=steps)
    penstock.once()
    return [json.loads(line) for line in penstock.lines("out.jsonl")]


def test_a_copy_does_not_change_with_its_original(penstock):
    fields = {
        "/map/c0": "first",
        "/list[0]": "first",
        "/mapCopy": "${map}",
        "/listCopy": "${list}",
        "/map/c1": "second",
        "/list[*]": "${f:index()}",
        "/mapCopy/added": "third",
    }
    [row] = run(penstock, [{"map": WIDE, "list": [None] * 50}], processor("expression", fields=fields))
    assert row == {
        "map": WIDE | {"c0": "first", "c1": "second"},
        "list": list(range(50)),
        "mapCopy": WIDE | {"c0": "first", "added": "third"},
        "listCopy": ["first"] + [None] * 49,
    }


def test_rows_of_many_shapes_gain_many_fields_in_order(penstock):
    rows = [WIDE | {f"n{number % 30}": None} for number in range(90)]
    added = {f"n{column}": column for column in range(100)}
    step = processor("expression", fields={f"/n{column}": f"${{c{column}}}" for column in range(100)})
    assert [list(row.items()) for row in run(penstock, rows, step)] == [list((row | added).items()) for row in rows]


def test_renames_keep_their_order_across_levels(penstock):
    mapping = [f"{AFTER}.a:b", f"{AFTER}.b.x:y", f"{AFTER}.b:c", f"{AFTER}.d:a", f"{AFTER}.c.y:z"]
    step = processor("field.rename", mapping=mapping)
    assert run(penstock, [{"a": {"x": 1}, "d": 2}, {"d": 3}], step) == [{"c": {"z": 1}, "a": 2}, {"a": 3}]


def test_fields_are_removed_at_several_levels(penstock):
    step = processor("field.exclude", fields=[f"{AFTER}.a", f"{AFTER}.b.x", ".Key", f"{AFTER}.b.y", f"{AFTER}.a.x"])
    assert run(penstock, [{"a": "text", "b": {"x": 1, "y": 2, "z": 3}, "c": 4}], step) == [{"b": {"z": 3}, "c": 4}]


def test_each_row_is_encoded_with_a_schema_that_fits_its_values(penstock):
    values = [1, "a", 1.5, 1.25, None, [], [1, 1], [1, "a", 1], [[1], 1], [[1, 1]], {"x": 1}, {"y": 1}, {"x": "a"}]
    rows = [{"value": value} for value in values * 2]
    encode = processor("avro.encode", schema={"strategy": "autoRegister", "autoRegister": {"subject": "rows"}})
    assert run(penstock, rows, encode, processor("avro.decode")) == rows


def test_a_step_runs_on_its_tables_however_they_alternate(penstock):
    listed = ["Orders", "shop.ORDERS", "a.b.orders", "x.shop.items", "LOG_1", "shop.ÄRGER", "é.orders"]
    others = ["reorders", "orders.old", "items", "myshop.items", "blog_1", "é.items", ""]
    rows = [{"table": name} for pair in zip(listed, others, strict=True) for name in pair] * 2
    naming = processor("expression", "name", headers={"opencdc.collection": "${table}"})
    step = processor("expression", fields={"/ran": "yes"}) | {"tables": ["orders", "Shop.Items", "log_*", "ärger"]}
    assert [row["table"] for row in run(penstock, rows, naming, step) if "ran" in row] == listed * 2


def test_rows_with_optional_fields_keep_their_own_columns(penstock):
    rows = [{"id": "1", "a": 1}, {"id": "2", "b": 2}, {"a": 3, "id": "3"}, {"id": "4"}]
    attributes = [{"name": "id", "type": "INTEGER"}, {"name": "whole", "expression": "${record:value('/')}"}]
    penstock.write("in.jsonl", text(map(json.dumps, rows)))
    typed = source("in.jsonl", format="json") | {"attributes": attributes}
    penstock.pipeline(typed, destination("out.jsonl", format="json"))
    penstock.once()
    expected = [row | {"id": int(row["id"]), "whole": None} for row in rows]
    assert list(map(json.loads, penstock.lines("out.jsonl"))) == [row | {"whole": row} for row in expected]


def utf16(value):
    return value.encode("utf-16-be")


@pytest.mark.parametrize(
    ("written", "expect"),
    [
        ("${str:length(t)}", lambda t: len(utf16(t)) // 2),
        ("${str:substring(t, str:indexOf(t, '#'), 999)}", lambda t: t[t.index("#") :]),
        ("${str:toUpper(t)}", str.upper),
        ("${str:toLower(t)}", str.lower),
        ("${str:escapeXML10(t)}", lambda t: html.escape(t).replace("&#x27;", "&apos;")),
        ("${str:unescapeXML(str:escapeXML11(t))}", str),
        ("${str:urlEncode(t, 'UTF-8')}", quote_plus),
        ("${str:urlDecode(str:urlEncode(t, 'UTF-32BE'), 'UTF-32BE')}", str),
        ("{{ upper .Payload.After.t }}", str.upper),
        ("{{ trim .Payload.After.t }}", str.strip),
        ("{{ nospace .Payload.After.t }}", lambda t: "".join(t.split())),
        ("{{ urlquery .Payload.After.t }}", quote_plus),
        (
            '{{ splitList " " .Payload.After.t | uniq | sortAlpha | join " " }}',
            lambda t: " ".join(sorted({*t.split(" ")})),
        ),
    ],
)
def test_text_of_any_length_agrees_with_python(penstock, written, expect):
    generator = random.Random(1)
    alphabets = ["azAZ@[`{ ", "aZ <&'\"+%é\u00a0\u2003東😀\n", "😀a"]

    def part():
        return "".join(generator.choices(generator.choice(alphabets), k=generator.randrange(70)))

    texts = [f"{part()}#{part()}" for _ in range(200)]
    step = (
        processor("field.set", field=f"{AFTER}.t", value=written)
        if written.startswith("{{")
        else processor("expression", fields={"/t": written})
    )
    assert run(penstock, [{"t": each} for each in texts], step) == [{"t": expect(each)} for each in texts]


def test_rows_that_each_omit_other_declared_fields_are_typed_alike(penstock):
    chance = random.Random(1)
    rows = [{name: str(WIDE[name]) for name in chance.sample(list(WIDE), 3)} for _ in range(200)]
    penstock.write("in.jsonl", text(json.dumps(row) for row in [*rows, {"C7": "7"}, {"other": "1", "c1": "1"}]))
    columns = [{"name": name, "type": "INTEGER"} for name in WIDE]
    penstock.pipeline(
        source("in.jsonl", format="json") | {"attributes": columns}, destination("out.jsonl", format="json")
    )
    penstock.once()
    *typed, undeclared = [json.loads(line) for line in penstock.lines("out.jsonl")]
    expected = [[(name, WIDE[name] if name in row else None) for name in WIDE] for row in [*rows, ["c7"]]]
    assert [list(row.items()) for row in typed] == expected
    assert undeclared == dict.fromkeys(WIDE) | {"other": "1", "c1": 1}
