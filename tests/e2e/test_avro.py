"""The avro format, judged by fastavro and by Apache Avro's Java library."""

import io
import json
import random
import shutil
import subprocess
import time
import zlib
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import fastavro
import pytest
from avro_data import (
    SYNC,
    Maker,
    block,
    container,
    data_of,
    decimal,
    header,
    logical,
    long,
    read,
    record,
    schema_of,
    sized,
)
from harness import FULL, ROOT, SANITIZED, dead_letters_to, destination, processor, source, text, wrapped

CODECS = ["null", "deflate", "snappy", "zstandard"]
SEEDS = range(200 if FULL else 24)
NUMBERED = record(n="long")


def avro(connector, path, name=None, **options):
    options = {key: value if isinstance(value, str) else json.dumps(value) for key, value in options.items()}
    return connector(path, name or path.replace(".", "-"), format="avro", **({"avro": options} if options else {}))


def typed(**types):
    columns = [{"name": name, "type": kind} for name, kind in types.items()]
    return source("in.jsonl", format="json") | {"attributes": columns}


def convert(penstock, rows, origin=None, expect=0, processors=(), **options):
    """Writes JSON rows as out.avro, and gives what was logged."""
    penstock.write("in.jsonl", text(rows))
    origin = origin or source("in.jsonl", format="json")
    penstock.pipeline(origin, avro(destination, "out.avro", **options), processors=processors)
    return penstock.once(expect=expect).stderr


def to_json(penstock, content, *arguments, expect=0, **options):
    penstock.write("in.avro", content)
    penstock.pipeline(avro(source, "in.avro", **options), destination("-", format="json"))
    return penstock.once(*arguments, expect=expect)


def series(folder):
    paths = [folder / "out.avro"]
    while (path := folder / f"out.{len(paths)}.avro").exists():
        paths.append(path)
    return paths


def types_of(path):
    return {field["name"]: field["type"] for field in schema_of(path)["fields"]}


