"""What the `odbc` source reads, and from where it goes on."""

import json
import re
import socket
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from editor_client import Draft, target
from harness import dead_letters_to, destination, wait_until
from kept_samples import run_until
from odbc_databases import Postgres
from proxy import Proxy
from source_suite import QUICK_RETRIES, slowly

pytest_plugins = ["odbc_databases"]

OUT = destination("out.jsonl")
either_way = pytest.mark.parametrize("way", ["table", "query"])


def by(column, way, initial="0", **settings):
    """Settings that read `t` by one column."""
    if way == "table":
        return {"tables": "t", "offsetColumn": column, "interval": "20ms"} | settings
    query = f"SELECT * FROM t WHERE {column} > '${{OFFSET}}' ORDER BY {column}"
    return {"query": query, "offsetColumn": column, "initialOffset": initial, "interval": "20ms"} | settings


def time_type(database):
    return "timestamp(6)" if database.vendor == "postgresql" else "datetime(6)"


def ids(penstock, table=None):
    records = [
        each for each in penstock.records("out.jsonl") if table in (None, each["metadata"]["opencdc.collection"])
    ]
    return [record["payload"]["after"]["id"] for record in records]


def wait_for_ids(penstock, running, expected, table=None):
    wait_until(lambda: len(ids(penstock, table)) >= len(expected) or running.process.poll() is not None)
    assert sorted(ids(penstock, table)) == list(expected), running.stderr


@either_way
@pytest.mark.parametrize("server", ["odbc_postgres", pytest.param("odbc_mariadb", marks=pytest.mark.full)])
def test_o1_a_delay_catches_a_lower_id_that_commits_late(penstock, request, server, way):
    database = request.getfixturevalue(server)
    database.run("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (99)")
    penstock.pipeline(database.source(**by("id", way, delay="1s")), OUT)
    with closing(database.connect(autocommit=False)) as late:
        running = penstock.start()
        running.wait_for_log("running")
        late.execute("INSERT INTO t VALUES (100)")
        wait_until(lambda: ids(penstock) == [99] or running.process.poll() is not None)
        database.run("INSERT INTO t VALUES (101)")
        # Many polls could see 101 in this time, which is less than the delay.
        with pytest.raises(subprocess.TimeoutExpired):
            running.process.wait(0.3)
        assert ids(penstock) == [99]
        late.commit()
    wait_for_ids(penstock, running, [99, 100, 101])


@pytest.mark.parametrize("written", ["t", "part"])
def test_o1_a_postgres_table_waits_for_its_open_writers_by_default(penstock, odbc_postgres, written):
    odbc_postgres.run(
        "CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id)",
        "CREATE TABLE part PARTITION OF t DEFAULT",
        "CREATE TABLE other (id int)",
    )
    penstock.pipeline(odbc_postgres.source(**by("id", "table")), OUT)
    late, later, unrelated = (odbc_postgres.connect(autocommit=False) for _ in range(3))
    with closing(late), closing(later), closing(unrelated):
        unrelated.execute("INSERT INTO other VALUES (1)")
        late.execute(f"INSERT INTO {written} VALUES (100)")
        odbc_postgres.run("INSERT INTO t VALUES (101)")
        running = penstock.start()
        running.wait_for_log("waits for an open transaction")
        assert ids(penstock) == []
        later.execute("INSERT INTO t VALUES (102)")
        odbc_postgres.run("INSERT INTO t VALUES (103)")
        late.commit()
        wait_for_ids(penstock, running, [100, 101])
        later.commit()
        wait_for_ids(penstock, running, [100, 101, 102, 103])


@pytest.mark.parametrize("way", ["table", "indexed table", "keyless table", "query"])
def test_o2_rows_that_tie_survive_a_stop_in_their_midst(penstock, odbc_database, way):
    key = "" if "keyless" in way else "PRIMARY KEY"
    odbc_database.run(f"CREATE TABLE t (id int {key}, at {time_type(odbc_database)})")
    if "indexed" in way:
        odbc_database.run("CREATE INDEX i ON t (at)")
    odbc_database.insert("t", ((number, "2024-01-02 03:04:05") for number in range(200)))
    source = odbc_database.source(**by("at", way.split()[-1], "2000-01-01"))
    penstock.pipeline(source, slowly(100))
    running = penstock.start()
    wait_until(lambda: len(ids(penstock)) >= 2, lambda: running.stderr)
    running.stop()
    assert len(ids(penstock)) < 200
    penstock.pipeline(source, OUT)
    penstock.once()
    penstock.once()
    assert sorted(ids(penstock)) == list(range(200))


