"""Tables and changes for the tests of the `debezium` format, and what Debezium 3.7.1 made of each type."""

from typing import Any, NamedTuple

from postgres_capture import LARGE_TEXT


class Sample(NamedTuple):
    type: str
    schema: str  # The end of the name in Debezium's schema, or else the type. For an array, that of its items.
    values: dict[str, Any]  # From PostgreSQL's text to Debezium's JSON.


SAMPLES = [
    Sample("boolean", "boolean", {"true": True, "false": False}),
    Sample("smallint", "int16", {"-32768": -32768, "32767": 32767}),
    Sample("integer", "int32", {"-2147483648": -2147483648, "2147483647": 2147483647}),
    Sample(
        "bigint", "int64", {"-9223372036854775808": -9223372036854775808, "9223372036854775807": 9223372036854775807}
    ),
    Sample("oid", "int64", {"4294967295": 4294967295}),
    Sample("real", "float", {"1.1": 1.1, "-3e38": -3e38, "NaN": "NaN", "5": 5.0, "Infinity": "Infinity"}),
    Sample(
        "double precision",
        "double",
        {"0.1": 0.1, "1e300": 1e300, "-Infinity": "-Infinity", "12345678": 12345678.0, "0.0001": 0.0001},
    ),
    Sample(
        "numeric(10,2)", "Decimal", {"1234.50": "AeI6", "-0.01": "/w==", "0": "AA==", "1.28": "AIA=", "-1.28": "gA=="}
    ),
    Sample(
        "numeric(38,10)",
        "Decimal",
        {"-1234567890123456789012345678.0123456789": "9rZPCQ/9zOw7tm+xM5i66w==", "1e-10": "AQ=="},
    ),
    Sample("numeric(5)", "Decimal", {"12345": "MDk=", "-1": "/w=="}),
    Sample(
        "numeric",
        "VariableScaleDecimal",
        {
            "1.50": {"scale": 1, "value": "Dw=="},
            "-12345678901234567890.123456789012345678901": {"scale": 21, "value": "27gku2Z3aHrJQKREG/GJk8s="},
            "1200": {"scale": 0, "value": "BLA="},
            "0.000": {"scale": 0, "value": "AA=="},
            "0.00100": {"scale": 3, "value": "AQ=="},
        },
    ),
    Sample("money", "Decimal", {"1234.56": "AeJA", "-0.07": "+Q=="}),
    Sample("text", "string", {'a "b" \\ é 🙂\n\x01': 'a "b" \\ é 🙂\n\x01', "": ""}),
    Sample("varchar(10)", "string", {"abc": "abc"}),
    Sample("varchar", "string", {"abc": "abc"}),
    Sample("char(5)", "string", {"ab": "ab   "}),
    Sample("bytea", "bytes", {"\\x00ff10": "AP8Q", "": ""}),
    Sample(
        "date",
        "Date",
        {
            "2024-02-29": 19782,
            "1969-12-31": -1,
            "0044-03-15 BC": -735160,
            "infinity": 2146033979,
            "-infinity": -2147472691,
        },
    ),
    Sample("time", "MicroTime", {"12:34:56.789012": 45296789012, "00:00": 0, "24:00": 86400000000}),
    Sample("time(3)", "Time", {"12:34:56.789": 45296789}),
    Sample("time(0)", "Time", {"23:59:59": 86399000}),
    Sample(
        "timetz",
        "ZonedTime",
        {
            "12:34:56.789+02": "10:34:56.789Z",
            "01:00+05:30": "19:30:00Z",
            "23:00-03": "02:00:00Z",
            "24:00+00": "24:00:00Z",
        },
    ),
    Sample(
        "timestamp",
        "MicroTimestamp",
        {
            "2024-02-29 12:34:56.789012": 1709210096789012,
            "1969-12-31 23:59:59.999999": -1,
            "infinity": 9223372036854775807,
            "-infinity": -9223372036854775808,
        },
    ),
    Sample(
        "timestamp(3)",
        "Timestamp",
        {
            "2024-02-29 12:34:56.789": 1709210096789,
            "1900-01-01": -2208988800000,
            "infinity": 9223372036825200000,
            "-infinity": -9223372036832400000,
        },
    ),
    Sample("timestamp(0)", "Timestamp", {"2024-02-29 12:34:56": 1709210096000}),
    Sample(
        "timestamptz",
        "ZonedTimestamp",
        {
            "2024-02-29 12:34:56.78+02": "2024-02-29T10:34:56.780000Z",
            "2000-01-01 00:00Z": "2000-01-01T00:00:00.000000Z",
            "infinity": "infinity",
            "-infinity": "-infinity",
            "12345-01-01 0:0Z": "+12345-01-01T00:00:00.000000Z",
        },
    ),
    Sample("timestamptz(3)", "ZonedTimestamp", {"2024-02-29 12:34:56.7+02": "2024-02-29T10:34:56.700Z"}),
    Sample("timestamptz(0)", "ZonedTimestamp", {"2024-02-29 12:34:56+02": "2024-02-29T10:34:56Z"}),
    Sample(
        "interval",
        "MicroDuration",
        {
            "1 year 2 months 3 days 04:05:06.75": 37091106750000,
            "-1 day 02:00:00": -79200000000,
            "-00:00:00.5": -500000,
            "0": 0,
        },
    ),
    Sample("uuid", "Uuid", {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"}),
    Sample("json", "Json", {'{"b": 1.10,  "a": [null]}': '{"b": 1.10,  "a": [null]}'}),
    Sample("jsonb", "Json", {'{"b": 1.10,  "a": [null]}': '{"a": [null], "b": 1.10}'}),
    Sample("xml", "Xml", {"<a>b</a>": "<a>b</a>"}),
    Sample("bit(1)", "boolean", {"1": True, "0": False}),
    Sample("bit(12)", "Bits", {"101000000011": "Awo=", "000000000011": "Aw==", "000000000000": ""}),
    Sample("varbit(20)", "Bits", {"110000000": "gAE=", "1": "AQ=="}),
    Sample("varbit", "Bits", {"101": "BQ=="}),
    Sample("inet", "string", {"192.168.0.1/24": "192.168.0.1/24", "::1": "::1"}),
    Sample("cidr", "string", {"10.0.0.0/8": "10.0.0.0/8"}),
    Sample("macaddr", "string", {"08:00:2b:01:02:03": "08:00:2b:01:02:03"}),
    Sample("int4range", "string", {"[1,5)": "[1,5)", "empty": "empty"}),
    Sample("numrange", "string", {"[1.5,2.50]": "[1.5,2.50]"}),
    Sample("daterange", "string", {"[2024-01-01,2024-02-01)": "[2024-01-01,2024-02-01)"}),
    Sample("tsrange", "string", {"[2024-01-01 10:00,2024-02-01)": '["2024-01-01 10:00:00","2024-02-01 00:00:00")'}),
    Sample("tstzrange", "string", {"[2024-01-01 10:00Z,)": '["2024-01-01 10:00:00+00",)'}),
    Sample("tsvector", "Tsvector", {"a fat cat": "'a' 'cat' 'fat'"}),
    Sample("point", "Point", {"(1.5,-2)": {"x": 1.5, "y": -2.0, "wkb": "AQEAAAAAAAAAAAD4PwAAAAAAAADA", "srid": None}}),
    Sample("boolean[]", "boolean", {"{t,NULL,f}": [True, None, False]}),
    Sample("smallint[]", "int16", {"{1,2}": [1, 2]}),
    Sample("integer[]", "int32", {"{1,NULL,3}": [1, None, 3], "{}": []}),
    Sample("bigint[]", "int64", {"{9223372036854775807}": [9223372036854775807]}),
    Sample("real[]", "float", {"{1.1}": [1.1]}),
    Sample("double precision[]", "double", {"{0.1,NULL}": [0.1, None]}),
    Sample("numeric(10,2)[]", "Decimal", {"{1.5,NULL}": ["AJY=", None]}),
    Sample(
        "numeric[]",
        "VariableScaleDecimal",
        {"{1.50,200}": [{"scale": 1, "value": "Dw=="}, {"scale": 0, "value": "AMg="}]},
    ),
    Sample("text[]", "string", {'{a,"b,c",NULL,""}': ["a", "b,c", None, ""]}),
    Sample("varchar(10)[]", "string", {"{a}": ["a"]}),
    Sample("char(3)[]", "string", {"{a}": ["a  "]}),
    Sample("bytea[]", "bytes", {'{"\\\\x00ff"}': ["AP8="]}),
    Sample("date[]", "Date", {"{2024-02-29}": [19782]}),
    Sample("time[]", "MicroTime", {"{12:34:56.789}": [45296789000]}),
    Sample("timetz[]", "ZonedTime", {"{12:34:56.789+02}": ["10:34:56.789Z"]}),
    Sample("timestamp[]", "MicroTimestamp", {'{"2024-02-29 12:34:56.789012"}': [1709210096789012]}),
    Sample("timestamptz[]", "ZonedTimestamp", {'{"2024-02-29 12:34:56.78+02"}': ["2024-02-29T10:34:56.780000Z"]}),
    Sample("uuid[]", "Uuid", {"{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}": ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"]}),
    Sample("jsonb[]", "Json", {'{"{\\"a\\": 1}"}': ['{"a": 1}']}),
    Sample("inet[]", "string", {"{10.0.0.1}": ["10.0.0.1"]}),
]

# A column's type, its default as SQL, and the default in Debezium's schema.
DEFAULTS = [
    ("serial", None, 0),
    ("integer GENERATED BY DEFAULT AS IDENTITY", None, None),
    ("integer", "-5", -5),
    ("smallint", "7", 7),
    ("bigint", "9223372036854775807", 9223372036854775807),
    ("integer", "1 + 2", None),
    ("boolean", "true", True),
    ("real", "1.5", 1.5),
    ("double precision", "random()", 0.0),
    ("numeric(10,2)", "-1.5", "/2o="),
    ("numeric", "1.5", None),
    ("text", "'it''s'", "it's"),
    ("text", "md5('a')", ""),
    ("varchar(5)", "NULL", None),
    ("char(3)", "'a'", "a"),
    ("uuid", "gen_random_uuid()", "00000000-0000-0000-0000-000000000000"),
    ("jsonb", "'{\"a\": 1}'", '{"a": 1}'),
    ("jsonb", "jsonb_build_object()", "{}"),
    ("date", "CURRENT_DATE", 0),
    ("date", "'2024-02-29'", 19782),
    ("time", "'12:30'", 45000000000),
    ("timestamp", "(now() AT TIME ZONE 'UTC')", 0),
    ("timestamp(3)", "'2024-02-29 12:00:00.5'", 1709208000500),
    ("timestamptz", "now()", "1970-01-01T00:00:00.000000Z"),
    ("timestamptz", "'2024-02-29 12:00+02'", "2024-02-29T10:00:00.000000Z"),
    ("interval", "'1 day'", 86400000000),
    ("bit(3)", "B'101'", "BQ=="),
    ("bytea", "'\\x01'", None),
    ("integer[]", "'{}'", None),
    ("inet", "'::1'", None),
]

ROWS = max(len(each.values) for each in SAMPLES)
LARGE = {
    "text": LARGE_TEXT,
    "bytea": f"{LARGE_TEXT}::bytea",
    "jsonb": f"to_jsonb({LARGE_TEXT})",
    "text[]": f"ARRAY[{LARGE_TEXT}]",
    "integer[]": "ARRAY(SELECT hashint4(g) FROM generate_series(1, 3000) g)",
    "uuid[]": "ARRAY(SELECT md5(g::text)::uuid FROM generate_series(1, 1000) g)",
}


def columns(definitions):
    return ", ".join(f"c{index} {definition}" for index, definition in enumerate(definitions))


def sample_at(each, row):
    """Each type's values repeat until the longest list ends."""
    return list(each.values)[row % len(each.values)]


def insert_samples(table, first_id):
    def literals(row):
        return ", ".join(f"$${sample_at(each, row)}$$" for each in SAMPLES)

    return f"INSERT INTO {table} VALUES " + ", ".join(f"({first_id + row}, {literals(row)})" for row in range(ROWS))


SETUP = [
    f"CREATE TABLE kinds (id int PRIMARY KEY, {columns(each.type for each in SAMPLES)})",
    "ALTER TABLE kinds REPLICA IDENTITY FULL",
    f"CREATE TABLE required (id int PRIMARY KEY, {columns(each.type + ' NOT NULL' for each in SAMPLES)})",
    "CREATE TABLE defaults (id int PRIMARY KEY, "
    + columns(f"{kind} DEFAULT {sql}" if sql else kind for kind, sql, _ in DEFAULTS)
    + ")",
    f"CREATE TABLE large (id int PRIMARY KEY, n int, {columns(LARGE)})",
    'CREATE TABLE "Order Items" (note text, line smallint, "order no" text, PRIMARY KEY ("order no", line))',
    "CREATE TABLE keyless (n int)",
    "ALTER TABLE keyless REPLICA IDENTITY FULL",
    insert_samples("kinds", 0),
    insert_samples("required", 0),
    "INSERT INTO defaults (id) VALUES (1)",
    f"INSERT INTO large VALUES (1, 0, {', '.join(LARGE.values())})",
    """INSERT INTO "Order Items" VALUES ('first', 1, 'A')""",
    "INSERT INTO keyless VALUES (1)",
]

CHANGES = [
    insert_samples("kinds", 100),
    "INSERT INTO kinds VALUES (200)",
    "UPDATE kinds SET c0 = NOT c0 WHERE id < 100",
    "UPDATE kinds SET id = 300 WHERE id = 100",
    "DELETE FROM kinds WHERE id > 100",
    insert_samples("required", 100),
    "UPDATE required SET c0 = NOT c0 WHERE id < 100",
    "DELETE FROM required WHERE id = 100",
    "INSERT INTO defaults (id, c2, c11) VALUES (2, NULL, NULL)",
    "DELETE FROM defaults WHERE id = 1",
    "UPDATE large SET n = 1",
    "UPDATE large SET id = 2",
    """UPDATE "Order Items" SET note = 'second'""",
    'UPDATE "Order Items" SET line = 2',
    'ALTER TABLE "Order Items" ADD price numeric(6,2)',
    """INSERT INTO "Order Items" VALUES ('third', 1, 'B', 9.99)""",
    """DELETE FROM "Order Items" WHERE "order no" = 'A'""",
    "UPDATE keyless SET n = 2",
    "DELETE FROM keyless",
    'TRUNCATE "Order Items"',
    "INSERT INTO keyless VALUES (3)",
]