def sample(seed, plain=False):
    maker = Maker(seed, plain)
    schema = maker.record()
    return schema, [maker.value(schema) for _ in range(30)]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_data_comes_back_with_its_schema_and_bytes(penstock, seed):
    schema, rows = sample(seed)
    given = penstock.write("in.avro", container(schema, rows, codec=CODECS[seed % 4], sync_interval=500))
    penstock.pipeline(
        avro(source, "in.avro"),
        avro(destination, "derived.avro", codec=CODECS[seed // 4 % 4]),
        avro(destination, "given.avro", schema=schema),
    )
    penstock.once()
    for path in (penstock.folder / "derived.avro", penstock.folder / "given.avro"):
        assert read(path) == read(given)
        assert data_of(path) == data_of(given)
    assert schema_of(penstock.folder / "derived.avro") == schema_of(given)
    assert json.dumps(schema_of(penstock.folder / "given.avro")) == json.dumps(schema)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_flat_data_is_read_as_the_same_values(penstock, seed):
    maker = Maker(seed)
    figures = {f"d{precision}": (precision, maker.randint(0, precision)) for precision in (1, 9, 17, 18, 19, 38, 70)}
    fields = {name: decimal(*pair) for name, pair in figures.items()}
    schema = record(i="int", l="long", s="string", b="boolean", at=logical("timestamp-micros"), **fields)
    rows = [maker.value(schema) for _ in range(50)]
    lines = to_json(penstock, container(schema, rows)).stdout.split("\n")[:-1]
    shown = [json.loads(line, parse_float=Decimal) for line in lines]
    assert [row | {"at": datetime.fromisoformat(row["at"]).replace(tzinfo=UTC)} for row in shown] == rows


@pytest.mark.parametrize("seed", SEEDS)
def test_random_data_is_resolved_as_fastavro_does(penstock, seed):
    schema, rows = sample(seed, plain=True)
    schema["fields"] += record(up="int", gone={"type": "array", "items": "string"}, was="float")["fields"]
    given = penstock.write("in.avro", container(schema, [row | {"up": 7, "gone": ["x"], "was": 0.5} for row in rows]))
    changed = [
        {"name": "now", "type": ["null", "double"], "aliases": ["was"]},
        {"name": "added", "type": {"type": "map", "values": "long"}, "default": {"a": 1}},
        {"name": "up", "type": random.Random(seed).choice(["long", "float", "double"])},
    ]
    reader = schema | {"fields": changed + schema["fields"][:-3]}
    penstock.write("reader.avsc", json.dumps(reader))
    penstock.pipeline(avro(source, "in.avro", schemaFile="reader.avsc"), avro(destination, "out.avro"))
    penstock.once()
    assert read(penstock.folder / "out.avro") == read(given, reader_schema=reader)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_data_passes_through_the_json_encoding(penstock, seed):
    schema, rows = sample(seed)
    given = penstock.write("in.avro", container(schema, rows))
    as_json = {"schema": schema, "encoding": "json"}
    penstock.pipeline(avro(source, "in.avro"), avro(destination, "out.json", **as_json))
    penstock.once()
    penstock.pipeline(avro(source, "out.json", **as_json), avro(destination, "out.avro"))
    penstock.once()
    assert data_of(penstock.folder / "out.avro") == data_of(given)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_json_encoding_is_that_of_fastavro(penstock, seed):
    maker = Maker(seed, plain=True)
    # Its JSON reader and writer lose their way in some nested types, so these stay shallow.
    fields = {f"f{index}": maker.schema(4) for index in range(8)}
    suit = maker.define("enum", symbols=["X", "Y"])
    schema = record(**fields, u=["null", "string", suit, "long"], a={"type": "array", "items": "bytes"}, z="int")
    rows = [maker.value(schema) for _ in range(20)]
    theirs = io.StringIO()
    fastavro.json_writer(theirs, schema, rows)
    penstock.write("in.json", theirs.getvalue() + "\n")
    as_json = {"schema": schema, "encoding": "json"}
    outputs = avro(destination, "out.avro"), avro(destination, "out.json", **as_json)
    penstock.pipeline(avro(source, "in.json", **as_json), *outputs)
    penstock.once()
    expected = read(penstock.write("expected.avro", container(schema, rows)))
    assert read(penstock.folder / "out.avro") == expected
    ours = fastavro.json_reader(io.StringIO((penstock.folder / "out.json").read_text()), schema)
    assert read(penstock.write("ours.avro", container(schema, ours))) == expected


@pytest.mark.full
def test_the_java_library_reads_our_files(penstock):
    paths = []
    for seed in range(30):
        schema, rows = sample(seed)
        penstock.write(f"in{seed}.avro", container(schema, rows))
        paths.append(penstock.folder / f"out{seed}.avro")
        # Debian's version predates zstandard.
        penstock.pipeline(avro(source, f"in{seed}.avro"), avro(destination, paths[-1].name, codec=CODECS[seed % 3]))
        penstock.once()
    convert(penstock, ['{"a-b":1.5,"t":"2020-01-01"}'], typed(**{"a-b": "DECIMAL(9,2)", "t": "TIMESTAMP"}))
    paths.append(penstock.folder / "out.avro")
    jars = "avro jackson-core-asl jackson-mapper-asl paranamer commons-compress snappy-java slf4j-api slf4j-nop guava"
    classes = ":".join(f"/usr/share/java/{name}.jar" for name in jars.split())
    done = subprocess.run(
        ["java", "-cp", classes, Path(__file__).with_name("ReadAvro.java"), *paths], capture_output=True, check=False
    )
    assert done.returncode == 0, done.stderr.decode()
    understood = io.BytesIO(done.stdout)
    for path in paths:
        rows = read(path)
        assert [fastavro.schemaless_reader(understood, schema_of(path)) for _ in rows] == rows != []


def test_types_that_fastavro_lacks(penstock):
    schema = record(
        big=logical("big-decimal", "bytes"),
        span=logical("duration", "fixed", name="D", size=12),
        id=logical("uuid", "fixed", name="U", size=16),
        at=logical("timestamp-nanos"),
        ratio="float",
    ) | {"type": "error"}
    span = b"".join(part.to_bytes(4, "little") for part in (14, 3, 1500))
    datum = sized(sized(b"\xfb\x2e") + long(3)) + span + SYNC + long(-1) + bytes.fromhex("cdcc8c3f")
    assert to_json(penstock, header(schema) + block(1, datum)).stdout == (
        '{"big":-1.234,"span":"P14M3DT1.5S","id":"00010203-0405-0607-0809-0a0b0c0d0e0f",'
        '"at":"1969-12-31T23:59:59.999999999","ratio":1.1}\n'
    )
    penstock.pipeline(avro(source, "in.avro", "again"), avro(destination, "out.avro"))
    penstock.once()
    written = (penstock.folder / "out.avro").read_bytes()
    assert written[:-16].endswith(datum)
    assert b'"type":"error"' in written


def test_decimals_have_their_figures_even_when_null(penstock):
    schema = record(a=["null", decimal(9, 2)], b=[decimal(5, 1), "null"])
    penstock.write("in.avro", container(schema, [{"a": Decimal("1.28"), "b": None}]))
    penstock.pipeline(avro(source, "in.avro"), destination("out.sdc", format="sdc"))
    penstock.once()
    written = json.loads((penstock.folder / "out.sdc").read_bytes()[1:])
    fields = written["value"]["value"]
    assert [field["attributes"].pop("penstock.type") for field in fields] == ["DECIMAL(9,2)", "DECIMAL(5,1)"]
    assert [(field["type"], field["value"], field["attributes"]) for field in fields] == [
        ("DECIMAL", "1.28", {"avro.type": "decimal", "precision": "9", "scale": "2"}),
        ("DECIMAL", None, {"precision": "5", "scale": "1"}),
    ]
    assert json.loads(written["header"]["values"]["avroSchema"]) == schema


def test_decimals_take_the_fewest_bytes(penstock):
    convert(penstock, ['{"d":1.28}', '{"d":-1.28}', '{"d":0}'], schema=record(d=["null", decimal(9, 2)]))
    assert data_of(penstock.folder / "out.avro") == b"".join(long(1) + sized(d) for d in (b"\0\x80", b"\x80", b"\0"))


def test_decimals_at_the_edges_of_each_length(penstock):
    numbers = [sign * (1 << bits) + step for bits in range(7, 130, 8) for sign in (1, -1) for step in (-1, 0, 1)]
    rows = [f'{{"d":{number}}}' for number in numbers]
    convert(penstock, rows, schema=record(d=decimal(40, 0)))
    path = penstock.folder / "out.avro"
    shortest = (n.to_bytes(max(n, ~n).bit_length() // 8 + 1, "big", signed=True) for n in numbers)
    assert data_of(path) == b"".join(map(sized, shortest))
    assert to_json(penstock, path.read_bytes()).stdout == text(rows)


def test_streamsets_records_state_their_own_types(penstock):
    def line(name, count):
        fields = {"name": {"type": "STRING", "value": name}, "count": {"type": "LONG", "value": count}}
        return json.dumps({"header": {}, "value": {"type": "MAP", "value": fields}})

    convert(penstock, [line(None, "1"), line("a", None)], source("in.jsonl", format="sdc"))
    (path,) = series(penstock.folder)
    assert types_of(path) == {"name": ["null", "string"], "count": ["null", "long"]}
    assert read(path) == [{"name": None, "count": 1}, {"name": "a", "count": None}]


@pytest.mark.parametrize(
    ("kind", "row", "message"),
    [
        (decimal(9, 2), '{"x":1.234}', "/x: the value would have to be rounded to fit decimal(9,2)"),
        (decimal(4, 2), '{"x":100}', "too many digits for decimal(4,2)"),
        (decimal(4, 2), '{"x":1e999999999}', "too many digits"),
        ("int", '{"x":2147483648}', "outside the range of int"),
        ("double", '{"x":9007199254740993}', "rounded"),
        (logical("time-micros"), '{"x":"12:00:00.123456789"}', "finer fraction of a second"),
        ("int", '{"x":1,"y":2}', "/y: the schema has no place for it"),
        ("int", "{}", "/x: the record lacks it"),
        ("int", '{"x":null}', "null value does not fit"),
        ({"type": "array", "items": record("I", y="int")}, '{"x":[{"y":1},{"y":"a"}]}', "/x[1]/y: this text value"),
    ],
)
def test_nothing_is_changed_to_fit(penstock, kind, row, message):
    logged = convert(penstock, [row], expect=1, schema=record(x=kind))
    assert message in logged
    assert "in.jsonl:1" in logged
    assert read(penstock.folder / "out.avro") == []


def test_nanoseconds_are_kept(penstock):
    convert(penstock, ['{"at":"1970-01-01T12:00:00.123456789"}'], typed(at="TIMESTAMP(9)"))
    assert types_of(penstock.folder / "out.avro") == {"at": ["null", logical("timestamp-nanos")]}
    assert data_of(penstock.folder / "out.avro") == long(1) + long(43_200_123_456_789)


def test_names_are_made_legal_and_come_back(penstock):
    row = {"1st": 1, "@msg": 2, "a-b": 3, "a_b": 4, "a_x2Db": 5}
    convert(penstock, [json.dumps(row)], typed(**dict.fromkeys(row, "INTEGER")))
    path = penstock.folder / "out.avro"
    assert read(path) == [{"_1st": 1, "_x40msg": 2, "a_x2Db_": 3, "a_b": 4, "a_x2Db": 5}]
    assert json.loads(to_json(penstock, path.read_bytes()).stdout) == row


def test_only_an_absent_field_takes_the_default(penstock):
    schema = record() | {"fields": [{"name": "s", "type": ["string", "null"], "default": "x"}]}
    convert(penstock, ['{"s":null}', "{}"], schema=schema)
    assert read(penstock.folder / "out.avro") == [{"s": None}, {"s": "x"}]


def test_the_schema_comes_from_declarations_and_nulls_do_not_change_it(penstock):
    origin = typed(id="INTEGER", price="DECIMAL(9,2)")
    origin["attributes"][0]["notNull"] = True
    convert(penstock, ['{"id":1,"price":null}', '{"id":2,"price":1.5}', '{"id":3}'], origin)
    (path,) = series(penstock.folder)
    assert types_of(path) == {"id": "int", "price": ["null", decimal(9, 2)]}
    assert [row["price"] for row in read(path)] == [None, Decimal("1.50"), None]


def test_a_type_is_never_guessed(penstock):
    logged = convert(penstock, ['{"id":1}'], expect=1)
    assert all(word in logged for word in ("/id", "attributes:", "sql:cast", "avro.schema"))


def test_a_quotient_asks_for_its_figures(penstock):
    third = processor("expression", fields={"/third": "${d / 3}"})
    logged = convert(penstock, ['{"d":1}'], typed(d="DECIMAL(9,2)"), expect=1, processors=[third])
    assert "/third: the decimal has no precision and scale" in logged


def test_deletes_need_an_operation_field(penstock):
    def run(expect, **options):
        unwrap = processor("unwrap.opencdc")
        cast = processor("expression", fields={"/id": "${sql:cast(id, 'INTEGER')}"})
        gone = wrapped(None, "delete", payload={"before": {"id": 1}, "after": None})
        lines = [wrapped({"id": 1}).strip(), gone.strip()]
        return convert(penstock, lines, source("in.jsonl"), expect, [unwrap, cast], **options)

    assert "operationField" in run(1)
    shutil.rmtree(penstock.folder / ".penstock")
    (penstock.folder / "out.avro").unlink()
    run(0, operationField="op")
    assert read(penstock.folder / "out.avro") == [{"id": 1, "op": "create"}, {"id": 1, "op": "delete"}]


def test_the_prices_example(penstock):
    shutil.copytree(ROOT / "examples" / "prices", penstock.folder, dirs_exist_ok=True)
    assert penstock.once().stdout == '{"Name":"Gasket","Cost":12.50,"Price":15.6250}\n'
    wide = [json.loads(line) for line in (penstock.folder / "wide.sdc").read_bytes()[1:].splitlines()]
    prices = [each["value"]["value"][2] for each in wide]
    assert [(price["value"], price["attributes"]) for price in prices] == [
        ("230000.6250", {"precision": "13", "scale": "4"}),
        ("9125.15625", {"precision": "12", "scale": "5"}),
    ]
    assert wide[0]["header"]["values"]["priced"] == "yes"

    penstock("run", "to-avro.yaml", "--once")
    assert types_of(penstock.folder / "wide.avro")["Price"] == ["null", decimal(13, 4)]
    assert types_of(penstock.folder / "wide.1.avro")["Price"] == ["null", decimal(12, 5)]
    assert read(penstock.folder / "wide.avro")[0]["Price"] == Decimal("230000.6250")


def test_attributes_widen_a_decimal_and_untouched_columns_stay(penstock):
    suit = {"type": "enum", "name": "Suit", "symbols": ["A", "B"]}
    schema = record("shop.Item", Cost=["null", decimal(8, 2)], first=suit, second="Suit")
    schema["fields"][2] |= {"doc": "Kept.", "default": "B"}
    rows = [{"Cost": cost, "first": "A", "second": "B"} for cost in (None, Decimal("999999.99"))]
    penstock.write("in.avro", container(schema, rows))
    figures = {"precision": "${record:fieldAttribute('/Cost', 'precision') + 10}", "scale": "6"}
    fields = {"/Price": "${Cost * 1.25}", "/first": "${str:toLower(first)}"}
    step = processor("expression", fields=fields, fieldAttributes={"/Price": figures})
    penstock.pipeline(avro(source, "in.avro"), avro(destination, "out.avro"), processors=[step])
    penstock.once()
    (path,) = series(penstock.folder)
    cost, first, second, price = schema_of(path)["fields"]
    assert (cost, first["type"], price["type"]) == (schema["fields"][0], ["null", "string"], ["null", decimal(18, 6)])
    assert (second["doc"], second["default"], second["type"]["symbols"]) == ("Kept.", "B", ["A", "B"])
    assert [(row["first"], row["Price"]) for row in read(path)] == [("a", None), ("a", Decimal("1249999.9875"))]


def zeros(codec):
    """A sound container whose one block unpacks to 100 MB."""
    return container(record(b="bytes"), [{"b": bytes(100_000_000)}], codec=codec)


GOOD = header(NUMBERED) + block(2, long(1) + long(2))
NULLS = record(a={"type": "array", "items": "null"})
DAMAGED = {
    "cut in a block": (lambda: GOOD[:-3], "ends in the middle"),
    "cut in the header": (lambda: GOOD[:30], "ends in the middle"),
    "not avro": (lambda: b'{"n":1}\n', "no Avro container"),
    "wrong sync marker": (lambda: GOOD[:-1] + b"x", "sync marker"),
    "huge header": (lambda: b"Obj\x01" + long(1) + long(1 << 40), "limits.record-bytes"),
    "huge block": (lambda: GOOD + long(1) + long(1 << 40), "limits.record-bytes"),
    "negative size": (lambda: GOOD + long(1) + long(-5), "malformed"),
    "countless empty records": (lambda: header(record()) + block(1 << 40, b""), "1,099,511,627,776 records"),
    "huge string": (lambda: header(record(s="string")) + block(1, long(1 << 40)), "past the end"),
    "countless nulls": (lambda: header(NULLS) + block(1, long(1 << 40) + long(0)), "far more values"),
    "many lists of nulls": (lambda: header(NULLS) + block(999, (long(99999) + long(0)) * 999), "far more values"),
    "too few records": (lambda: header(NUMBERED) + block(3, long(1)), "record 2 of 3"),
    "too many records": (lambda: header(NUMBERED) + block(1, long(1) + long(2)), "followed by 1 byte"),
    "no such branch": (lambda: header(record(u=["null"])) + block(1, long(1)), "no such branch"),
    "deep list": (lambda: header(record(r=["null", "R"])) + block(1, long(1) * 10**6 + long(0)), "limits.nesting"),
    "endless record": (lambda: header(record(a="R", b="R")) + block(1, b""), "limits.nesting"),
    "unknown codec": (lambda: header(NUMBERED, "lzma"), '"lzma" is not supported'),
    "bad schema": (lambda: header(record(a="Nowhere")), '"Nowhere" is not defined'),
    "bad deflate": (lambda: header(NUMBERED, "deflate") + block(1, b"\xff\xff"), "deflate data is damaged"),
    "bad checksum": (lambda: header(NUMBERED, "snappy") + block(1, b"\x01\x00\x02" + bytes(4)), "checksum"),
    "wide decimal": (lambda: header(record(d=decimal(2, 0))) + block(1, sized(b"\x64")), "/d: the decimal has more"),
    **{f"{codec} bomb": (lambda codec=codec: zeros(codec), "unpacks to over") for codec in CODECS[1:]},
}


@pytest.mark.parametrize("name", DAMAGED)
def test_damaged_input_is_refused_with_its_place(penstock, name):
    make, message = DAMAGED[name]
    logged = to_json(penstock, make(), expect=1).stderr
    assert message in logged
    assert "in.avro (byte " in logged


@pytest.mark.skipif(SANITIZED, reason="sanitizers reserve terabytes of addresses")
def test_a_bomb_is_refused_in_bounded_memory(penstock):
    packer = zlib.compressobj(wbits=-15)
    stretch = packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH)
    penstock.write("in.avro", header(NUMBERED, "deflate") + block(1, stretch * 4096 + packer.flush()) * 4)
    penstock.pipeline(avro(source, "in.avro"), destination("out.jsonl", format="json"))
    running = penstock.start("--once", prefix=["prlimit", f"--data={768 << 20}"])
    assert running.wait() == 1
    assert "unpacks to over" in running.stderr


def test_a_bad_value_fails_one_record_and_a_bad_block_the_run(penstock):
    strings = sized(b"a") + sized(b"\xff") + sized(b"c")
    penstock.write(
        "in.avro", header(record(s="string")) + block(3, strings) + block(2, sized(b"d")) + block(3, strings)
    )
    connectors = avro(source, "in.avro"), destination("out.jsonl", format="json")
    penstock.pipeline(*connectors, dead_letters=dead_letters_to("dead.jsonl"))
    for _ in range(2):
        assert "block cannot be read" in penstock.once(expect=1).stderr
        assert penstock.records("out.jsonl") == [{"s": "a"}, {"s": "c"}]
        assert len(penstock.lines("dead.jsonl")) == 1


def test_a_reader_schema_that_does_not_resolve_is_named(penstock):
    logged = to_json(penstock, GOOD, expect=1, schema=record(n="long", m="int")).stderr
    assert 'field "m" was not written and has no default' in logged


def test_a_run_goes_on_in_the_middle_of_a_block(penstock):
    penstock.write("in.avro", container(NUMBERED, [{"n": n} for n in (1, 2, 1 << 40, 4)], codec="deflate"))
    for kind, expect in (("int", 1), ("long", 0)):
        penstock.pipeline(avro(source, "in.avro"), avro(destination, "out.avro", schema=record(n=kind)))
        penstock.once(expect=expect)
    assert [[row["n"] for row in read(path)] for path in series(penstock.folder)] == [[1, 2], [1 << 40, 4]]


def test_a_file_may_arrive_in_parts(penstock):
    whole = GOOD + block(1, long(3))
    penstock.write("in.avro", whole[:-9])
    penstock.pipeline(avro(source, "in.avro"), destination("out.jsonl", format="json"))
    running = penstock.start()
    penstock.wait_for_lines("out.jsonl", ['{"n":1}', '{"n":2}'])
    penstock.append("in.avro", whole[-9:])
    penstock.wait_for_lines("out.jsonl", ['{"n":1}', '{"n":2}', '{"n":3}'])
    running.stop()


def test_a_second_run_appends_and_a_new_schema_rolls_over(penstock):
    penstock.pipeline(avro(source, "in.avro"), avro(destination, "out.avro", codec="snappy"))
    for more in (GOOD, block(1, long(3)), container(record(n="string"), [{"n": "four"}])):
        penstock.append("in.avro", more)
        penstock.once()
    assert [[row["n"] for row in read(path)] for path in series(penstock.folder)] == [[1, 2, 3], ["four"]]


def test_each_record_arrives_once_across_kills_and_rollovers(penstock):
    generator = random.Random(4)
    penstock.pipeline(avro(source, "in.avro"), avro(destination, "out.avro", codec="deflate"))
    count = kills = attempts = 0

    def written():
        return sum(path.stat().st_size for path in penstock.folder.glob("out*.avro"))

    while kills < (100 if FULL else 20):
        attempts += 1
        assert attempts < 2000, "too few kills land in mid-run"
        for kind in ("int", "long"):
            rows = [{"n": n} for n in range(count, count + 1500)]
            penstock.append("in.avro", container(record(n=kind), rows, sync_interval=200))
            count += len(rows)
        before = written()
        running = penstock.start("--once")
        while running.process.poll() is None and written() == before:
            pass
        time.sleep(generator.uniform(0, 0.004))
        running.kill()
        assert running.process.returncode in (0, -9), running.stderr
        kills += running.process.returncode == -9 and "read " not in running.stderr
    penstock.once()
    paths = series(penstock.folder)
    assert [row["n"] for path in paths for row in read(path)] == list(range(count))
    assert len(paths) == 2 * attempts


def test_plain_csv_columns_are_written_as_text(penstock):
    penstock.write("in.csv", "a,b\n007,\n1,x\n")
    penstock.pipeline(source("in.csv", format="csv"), destination("out.avro", format="avro"))
    penstock.once()
    with (penstock.folder / "out.avro").open("rb") as file:
        assert list(fastavro.reader(file)) == [{"a": "007", "b": None}, {"a": "1", "b": "x"}]


def test_fields_of_like_types_keep_their_own_figures_and_branches(penstock):
    cents, mills = ({"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": scale} for scale in (2, 3))
    types = [cents, mills, cents, ["null", cents], [cents, "null"], ["null", mills], "long", ["null", "long"]]
    schema = record(**{f"f{number}": kind for number, kind in enumerate(types)})
    row = '{"f0":1.25,"f1":1.250,"f2":2.50,"f3":null,"f4":3.75,"f5":0.125,"f6":6,"f7":7}'
    convert(penstock, [row], schema=schema)
    with (penstock.folder / "out.avro").open("rb") as file:
        assert list(fastavro.reader(file)) == [json.loads(row, parse_float=Decimal)]
    penstock.pipeline(avro(source, "out.avro"), destination("back.jsonl", "back", format="json"))
    penstock.once()
    assert penstock.lines("back.jsonl") == [row]
