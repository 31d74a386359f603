"""The `sqlserver` source when retention passes, connections drop and the process is killed."""

import random
import threading

import pytest
from harness import FULL, SANITIZED, destination, wait_until
from postgres_capture import OUT, QUICK_RETRIES, events, stalls_after, wait_for_events, wait_for_records
from sqlserver_database import ORDERS, change_modes, mssql
from stand_ins import SqlError

__all__ = ["mssql"]


def copied(copy, table):
    exists = copy.value("SELECT to_regclass(%s) IS NOT NULL", f"dbo.{table}")
    return sorted(copy.rows(f"SELECT * FROM dbo.{table}")) if exists else None


def assert_same(mssql, copy, *tables):
    for name in tables:
        assert copied(copy, name) == sorted(mssql.rows(f"SELECT * FROM {name}"))


def kill_after(penstock, source, count):
    """Kills a run when its file has so many more records, and cannot get further."""
    wanted = len(penstock.lines(OUT)) + count
    penstock.pipeline(source, destination(OUT, **stalls_after(count)))
    running = penstock.start()
    wait_for_records(penstock, running, wanted)
    running.kill()
    penstock.pipeline(source, destination(OUT))


@change_modes
def test_retention_that_has_passed_is_refused_until_the_table_is_copied_again(penstock, mssql, mode):
    mssql.create(mode, ORDERS)
    mssql.to_file(penstock, mode)
    penstock.once()
    mssql.run("INSERT INTO orders VALUES (1, 0)", "INSERT INTO orders VALUES (2, 0)")
    mssql.clean_up(mode)

    refusal = penstock.once(expect=1).stderr
    assert "retention has passed the position of dbo.orders" in refusal
    assert "penstock pipelines snapshot FILE 'dbo.orders'" in refusal
    assert "retention has passed" in penstock("doctor", "pipeline.yaml", expect=1).stdout
    assert events(penstock) == []
    penstock("pipelines", "snapshot", "pipeline.yaml", "dbo.orders")
    penstock.once()
    assert events(penstock) == [("truncate", None), ("snapshot", 1), ("snapshot", 2)]


@change_modes
def test_cleanup_during_a_read_is_noticed(penstock, mssql, mode):
    server = mssql.stand_in
    mssql.create(mode, ORDERS)
    mssql.to_file(penstock, mode)
    penstock.once()
    mssql.run("INSERT INTO orders VALUES (1, 0)", "INSERT INTO orders VALUES (2, 0)")
    purge = "EXEC sys.sp_cdc_cleanup_change_table @capture_instance = N'dbo_orders', @low_water_mark = ?"
    server.before_next("_CT", lambda session: session.execute(purge, [server.max_lsn()]))
    server.before_next("CHANGETABLE", lambda session: server.clean_up_tracking())
    assert "retention has passed" in penstock.once(*QUICK_RETRIES, expect=1).stderr
    assert events(penstock) == []


@change_modes
def test_a_quiet_table_keeps_ahead_of_cleanup(penstock, mssql, mode):
    mssql.create(mode, ORDERS, "busy (id INT PRIMARY KEY)")
    mssql.to_file(penstock, mode)
    penstock.once()
    mssql.run("INSERT INTO busy VALUES (1)", "INSERT INTO busy VALUES (2)")
    penstock.once()
    mssql.clean_up(mode)
    mssql.run("INSERT INTO orders VALUES (1, 0)")
    penstock.once()
    assert events(penstock) == [("create", 1)]


def test_a_database_that_is_behind_the_position_is_refused(penstock, mssql):
    mssql.create("tracking", ORDERS)
    mssql.to_file(penstock, "tracking", snapshotMode="never", initialOffset="99")
    assert "another one or was restored" in penstock.once(expect=1).stderr


@change_modes
def test_a_restored_database_that_has_passed_the_position_is_refused_until_copied_again(penstock, mssql, mode):
    mssql.create(mode, ORDERS)
    mssql.to_file(penstock, mode)
    penstock.once()
    mssql.stand_in.recovery_fork = "00000000-0000-4000-8000-000000000002"
    mssql.fill("orders", [1])
    refusal = penstock.once(expect=1).stderr
    assert "another recovery fork" in refusal
    assert "snapshot FILE '*.*'" in refusal
    assert events(penstock) == []
    penstock("pipelines", "snapshot", "pipeline.yaml", "*.*")
    penstock.once()
    mssql.fill("orders", [2])
    penstock.once()
    assert events(penstock) == [("truncate", None), ("snapshot", 1), ("create", 2)]


