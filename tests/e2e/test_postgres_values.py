"""Values pass from PostgreSQL to PostgreSQL and to files unchanged, with the server as the judge."""

import csv
import json
import os
import random
from datetime import UTC, date, datetime, time
from decimal import Decimal
from xml.etree import ElementTree

import fastavro
import psycopg
import pytest
from harness import FULL, destination, source
from postgres_server import Database
from postgres_values import DEFINITIONS, FAMILIES, OUTPUT_ONLY
from psycopg.sql import Identifier

SEED = int(os.environ.get("PENSTOCK_SEED", "1"))
# Inserts go by COPY from 64 rows on, so all of these do and half of them do not.
ROWS = 100
# The style in which a value's text is made, where it is part of a composite.
PLAIN_STYLE = "-c TimeZone=UTC -c IntervalStyle=iso_8601 -c DateStyle=ISO -c bytea_output=hex -c extra_float_digits=1"


def name(*parts):
    return Identifier(*parts).as_string()


def contents(database, tables):
    with database.connect(options=PLAIN_STYLE, client_encoding="UTF8") as connection:
        return {
            table: sorted(row for (row,) in connection.execute(f"SELECT ROW(t.*)::text FROM {name(table)} t"))
            for table in tables
        }


def assert_same(shop, copy, tables, phase=""):
    wanted, found = contents(shop, tables), contents(copy, tables)
    differences = {
        table: (sorted(set(rows) - set(found[table]))[:3], sorted(set(found[table]) - set(rows))[:3])
        for table, rows in wanted.items()
        if rows != found[table]
    }
    assert not differences, f"{phase}: lost and gained rows: {differences}"
    assert all(wanted.values())


def assert_verified(penstock, tables):
    report = json.loads(penstock("verify", "pipeline.yaml", "--json", expect=None).stdout or "null")
    assert report, penstock("verify", "pipeline.yaml", expect=None).stderr
    assert [table for table in report["tables"] if not table["matches"] or table["unchecked"]] == []
    assert report["matches"] and len(report["tables"]) == len(tables)


def column_types(database):
    return {
        table: types
        for table, *types in database.rows(
            "SELECT relname, format_type(v.atttypid, v.atttypmod), format_type(a.atttypid, a.atttypmod) "
            "FROM pg_class c JOIN pg_attribute v ON (v.attrelid, v.attname) = (c.oid, 'v') "
            "JOIN pg_attribute a ON (a.attrelid, a.attname) = (c.oid, 'a') "
            "WHERE relnamespace = 'public'::regnamespace AND relname LIKE 'keyed %'"
        )
    }


class Samples:
    """For each type of a family, a table in the schema `samples` with values `v` and arrays `a`."""

    def __init__(self, shop, family, seed):
        self.shop = shop
        self.types = []
        shop.run(DEFINITIONS + "CREATE SCHEMA samples")
        with shop.connect() as connection:
            for kind in FAMILIES[family]:
                if kind.since > shop.server.version:
                    continue
                rng = random.Random(f"{seed} {kind.sql}")
                table = name("samples", kind.sql)
                connection.execute(f"CREATE TABLE {table} (id int, v {kind.sql}, a {kind.sql}[])")
                rows = zip(range(ROWS), kind.values(rng, ROWS), reversed(kind.arrays(rng, ROWS)), strict=True)
                try:
                    with connection.cursor().copy(f"COPY {table} FROM STDIN") as loader:
                        for row in rows:
                            loader.write_row(row)
                except psycopg.errors.FeatureNotSupported:
                    # A server may be built without libxml.
                    assert kind.sql == "xml"
                else:
                    self.types.append(kind)

    def tables(self, *shapes):
        return [f"{shape} {kind.sql}" for kind in self.types for shape in shapes]

    def each(self, template, database=None):
        """Runs the statements for every type, in one transaction."""
        statements = (
            template.format(
                samples=name("samples", kind.sql),
                stored=f"id int PRIMARY KEY, v {kind.stored or kind.sql}, a {kind.stored_array}",
                **{shape: name(f"{shape} {kind.sql}") for shape in ("keyed", "keyless", "by")},
            )
            for kind in self.types
        )
        (database or self.shop).run(";".join(statements))