OFFSETS = {
    "postgresql": [
        ("timestamp", "'2024-01-02 03:04:05.123456'", "'2024-01-02 03:04:05.123457'"),
        ("timestamptz", "'2024-10-27 02:30:00.000001+02'", "'2024-10-27 02:10:00+01'"),
        ("date", "'0044-03-15 BC'", "'0043-03-15 BC'"),
        ("numeric", "1.00000000000000000000000000000001", "1.00000000000000000000000000000002"),
        ("real", "1.1", "1.1000001"),
        ("float8", "0.30000000000000004", "0.3000000000000001"),
        ("bytea", r"'\x0100'", r"'\x0101'"),
        ("uuid", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a12'"),
    ],
    "mariadb": [
        ("datetime(6)", "'2024-01-02 03:04:05.123456'", "'2024-01-02 03:04:05.123457'"),
        ("timestamp(6) NULL", "'2024-01-02 03:04:05.123456'", "'2024-01-02 03:04:05.123457'"),
        ("bigint unsigned", "18446744073709551614", "18446744073709551615"),
        ("decimal(40,32)", "1.00000000000000000000000000000001", "1.00000000000000000000000000000002"),
        ("float", "1.1", "1.1000001"),
        ("varbinary(2)", "x'0100'", "x'0101'"),
        ("bit(16)", "256", "257"),
        ("enum('z','a')", "'z'", "'a'"),
    ],
    "sqlite": [
        ("datetime", "'2024-01-02T03:04:05.120'", "'2024-01-02T03:04:05.121'"),
        ("real", "0.30000000000000004", "0.3000000000000001"),
        ("int", "9223372036854775806", "9223372036854775807"),
        ("blob", "x'0100'", "x'0101'"),
        ("", "9", "'1'"),
    ],
}


def test_o3_an_offset_of_any_type_is_saved_in_full(penstock, odbc_database):
    cases = dict(enumerate(OFFSETS[odbc_database.vendor]))
    odbc_database.run(*(f"CREATE TABLE t{n} (id int PRIMARY KEY, at {kind})" for n, (kind, _, _) in cases.items()))
    penstock.pipeline(odbc_database.source(tables="*", offsetColumn="at", threads=3), OUT)
    # The later row has the lower key, so the key cannot make up for a rounded offset.
    for number, place in ((2, 1), (1, 2)):
        odbc_database.run(*(f"INSERT INTO t{n} VALUES ({number}, {case[place]})" for n, case in cases.items()))
        penstock.once()
        penstock.once()
    assert [(cases[n][0], ids(penstock, f"t{n}")) for n in cases if ids(penstock, f"t{n}") != [2, 1]] == []


@pytest.mark.parametrize("sign", [">", ">="])
def test_o3_a_query_does_not_send_its_last_row_again(penstock, odbc_database, sign):
    odbc_database.run(f"CREATE TABLE t (id int, at {time_type(odbc_database)})")
    query = f"SELECT * FROM t -- why?\n WHERE at {sign} '${{offset}}' ORDER BY at;"
    penstock.pipeline(odbc_database.source(query=query, offsetColumn="at", initialOffset="2000-01-01"), OUT)
    for number in (6, 7):
        odbc_database.run(f"INSERT INTO t VALUES ({number}, '2024-01-02 03:04:05.12345{number}')")
        penstock.once(env={"OFFSET": "1", "offset": "1"})
        penstock.once()
    assert ids(penstock) == [6, 7]


@either_way
def test_o4_bounds_use_the_clock_of_the_column(penstock, odbc_postgres, way):
    odbc_postgres.run(
        f"ALTER DATABASE {odbc_postgres.native.name} SET TimeZone = 'Europe/Istanbul'",
        "CREATE TABLE t (id int PRIMARY KEY, at timestamp DEFAULT localtimestamp)",
    )
    penstock.pipeline(odbc_postgres.source(**by("at", way, "2000-01-01", delay="1ms")), OUT)
    for number in (1, 2):
        odbc_postgres.run(f"INSERT INTO t VALUES ({number})")
        penstock.once(env={"TZ": "America/Lima"})
    assert ids(penstock) == [1, 2]


@either_way
def test_o4_null_offsets_are_reported(penstock, odbc_database, way):
    odbc_database.run("CREATE TABLE t (id int PRIMARY KEY, at int)", "INSERT INTO t VALUES (1, 5), (2, NULL)")
    settings = by("at", way)
    if way == "query":
        settings["query"] = "SELECT * FROM t WHERE at > ${OFFSET} OR at IS NULL ORDER BY at"
    penstock.pipeline(odbc_database.source(**settings), OUT)
    assert 'NULL in the offset column "at"' in penstock.once(expect=1).stderr
    penstock.pipeline(odbc_database.source(**settings, onNullOffset="skip"), OUT)
    assert "are skipped" in penstock.once().stderr
    penstock.once()
    assert ids(penstock) == [1]


def test_a_zero_date_as_offset_is_one_dead_letter(penstock, odbc_mariadb):
    odbc_mariadb.run(
        "CREATE TABLE t (id int PRIMARY KEY, at datetime NOT NULL)", "INSERT INTO t VALUES (1, '0000-00-00')"
    )
    penstock.pipeline(odbc_mariadb.source(**by("at", "table")), OUT, dead_letters=dead_letters_to("dead.jsonl"))
    penstock.once()
    odbc_mariadb.run("INSERT INTO t VALUES (2, '2024-01-01')")
    penstock.once()
    assert (len(penstock.lines("dead.jsonl")), ids(penstock)) == (1, [2])


def test_tables_have_composite_offsets_and_settings_of_their_own(penstock, odbc_database):
    odbc_database.run(
        "CREATE TABLE a_pairs (x int, id int, PRIMARY KEY (x, id))",
        "CREATE TABLE a_own (id int PRIMARY KEY, at int NOT NULL)",
        "INSERT INTO a_own VALUES (1, 9), (2, 8), (3, 7), (4, 6)",
        *(f"CREATE TABLE {name} (id int)" for name in ("a_old", "axpairs")),
    )
    odbc_database.insert("a_pairs", ((-number // 100, number) for number in range(1, 301)))
    own = {"a_own": {"offsetColumn": "at", "initialOffset": 6, "where": "id = 1 OR id > 2"}}
    own["a_pairs"] = {"initialOffset": [-3, 250]}
    penstock.pipeline(odbc_database.source(tables="a_%", excludeTables="*old", table=own, threads=2), OUT)
    penstock.once()
    assert ids(penstock, "a_own") == [3, 1]
    assert ids(penstock, "a_pairs") == [*range(251, 301), *range(101, 201), *range(1, 101)]
    assert len(ids(penstock)) == 252


def test_a_key_is_its_own_table_s_and_keeps_its_order(penstock, odbc_database):
    covering = "INCLUDE (c)" if odbc_database.vendor == "postgresql" else ""
    odbc_database.run(
        f"CREATE TABLE t_1 (a int, b int, c int, PRIMARY KEY (b, a) {covering})",
        "CREATE TABLE tx1 (d int, e int, f int, g int PRIMARY KEY)",
        "INSERT INTO t_1 VALUES (1, 2, 3)",
    )
    penstock.pipeline(odbc_database.source(tables="t_1"), OUT)
    assert "is read by b, a, from" in penstock("doctor", "pipeline.yaml").stdout


def test_threads_read_tables_side_by_side(penstock, odbc_postgres):
    odbc_postgres.run(*(f"CREATE TABLE {name} (id int PRIMARY KEY); INSERT INTO {name} VALUES (1)" for name in "ab"))
    waits = {"a": {"where": "pg_advisory_xact_lock_shared(7) IS NOT NULL"}}
    penstock.pipeline(odbc_postgres.source(tables="a,b", table=waits, threads=2), OUT)
    with odbc_postgres.native.connect() as holder:
        holder.execute("SELECT pg_advisory_lock(7)")
        running = penstock.start()
        wait_for_ids(penstock, running, [1], "b")
        running.stop()  # This cancels the statement that still waits.
    assert ids(penstock, "a") == []


def test_tables_may_come_change_and_go(penstock, odbc_database):
    odbc_database.run("CREATE TABLE t1 (id int PRIMARY KEY)", "INSERT INTO t1 VALUES (1)")
    penstock.pipeline(odbc_database.source(tables="t*", interval="20ms"), OUT)
    running = penstock.start(*QUICK_RETRIES)
    wait_for_ids(penstock, running, [1])
    odbc_database.run("CREATE TABLE t2 (id int PRIMARY KEY)", "INSERT INTO t2 VALUES (2)", "DROP TABLE t1")
    wait_for_ids(penstock, running, [1, 2])
    odbc_database.run("ALTER TABLE t2 ADD more int", "INSERT INTO t2 VALUES (3, 7)")
    wait_for_ids(penstock, running, [1, 2, 3])
    running.stop()
    assert penstock.records("out.jsonl")[-1]["payload"]["after"] == {"id": 3, "more": 7}


def test_a_table_is_not_polled_until_something_commits(penstock, new_server):
    server = new_server(autovacuum="off", log_statement="all")
    database = Postgres(server.new_database())
    database.run("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    penstock.pipeline(database.source(tables="t", interval="20ms"), OUT)
    running = penstock.start()
    wait_for_ids(penstock, running, [1])
    log = Path(server.folder) / "log"
    wait_until(lambda: log.read_text().rpartition('"public"."t"')[2].count("txid_current_snapshot") >= 10)
    database.run("INSERT INTO t VALUES (2)")
    wait_for_ids(penstock, running, [1, 2])


@pytest.mark.parametrize("by_policy", [False, True], ids=["where", "policy"])
def test_a_row_that_only_the_clock_brings_in_is_read(penstock, odbc_postgres, by_policy):
    is_due = "due < clock_timestamp()"
    odbc_postgres.run("CREATE TABLE t (id int PRIMARY KEY, due timestamptz)", "INSERT INTO t VALUES (1, now())")
    source = odbc_postgres.source(tables="t", interval="20ms", **({} if by_policy else {"table.t.where": is_due}))
    if by_policy:
        odbc_postgres.run("ALTER TABLE t ENABLE ROW LEVEL SECURITY", f"CREATE POLICY p ON t USING ({is_due})")
        source["settings"]["connection"] += ";ConnSettings=SET ROLE pg_read_all_data"
    penstock.pipeline(source, OUT)
    running = penstock.start()
    wait_for_ids(penstock, running, [1])
    odbc_postgres.run("INSERT INTO t VALUES (2, now() + '500 ms')")
    wait_for_ids(penstock, running, [1, 2])


def test_pages_of_a_table_with_a_key_of_two_parts_are_found_by_its_index(penstock, odbc_postgres):
    odbc_postgres.run(
        "CREATE TABLE t (tenant int, id int, a text, PRIMARY KEY (tenant, id)) WITH (autovacuum_enabled = off)",
        "INSERT INTO t SELECT n / 50000, n, '' FROM generate_series(0, 99999) n",
    )
    penstock.pipeline(odbc_postgres.source(tables="t"), destination("out.jsonl", format="json"))
    penstock.once()
    assert [row["id"] for row in penstock.records("out.jsonl")] == list(range(100_000))
    rows_read = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 't'"
    wait_until(lambda: odbc_postgres.value(rows_read) >= 100_000)
    assert odbc_postgres.value(rows_read) < 300_000


def test_a_partition_is_not_read_beside_its_table(penstock, odbc_postgres):
    odbc_postgres.run(
        "CREATE TABLE t (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE part PARTITION OF t DEFAULT",
        "INSERT INTO t VALUES (1)",
    )
    penstock.pipeline(odbc_postgres.source(tables="*"), OUT)
    penstock.once()
    assert ids(penstock) == ids(penstock, "t") == [1]


def test_rows_that_inherit_a_key_s_value_are_all_read(penstock, odbc_postgres):
    odbc_postgres.run(
        "CREATE SCHEMA cdc; CREATE TABLE cdc.t (id int PRIMARY KEY); CREATE TABLE heir () INHERITS (cdc.t)",
        "INSERT INTO cdc.t SELECT generate_series(0, 40); INSERT INTO heir SELECT generate_series(1, 40)",
    )
    penstock.pipeline(odbc_postgres.source(tables="cdc.t"), OUT)
    penstock.once()
    penstock.once()
    assert ids(penstock) == sorted([*range(41), *range(1, 41)])


def test_an_offset_of_long_text_is_sorted_by_all_of_it(penstock, odbc_mariadb):
    odbc_mariadb.run(
        "CREATE TABLE t (id int PRIMARY KEY, at text NOT NULL, KEY (at(10)))",
        "INSERT INTO t SELECT seq, concat(repeat('x', 1500), md5(seq)) FROM seq_1_to_50",
    )
    penstock.pipeline(odbc_mariadb.source(**by("at", "table")), OUT)
    penstock.once()
    assert sorted(ids(penstock)) == list(range(1, 51))


def test_sql_may_have_comments_and_limits_that_skip_nothing(penstock, odbc_database):
    odbc_database.run("CREATE TABLE t (id int PRIMARY KEY, at int)", "INSERT INTO t VALUES (1, 1), (2, 2)")
    query = (
        "SELECT id, (SELECT at FROM t LIMIT 1) AS one /* it's ok? */ FROM t WHERE id > ${OFFSET} ORDER BY id, at DESC"
    )
    for settings in (
        {"query": query, "offsetColumn": "id"},
        by("at", "table", table={"t": {"where": "id > 1 -- why"}}),
    ):
        penstock.pipeline(odbc_database.source(**settings), OUT)
        penstock.once()
    assert ids(penstock) == [1, 2, 2]


def test_two_columns_of_one_name_are_refused(penstock, odbc_postgres, odbc_mariadb):
    for database in (odbc_postgres, odbc_mariadb):
        database.run("CREATE TABLE t (id int)")
        penstock.pipeline(database.source(query="SELECT * FROM t a, t b", incremental=False), OUT)
        assert "give one of them an alias" in penstock.once(expect=2).stderr


def test_a_value_that_the_server_refuses_is_not_logged(penstock, odbc_postgres, odbc_mariadb):
    query = "SELECT CAST(name AS integer) AS n FROM t"
    for database, code in ((odbc_postgres, 1), (odbc_mariadb, 0)):
        database.run("CREATE TABLE t (name text)", "INSERT INTO t VALUES ('hunter22')")
        penstock.pipeline(database.source(query=query, incremental=False), OUT)
        stderr = penstock.once(expect=code).stderr
        assert "SQLSTATE 22" in stderr and "hunter22" not in stderr
        assert "hunter22" not in penstock("doctor", "pipeline.yaml", expect=code).stdout


def test_a_keyless_table_is_refused_or_copied_once(penstock, odbc_database, copy):
    odbc_database.run("CREATE TABLE t (id int)")
    odbc_database.insert("t", ((number // 2,) for number in range(200)))
    penstock.pipeline(odbc_database.source(tables="t"), copy.destination())
    assert "keyless: copy" in penstock.once(expect=2).stderr

    source = odbc_database.source(tables="t", keyless="copy")
    penstock.pipeline(source, copy.destination(**{"sdk.rate.perSecond": 100, "sdk.rate.burst": 10}))
    running = penstock.start()
    wait_until(lambda: copy.dump("t"), lambda: running.stderr)
    running.kill()
    assert len(copy.dump("t")) < 200
    penstock.pipeline(source, copy.destination())
    penstock.once()
    odbc_database.run("INSERT INTO t VALUES (1000)")
    penstock.once()
    assert copy.rows("SELECT id FROM t ORDER BY id") == [(number // 2,) for number in range(200)]


def test_a_keyless_copy_sends_no_row_before_a_position_is_saved(penstock, odbc_database):
    odbc_database.run(
        "CREATE TABLE t (id int)", "CREATE TABLE earlier (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)"
    )
    penstock.pipeline(odbc_database.source(tables="earlier"), destination("-"))
    penstock.once()
    penstock.pipeline(odbc_database.source(tables="t", keyless="copy"), destination("-"))
    assert run_until(penstock).stdout == ""
    penstock.query_state("DROP TRIGGER crash")
    assert [json.loads(line)["payload"]["after"] for line in penstock.once().stdout.splitlines()] == [{"id": 1}]


@either_way
def test_keyed_rows_upsert_and_an_empty_table_is_created(penstock, odbc_database, copy, way):
    odbc_database.run("CREATE TABLE t (id int PRIMARY KEY, at int NOT NULL, cost decimal(5,2))")
    key = {"keyColumns": "id"} if way == "query" else {}
    penstock.pipeline(odbc_database.source(**by("at", way, **key)), copy.destination())
    penstock.once()
    assert copy.types("t")["cost"] == "numeric(5,2)"
    odbc_database.run("INSERT INTO t VALUES (1, 1, 1.5), (2, 2, 2.5)")
    penstock.once()
    odbc_database.run("UPDATE t SET at = 3, cost = 9 WHERE id = 1")
    penstock.once()
    assert copy.dump("t") == ["(1,3,9.00)", "(2,2,2.50)"]


@pytest.mark.parametrize("what", [{"tables": "t"}, {"query": "SELECT * FROM t WHERE id > ${OFFSET}"}])
def test_full_mode_reads_everything_at_each_poll(penstock, odbc_sqlite, what):
    odbc_sqlite.run("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)")
    penstock.pipeline(odbc_sqlite.source(**what, incremental=False, interval="10ms"), OUT)
    running = penstock.start()
    wait_until(lambda: len(ids(penstock)) >= 6, lambda: running.stderr)
    assert ids(penstock)[:6] == [1, 2] * 3


@either_way
def test_a_bookmark_that_no_longer_fits_is_not_used(penstock, odbc_sqlite, way):
    odbc_sqlite.run("CREATE TABLE t (id int PRIMARY KEY, at int)", "INSERT INTO t VALUES (50, 1)")
    settings = by("id", way)
    for each in (settings, {name: value.replace(" ", "\n ") for name, value in settings.items()}):
        penstock.pipeline(odbc_sqlite.source(**each), OUT)
        penstock.once()
    assert ids(penstock) == [50]
    penstock.pipeline(odbc_sqlite.source(**by("at", way)), OUT)
    assert "no longer fits its saved offset" in penstock.once().stderr
    assert ids(penstock) == [50, 50]


def test_a_query_is_read_once_whether_or_not_mariadb_can_spool_it(penstock, odbc_mariadb):
    odbc_mariadb.run("CREATE TABLE t (id int)")
    odbc_mariadb.insert("t", ((number,) for number in range(100)))
    connection = odbc_mariadb.connection + ";InitStmt=SET auto_increment_increment = 3"
    penstock.pipeline(odbc_mariadb.source(query="SELECT * FROM t", incremental=False, connection=connection), OUT)
    assert "holds a whole result" not in penstock.once().stderr
    penstock.pipeline(odbc_mariadb.source(query="SELECT id, 'x' AS penstock_row FROM t", incremental=False), OUT)
    assert "holds a whole result" in penstock.once().stderr
    assert ids(penstock) == list(range(100)) * 2


def test_a_query_whose_rows_are_out_of_order_is_stopped(penstock, odbc_database):
    odbc_database.run("CREATE TABLE t (id int)", "INSERT INTO t VALUES (1), (2)")
    query = "SELECT * FROM t WHERE id > ${OFFSET} ORDER BY id DESC"
    penstock.pipeline(odbc_database.source(query=query, offsetColumn="id", validateQuery=False), OUT)
    assert 'do not come in the order of "id"' in penstock.once(expect=2).stderr


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "give `tables` or `query`"),
        ({"query": "SELECT 1", "tables": "t", "incremental": False}, "cannot go with `tables`"),
        ({"query": "SELECT * FROM t"}, "has no ${OFFSET}"),
        ({"query": "SELECT * FROM t WHERE id > ${OFFSET}"}, "needs one `offsetColumn`"),
        ({"query": "SELECT * FROM t WHERE id > ${OFFSET}", "offsetColumn": "id"}, "after ORDER BY"),
        *(
            ({"query": query.replace("?", "${OFFSET}"), "offsetColumn": "id"}, message)
            for query, message in (
                ("SELECT * FROM t WHERE id > ? ORDER BY id DESC", "ascending"),
                ("SELECT * FROM t WHERE id > ? ORDER BY name, id", "first after ORDER BY"),
                ("SELECT * FROM t WHERE id > ? ORDER BY id LIMIT 5", "limits its rows"),
                ("SELECT TOP (5) * FROM t WHERE (id > ?) ORDER BY id", "limits its rows"),
                ("SELECT * FROM (SELECT * FROM t WHERE id > ? FETCH FIRST 5 ROWS ONLY) u ORDER BY id", "limits its"),
            )
        ),
        ({"query": "SELECT * FROM t WHERE id > 'a${OFFSET}'"}, "part of a longer text"),
        ({"query": "SELECT * FROM ${PENSTOCK_NOT_SET}"}, "is not set"),
        ({"query": "DELETE FROM t", "incremental": False}, "no SELECT"),
        ({"tables": "t", "connection": "Database=x"}, "names no driver"),
    ],
)
def test_bad_settings_are_refused_without_a_connection(penstock, settings, message):
    source = {"id": "in", "type": "source", "plugin": "odbc", "settings": {"connection": "DSN=none"} | settings}
    penstock.pipeline(source, OUT)
    done = penstock("validate", "pipeline.yaml", expect=2)
    assert message in done.stdout + done.stderr


def test_what_is_missing_is_named(penstock, odbc_database):
    odbc_database.run("CREATE TABLE orders (id int PRIMARY KEY)")
    for settings, message in (
        ({"tables": "ordrs"}, 'did you mean "orders"'),
        ({"tables": "x.orders"}, "check its name" if odbc_database.vendor == "postgresql" else "name just the table"),
        ({"offsetColumn": "idd"}, 'did you mean "id"'),
        ({"initialOffset": "soon"}, '`initialOffset` "soon" is no'),
        ({"table.other.where": "1 = 1"}, "none of `tables`"),
        ({"connection": odbc_database.connection + "x;PWD=hunter22"}, "check Database"),
        ({"connection": "Driver={ODBC Driver 18 for SQL Server};PWD=hunter22"}, "msodbcsql18"),
    ):
        penstock.pipeline(odbc_database.source(**{"tables": "orders"} | settings), OUT)
        stderr = penstock.once(expect=2).stderr
        assert message in stderr and "hunter22" not in stderr


@either_way
@pytest.mark.parametrize("server", ["odbc_postgres", "odbc_mariadb"])
def test_a_cut_network_and_an_absent_server_are_waited_out(penstock, request, server, way):
    database = request.getfixturevalue(server)
    database.run("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    with closing(Proxy(database.port)) as proxy:
        penstock.pipeline(database.source(**by("id", way), connection=database.through(proxy)), OUT)
        running = penstock.start(*QUICK_RETRIES)
        wait_for_ids(penstock, running, [1])
        proxy.refuses = re.compile(b".")
        wait_until(lambda: "cannot connect" in running.stderr or running.process.poll() is not None)
        database.run("INSERT INTO t VALUES (2)")
        proxy.refuses = None
        wait_for_ids(penstock, running, [1, 2])


@pytest.mark.parametrize("server", ["odbc_postgres", pytest.param("odbc_mariadb", marks=pytest.mark.full)])
def test_a_stop_does_not_wait_for_a_silent_server(penstock, request, server):
    database = request.getfixturevalue(server)
    database.run("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    with closing(Proxy(database.port)) as proxy:
        penstock.pipeline(database.source(tables="t", interval="1ms", connection=database.through(proxy)), OUT)
        running = penstock.start()
        wait_for_ids(penstock, running, [1])
        proxy.go_silent()
        with pytest.raises(subprocess.TimeoutExpired):
            running.process.wait(0.2)
        running.stop()
    assert "its connection is abandoned" in running.stderr
    database.run("INSERT INTO t VALUES (2)")
    penstock.pipeline(database.source(tables="t"), OUT)
    penstock.once()
    assert ids(penstock) == [1, 2]


def test_tcp_probes_a_postgresql_server_that_says_nothing(penstock, odbc_postgres):
    def seconds_to_probe():
        sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
        timers = [each[5] for each in sockets if each[2].endswith(f":{proxy.port:04X}")]
        return [int(timer[3:], 16) / 100 for timer in timers if timer.startswith("02:")]

    odbc_postgres.run("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    with closing(Proxy(odbc_postgres.port)) as proxy:
        penstock.pipeline(odbc_postgres.source(tables="t", connection=odbc_postgres.through(proxy)), OUT)
        wait_for_ids(penstock, penstock.start(), [1])
        wait_until(lambda: any(seconds <= 30 for seconds in seconds_to_probe()))


def test_a_locked_sqlite_file_is_waited_out(penstock, odbc_sqlite):
    odbc_sqlite.run("PRAGMA journal_mode = DELETE", "CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    penstock.pipeline(odbc_sqlite.source(tables="t", connection=odbc_sqlite.connection + ";Timeout=10"), OUT)
    with closing(odbc_sqlite.connect()) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        running = penstock.start(*QUICK_RETRIES)
        running.wait_for_log("locked")
    wait_for_ids(penstock, running, [1])


def test_the_editor_lists_and_describes_tables(penstock, odbc_database):
    odbc_database.run("CREATE TABLE t (id int PRIMARY KEY, cost decimal(5,2))", "INSERT INTO t VALUES (1, 2)")
    pipeline = {
        "id": "p",
        "status": "stopped",
        "connectors": [odbc_database.source("SRC", tables="t"), target(["SRC"])],
    }
    draft = Draft(penstock, yaml.safe_dump({"version": "2.2", "pipelines": [pipeline]}))
    (name,) = draft.post("tables", component="SRC")["tables"]
    assert name in ("t", "public.t")
    draft.edit("bindTable", component="SRC", table=name)
    assert draft.written("SRC")["attributes"][0]["key"]
    assert draft.written("SRC")["attributes"][1] == {"name": "cost", "type": "DECIMAL(5,2)"}
    assert draft.arrivals() == [{"/id": "1", "/cost": "2.00"}]


def test_doctor_checks_the_server_and_each_table(penstock, odbc_database):
    def findings(level, expect):
        report = json.loads(penstock("doctor", "pipeline.yaml", "--json", expect=expect).stdout)
        return [each["message"] for each in report["components"][0]["findings"] if each["level"] == level]

    odbc_database.run(
        "CREATE TABLE t (id int PRIMARY KEY, at int)", "INSERT INTO t VALUES (1, 1)", "CREATE TABLE u (id int)"
    )
    penstock.pipeline(odbc_database.source(tables="*", table={"t": {"offsetColumn": "at"}}), OUT)
    (warning,), (failure,) = findings("warning", 1), findings("failure", 1)
    assert 'starts with "at"' in warning and "no primary key" in failure
    odbc_database.run("CREATE INDEX i ON t (at)", "DROP TABLE u")
    penstock.once()
    assert findings("warning", 0) == []
    assert findings("ok", 0)[1].endswith("is read by at, id, from its saved offset")


def test_doctor_warns_of_a_server_that_is_set_up_badly(penstock, odbc_postgres, odbc_mariadb, odbc_sqlite):
    odbc_postgres.run(f"ALTER DATABASE {odbc_postgres.native.name} SET idle_in_transaction_session_timeout = '1h'")
    odbc_sqlite.run("PRAGMA journal_mode = DELETE")
    for database, keywords, words in (
        (odbc_postgres, "", "the server ends a poll"),
        (odbc_mariadb, ";InitStmt=SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED", "the session reads rows"),
        (odbc_sqlite, "", "each poll and the database's writers"),
    ):
        database.run("CREATE TABLE t (id int PRIMARY KEY)")
        penstock.pipeline(database.source(tables="t", connection=database.connection + keywords), OUT)
        report = json.loads(penstock("doctor", "pipeline.yaml", "--json").stdout)
        (warning,) = (each for each in report["components"][0]["findings"] if each["level"] == "warning")
        assert warning["message"].startswith(words)


def test_doctor_says_when_no_server_answers(penstock, odbc_mariadb, odbc_postgres):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for database in (odbc_mariadb, odbc_postgres):
            connection = database.connection.replace(f"Port={database.port}", f"Port={unused.getsockname()[1]}")
            penstock.pipeline(database.source(tables="t", connection=connection), OUT)
            penstock("doctor", "pipeline.yaml", expect=3)
