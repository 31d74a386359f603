"""The `odbc` destination on stand-ins for SQL Server, Oracle, Db2 and a database that it does not know.

A real server must give its user an empty schema.
"""

import datetime
from contextlib import closing
from decimal import Decimal

import pyodbc
import pytest
from odbc_writing import Target, on
from postgres_writing import KEEP_GOING, change, create, deliver, refused, typed, write_rows
from stand_ins import protocol
from stand_ins.db2 import BLOB, CLOB
from stand_ins.writable import Plain, WritableDb2, WritableOracle, WritableSqlServer
from vendor_databases import VendorDatabase

STAND_INS = {"sqlserver": WritableSqlServer, "oracle": WritableOracle, "db2": WritableDb2, "plain": Plain}
ITEMS = 'CREATE TABLE "t" ("id" INT NOT NULL PRIMARY KEY, "a" VARCHAR(9) UNIQUE, "n" DECIMAL(5,2))'


@pytest.fixture(params=STAND_INS)
def target(request):
    with VendorDatabase.opened("PENSTOCK_TEST_" + request.param.upper(), STAND_INS[request.param]) as database:
        database.vendor = request.param
        database.undoing += [f'DROP TABLE "{name}"' for name in ("t", "penstock_odbc_marks", "penstock_odbc_tables")]
        yield Target(database)


def test_changes_are_applied_and_bad_rows_fail_alone(penstock, target):
    target.run(ITEMS, *(f"""INSERT INTO "t" VALUES ({n}, 'old{n}', 5)""" for n in range(1, 5)))
    changes = [
        create(5, a="old1"),
        create(6, a="six", n=1.255),
        *(create(n, a=f"new{n}", n=1.25) for n in (2, 7)),
        change("update", 3, {"id": 3, "n": 6}, unknown=["a"]),
        change("update", 14, {"id": 14, "n": 7}, {"id": 4}, unknown=["a"]),
        change("delete", 1),
    ]
    deliver(penstock, target, changes, KEEP_GOING)
    assert target.all() == [(2, "new2", 1.25), (3, "old3", 6), (7, "new7", 1.25), (14, "old4", 7)]
    assert sorted(refused(penstock)) == [1, 2]


def test_a_created_table_holds_each_type_exactly_and_fits_on_the_next_run(penstock, target):
    wide, at = "9" * 40 + ".10", "2024-01-31T10:00:00.123456"
    columns = {
        "id": ("TEXT", "é😀", "é😀"),
        "flag": ("BOOLEAN", True, 1),
        "small": ("SMALLINT", -5, -5),
        "big": ("BIGINT", 2**63 - 1, 2**63 - 1),
        "real": ("REAL", 0.5, 0.5),
        "double": ("DOUBLE", 0.1, 0.1),
        "price": ("DECIMAL(18,2)", "1234567890123456.78", Decimal("1234567890123456.78")),
        "wide": ("DECIMAL(42,2)", wide, wide),
        "short": ("VARCHAR(2)", "😀😀", "😀😀"),
        "long": ("TEXT", "ü" * 9000, "ü" * 9000),
        "bytes": ("VARBINARY(3)", "abc", b"abc"),
        "blob": ("VARBINARY", "x" * 9000, b"x" * 9000),
        "day": ("DATE", "2024-01-31", (datetime.datetime if target.vendor == "oracle" else datetime.date)(2024, 1, 31)),
        "at": ("TIMESTAMP(6)", at, datetime.datetime.fromisoformat(at)),
        "clock": ("TIME(12)", "10:00:00.000000000001", "10:00:00.000000000001"),
        "zoned": ("TIMESTAMPTZ(6)", at + "-03:30", ...),
    }
    source = typed(**{name: type for name, (type, _, _) in columns.items()})
    penstock.pipeline(source, target.destination(table="t"))
    for row in ({"id": "é😀"}, {name: given for name, (_, given, _) in columns.items()}):
        write_rows(penstock, [dict.fromkeys(columns) | row])
        assert "ALTER TABLE" not in penstock.once().stderr
    del columns["zoned"]
    selected = ", ".join(f'"{name}"' for name in columns)
    with closing(target.database.connect()) as connection:
        connection.add_output_converter(CLOB, bytes.decode)
        connection.add_output_converter(BLOB, bytes)
        found = [tuple(row) for row in connection.execute(f'SELECT {selected} FROM "t"')]
    assert found == [tuple(held for _, _, held in columns.values())]
    utc = "2024-01-31 13:30:00.123456" + (" +00:00" if target.vendor in ("sqlserver", "oracle") else "")
    assert target.database.rows('SELECT COUNT(*) FROM "t" WHERE "zoned" = ?', utc) == [(1,)]