every_family = pytest.mark.parametrize("family", FAMILIES)
every_seed = pytest.mark.parametrize("seed", range(SEED, SEED + (5 if FULL else 1)))


def test_no_built_in_type_lacks_values(shop):
    built_in = shop.rows(
        "SELECT typname FROM pg_type t WHERE typnamespace = 'pg_catalog'::regnamespace AND typtype NOT IN ('p', 'c') "
        "AND NOT EXISTS (SELECT FROM pg_type WHERE typarray = t.oid)"
    )
    covered = {kind.sql.strip('"') for family in FAMILIES.values() for kind in family} | set(OUTPUT_ONLY)
    assert len(built_in) > 60
    assert {kind for (kind,) in built_in} - covered == set()


@every_seed
@every_family
def test_every_type_survives_every_kind_of_change(penstock, shop, copy, family, seed):
    samples = Samples(shop, family, seed)
    tables = samples.tables("keyed", "keyless")
    samples.each(
        "CREATE TABLE {keyed} (LIKE {samples}, PRIMARY KEY (id));"
        "CREATE TABLE {keyless} AS SELECT v, a FROM {samples} LIMIT 0; ALTER TABLE {keyless} REPLICA IDENTITY FULL"
    )
    penstock.pipeline(shop.source(["*"]), copy.destination())

    def insert(first_id, which):
        return (
            f"INSERT INTO {{keyed}} SELECT id + {first_id}, v, a FROM {{samples}} WHERE {which};"
            f"INSERT INTO {{keyless}} SELECT v, a FROM {{samples}} WHERE {which}"
        )

    phases = {
        "snapshot": insert(0, "true"),
        "many inserts": insert(ROWS, "true"),
        "a few inserts": insert(2 * ROWS, "id % 2 = 0"),
        "a few more inserts": insert(2 * ROWS, "id % 2 = 1"),
        "updates": (
            f"UPDATE {{keyed}} t SET v = s.v, a = s.a FROM {{samples}} s WHERE s.id = (t.id + 1) % {ROWS};"
            f"UPDATE {{keyless}} SET a = (SELECT a FROM {{samples}} WHERE id = {ROWS - 1})"
            f" WHERE ctid = ANY (ARRAY(SELECT ctid FROM {{keyless}} LIMIT {ROWS}))"
        ),
        "deletes": (
            "DELETE FROM {keyed} WHERE id % 3 = 0;"
            f"DELETE FROM {{keyless}} WHERE ctid = ANY (ARRAY(SELECT ctid FROM {{keyless}} LIMIT {ROWS * 3 // 2}))"
        ),
    }
    for phase, change in phases.items():
        samples.each(change)
        penstock.once()
        assert_same(shop, copy, tables, phase)
    assert_verified(penstock, tables)


@every_family
def test_created_columns_have_the_type_of_the_source(penstock, shop, copy, family):
    samples = Samples(shop, family, SEED)
    samples.each("CREATE TABLE {keyed} (LIKE {samples}, PRIMARY KEY (id)); INSERT INTO {keyed} VALUES (1)")
    penstock.pipeline(shop.source(["*"]), copy.destination())
    penstock.once()
    created = column_types(copy)

    samples.each("DROP TABLE {keyed}; CREATE TABLE {keyed} ({stored})", copy)
    assert len(created) == len(samples.types)
    assert created == column_types(copy)


@every_seed
@every_family
def test_every_type_that_has_an_order_can_be_the_key(penstock, shop, copy, family, seed):
    samples = Samples(shop, family, seed)

    def can_be_key(kind):
        try:
            shop.run(f"CREATE TABLE {name(f'by {kind.sql}')} (v {kind.sql} PRIMARY KEY, id int)")
        except psycopg.errors.UndefinedObject:
            return False
        return True

    samples.types = list(filter(can_be_key, samples.types))
    tables = samples.tables("by")
    penstock.pipeline(shop.source(["*"]), copy.destination())
    fill = "INSERT INTO {by} SELECT v, id FROM {samples} WHERE id > 0 ON CONFLICT DO NOTHING"
    phases = {
        "snapshot": fill,
        "updates and deletes": "UPDATE {by} SET id = id + 1000; DELETE FROM {by} WHERE id % 2 = 0",
        "inserts": fill,
    }
    for phase, change in phases.items():
        samples.each(change)
        penstock.once()
        assert_same(shop, copy, tables, phase)
    assert_verified(penstock, tables)


