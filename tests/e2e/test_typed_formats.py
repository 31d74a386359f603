"""The sdc format and opencdc.types: the magic byte, field attributes, and records that were changed on the way."""

import json
import shutil

import pytest
from harness import ROOT, dead_letters_to, destination, processor, source, text, wait_until, wrapped

MAGIC = b"\xa1"
TYPES = {"opencdc.types": "true"}


def field(kind, value, **attributes):
    return {"type": kind, "value": value} | ({"attributes": attributes} if attributes else {})


def sdc(fields, **values):
    return json.dumps({"header": {"values": values}, "value": field("MAP", fields)}) + "\n"


def read_sdc(path):
    content = path.read_bytes()
    assert content[:1] == MAGIC
    return [json.loads(line) for line in content[1:].decode().splitlines()]


def fields_of(record):
    """The root's fields by name, without their paths."""
    members = record["value"]["value"]
    members = members.values() if isinstance(members, dict) else members
    return {each["sqpath"][1:]: {k: v for k, v in each.items() if not k.endswith("path")} for each in members}


def numbers(path):
    return [int(fields_of(record)["n"]["value"]) for record in read_sdc(path)]


def rows(first, end):
    return text(f'{{"n":{number}}}' for number in range(first, end))


@pytest.fixture
def output(penstock):
    penstock.pipeline(source("in.jsonl", format="json"), destination("out.sdc", format="sdc"))
    penstock.write("in.jsonl", "")
    return penstock.folder / "out.sdc"


def test_the_magic_byte_is_written_once_across_runs(penstock, output):
    for _ in range(2):
        penstock.once()
        assert output.read_bytes() == MAGIC
    for number in range(2):
        penstock.append("in.jsonl", rows(number, number + 1))
        penstock.once()
    shutil.rmtree(penstock.folder / ".penstock")
    penstock.once()
    assert numbers(output) == [0, 1, 0, 1]


@pytest.mark.parametrize("kept", [1, 4096, 40960])
def test_a_torn_first_write_is_cut_back_to_the_magic_byte(penstock, output, kept):
    penstock.once()
    penstock.query_state(
        "CREATE TRIGGER crash BEFORE DELETE ON entries WHEN old.key LIKE 'intent/%'"
        " BEGIN SELECT raise(FAIL, 'simulated crash'); END"
    )
    penstock.append("in.jsonl", rows(0, 500))
    assert "simulated crash" in penstock.once(expect=1).stderr
    penstock.query_state("DROP TRIGGER crash")
    output.write_bytes(output.read_bytes()[:kept])
    penstock.once()
    assert numbers(output) == list(range(500))


def test_kills_leave_one_magic_byte_and_each_record_once(penstock, output):
    for start in range(0, 40_000, 8000):
        size = output.stat().st_size if output.exists() else 1
        penstock.append("in.jsonl", rows(start, start + 8000))
        running = penstock.start()
        wait_until(lambda size=size: output.exists() and output.stat().st_size > size)
        running.kill()
    penstock.once()
    assert numbers(output) == list(range(40_000))


@pytest.mark.parametrize("how", ["rename", "delete", "empty"])
def test_a_rotated_file_starts_with_the_magic_byte(penstock, output, how):
    def has_a_record():
        return output.exists() and output.read_bytes().endswith(b"\n")

    penstock.append("in.jsonl", rows(0, 1))
    running = penstock.start()
    wait_until(has_a_record)
    {"rename": lambda: output.rename(f"{output}.1"), "delete": output.unlink, "empty": lambda: output.write_text("")}[
        how
    ]()
    penstock.append("in.jsonl", rows(1, 2))
    wait_until(has_a_record)
    running.kill()
    penstock.once()
    assert numbers(output) == [1]


def test_a_file_of_another_format_is_not_appended_to(penstock, output):
    output.write_text("{}")
    assert "out.sdc holds data that these records cannot follow" in penstock.once(expect=1).stderr
    assert output.read_text() == "{}"


def test_standard_output_has_one_magic_byte_for_all_its_writers(penstock):
    penstock.write("in.jsonl", rows(0, 1))
    penstock.pipeline(source("in.jsonl", format="json"), *(destination("-", name, format="sdc") for name in "ab"))
    assert numbers(penstock.write("seen", penstock.once(encoding=None).stdout)) == [0, 0]