def test_a_table_follows_its_source_in_the_middle_of_a_transaction(penstock, shop, target):
    shop.run("CREATE TABLE t (id int PRIMARY KEY, a varchar(2), gone int); INSERT INTO t VALUES (1, 'x', 10)")
    penstock.pipeline(shop.source("t"), target.destination(drift="apply"))
    penstock.once()
    shop.run("""INSERT INTO t VALUES (2, 'y', 20);
        ALTER TABLE t DROP gone, ADD c int DEFAULT 5, ALTER a TYPE varchar(20);
        INSERT INTO t VALUES (3, 'zzzzzzzzzz', 6)""")
    penstock.once()
    assert target.all() == shop.rows("SELECT * FROM t ORDER BY id")


def test_one_of_several_equal_rows_is_removed_where_the_vendor_can(penstock, target):
    target.run('CREATE TABLE "t" ("a" VARCHAR(9), "n" INT)')
    row, other = {"a": "x", "n": None}, {"a": "y", "n": 1}
    deliver(penstock, target, [change("create", after=each) for each in (row, row, other)], KEEP_GOING)
    penstock.append("in.jsonl", change("delete", before=row) + change("delete", before=other))
    penstock.once()
    left = 2 if target.vendor == "plain" else 1
    assert (target.all(), len(refused(penstock))) == ([("x", None)] * left, left - 1)


@pytest.mark.parametrize("moment", ['INSERT INTO .*"t"', "^COMMIT"])
def test_a_lost_connection_loses_and_repeats_nothing(penstock, target, moment):
    server = target.database.stand_in
    write_rows(penstock, [{"id": 0}])
    penstock.pipeline(typed(key=None, id="INTEGER"), target.destination(table="t"))
    penstock.once()
    write_rows(penstock, ({"id": n} for n in range(1, 50)))

    def drop(session):
        if moment == "^COMMIT":
            session.commit()
        server.drop_connections()

    server.before_next("^UPDATE .*marks.* AND ", lambda session: server.before_next(moment, drop))
    assert "WRN" in penstock.once().stderr
    assert target.all() == [(n,) for n in range(50)]


@on("sqlserver")
def test_sql_server_keeps_identities_and_changes_no_value(penstock, target):
    target.run(
        "CREATE TABLE t (id INT IDENTITY(1,1) PRIMARY KEY, n INT, twice AS n * 2, "
        "a VARCHAR(9), b DATETIME, c SMALLDATETIME)"
    )
    bad = [create(1, a="Ω"), create(2, b="2024-01-31T10:00:00.001"), create(3, c="2024-01-31T10:00:30")]
    deliver(penstock, target, [*bad, create(70, n=1, twice=-1, b="2024-01-31T10:00:00.003")], KEEP_GOING)
    penstock.append("in.jsonl", create(70, n=4, twice=-1))
    penstock.once()
    assert (target.all(columns="id, twice"), sorted(refused(penstock))) == ([(70, 8)], [1, 2, 3])


@pytest.mark.parametrize(("target", "key"), [("oracle", ""), ("sqlserver", "a "), ("db2", "a ")], indirect=["target"])
def test_text_that_the_vendor_takes_for_another_fails_alone(penstock, target, key):
    write_rows(penstock, [{"id": "a", "n": 1}, {"id": key, "n": 2}])
    penstock.pipeline(typed(id="VARCHAR(9)", n="INTEGER"), target.destination(table="t"), dead_letters=KEEP_GOING)
    penstock.once()
    assert target.all() == [("a", 1)]
    assert "cannot hold" in refused(penstock)[2]


@on("oracle", "db2")
def test_a_table_with_folded_names_is_found(penstock, target):
    target.database.create("items", "id INT NOT NULL PRIMARY KEY, n INT, twice INT GENERATED ALWAYS AS (n * 2)")
    deliver(penstock, target, [create(1, table="items", n=2, twice=-1)])
    assert target.all("ITEMS") == [(1, 2, 4)]