@every_seed
@every_family
def test_a_typed_file_has_the_same_rows_from_both_phases_and_restores_them(penstock, shop, copy, family, seed):
    samples = Samples(shop, family, seed)
    samples.each("CREATE TABLE {keyed} (LIKE {samples}, PRIMARY KEY (id)); INSERT INTO {keyed} TABLE {samples}")
    penstock.pipeline(shop.source(["*"]), destination("out.jsonl", **{"opencdc.types": True}))
    penstock.once()
    samples.each("DELETE FROM {keyed}; INSERT INTO {keyed} TABLE {samples}")
    penstock.once()

    def rows(operation):
        records = (json.loads(line, parse_float=str, parse_int=str) for line in penstock.lines("out.jsonl"))
        return {
            (record["metadata"]["opencdc.collection"], record["key"]["id"]): (
                record["payload"],
                record["metadata"]["penstock.types"],
            )
            for record in records
            if record["operation"] == operation
        }

    assert len(rows("snapshot")) == ROWS * len(samples.types)
    assert rows("snapshot") == rows("create")

    samples.each("CREATE TABLE {keyed} ({stored})", copy)
    penstock.pipeline(source("out.jsonl", "file", format="opencdc"), copy.destination("db"))
    penstock.once("--state", "second")
    assert_same(shop, copy, samples.tables("keyed"))


@pytest.mark.parametrize("kind", [kind for kind, query in OUTPUT_ONLY.items() if query])
def test_a_type_that_takes_no_input_arrives_as_text(penstock, shop, copy, kind):
    shop.run(
        "CREATE TABLE studied AS SELECT n % 3 AS a, n % 3 AS b FROM generate_series(1, 99) n;"
        "CREATE STATISTICS study ON a, b FROM studied; ANALYZE studied;"
        f"CREATE TABLE t (id serial PRIMARY KEY, v {kind})"
    )
    penstock.pipeline(shop.source(["t"]), copy.destination())
    for _ in ("snapshot", "stream"):
        shop.run(f"INSERT INTO t (v) {OUTPUT_ONLY[kind]}")
        penstock.once()
    assert copy.value("SELECT count(v) FROM t") == 2
    assert_same(shop, copy, ["t"])
    assert_verified(penstock, ["t"])


def load(shop, rows):
    with shop.connect(client_encoding="UTF8") as connection, connection.cursor().copy("COPY t FROM STDIN") as loader:
        for row in rows:
            loader.write_row(row)


def through_both_phases(penstock, shop, kind, texts, *destinations):
    """Has each value copied by a snapshot, and then streamed."""
    shop.run(f"CREATE TABLE t (id int PRIMARY KEY, v {kind})")
    penstock.pipeline(shop.source(["t"]), *destinations)
    for first_id in (0, len(texts)):
        load(shop, enumerate(texts, first_id))
        penstock.once()


def spelled(line):
    """JSON in which each number keeps its spelling, and differs from text."""

    def number(digits):
        return ("number", digits)

    return json.loads(line, parse_float=number, parse_int=number, parse_constant=pytest.fail)


def written_values(penstock):
    rows = [spelled(line)["payload"]["after"] for line in penstock.lines("out.jsonl")]
    return [row["v"] for row in sorted(rows, key=lambda row: int(row["id"][1]))]


NON_FINITE = {word: f'"{word}"' for word in ("NaN", "Infinity", "-Infinity")}
ENDLESS = {word: f'"{word}"' for word in ("infinity", "-infinity")}
LONG = "1234567890" * 8

