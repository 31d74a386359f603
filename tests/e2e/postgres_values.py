"""Values of every PostgreSQL type, as the text that the server takes: the awkward ones first, then random ones."""

import itertools
import json
import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from xml.sax.saxutils import escape


@dataclass(frozen=True)
class Type:
    sql: str
    edges: list
    random: Callable[[Random], object] | None = None
    # The type of the destination's column, where it is another.
    stored: str | None = None
    since: int = 13

    @property
    def stored_array(self):
        """PostgreSQL has no type for an array of arrays, so each inner one is text."""
        item = self.stored or self.sql
        return "text[]" if item.endswith("[]") else item + "[]"

    def value(self, rng):
        return str(self.random(rng) if self.random else rng.choice(self.edges))

    def values(self, rng, count):
        assert len(self.edges) < count
        return [None, *map(str, self.edges), *(self.value(rng) for _ in range(count - len(self.edges) - 1))]

    def arrays(self, rng, count):
        """Begins with an array of all the edge cases, and ends with nulls."""
        delimiter = ";" if self.sql == "box" else ","

        def nested(shape):
            if shape:
                return "{" + delimiter.join(nested(shape[1:]) for _ in range(shape[0])) + "}"
            return "NULL" if rng.random() < 0.2 else quoted(rng.choice([self.value(rng), rng.choice(self.edges)]))

        def array():
            shape = [rng.randint(1, 3) for _ in range(rng.choice([1, 1, 2, 3]))]
            starts = [rng.choice([1, 0, -7, 5, -(2**31), 2**31 - 5]) for _ in shape]
            bounds = "".join(f"[{start}:{start + size - 1}]" for start, size in zip(starts, shape, strict=True))
            return rng.choice(["", bounds + "="]) + nested(shape)

        edges = ["{" + delimiter.join(map(quoted, self.edges)) + "}", "{}", "{NULL}", "[0:0]={NULL}", nested([1] * 6)]
        made = edges + [array() for _ in range(count // 2)]
        return made + [None] * (count - len(made))


def quoted(value):
    return '"' + str(value).replace("\\", "\\\\").replace('"', '\\"') + '"'


TEXTS = [
    *["", " ", "a ", " a", "NULL", "null", "\\N", "\\.", "\\", '"', "'", "a,b", "a;b", "{}", "{a}", "[1:2]={a}", "()"],
    *["\t", "\n", "\r\n", "\n\\.\n", "\\x41", "\x01\x08\x0b\x0c\x1f\x7f", "infinity", "NaN", "007", "$1", "%s"],
    *["é", "e\u0301", "\u00a0", "\u2028", "\ufeff", "\ufffd", "\uffff", "😀", "\U0010ffff", "<&>"],
]


def words(rng, longest=20):
    return "".join(rng.choices("abZ09 \t\n\r\\\"',;{}()[]=:éß€中😀", k=rng.randint(0, longest)))


def digits(rng, fewest, most):
    return "".join(rng.choices("0123456789", k=rng.randint(fewest, most)))


def integers(sql, bits, signed=True):
    low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1)
    return Type(sql, [0, 1, low, high, high // 2 + 1], lambda rng: rng.randint(low, high) >> rng.randrange(bits))


def any_float(rng, form="d"):
    number = struct.unpack(form, rng.randbytes(struct.calcsize(form)))[0]
    return repr(number) if math.isfinite(number) else "0"


def decimal(rng, whole=40, fraction=40):
    return f"{rng.choice('+-')}0{digits(rng, 0, whole)}.{digits(rng, 0, fraction)}"


def day(rng):
    """A date, and the era that follows the time of day."""
    year, era = rng.choice(
        [(rng.randint(1900, 2100), ""), (rng.randint(1, 294_000), ""), (rng.randint(1, 4712), " BC")]
    )
    return f"{year:04}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}", era


def clock(rng):
    return f"{rng.randrange(24):02}:{rng.randrange(60):02}:{rng.randrange(60):02}.{digits(rng, 1, 6)}"


def offset(rng):
    return f"{rng.choice('+-')}{rng.randrange(16):02}:{rng.randrange(60):02}:{rng.choice([0, 0, 17]):02}"


def date(rng):
    return "".join(day(rng))


def timestamp(rng, zone=""):
    text, era = day(rng)
    return f"{text} {clock(rng)}{zone}{era}"


def timestamptz(rng):
    return timestamp(rng, offset(rng))


def interval(rng):
    limits = {"mons": 10**9, "days": 10**9, "hours": 10**9, "mins": 59, "secs": 59, "us": 999_999}
    parts = (f"{rng.choice([0, rng.randint(-9, 9), rng.randint(-top, top)]):+} {unit}" for unit, top in limits.items())
    return " ".join(parts)


def document(rng, depth=3):
    kind = rng.randrange(6 if depth else 4)
    if kind == 4:
        return [document(rng, depth - 1) for _ in range(rng.randrange(4))]
    if kind == 5:
        return {words(rng, 4): document(rng, depth - 1) for _ in range(rng.randrange(4))}
    return [rng.choice([None, True, False]), words(rng), rng.getrandbits(80), rng.uniform(-9, 9)][kind]


def json_text(rng):
    return json.dumps(document(rng), ensure_ascii=rng.random() < 0.5, indent=rng.choice([None, 1, "\t"]))


def point(rng):
    return f"({rng.uniform(-1e6, 1e6)},{rng.uniform(-1, 1)})"


def points(rng, count=None):
    return ",".join(point(rng) for _ in range(count or rng.randint(1, 5)))


def address(rng):
    if rng.random() < 0.5:
        return ".".join(map(str, rng.randbytes(4)))
    return rng.randbytes(16).hex(":", 2)


def bits(rng, count):
    return "".join(rng.choices("01", k=count))


def snapshot(rng):
    low = rng.randint(3, 2**31) + (rng.randrange(99) << 32)
    return f"{low}:{low + 9}:" + ",".join(str(low + step) for step in sorted(rng.sample(range(9), rng.randrange(4))))


def ranges(sql, bound, edges):
    """A range type and its multirange. `bound` must keep the order of the integers that it is given."""

    def span(rng):
        low, high = (rng.choice(["", *[quoted(bound(number))] * 5]) for number in sorted(rng.sample(range(1, 9999), 2)))
        return f"{rng.choice('[(')}{low},{high}{rng.choice('])')}"

    def spans(rng):
        return "{" + ",".join(span(rng) for _ in range(rng.randrange(4))) + "}"

    edges = ["empty", "(,)", *edges]
    many = ["{}", *("{" + edge + "}" for edge in edges)]
    return [Type(sql, edges, span), Type(sql.replace("range", "multirange"), many, spans, since=14)]


def names(sql, *edges):
    """These name objects that another database may lack, so they arrive as text."""
    return Type(sql, list(edges), stored="text")


NON_FINITE = ["NaN", "Infinity", "-Infinity"]
DECIMALS = ["0", "0.000", "1.5", "1.50", "-0.000001", "1e40", "1e-40", "9" * 80, 2**63, 2**64, "NaN"]
CLOCKS = ["00:00:00", "24:00:00", "23:59:59.999999", "00:00:00.000001", "12:00:00.5", "12:00:00.120"]
DAYS = ["infinity", "-infinity", "1970-01-01", "1969-12-31", "2000-02-29", "1582-10-10", "0001-01-01", "9999-12-31"]
DAYS += ["10000-01-01", "0001-12-31 BC", "0001-02-29 BC", "0044-03-15 BC", "4714-11-24 BC"]
MOMENTS = [*DAYS, "1969-12-31 23:59:59.999999", "0001-12-31 23:59:59.999999 BC", "2024-03-31 02:30:00.001"]
MOMENTS += ["1677-09-21 00:12:43.145224", "2262-04-11 23:47:16.854776"]
INTERVALS = ["0", "1 mon", "30 days", "720 hours", "1 us", "-1 us", "-0.5 s", "-1.5 s", "1 mon -1 day", "-1 day +1 us"]
INTERVALS += ["1 mon 2 days 0.5 s", "-1 year -11 mons", "178000000 years", "-178000000 years", "2147483647 days"]
INTERVALS += ["-2147483648 days", "2147483647 hours", "-2147483647 hours -59 mins -59.999999 secs"]
JSON = ["null", "true", "{}", "[]", '""', '"NULL"', "1.10", "1E+3", "-0", "9" * 80, '{"b":1, "a":2, "b":3}', " [ 1 ]\n"]
JSON += ['"\\ud83d\\ude00\\n\\\\"', '{"":{"":[]}}', "[" * 300 + "]" * 300]
MOODS = ["sad", "so so", "NULL", "", 'a"b\\c,{d}', "é😀"]
AMOUNTS = ["0", "19.9", "-9999.99"]
PAIRS = ["(,,,)", '(0,"",{},)', '(1,"a ""b"" \\\\ (c,d)","{1.50,NULL}",sad)']

# The types that are not built in.
DEFINITIONS = f"""
CREATE TYPE mood AS ENUM ({", ".join(f"'{mood}'" for mood in MOODS)});
CREATE DOMAIN amount AS numeric(6,2);
CREATE DOMAIN price AS amount CHECK (VALUE < 10000);
CREATE DOMAIN feeling AS mood;
CREATE DOMAIN moment AS timestamp(3);
CREATE DOMAIN tags AS varchar(9)[];
CREATE TYPE pair AS (n int, label text, amounts numeric[], mood mood);
CREATE TYPE nest AS (pair pair, at timestamptz, span interval, bytes bytea);
CREATE TYPE wordrange AS RANGE (subtype = text, collation = "C");
CREATE SCHEMA "Other Side";
CREATE TABLE "Other Side"."a.b" ();
"""

FAMILIES = {
    "numbers": [
        Type("bool", ["t", "f"]),
        integers("int2", 16),
        integers("int4", 32),
        integers("int8", 64),
        integers("oid", 32, signed=False),
        Type(
            "float4",
            [0, "-0", 1.1, "1e-45", "1.17549435e-38", "3.4028235e38", 2**24 + 1, "7.038531e-26", *NON_FINITE],
            lambda rng: any_float(rng, "f"),
        ),
        Type(
            "float8",
            [0, "-0", 0.1 + 0.2, 5e-324, 2.2250738585072014e-308, 1.7976931348623157e308, 1e23, 2**63, *NON_FINITE],
            any_float,
        ),
        Type("numeric", DECIMALS, decimal),
        Type("numeric(12,2)", ["0", "19.9", "-9999999999.99", "0.01", "NaN"], lambda rng: decimal(rng, 10, 2)),
        Type("numeric(38,0)", ["70", "-" + "9" * 38], lambda rng: decimal(rng, 38, 0)),
        Type("numeric(1000,500)", ["0", "9" * 500 + "." + "9" * 500], decimal),
        Type("numeric(5,-3)", ["0", "99999000", "-1000", "NaN"], lambda rng: decimal(rng, 7, 0), since=15),
        Type("numeric(2,5)", ["0", "0.00099", "-0.00001"], since=15),
        Type("money", ["0", "-0.01", "92233720368547758.07", "-92233720368547758.08"], lambda r: decimal(r, 15, 2)),
    ],
    "text": [
        Type("text", TEXTS, words),
        Type("varchar", TEXTS, words),
        Type("varchar(20)", [*TEXTS, "😀" * 20, " " * 20], words),
        Type("bpchar", TEXTS, words),
        Type("char(20)", [*TEXTS, "😀" * 20], words),
        Type("char", ["", " ", "a", "😀", "\\"]),
        Type('"char"', ["", " ", "a", "\\", '"', "\n"]),
        Type("name", [*TEXTS, "n" * 63], lambda rng: words(rng, 15)),
        Type("refcursor", TEXTS, words),
        Type(
            "bytea",
            ["", "\\x00", "\\x5c4e", "infinity", "\\x" + bytes(range(256)).hex()],
            lambda rng: "\\x" + rng.randbytes(rng.randrange(40)).hex(),
        ),
        Type("bit", ["0", "1"]),
        Type("bit(9)", ["0" * 9, "1" * 9], lambda rng: bits(rng, 9)),
        Type("varbit", ["", "0", "00", "1" * 65], lambda rng: bits(rng, rng.randrange(70))),
        Type("varbit(9)", ["", "1" * 9], lambda rng: bits(rng, rng.randrange(10))),
    ],
    "times": [
        Type("date", [*DAYS, "5874897-12-31"], date),
        Type("time", CLOCKS, clock),
        Type("time(0)", CLOCKS, clock),
        Type(
            "timetz", ["24:00:00-15:59:59", "00:00:00+15:59", "10:00:00.123456+05:30"], lambda r: clock(r) + offset(r)
        ),
        Type("timetz(2)", ["10:00:00.12+05:30"], lambda rng: clock(rng) + offset(rng)),
        Type("timestamp", [*MOMENTS, "294276-12-31 23:59:59.999999"], timestamp),
        Type("timestamp(3)", MOMENTS, timestamp),
        Type("timestamptz", [*MOMENTS, "294276-12-31 23:59:59.999999+00"], timestamptz),
        Type("timestamptz(0)", MOMENTS, timestamptz),
        Type("interval", INTERVALS, interval),
        Type("interval(2)", INTERVALS, interval),
        Type("interval year to month", INTERVALS, interval),
        Type("interval day to second(3)", INTERVALS, interval),
        Type("interval hour", INTERVALS, interval),
    ],
    "documents": [
        Type("json", [*JSON, '"\\u0000"'], json_text),
        Type("jsonb", JSON, json_text),
        Type("jsonpath", ["$", 'strict $."a b"[*] ? (@ > 1.50 && @ like_regex "\\\\d")', "$.**{2 to last}.size()"]),
        Type("xml", ["", "text", "<a/><b/>", "<a b='\"'>\n<![CDATA[<]]></a>"], lambda r: f"<a>{escape(words(r))}</a>"),
        Type("tsvector", ["", "a:1A,2 b:16383", "'it''s' 'a b' 'back\\\\slash' é"]),
        Type("tsquery", ["", "a & !(b | c:*AB)", "'it''s' <2> é"]),
        Type("uuid", ["0" * 32, "f" * 32], lambda rng: rng.randbytes(16).hex()),
    ],
    "shapes and addresses": [
        Type("point", ["(0,-0)", "(NaN,Infinity)", "(5e-324,1.7976931348623157e308)"], point),
        Type("line", ["{1,-1,0}", "{0,1e-3,1e300}"], lambda rng: points(rng, 2)),
        Type("lseg", ["(0,0),(0,0)"], lambda rng: points(rng, 2)),
        Type("box", ["(0,0),(0,0)", "(1,4),(0,0)", "(2,2),(0,0)"], lambda rng: points(rng, 2)),
        Type("path", ["[(0,0),(1,1)]", "((0,0),(1,1))"], lambda rng: f"[{points(rng)}]"),
        Type("polygon", ["((0,0))"], lambda rng: f"({points(rng)})"),
        Type("circle", ["<(0,0),0>", "<(0,0),1>", "<(5,5),1>"], lambda rng: f"<{point(rng)},{rng.random()}>"),
        Type("inet", ["0.0.0.0/0", "192.0.2.1/24", "192.0.2.1", "::", "::ffff:192.0.2.1"], address),
        Type("cidr", ["0.0.0.0/0", "192.0.2.0/24", "2001:db8::/32"], address),
        Type("macaddr", ["00:00:00:00:00:00"], lambda rng: rng.randbytes(6).hex(":")),
        Type("macaddr8", ["ff:ff:ff:ff:ff:ff:ff:ff"], lambda rng: rng.randbytes(8).hex(":")),
    ],
    "ranges": list(
        itertools.chain(
            ranges("int4range", lambda n: n - 5000, ["[-2147483648,2147483647)"]),
            ranges("int8range", lambda n: n << 48, ["[-9223372036854775808,0]"]),
            ranges("numrange", lambda n: f"{n}.50", ["[1.0,1.00]", "[1.00,1.0]", "(1,NaN)"]),
            ranges("daterange", lambda n: f"{n:04}-02-28", ["[-infinity,infinity]", "[0044-03-15 BC,15000-01-01)"]),
            ranges("tsrange", lambda n: f"{n:04}-01-01 01:02:03.{n}", ["[-infinity,infinity]"]),
            ranges("tstzrange", lambda n: f"{n:04}-01-01 01:02:03.{n}+05:30", ["(-infinity,infinity)"]),
        )
    ),
    "the server's own": [
        integers("xid", 32, signed=False),
        integers("cid", 32, signed=False),
        integers("xid8", 64, signed=False),
        Type("tid", ["(0,0)", "(4294967295,65535)"], lambda rng: f"({rng.getrandbits(32)},{rng.getrandbits(16)})"),
        Type("pg_lsn", ["0/0", "FFFFFFFF/FFFFFFFF"], lambda rng: f"{rng.getrandbits(32):X}/{rng.getrandbits(32):X}"),
        Type("pg_snapshot", ["10:20:10,14,15"], snapshot),
        Type("txid_snapshot", ["10:10:"], snapshot),
        Type("int2vector", ["", "1", "-32768 0 32767"]),
        Type("oidvector", ["", "1", "0 4294967295"]),
        names("aclitem", "postgres=arw/postgres", "=r/postgres", "pg_monitor=r*/postgres"),
        names("regclass", "pg_class", '"Other Side"."a.b"', "-", "4000000000"),
        names("regcollation", '"C"', '"POSIX"'),
        names("regconfig", "english", "simple"),
        names("regdictionary", "english_stem", "simple"),
        names("regnamespace", "public", '"Other Side"'),
        names("regoper", "||/", "0"),
        names("regoperator", "+(integer,integer)", "-(NONE,bigint)"),
        names("regproc", "now", "-"),
        names("regprocedure", "sum(integer)", "now()"),
        names("regrole", "postgres", "pg_monitor"),
        names("regtype", "integer", "timestamptz[]", '"char"'),
    ],
    "the user's own": [
        Type("mood", MOODS, stored="text"),
        Type("feeling", MOODS, stored="text"),
        Type("amount", AMOUNTS, lambda rng: decimal(rng, 4, 2), stored="numeric(6,2)"),
        Type("price", AMOUNTS, lambda rng: decimal(rng, 4, 2), stored="numeric(6,2)"),
        Type("moment", MOMENTS, timestamp, stored="timestamp(3)"),
        Type("tags", ["{}", '{a,NULL,"b c"}', "[0:1][1:1]={{a},{b}}"], stored="varchar(9)[]"),
        Type("pair", PAIRS, lambda rng: f"({rng.getrandbits(31)},{quoted(words(rng))},,)", stored="text"),
        Type(
            "nest",
            ["(,,,)"],
            lambda rng: f'({quoted(rng.choice(PAIRS))},{timestamptz(rng)},{interval(rng)},"\\\\x00ff")',
            stored="text",
        ),
        Type("wordrange", ["empty", '["",)', '["a,b","c""d"]'], stored="text"),
        Type("wordmultirange", ["{}", '{[a,b),["c d",)}'], stored="text", since=14),
        Type("information_schema.cardinal_number", [0, 7], stored="int4"),
        Type("information_schema.yes_or_no", ["YES", "NO"], stored="varchar(3)"),
    ],
}

# No text is taken for these. Each has a query that gives a value, if SQL can get at one.
OUTPUT_ONLY = {
    "pg_node_tree": "SELECT ev_action FROM pg_rewrite WHERE ev_class = 'pg_user'::regclass",
    "pg_ndistinct": "SELECT stxdndistinct FROM pg_statistic_ext_data",
    "pg_dependencies": "SELECT stxddependencies FROM pg_statistic_ext_data",
    "pg_mcv_list": "SELECT stxdmcv FROM pg_statistic_ext_data",
    "gtsvector": None,
    "pg_brin_bloom_summary": None,
    "pg_brin_minmax_multi_summary": None,
}