def test_a_recovery_fork_that_is_hidden_for_a_while_is_not_forgotten(penstock, mssql):
    mssql.create("cdc", ORDERS)
    mssql.to_file(penstock, "cdc")
    penstock.once()
    mssql.stand_in.recovery_fork = None
    mssql.fill("orders", [1])
    penstock.once()
    assert events(penstock) == [("create", 1)]
    mssql.stand_in.recovery_fork = "00000000-0000-4000-8000-000000000002"
    assert "another recovery fork" in penstock.once(expect=1).stderr


def test_a_capture_job_that_lags_repeats_nothing_in_a_keyless_table(penstock, mssql, copy):
    mssql.stand_in  # noqa: B018 - A real job takes its time to stop.
    mssql.create("cdc", ORDERS, "notes (id INT, n INT)")
    mssql.allow_snapshots()
    mssql.run("EXEC sys.sp_cdc_stop_job", "INSERT INTO notes VALUES (1, 0), (1, 0)", "INSERT INTO orders VALUES (1, 0)")
    mssql.run("UPDATE orders SET id = 2")
    penstock.pipeline(mssql.source("cdc", "*"), copy.destination())
    penstock.once()
    mssql.run("INSERT INTO notes VALUES (2, 0)", "UPDATE notes SET n = 1 WHERE id = 1", "EXEC sys.sp_cdc_start_job")
    penstock.once()
    assert_same(mssql, copy, "orders", "notes")


def test_a_keyless_table_is_copied_between_two_transactions(penstock, mssql, copy):
    server = mssql.stand_in
    mssql.create("cdc", "notes (id INT, n INT)")
    mssql.allow_snapshots()
    penstock.pipeline(mssql.source("cdc", "notes"), copy.destination())
    writer = mssql.connect(autocommit=False)
    writer.execute("INSERT INTO notes VALUES (1, 0)")
    locking = server.before_next("TABLOCK", lambda session: None)
    # This one tries to commit after the copy's moment and before the end of the log is read.
    late = threading.Thread(target=mssql.run, args=["INSERT INTO notes VALUES (2, 0)"])

    def write(session):
        late.start()
        server.lock.wait_for(lambda: not late.is_alive(), 0.2)

    server.before_next("dm_db_log_stats", write)
    running = penstock.start()
    assert locking.wait(30)
    writer.commit()
    wait_until(lambda: copied(copy, "notes") == [(1, 0), (2, 0)], lambda: copied(copy, "notes"))
    running.stop()
    penstock.once()
    assert_same(mssql, copy, "notes")


def test_a_destination_that_is_ahead_gets_no_keyless_row_twice(penstock, mssql, copy):
    mssql.create("cdc", "notes (id INT, n INT)")
    mssql.allow_snapshots()
    source = mssql.source("cdc", "notes", **{"sdk.batch.size": 2})
    penstock.pipeline(source, destination(OUT), copy.destination("db"))
    penstock.once()
    penstock.pipeline(source, destination(OUT, **stalls_after(1)), copy.destination("db"))
    mssql.run("INSERT INTO notes VALUES (1, 0)", "INSERT INTO notes VALUES (2, 0)")
    running = penstock.start()
    wait_until(lambda: len(copied(copy, "notes")) == 2)
    running.kill()
    penstock.pipeline(source, destination(OUT), copy.destination("db"))
    assert "the last run was cut short" in penstock.once().stderr
    assert_same(mssql, copy, "notes")


def test_a_database_that_is_recovering_is_waited_for(penstock, mssql):
    server = mssql.stand_in
    mssql.create("cdc", ORDERS)
    mssql.run("INSERT INTO orders VALUES (1, 0)")
    mssql.to_file(penstock, "cdc")
    running = penstock.start(*QUICK_RETRIES)
    wait_for_records(penstock, running, 1)
    server.refuse_logins(SqlError("42000", 4060, "Cannot open database requested by the login."))
    server.drop_connections()
    running.wait_for_log("Cannot open database")
    server.accept_logins()
    mssql.run("INSERT INTO orders VALUES (2, 0)")
    wait_for_events(penstock, running, [("snapshot", 1), ("create", 2)])