# The type, the first version that has these values, and each value's JSON.
SPELLINGS = {
    "floats that are not finite": ("float8", 13, NON_FINITE),
    "reals that are not finite": ("float4", 13, NON_FINITE),
    "a decimal that is no number": ("numeric(12,2)", 13, {"NaN": '"NaN"'}),
    "infinite decimals": ("numeric", 14, NON_FINITE),
    "infinite dates": ("date", 13, ENDLESS),
    "infinite timestamps": ("timestamp", 13, ENDLESS),
    "infinite zoned timestamps": ("timestamptz", 13, ENDLESS),
    "infinite intervals": ("interval", 17, ENDLESS),
    "distant dates": (
        "date",
        13,
        {"0044-03-15 BC": '"-0043-03-15"', "9999-12-31": '"9999-12-31"', "15000-01-01": '"+15000-01-01"'},
    ),
    "distant timestamps": (
        "timestamptz",
        13,
        {
            "0044-03-15 12:00:00.000001+01 BC": '"-0043-03-15T11:00:00.000001Z"',
            "9999-12-31 23:59:59.999999+00": '"9999-12-31T23:59:59.999999Z"',
            "15000-01-01 00:00:00+00": '"+15000-01-01T00:00:00Z"',
        },
    ),
    "the end of the day": ("time", 13, {"24:00:00": '"24:00:00"', "00:00:00": '"00:00:00"'}),
    "a time with an offset": ("timetz", 13, {"10:00:00.123456+05:30": '"10:00:00.123456+05:30"'}),
    "decimals of any scale": ("numeric", 13, {digits: digits for digits in ("1.50", "0.000001", LONG, f"-0.{LONG}")}),
    "a declared scale": ("numeric(12,2)", 13, {"19.9": "19.90", "0": "0.00"}),
    "a whole decimal": ("numeric(38,0)", 13, {"70": "70"}),
    "arrays that look alike": (
        "text[]",
        13,
        {"{}": "[]", '{""}': '[""]', "{NULL}": "[null]", '{"NULL"}': '["NULL"]', '{"a,b"}': '["a,b"]', None: "null"},
    ),
    "dimensions and bounds": ("int[]", 13, {"{{1,2},{3,4}}": "[[1,2],[3,4]]", "[3:5]={1,2,3}": "[1,2,3]"}),
    "an array of one document": ("jsonb[]", 13, {'{"{\\"a\\": 1, \\"b\\": 2}"}': '["{\\"a\\": 1, \\"b\\": 2}"]'}),
    "a domain": ("amount", 13, {"19.9": "19.90"}),
    "a domain over a domain": ("price", 13, {"19.9": "19.90"}),
    "an array of a domain": ("price[]", 13, {"{19.9,NULL}": "[19.90,null]"}),
    "the parts of an interval": (
        "interval",
        13,
        {"1 mon 2 days 0.5 s": '"P1M2DT0.5S"', "30 days": '"P0M30DT0S"', "720 hours": '"P0M0DT2592000S"'},
    ),
    "the longest intervals": (
        "interval",
        15,
        {
            "9223372036854775807 us": '"P0M0DT9223372036854.775807S"',
            "-9223372036854775807 us": '"P0M0DT-9223372036854.775807S"',
        },
    ),
    "a type with no mapping": ("tsvector", 13, {"fat:2 cat:3A": "\"'cat':3A 'fat':2\""}),
    "bytes": ("bytea", 13, {"\\x00ff5c": '"AP9c"', "": '""'}),
    "a byte beyond ASCII": ('"char"', 15, {"\\351": '"\\\\351"'}),
    "the largest decimal": ("numeric", 13, dict.fromkeys(["9" * 131_072 + "." + "9" * 16_383])),
}


@pytest.mark.parametrize("case", SPELLINGS)
def test_awkward_values_are_exact_in_json_and_in_a_table(penstock, shop, copy, case):
    kind, since, values = SPELLINGS[case]
    if shop.server.version < since:
        pytest.skip(f"needs PostgreSQL {since}")
    shop.run(DEFINITIONS)
    through_both_phases(penstock, shop, kind, values, destination("out.jsonl", "file"), copy.destination())
    assert written_values(penstock) == [spelled(written or given) for given, written in values.items()] * 2
    assert_same(shop, copy, ["t"])