@pytest.mark.parametrize(
    ("target", "column", "keys"),
    [
        ("sqlserver", "DATETIME", [f"2024-01-31T10:00:00.0{n}3" for n in range(3)]),
        ("sqlserver", "VARCHAR(3)", "abc"),
        ("oracle", "CHAR(3)", "abc"),
        ("oracle", "NCHAR(3)", "abc"),
    ],
    indirect=["target"],
)
def test_a_key_is_found_in_a_column_that_keeps_it_in_its_own_way(penstock, target, column, keys):
    target.run(f'CREATE TABLE "t" ("id" {column} NOT NULL PRIMARY KEY, "n" INT)')
    deliver(penstock, target, [create(key, n=n) for n, key in enumerate(keys)])
    penstock.append("in.jsonl", change("delete", keys[0]) + create(keys[1], n=5))
    penstock.once()
    assert target.all(columns='"n"') == [(2,), (5,)]


@on("sqlserver")
def test_sql_server_finds_a_row_with_no_key_by_its_large_values(penstock, target):
    target.run("CREATE TABLE t (n INT, a NVARCHAR(MAX), b NTEXT, c IMAGE, d XML)")
    rows = [{"n": n, "a": "ü" * 5000, "b": "x", "c": "y" * 9000, "d": "<a/>"} for n in range(4)]
    deliver(penstock, target, [change("create", after=row) for row in rows])
    penstock.append("in.jsonl", "".join(change("delete", before=row) for row in rows[1:]))
    penstock.once()
    assert target.all(columns="n") == [(0,)]


@on("sqlserver")
def test_sql_server_tells_rows_with_no_key_apart_by_their_last_blanks(penstock, target):
    target.run("CREATE TABLE t (a NVARCHAR(9))")
    deliver(penstock, target, [change("create", after={"a": text}) for text in ("x", "x ", "x  ")])
    penstock.append("in.jsonl", change("delete", before={"a": "x "}))
    penstock.once()
    assert sorted(target.all(columns="a")) == [("x",), ("x  ",)]


@on("sqlserver")
def test_sql_server_gets_no_parameter_as_ntext_or_image(penstock, target, monkeypatch):
    assert target.database.stand_in
    bound, convert = set(), protocol._parameter
    monkeypatch.setattr(protocol, "_parameter", lambda code, *rest: bound.add(int(code)) or convert(code, *rest))
    target.run("CREATE TABLE t (id INT PRIMARY KEY, a NVARCHAR(MAX), b VARBINARY(MAX))")
    deliver(penstock, target, [create(1, a="x" * 9000, b="x" * 9000)])
    assert pyodbc.SQL_VARBINARY in bound
    assert not bound & {pyodbc.SQL_WLONGVARCHAR, pyodbc.SQL_LONGVARBINARY}


@on("sqlserver")
def test_text_that_is_no_guid_fails_alone(penstock, target):
    target.run("CREATE TABLE t (id INT PRIMARY KEY, a UNIQUEIDENTIFIER)")
    guid = "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"
    deliver(penstock, target, [create(1, a="x"), create(2, a=guid + "0"), create(3, a=guid)], KEEP_GOING)
    assert (target.all(columns="id"), sorted(refused(penstock))) == ([(3,)], [1, 2])
    assert "too long" in refused(penstock)[2]


@on("oracle")
def test_an_oracle_whose_character_set_is_not_unicode_is_refused(penstock, target):
    target.database.stand_in.character_set = "WE8MSWIN1252"
    penstock.pipeline(typed(id="INTEGER", a="VARCHAR(9)"), target.destination(table="t"))
    write_rows(penstock, [{"id": 1, "a": "東京"}])
    assert "character set is WE8MSWIN1252" in penstock.once(expect=2).stderr
    target.database.stand_in.character_set = "AL32UTF8"
    penstock.once()
    assert target.all() == [(1, "東京")]


@on("oracle")
def test_oracle_gets_a_zoned_key_in_utc(penstock, target):
    penstock.pipeline(typed(id="TIMESTAMPTZ(6)", n="INTEGER"), target.destination(table="t"))
    for n, at in enumerate(["2024-01-31T12:00:00+02:00", "2024-01-31T10:00:00Z"]):
        write_rows(penstock, [{"id": at, "n": n}])
        penstock.once()
    assert target.all() == [(datetime.datetime(2024, 1, 31, 10), 1)]