@change_modes
def test_a_killed_snapshot_goes_on_from_its_last_key(penstock, mssql, mode):
    # Neither .003 nor .007 is what the server holds.
    mssql.create(mode, "orders (at DATETIME, id INT, PRIMARY KEY (at, id))")
    rows = (f"('2024-01-01 00:00:00.00{3 if key < 4 else 7}', {key})" for key in range(12))
    mssql.run("INSERT INTO orders VALUES " + ", ".join(rows))
    source = mssql.source(mode, **{"sdk.batch.size": 1})
    kill_after(penstock, source, 2)
    kill_after(penstock, source, 4)
    penstock.once()
    assert events(penstock) == [("snapshot", key) for key in range(12)]


@change_modes
def test_a_killed_snapshot_skips_no_varchar_key(penstock, mssql, mode):
    # 'AB' sorts after 'a-c', and yet is not greater than it as a parameter.
    keys = ["a-a", "a-c", "AB", "AC", "b"]
    mssql.create(mode, "orders (id VARCHAR(9) COLLATE SQL_Latin1_General_CP1_CI_AS PRIMARY KEY)")
    mssql.run("INSERT INTO orders VALUES " + ", ".join(f"('{key}')" for key in keys))
    kill_after(penstock, mssql.source(mode, **{"sdk.batch.size": 1}), 2)
    penstock.once()
    assert [key for _, key in events(penstock)] == keys


def test_a_killed_snapshot_starts_again_if_its_key_has_another_code_page(penstock, mssql):
    mssql.create("tracking", "orders (id VARCHAR(9) COLLATE Chinese_PRC_CI_AI PRIMARY KEY)")
    mssql.run("INSERT INTO orders VALUES ('a'), ('b'), ('c'), ('d')")
    kill_after(penstock, mssql.source("tracking", **{"sdk.batch.size": 1}), 2)
    penstock.once()
    assert [key for _, key in events(penstock)] == list("ababcd")


@pytest.mark.parametrize("key_type", ["NVARCHAR(9)", "VARCHAR(9) COLLATE Latin1_General_CI_AS"])
def test_a_killed_snapshot_goes_on_from_a_text_key_that_has_one_order(penstock, mssql, key_type):
    mssql.create("cdc", f"orders (id {key_type} PRIMARY KEY)")
    mssql.run("INSERT INTO orders VALUES ('a'), ('b'), ('c'), ('d')")
    kill_after(penstock, mssql.source("cdc", **{"sdk.batch.size": 1}), 2)
    penstock.once()
    assert [key for _, key in events(penstock)] == ["a", "b", "c", "d"]


def test_a_killed_snapshot_of_a_keyless_table_starts_again(penstock, mssql):
    mssql.create("cdc", "orders (id INT, n INT)")
    mssql.allow_snapshots()
    mssql.fill("orders", range(8))
    kill_after(penstock, mssql.source("cdc", **{"sdk.batch.size": 1}), 3)
    penstock.once()
    assert [operation for operation, _ in events(penstock)] == ["snapshot"] * 3 + ["truncate"] + ["snapshot"] * 8


@change_modes
def test_a_kill_inside_a_transaction_loses_nothing(penstock, mssql, mode):
    mssql.create(mode, ORDERS, "items (id INT PRIMARY KEY, n INT)")
    source = mssql.source(mode, "*", **{"sdk.batch.size": 2})
    penstock.pipeline(source, destination(OUT))
    penstock.once()
    mssql.commit(*(f"INSERT INTO {name} VALUES ({key}, 0)" for key, name in enumerate(["orders", "items"] * 6)))
    kill_after(penstock, source, 4)
    penstock.once()
    keys = [key for _, key in events(penstock)]
    assert (keys if mode == "cdc" else sorted(keys[4:])) == list(range(12))