@pytest.mark.parametrize(("kind", "column"), [("float8", "bigint"), ("numeric", "integer")])
def test_a_column_that_cannot_hold_nan_refuses_it(penstock, shop, copy, kind, column):
    shop.run(f"CREATE TABLE t (id int PRIMARY KEY, v {kind}); INSERT INTO t VALUES (1, 'NaN')")
    copy.run(f"CREATE TABLE t (id int PRIMARY KEY, v {column})")
    penstock.pipeline(shop.source(["t"]), copy.destination())
    assert 'column "v"' in penstock.once(expect=1).stderr
    assert copy.dump("t") == []


def test_a_label_added_while_running_arrives_and_namesake_types_stay_apart(penstock, shop, copy):
    shop.run(
        "CREATE SCHEMA a; CREATE SCHEMA b; CREATE SCHEMA c;"
        "CREATE TYPE a.state AS ENUM ('new'); CREATE TYPE b.state AS ENUM ('old'); CREATE DOMAIN c.state AS int;"
        "CREATE TABLE t (id int PRIMARY KEY, a a.state, b b.state[], c c.state);"
        "INSERT INTO t VALUES (1, 'new', '{old}', 7)"
    )
    penstock.pipeline(shop.source(["t"]), destination("out.jsonl", "file"), copy.destination())
    running = penstock.start()
    running.wait_for_log("streaming changes")
    shop.run("INSERT INTO t VALUES (2, 'new', '{old}', 8)")
    copy.wait_to_match(shop, "t")
    shop.run("ALTER TYPE a.state ADD VALUE 'paid'; ALTER TYPE b.state ADD VALUE 'gone'")
    shop.run("INSERT INTO t VALUES (3, 'paid', '{gone,old}', 9)")
    copy.wait_to_match(shop, "t")
    running.stop()
    assert penstock.records("out.jsonl")[-1]["payload"]["after"] == {"id": 3, "a": "paid", "b": ["gone", "old"], "c": 9}


def test_the_output_styles_that_a_database_sets_change_nothing(penstock, shop, copy):
    styles = {
        shop: ["DateStyle = 'SQL, DMY'", "TimeZone = 'Asia/Kathmandu'", "IntervalStyle = sql_standard"],
        copy: ["DateStyle = 'German'", "TimeZone = 'America/St_Johns'", "IntervalStyle = sql_standard"],
    }
    shared = ["bytea_output = escape", "extra_float_digits = -5", "standard_conforming_strings = off"]
    shared += ["xmloption = document", "array_nulls = off", "client_encoding = LATIN1"]
    shop.run(
        "CREATE TABLE t (id int, day date, at timestamptz, span interval, bytes bytea, f float8,"
        " r tstzrange, s text[]);"
        "ALTER TABLE t REPLICA IDENTITY FULL;"
        "INSERT INTO t VALUES (1, '2024-02-03', '2024-02-03 04:05:06.789+00', '-1 mon +2 days -3 s', '\\x00ff5c',"
        " 0.1::float8 + 0.2::float8, '[2024-02-03 04:05+00,)', ARRAY['€\\', NULL])"
    )
    for database, own in styles.items():
        database.run(";".join(f"ALTER DATABASE {database.name} SET {style}" for style in own + shared))
    penstock.pipeline(shop.source(["t"]), destination("out.jsonl", "file"), copy.destination())
    penstock.once()
    shop.run("INSERT INTO t SELECT * FROM t; UPDATE t SET id = 2")
    penstock.once()

    row = {
        "day": "2024-02-03",
        "at": "2024-02-03T04:05:06.789Z",
        "span": "P-1M2DT-3S",
        "bytes": "AP9c",
        "f": Decimal("0.30000000000000004"),
        "r": '["2024-02-03 04:05:00+00",)',
        "s": ["€\\", None],
    }
    written = [record["payload"]["after"] for record in penstock.records("out.jsonl")]
    assert written == [row | {"id": number} for number in (1, 1, 2, 2)]
    assert_same(shop, copy, ["t"])
    assert_verified(penstock, ["t"])


