"""Reading Debezium's events and Kafka Connect's messages."""

import base64
import json
import random
from decimal import Decimal

import pytest
from harness import dead_letters_to, destination, processor, source, text, wrapped

DECIMAL = "org.apache.kafka.connect.data.Decimal"


def unscaled(number):
    return base64.b64encode(number.to_bytes(number.bit_length() // 8 + 1, "big", signed=True)).decode()


def struct(*fields, **more):
    return {"type": "struct", "fields": list(fields), **more}


def event(row, *columns, op="c"):
    schema = struct(struct(*columns, field="before"), struct(*columns, field="after"))
    return {"schema": schema, "payload": {"before": None, "after": row, "source": {"lsn": 24023128}, "op": op}}


def compact(message):
    return json.dumps(message, separators=(",", ":"))


def unwrap(penstock, lines, plugin="unwrap.debezium", reads="lines", writes="opencdc", **settings):
    penstock.write("in", text(lines))
    ends = source("in", format=reads), destination("out", format=writes)
    penstock.pipeline(*ends, processors=[processor(plugin, **settings)], dead_letters=dead_letters_to("dead"))
    penstock.once()
    written = (penstock.folder / "out").read_bytes().removeprefix(b"\xa1")
    return [json.loads(line, parse_float=str) for line in written.splitlines()]


def reasons(penstock):
    return [letter["metadata"]["conduit.dlq.nack.error"] for letter in penstock.records("dead")]


def time(name, kind="int64"):
    return {"type": kind, "name": f"io.debezium.time.{name}"}


VALUES = [
    ({"type": "bytes", "name": DECIMAL, "parameters": {"scale": "2"}}, unscaled(-1990), "-19.90"),
    ({"type": "bytes", "name": DECIMAL, "parameters": {"scale": "2"}}, 1.25, "1.25"),
    (struct(name="io.debezium.data.VariableScaleDecimal"), {"scale": 3, "value": unscaled(1500)}, "1.500"),
    (time("Date", "int32"), -1, "1969-12-31"),
    (time("Date", "int32"), 2146033979, "infinity"),
    (time("Time", "int32"), 86_400_000, "24:00:00"),
    (time("MicroTime"), 1, "00:00:00.000001"),
    (time("MicroTime"), -1_500_000, "P0M0DT-1.5S"),
    (time("NanoTime"), 1, "00:00:00.000000001"),
    (time("Timestamp"), -1, "1969-12-31T23:59:59.999"),
    (time("MicroTimestamp"), 1704198896123456, "2024-01-02T12:34:56.123456"),
    (time("MicroTimestamp"), -(2**63), "-infinity"),
    (time("NanoTimestamp"), 1704198896123456789, "2024-01-02T12:34:56.123456789"),
    (time("ZonedTimestamp", "string"), "2024-01-02T12:34:56.120000Z", "2024-01-02T12:34:56.12Z"),
    (time("IsoDate", "string"), "2024-01-02Z", "2024-01-02"),
    (time("MicroDuration"), 90_000_001, "P0M0DT90.000001S"),
    (time("Interval", "string"), "P1Y2M3DT0H0M0S", "P14M3DT0S"),
    (time("Year", "int32"), 1999, 1999),
    ({"type": "int64", "name": "org.apache.kafka.connect.data.Timestamp"}, 1000, "1970-01-01T00:00:01"),
    ({"type": "array", "items": time("Date", "int32")}, [0, None], ["1970-01-01", None]),
    ({"type": "double"}, 7819649577989235123, 7819649577989235123),
    ({"type": "bytes"}, "/wA=", "/wA="),
]


@pytest.mark.parametrize("spell", [compact, json.dumps])
def test_logical_types_become_exact_values(penstock, spell):
    lines = [spell(event({"v": given}, schema | {"field": "v"})) for schema, given, _ in VALUES]
    assert [each["payload"]["after"]["v"] for each in unwrap(penstock, lines)] == [value for _, _, value in VALUES]


def test_any_decimal_keeps_its_digits(penstock):
    chance = random.Random(8)
    cases = [(chance.randrange(-(10**digits), 10**digits), chance.randrange(1, 7)) for digits in range(1, 90)]
    column = {"type": "bytes", "name": DECIMAL, "field": "v"}
    lines = [compact(event({"v": unscaled(n)}, column | {"parameters": {"scale": str(scale)}})) for n, scale in cases]
    assert [Decimal(each["payload"]["after"]["v"]).as_tuple() for each in unwrap(penstock, lines)] == [
        Decimal(f"{number}e-{scale}").as_tuple() for number, scale in cases
    ]


def test_values_have_their_field_attributes(penstock):
    cost = {"type": "bytes", "name": DECIMAL, "parameters": {"scale": "2", "connect.decimal.precision": "9"}}
    columns = cost | {"field": "cost"}, cost | {"field": "none"}, time("NanoTimestamp") | {"field": "at"}
    [record] = unwrap(penstock, [compact(event({"cost": "AQ==", "none": None, "at": 1456789}, *columns))], writes="sdc")
    fields = record["value"]["value"]
    assert [(each["type"], each["value"]) for each in fields] == [
        ("DECIMAL", "0.01"),
        ("DECIMAL", None),
        ("DATETIME", 1),
    ]
    for decimal in fields[:2]:
        assert (decimal["attributes"]["precision"], decimal["attributes"]["scale"]) == ("9", "2")
    assert fields[2]["attributes"]["nanoSeconds"] == "456789"


@pytest.mark.parametrize(
    ("plugin", "settings", "expected"),
    [
        ("unwrap.debezium", {"logicalTypes": False}, 1),
        ("unwrap.kafkaconnect", {}, 1),
        ("unwrap.kafkaconnect", {"logicalTypes": True}, "1970-01-02"),
    ],
)
def test_the_schema_can_be_ignored(penstock, plugin, settings, expected):
    column = time("Date", "int32") | {"field": "v"}
    message = event({"v": 1}, column) if "debezium" in plugin else {"schema": struct(column), "payload": {"v": 1}}
    assert unwrap(penstock, [compact(message)], plugin, **settings)[0]["payload"]["after"] == {"v": expected}


def test_schemaless_events_tombstones_and_truncates(penstock):
    def message(value, key):
        encode = lambda data: base64.b64encode(json.dumps(data).encode()).decode()  # noqa: E731
        return wrapped(value and encode(value), key=key and encode(key)).strip()

    about = {"source": {"lsn": 24023128, "xmin": None}, "ts_ms": 1700000000123, "transaction": {"id": "7"}}
    row = {"id": 1, "doc": "__debezium_unavailable_value"}
    lines = [
        message({"before": None, "after": row, "op": "u", **about}, {"id": 1, "payload": 2}),
        message(None, {"schema": struct(time("Date") | {"field": "day"}), "payload": {"day": 0}}),
        message({"schema": None, "payload": None}, {"id": 3}),
        message({"op": "t", "source": {}}, None),
    ]
    update, *tombstones, truncate = unwrap(penstock, lines, reads="opencdc", truncates="keep")
    assert (update["key"], update["payload"]["after"]) == ({"id": 1, "payload": 2}, {"id": 1})
    assert update["metadata"] == {
        "lsn": "24023128",
        "debezium.transaction.id": "7",
        "opencdc.readAt": "1700000000123000000",
        "penstock.unknown.after": '["doc"]',
    }
    assert [(each["operation"], each["key"]) for each in tombstones] == [
        ("delete", {"day": "1970-01-01"}),
        ("delete", {"id": 3}),
    ]
    assert truncate["metadata"] == {"penstock.truncate": "true"}


def test_tombstones_and_truncates_can_be_skipped(penstock):
    lines = ["null", compact({"op": "t", "source": {}}), compact(event({"v": 1}))]
    assert [each["operation"] for each in unwrap(penstock, lines, tombstones="skip", truncates="skip")] == ["create"]


def test_events_of_one_layout_keep_their_own_metadata(penstock):
    sources = [{"a": 1, "b": None}, {"a": None, "b": 2}, {"a": {"c": 3}, "b": 4}, {"a": 5, "b": None}]
    records = unwrap(penstock, [compact({"after": {}, "op": "c", "source": each}) for each in sources])
    own = [{name: value for name, value in each["metadata"].items() if name[0] in "ab"} for each in records]
    assert own == [{"a": "1"}, {"b": "2"}, {"a.c": "3", "b": "4"}, {"a": "5"}]


def test_a_bad_event_fails_alone(penstock):
    good = compact(event({"v": 1}, time("Date") | {"field": "v"}))
    bad = {
        good[:-2] + "}": "invalid JSON",
        good.replace('{"v":1}', '{"v":"1"}'): 'field "v": cannot use text as DATE',
        good.replace('"c"', '"m"'): "is no change of rows",
        good.replace('"c"', '"t"'): "set `truncates`",
        good.replace('"lsn"', f'"{"n" * 2000}"'): "a name of over",
        good.replace('{"lsn":24023128}', '"x"'): "cannot use text as the event's source",
        '{"id":1}': "holds no change event",
        compact(event({"v": "AQ=="}, {"name": DECIMAL, "field": "v", "parameters": {"scale": "199000"}})): "digits",
    }
    assert len(unwrap(penstock, [good, *bad, good])) == 2
    assert all(expected in reason for expected, reason in zip(bad.values(), reasons(penstock), strict=True))


def test_our_own_events_rebuild_the_table(penstock, shop, copy):
    shop.run(
        """create table t (id uuid primary key, cost numeric(12,2), free numeric, day date, at timestamp,
                           zoned timestamptz, clock time, ratio real, data bytea, counts int[]);
           insert into t values (gen_random_uuid(), 19.90, 1.5, '0044-03-15 BC', '2024-01-02 03:04:05.678901', now(),
                                 '24:00', 1.1, '\\xff00', '{1,NULL}');
           insert into t (id) values (gen_random_uuid())"""
    )
    reader = {"id": "in", "type": "source", "plugin": "postgres", "settings": {"url": shop.url, "tables": "t"}}
    penstock.pipeline(reader, destination("events", format="debezium"))
    penstock.once()
    copy.run(
        """create table t (id uuid, cost numeric(12,2), free numeric, day date, at timestamp, zoned timestamptz,
                           clock time, ratio real, data bytea, counts int[])"""
    )
    writer = {"id": "to", "type": "destination", "plugin": "postgres", "settings": {"url": copy.url, "table": "t"}}
    penstock.pipeline(source("events", "from"), writer, processors=[processor("unwrap.debezium")])
    penstock.once()
    query = "select t::text from t order by id"
    assert copy.rows(query) == shop.rows(query)


def test_an_event_cannot_make_its_delete_pass_for_a_truncate(penstock):
    sources = [{"penstock.truncate": "true"}, {"penstock": {"truncate": True}}, {"table": "t"}]
    events = [{"before": {"id": 1}, "after": None, "op": "d", "source": each} for each in sources]
    [record] = unwrap(penstock, map(compact, events))
    assert record["metadata"]["table"] == "t"
    assert ["reserved metadata penstock.truncate" in reason for reason in reasons(penstock)] == [True, True]


def test_a_description_cannot_name_a_database_type_outside_the_list(penstock):
    def described(head):
        types = compact([1, "n", "n", {"a": head}])
        return compact({"operation": "create", "metadata": {"penstock.types": types}, "payload": {"after": {"a": "x"}}})

    lines = [described("s:VARCHAR/text DEFAULT now()"), described("s:VARCHAR/uuid")]
    assert len(unwrap(penstock, lines, "unwrap.opencdc")) == 1
    assert ["is malformed" in reason for reason in reasons(penstock)] == [True]