@change_modes
def test_a_sql_destination_gets_a_transaction_whole_though_the_connection_drops(penstock, mssql, copy, mode):
    server = mssql.stand_in
    mssql.create(mode, ORDERS)
    penstock.pipeline(mssql.source(mode), copy.destination())
    penstock.once()
    mssql.fill("orders", range(5000))
    away = threading.Event()

    def drop(session):
        server.refuse_logins()
        server.drop_connections()
        away.set()

    server.before_fetch(32 if mode == "cdc" else 24, drop)
    running = penstock.start(*QUICK_RETRIES)
    running.wait_for_log("retrying")
    assert away.is_set()
    wait_until(lambda: copy.rows("SELECT 1 FROM pg_stat_activity WHERE state = 'idle in transaction'"))
    assert copied(copy, "orders") == []
    server.accept_logins()
    wait_until(lambda: copied(copy, "orders"))
    assert_same(mssql, copy, "orders")


def test_pages_never_part_an_update(penstock, mssql):
    mssql.create("cdc", ORDERS)
    mssql.fill("orders", range(2100))
    mssql.to_file(penstock, "cdc", snapshotMode="never")
    penstock.once()
    mssql.commit("DELETE FROM orders WHERE id = 0", "UPDATE orders SET n = 1")
    mssql.run("DELETE FROM orders WHERE id = 1")
    running = penstock.start()
    wait_for_events(penstock, running, [("delete", 0), *(("update", key) for key in range(1, 2100)), ("delete", 1)])
    assert all(record["payload"]["before"]["n"] == 0 for record in penstock.records(OUT)[:-1])


@pytest.mark.skipif(SANITIZED, reason="measures memory")
def test_a_large_transaction_passes_in_flat_memory(penstock, mssql):
    mssql.stand_in  # noqa: B018 - A real server would need `max text repl size` raised.
    mssql.create("cdc", "orders (id INT PRIMARY KEY, a VARBINARY(MAX))")
    penstock.pipeline(
        mssql.source("cdc"),
        destination("/dev/null"),
        destination(OUT, "keys", **{"sdk.record.format": "template", "sdk.record.format.options": "x"}),
    )
    penstock.once()
    mssql.run("INSERT INTO orders (id) VALUES " + ", ".join(f"({key})" for key in range(1000)))
    mssql.run(("UPDATE orders SET a = ?", bytes(100_000)))
    running = penstock.start()
    wait_for_records(penstock, running, 2000)
    assert running.peak_memory() < 80 << 20


@change_modes
def test_postgresql_ends_equal_under_kills(penstock, mssql, copy, mode):
    tables = ["orders", "items", *(["notes"] if mode == "cdc" else [])]
    mssql.create(mode, *(f"{name} (id INT {'' if name == 'notes' else 'PRIMARY KEY'}, n INT)" for name in tables))
    mssql.allow_snapshots()
    for name in tables:
        mssql.fill(name, range(300))
    penstock.pipeline(
        mssql.source(mode, "*", **{"sdk.batch.size": 7}),
        copy.destination(**{"sdk.rate.perSecond": 3000, "sdk.rate.burst": 7}),
    )
    chance, fresh = random.Random(9), iter(range(1000, 10**9, 100))

    def change():
        name, low = chance.choice(tables), chance.randrange(300)
        some = f"WHERE id BETWEEN {low} AND {low + 20}"
        return chance.choice(
            [
                f"UPDATE {name} SET n = n + 1 {some}",
                f"UPDATE {name} SET n = n + 1",
                f"UPDATE {name} SET id = id - {low} + {next(fresh)} {some}",
                f"DELETE FROM {name} {some}",
                f"INSERT INTO {name} VALUES ({next(fresh)}, 0)",
            ]
        )

    def state():
        return [copied(copy, name) for name in tables]

    mid_run = 0
    for _ in range(40 if FULL else 8):
        mssql.commit(f"INSERT INTO orders VALUES ({next(fresh)}, 0)", change())
        before = state()
        running = penstock.start()
        mssql.commit(change(), change())
        wait_until(lambda before=before: state() != before, lambda running=running: running.stderr)
        running.kill()
        mid_run += state() != [sorted(mssql.rows(f"SELECT * FROM {name}")) for name in tables]
    assert mid_run >= 3
    penstock.pipeline(mssql.source(mode, "*"), copy.destination())
    penstock.once()
    assert_same(mssql, copy, *tables)