def sdc_fields(penstock):
    lines = (penstock.folder / "out.sdc").read_bytes().removeprefix(b"\xa1").splitlines()
    rows = [{field["sqpath"]: field for field in json.loads(line)["value"]["value"]} for line in lines]
    return [row["/v"] for row in sorted(rows, key=lambda row: int(row["/id"]["value"]))]


def figures(field):
    return {key: text for key, text in field.get("attributes", {}).items() if not key.startswith("penstock.")}


@pytest.mark.parametrize(
    ("kind", "field_type", "values"),
    [
        ("numeric(12,2)", "DECIMAL", dict.fromkeys(["19.90", None], {"precision": "12", "scale": "2"})),
        ("numeric(38,0)", "DECIMAL", {"70": {"precision": "38", "scale": "0"}}),
        ("price", "DECIMAL", {"19.90": {"precision": "6", "scale": "2"}}),
        ("numeric", "DECIMAL", {"1.50": {}}),
        (
            "timestamp",
            "DATETIME",
            {
                "2024-02-03 04:05:06.123456": {"nanoSeconds": "456000"},
                "2024-02-03 04:05:06.000001": {"nanoSeconds": "1000"},
                "1969-12-31 23:59:59.999999": {"nanoSeconds": "999000"},
                "2024-02-03 04:05:06.123": {"nanoSeconds": "0"},
                None: {},
            },
        ),
        ("timestamptz", "ZONED_DATETIME", {"2024-02-03 04:05:06.123456+00": {}}),
        ("int[]", "LIST", {"[3:5]={1,2,3}": {"postgres.bounds": "[3:5]"}, "{1}": {}}),
    ],
)
def test_fields_carry_the_attributes_of_their_column(penstock, shop, kind, field_type, values):
    shop.run(DEFINITIONS)
    through_both_phases(penstock, shop, kind, values, destination("out.sdc", format="sdc"))
    fields = sdc_fields(penstock)
    assert [figures(field) for field in fields] == list(values.values()) * 2
    assert {field["type"] for field in fields} == {field_type}


def test_the_items_of_an_array_of_decimals_carry_their_figures(penstock, shop):
    shop.run(DEFINITIONS)
    through_both_phases(penstock, shop, "price[]", ["{19.9,NULL}"], destination("out.sdc", format="sdc"))
    items = [item for field in sdc_fields(penstock) for item in field["value"]]
    assert [figures(item) for item in items] == [{"precision": "6", "scale": "2"}] * 4


@pytest.fixture
def latin1(shared_server, shop, penstock):
    database = Database(shared_server, f"{shop.name}_latin1")
    shop.run(f"CREATE DATABASE {database.name} ENCODING LATIN1 TEMPLATE template0")
    yield database
    penstock.kill_all()
    database.drop_slots()


@pytest.mark.parametrize("side", ["source", "destination"])
def test_a_latin1_database_keeps_its_letters(penstock, shop, latin1, side):
    origin, target = (latin1, shop) if side == "source" else (shop, latin1)
    origin.run(
        """CREATE TABLE "größe" ("clé" varchar(4) PRIMARY KEY, "mots" text[]);"""
        """INSERT INTO "größe" VALUES ('éèêë', '{ÿ,"ß ¿"}'), ('ö', NULL)"""
    )
    penstock.pipeline(origin.source(["größe"]), destination("out.jsonl", "file"), target.destination())
    penstock.once()
    origin.run("""INSERT INTO "größe" VALUES ('ñ', '{½}'); DELETE FROM "größe" WHERE "clé" = 'ö'""")
    penstock.once()

    rows = [record["payload"]["after"] for record in penstock.records("out.jsonl")]
    assert {"clé": "éèêë", "mots": ["ÿ", "ß ¿"]} in rows and {"clé": "ñ", "mots": ["½"]} in rows
    assert_same(origin, target, ["größe"])
    assert_verified(penstock, ["größe"])