def test_joined_bare_and_pretty_records_are_read(penstock):
    records = [sdc({"n": field("LONG", str(number))}).encode() for number in range(4)]
    pretty = json.dumps(json.loads(records[3]), indent=2).encode()
    penstock.write("in.sdc", records[0] + MAGIC + MAGIC + records[1] + records[2] + MAGIC + pretty)
    penstock.pipeline(source("in.sdc", format="sdc"), destination("-", format="json"))
    assert penstock.once().stdout == rows(0, 4)


def test_kryo_stops_the_run_even_with_a_dead_letter_queue(penstock):
    penstock.write("in.sdc", b"\xa2\x01\x00com.streamsets\n\x03")
    penstock.pipeline(source("in.sdc", format="sdc"), destination("-"), dead_letters=dead_letters_to("dead.jsonl"))
    assert "Kryo" in penstock.once(expect=1).stderr


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (field("INTEGER", "2147483648"), "field /a: its value is not a valid INTEGER"),
        (field("BYTE", 128), "not a valid BYTE"),
        (field("DECIMAL", "1,5"), "not a valid DECIMAL"),
        (field("DECIMAL", "9" * 200_001), "limits.decimal-digits"),
        (field("DATE", "2020-01-01"), "not a valid DATE"),
        (field("LIST", [field("MONEY", "1")]), 'field /a[0]: unknown field type "MONEY"'),
        (field("LIST_MAP", [field("LONG", "1")]), "has no sqpath"),
        (field("LONG", "1", scale=2), 'attribute "scale" must be text'),
        (7, "a field must be an object"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_field_is_named(penstock, bad, message):
    penstock.write("in.sdc", sdc({"a": bad}))
    penstock.pipeline(source("in.sdc", format="sdc"), destination("-"))
    assert message in penstock.once(expect=1).stderr


def test_the_operation_travels_both_ways(penstock):
    operations = ["create", "update", "delete", "snapshot"]
    payload = {"before": {"n": 1}, "after": {"n": 2}}
    stale = {"sdc.operation.type": "4"}
    penstock.write("in.jsonl", "".join(wrapped(None, each, payload=payload, metadata=stale) for each in operations))
    penstock.pipeline(source("in.jsonl", format="opencdc"), destination("out.sdc", format="sdc"))
    penstock.once()
    headers = [record["header"] for record in read_sdc(penstock.folder / "out.sdc")]
    assert [header["values"]["sdc.operation.type"] for header in headers] == ["1", "4", "2", "1"]
    assert all(header["sourceId"] and header["stageCreator"] for header in headers)

    penstock.pipeline(source("out.sdc", format="sdc"), destination("back.jsonl"))
    penstock.once()
    back = penstock.records("back.jsonl")
    assert [record["operation"] for record in back] == operations
    assert back[2]["payload"] == {"before": {"n": 1}, "after": None}


def test_the_prices_example(penstock):
    shutil.copytree(ROOT / "examples" / "prices", penstock.folder, dirs_exist_ok=True)
    pipeline = (penstock.folder / "pipeline.yaml").read_text()
    penstock.write("pipeline.yaml", pipeline.replace("products.avro, format: avro", "products.sdc, format: sdc"))
    assert penstock.once().stdout == '{"Name":"Gasket","Cost":12.50,"Price":15.6250}\n'
    wide = read_sdc(penstock.folder / "wide.sdc")
    assert [fields_of(record)["Price"] for record in wide] == [
        field("DECIMAL", "230000.6250", precision="13", scale="4"),
        field("DECIMAL", "9125.15625", precision="12", scale="5"),
    ]
    assert wide[0]["header"]["values"]["priced"] == "yes"
    assert wide[0]["header"]["sourceId"] == "products::1"


TYPED = {
    "cost": field("DECIMAL", "12", precision="10", scale="0"),
    "at": field("DATETIME", 1484320146987, nanoSeconds="321000"),
    "ratio": field("FLOAT", "NaN"),
    "none": field("DATE", None, origin="column 7"),
    "blob": field("BYTE_ARRAY", "AP8="),
}


def test_attributes_survive_copy_routing_and_fan_out(penstock):
    penstock.write("in.sdc", sdc({"old": TYPED["cost"]}))
    penstock.pipeline(
        source("in.sdc", format="sdc"),
        destination("a.sdc", "a", format="sdc") | {"inputs": ["mark"]},
        destination("b.sdc", "b", format="sdc") | {"inputs": ["route.exact"]},
        destination("c.jsonl", "c") | {"inputs": ["route.exact", "route.default"]},
        processors=[
            processor("expression", "copy", fields={"/new": "${old}"}),
            processor("selector", "route", outputs={"exact": "${record:fieldAttribute('/new', 'scale') == 0}"}),
            processor("expression", "mark", fieldAttributes={"/new": {"scale": "9"}}) | {"inputs": ["route.exact"]},
        ],
    )
    penstock.once()
    [a], [b] = (map(fields_of, read_sdc(penstock.folder / name)) for name in ("a.sdc", "b.sdc"))
    assert a == {"old": TYPED["cost"], "new": field("DECIMAL", "12", precision="10", scale="9")}
    assert b == {"old": TYPED["cost"], "new": TYPED["cost"]}
    [plain] = penstock.lines("c.jsonl")
    assert "precision" not in plain


def unwrap_after(penstock, change, expect=0):
    """Writes TYPED with opencdc.types, lets `change` edit the record, and unwraps it."""
    penstock.write("in.sdc", sdc(TYPED))
    penstock.pipeline(source("in.sdc", format="sdc"), destination("typed.jsonl", **TYPES))
    penstock.once()
    [record] = penstock.records("typed.jsonl")
    change(record)
    penstock.write("changed.jsonl", json.dumps(record, sort_keys=True) + "\n")
    steps = [processor("unwrap.opencdc")]
    penstock.pipeline(source("changed.jsonl"), destination("out.sdc", format="sdc"), processors=steps)
    return penstock.once(expect=expect)


def test_types_are_restored_by_name_when_fields_come_and_go(penstock):
    def change(record):
        del record["payload"]["after"]["ratio"]
        record["payload"]["after"] |= {"added": 1, "blob": None}

    unwrap_after(penstock, change)
    [record] = read_sdc(penstock.folder / "out.sdc")
    assert "penstock.types" not in record["header"]["values"]
    kept = [(name, TYPED[name]) for name in ("cost", "at", "none")]
    assert list(fields_of(record).items()) == [*kept, ("blob", field("STRING", None)), ("added", field("LONG", "1"))]


@pytest.mark.parametrize(("name", "value"), [("cost", "12"), ("at", 5), ("ratio", []), ("none", "x"), ("blob", "?")])
def test_a_field_that_was_retyped_is_a_record_error(penstock, name, value):
    done = unwrap_after(penstock, lambda record: record["payload"]["after"].update({name: value}), expect=1)
    assert f"cannot restore the type of /{name} in after" in done.stderr


@pytest.mark.parametrize(("entry", "message"), [("[2]", "has version 2"), ('[1,"n","n","Q"]', "is malformed")])
def test_an_entry_that_cannot_be_read_is_a_record_error(penstock, entry, message):
    done = unwrap_after(penstock, lambda record: record["metadata"].update({"penstock.types": entry}), expect=1)
    assert message in done.stderr


def test_a_root_that_is_no_map_needs_the_option(penstock):
    penstock.write("in.sdc", json.dumps({"header": {}, "value": field("STRING", "abcd")}) + "\n")
    penstock.pipeline(source("in.sdc", format="sdc"), destination("-"))
    assert "set opencdc.types" in penstock.once(expect=1).stderr
    penstock.pipeline(source("in.sdc", format="sdc"), destination("-", **TYPES))
    assert json.loads(penstock.once().stdout)["payload"]["after"] == {"value": "abcd"}


def test_a_dead_letter_keeps_types_and_attributes(penstock):
    penstock.write("in.sdc", sdc(TYPED))
    queue = dead_letters_to("dead.jsonl")
    penstock.pipeline(
        source("in.sdc", format="sdc"), destination("-", format="csv", csv={"columns": "none"}), dead_letters=queue
    )
    assert "dead letter" in penstock.once().stderr
    steps = [processor("unwrap.opencdc")]
    penstock.pipeline(source("dead.jsonl", format="opencdc"), destination("out.sdc", format="sdc"), processors=steps)
    penstock.once()
    assert [fields_of(record) for record in read_sdc(penstock.folder / "out.sdc")] == [TYPED]
