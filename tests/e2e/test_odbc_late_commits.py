"""With no `delay`, a row that commits after one with a higher offset is read, or the source refuses to start.

SQL Server, Db2 and Oracle are stand-ins, unless a real server is named.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from harness import wait_until
from odbc_databases import Postgres
from postgres_server import Database
from sqlserver_database import REAL, mssql
from stand_ins import StandIn
from stand_ins.db2 import Db2
from stand_ins.oracle import Oracle
from test_odbc_polling import OUT, by, either_way, ids, wait_for_ids
from test_postgres_slot import standby_of
from vendor_databases import VendorDatabase

__all__ = ["mssql"]
pytest_plugins = ["odbc_databases"]

TABLE = "CREATE TABLE t (id INT NOT NULL PRIMARY KEY, at INT NOT NULL)"
WAYS = {
    "key": {"tables": "t"},
    "column": {"tables": "t", "offsetColumn": "at"},
    "query": {"query": "SELECT * FROM t WHERE at > ${OFFSET} ORDER BY at", "offsetColumn": "at"},
}
VIEW = {"view": {"tables": "v", "offsetColumn": "at"}}


@pytest.fixture
def sqlserver(mssql):
    if REAL:
        mssql.run("ALTER DATABASE CURRENT SET READ_COMMITTED_SNAPSHOT ON")
    return VendorDatabase(f"Database={mssql.name};{mssql.server_string}", None if REAL else mssql.stand_in)


@pytest.fixture
def db2():
    with VendorDatabase.opened("PENSTOCK_TEST_DB2", Db2) as database:
        database.undoing.append("DROP TABLE t")
        yield database


@pytest.fixture
def oracle_server():
    with VendorDatabase.opened("PENSTOCK_TEST_ORACLE", Oracle) as database:
        database.undoing.append("DROP TABLE t")
        yield database


def start_waiting(penstock, database, ways):
    """Starts a source for each way, and returns once all of them say that they wait."""
    penstock.pipeline(*(database.source(name, interval="20ms", **way) for name, way in ways.items()), OUT)
    running = penstock.start()
    wait_until(lambda: running.stderr.count("waits for an open transaction") == len(ways), lambda: running.stderr)
    assert offsets(penstock) == []
    return running


def offsets(penstock):
    rows = [record["payload"]["after"] for record in penstock.records("out.jsonl")]
    return sorted(int(value) for row in rows for name, value in row.items() if name.lower() == "at")


def wait_for_offsets(penstock, running, expected):
    wait_until(lambda: len(offsets(penstock)) >= len(expected), lambda: running.stderr)
    assert offsets(penstock) == sorted(expected)


@pytest.mark.parametrize("server", ["odbc_postgres", "odbc_mariadb", "sqlserver", "db2", "oracle_server"])
def test_a_poll_waits_for_the_rows_below_its_ceiling_and_no_others(penstock, request, server):
    database, ways = request.getfixturevalue(server), WAYS
    database.run(TABLE)
    if server.startswith("odbc"):
        database.run("CREATE VIEW v AS SELECT * FROM t")
        ways = WAYS | VIEW
    late, undone, later = (database.connect(autocommit=False) for _ in range(3))
    with closing(late), closing(undone), closing(later):
        undone.execute("INSERT INTO t VALUES (99, 99)")
        late.execute("INSERT INTO t VALUES (100, 100)")
        database.run("INSERT INTO t VALUES (101, 101)")
        running = start_waiting(penstock, database, ways)
        later.execute("INSERT INTO t VALUES (102, 102)")
        database.run("INSERT INTO t VALUES (103, 103)")
        undone.rollback()
        late.commit()
        wait_for_offsets(penstock, running, [100, 101] * len(ways))
        later.commit()
        wait_for_offsets(penstock, running, [100, 101, 102, 103] * len(ways))


def test_an_open_update_is_waited_for_though_it_adds_no_row(penstock, odbc_mariadb):
    odbc_mariadb.run(TABLE, "CREATE INDEX i ON t (at)", "INSERT INTO t VALUES (1, 1), (2, 3)")
    with closing(odbc_mariadb.connect(autocommit=False)) as late:
        late.execute("UPDATE t SET at = 2 WHERE id = 1")
        running = start_waiting(penstock, odbc_mariadb, {name: WAYS[name] for name in ("column", "query")})
        late.commit()
    wait_for_offsets(penstock, running, [2, 3] * 2)


@pytest.mark.parametrize("kind", [pytest.param(kind, marks=pytest.mark.full) for kind in ("timestamp(6)", "float")])
def test_the_least_step_of_an_offset_is_waited_for(penstock, odbc_mariadb, kind):
    steps = ("1.1", "1.1000001", "2") if kind == "float" else [f"'2024-01-02 03:04:05.00000{n}'" for n in (1, 2, 3)]
    odbc_mariadb.run(
        f"CREATE TABLE t (id int PRIMARY KEY, at {kind} NOT NULL)",
        f"INSERT INTO t VALUES (1, {steps[0]}), (2, {steps[2]})",
    )
    with closing(odbc_mariadb.connect(autocommit=False)) as late:
        late.execute(f"UPDATE t SET at = {steps[1]} WHERE id = 1")
        running = start_waiting(penstock, odbc_mariadb, {name: WAYS[name] for name in ("column", "query")})
        late.commit()
    wait_for_ids(penstock, running, [1, 1, 2, 2])


def test_a_table_that_changes_during_every_look_is_still_read(penstock, sqlserver):
    sqlserver.run(TABLE)
    sqlserver.insert("t", ((number, number) for number in range(50)))
    untouched = list(range(50))

    def update_a_row(session):
        session.execute("UPDATE t SET at = at + 100 WHERE id = ?", [untouched.pop()])

    sqlserver.stand_in.before_next("LEVEL READ COMMITTED", update_a_row, times=50)
    penstock.pipeline(sqlserver.source(**WAYS["column"]), OUT)
    penstock.once()
    assert ids(penstock) == untouched == list(range(48))


def test_a_dirty_read_that_loses_its_place_is_tried_again(penstock, sqlserver):
    sqlserver.run(TABLE, "INSERT INTO t VALUES (1, 1)")
    failed = sqlserver.stand_in.fail_next("42000", 601, "Could not continue scan with NOLOCK", matching="<= ")
    penstock.pipeline(sqlserver.source(tables="t"), OUT)
    penstock.once()
    assert failed.is_set() and ids(penstock) == [1]


def test_sqlite_lets_no_row_overtake_another(penstock, odbc_sqlite):
    odbc_sqlite.run(TABLE, "INSERT INTO t VALUES (1, 1)")
    penstock.pipeline(odbc_sqlite.source(tables="t"), OUT)
    with closing(odbc_sqlite.connect(autocommit=False)) as late:
        late.execute("INSERT INTO t VALUES (2, 2)")
        with closing(sqlite3.connect(odbc_sqlite.path, timeout=0)) as other, pytest.raises(sqlite3.OperationalError):
            other.execute("INSERT INTO t VALUES (3, 3)")
        penstock.once()
        late.commit()
    penstock.once()
    assert ids(penstock) == [1, 2]


@either_way
def test_a_delay_of_zero_waits_for_nothing(penstock, odbc_mariadb, way):
    odbc_mariadb.run(TABLE, "INSERT INTO t VALUES (2, 2)")
    penstock.pipeline(odbc_mariadb.source(**by("id", way, delay=0)), OUT)
    with closing(odbc_mariadb.connect(autocommit=False)) as late:
        late.execute("INSERT INTO t VALUES (1, 1)")
        wait_for_ids(penstock, penstock.start(), [2])


def assert_needs_a_delay(penstock, database, reason, **settings):
    """The table must have one row."""
    penstock.pipeline(database.source(**settings), OUT)
    for said in (penstock.once(expect=2).stderr, penstock("doctor", "pipeline.yaml", expect=1).stdout):
        assert reason in said and "`delay: 0`" in said
    assert penstock.records("out.jsonl") == []
    penstock.pipeline(database.source(**settings, delay=0), OUT)
    penstock.once()
    assert len(penstock.records("out.jsonl")) == 1


@pytest.mark.parametrize("way", ["key", "query"])
def test_an_unknown_driver_needs_a_delay(penstock, way):
    with StandIn() as server:
        database = VendorDatabase(server.connection_string)
        database.run(TABLE, "INSERT INTO t VALUES (1, 1)")
        assert_needs_a_delay(penstock, database, "cannot be seen in Stand-in", **WAYS[way])


@pytest.mark.parametrize(
    ("server", "lever", "value", "reason"),
    [
        ("oracle_server", "revoked", {"SELECT_CATALOG_ROLE"}, "GV_$TRANSACTION"),
        ("oracle_server", "role", "PHYSICAL STANDBY", "read the primary"),
        ("sqlserver", "updateability", "READ_ONLY", "read the primary"),
    ],
)
def test_a_server_that_hides_its_writers_needs_a_delay(penstock, request, server, lever, value, reason):
    database = request.getfixturevalue(server)
    database.run(TABLE, "INSERT INTO t VALUES (1, 1)")
    setattr(database.stand_in, lever, value)
    assert_needs_a_delay(penstock, database, reason, tables="t")


def test_a_read_only_mariadb_needs_a_delay(penstock, odbc_mariadb):
    odbc_mariadb.run(TABLE, "INSERT INTO t VALUES (1, 1)", "SET GLOBAL read_only = ON")
    try:
        assert_needs_a_delay(penstock, odbc_mariadb, "read the primary", tables="t")
    finally:
        odbc_mariadb.run("SET GLOBAL read_only = OFF")


def test_a_postgres_standby_needs_a_delay(penstock, new_server):
    database = new_server().new_database()
    database.run(f"{TABLE}; INSERT INTO t VALUES (1, 1)")
    port = standby_of(new_server, database.server).port
    connection = f"Driver={{PostgreSQL Unicode}};Server=127.0.0.1;Port={port};UID=postgres;Database={database.name}"
    assert_needs_a_delay(penstock, VendorDatabase(connection), "read the primary", tables="t")


def test_a_postgres_standby_shows_a_commit_between_an_open_transaction_and_a_later_one(penstock, new_server):
    primary = new_server(autovacuum="off").new_database()
    primary.run(f"{TABLE}; INSERT INTO t VALUES (1, 1)")
    standby = standby_of(new_server, primary.server, log_statement="all")
    penstock.pipeline(Postgres(Database(standby, primary.name)).source(tables="t", interval="20ms", delay=0), OUT)
    running = penstock.start()
    with primary.connect(autocommit=False) as oldest, primary.connect(autocommit=False) as middle:
        oldest.execute("SELECT txid_current()")
        middle.execute("INSERT INTO t VALUES (3, 3)")
        primary.run("INSERT INTO t VALUES (2, 2)")
        wait_for_ids(penstock, running, [1, 2])
        log = Path(standby.folder) / "log"
        wait_until(lambda: log.read_text().rpartition('"public"."t"')[2].count("txid_current_snapshot") >= 10)
        middle.commit()
        wait_for_ids(penstock, running, [1, 2, 3])


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"tables": "kept", "offsetColumn": "id"}, "written elsewhere"),
        (by("code", "query", "a"), "an offset that is text"),
        (by("id", "query", query="(TABLE t EXCEPT SELECT ${OFFSET}, '')", validateQuery=False), "no SELECT"),
    ],
)
def test_what_cannot_be_watched_needs_a_delay(penstock, odbc_postgres, settings, reason):
    odbc_postgres.run(
        "CREATE TABLE t (id int, code text); INSERT INTO t VALUES (1, 'b'); CREATE MATERIALIZED VIEW kept AS TABLE t"
    )
    assert_needs_a_delay(penstock, odbc_postgres, reason, **settings)


@either_way
def test_rows_that_share_the_last_second_of_a_clock_are_all_read(penstock, odbc_database, way):
    """Keys fall, so a row that is written in the second of one already read sorts before it."""
    time_type = "timestamp(0)" if odbc_database.vendor == "postgresql" else "datetime"
    odbc_database.run(f"CREATE TABLE t (id INT NOT NULL PRIMARY KEY, at {time_type} NOT NULL)")
    penstock.pipeline(odbc_database.source(**by("at", way, initial="2000-01-01 00:00:00")), OUT)
    running = penstock.start()
    written = []

    def write():
        written.append(-len(written))
        odbc_database.run(f"INSERT INTO t VALUES ({written[-1]}, CURRENT_TIMESTAMP)")
        return len(ids(penstock)) > 0

    wait_until(write, lambda: running.stderr)
    write()
    wait_until(lambda: sorted(ids(penstock)) == sorted(written), lambda: (ids(penstock), running.stderr))