def test_a_letter_that_latin1_lacks_is_refused(penstock, shop, latin1):
    shop.run("CREATE TABLE t (id int PRIMARY KEY, v text)")
    penstock.pipeline(shop.source(["t"]), latin1.destination())
    penstock.once()
    shop.run("INSERT INTO t VALUES (1, 'é')")
    shop.run("INSERT INTO t VALUES (2, '€')")
    assert "LATIN1" in penstock.once(expect=1).stderr
    assert latin1.rows("TABLE t") == [(1, "é")]


COMMON = {
    "id": ("bigint PRIMARY KEY", None),
    "small": ("smallint", "-32768"),
    "paid": ("boolean", "t"),
    "price": ("numeric(12,2)", "19.9"),
    "ratio": ("double precision", "0.1"),
    "note": ("text", 'a, "b"\n<é>'),
    "code": ("varchar(5)", "007"),
    "bytes": ("bytea", "\\x00ff5c"),
    "day": ("date", "2024-02-29"),
    "clock": ("time", "04:05:06.000007"),
    "local": ("timestamp", "2024-02-29 04:05:06.123456"),
    "zoned": ("timestamptz", "2024-02-29 04:05:06.123456+02"),
    "token": ("uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    "extra": ("jsonb", '{"a": 1.10}'),
}
COMMON_TEXT = {column: given for column, (_, given) in COMMON.items() if given} | {
    "paid": "true",
    "price": "19.90",
    "bytes": "AP9c",
    "local": "2024-02-29T04:05:06.123456",
    "zoned": "2024-02-29T02:05:06.123456Z",
}


def write_common_types(penstock, shop, *destinations):
    """Rows 1 and 2 come from the snapshot, and 3 and 4 from the stream. The even ones are null."""
    shop.run(f"CREATE TABLE t ({', '.join(f'{column} {kind}' for column, (kind, _) in COMMON.items())})")
    penstock.pipeline(shop.source(["t"]), *destinations)
    for number in (1, 3):
        full = [given or number for _, given in COMMON.values()]
        load(shop, [full, [number + 1] + [None] * len(COMMON_TEXT)])
        penstock.once()


def common_rows(values, null, key=str):
    return [(values if number % 2 else dict.fromkeys(values, null)) | {"id": key(number)} for number in range(1, 5)]


def test_common_types_are_written_as_csv(penstock, shop):
    write_common_types(penstock, shop, destination("out.csv", format="csv"))
    with (penstock.folder / "out.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == list(COMMON)
    assert rows == common_rows(COMMON_TEXT, "")


def test_common_types_are_written_as_xml(penstock, shop):
    write_common_types(penstock, shop, destination("out.xml", format="xml"))
    records = ElementTree.parse(penstock.folder / "out.xml").getroot()
    assert [{field.tag: field.text for field in record} for record in records] == common_rows(COMMON_TEXT, None)


def test_common_types_are_written_as_avro(penstock, shop):
    write_common_types(penstock, shop, destination("out.avro", format="avro"))
    with (penstock.folder / "out.avro").open("rb") as file:
        reader = fastavro.reader(file)
        rows = list(reader)
    typed = {
        "small": -32768,
        "paid": True,
        "price": Decimal("19.90"),
        "ratio": 0.1,
        "bytes": b"\x00\xff\\",
        "day": date(2024, 2, 29),
        "clock": time(4, 5, 6, 7),
        "local": datetime(2024, 2, 29, 4, 5, 6, 123456, UTC),
        "zoned": datetime(2024, 2, 29, 2, 5, 6, 123456, UTC),
    }
    assert rows == common_rows(COMMON_TEXT | typed, None, int)
    types = {field["name"]: field["type"] for field in reader.writer_schema["fields"]}
    assert types["id"] == "long"
    assert {"type": "bytes", "logicalType": "decimal", "precision": 12, "scale": 2} in types["price"]


def test_a_table_is_created_from_a_typed_file(penstock, shop, copy):
    write_common_types(penstock, shop, destination("out.jsonl", **{"opencdc.types": True}))
    penstock.pipeline(source("out.jsonl", "file", format="opencdc"), copy.destination("db"))
    penstock.once("--state", "second")
    assert_same(shop, copy, ["t"])
    assert copy.types("t") == shop.types("t")
