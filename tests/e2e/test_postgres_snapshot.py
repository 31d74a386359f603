"""Snapshots of the PostgreSQL source: the hand-over to the stream, resuming, and tables that come and go."""

import json
import re
from collections import Counter

import pytest
from harness import destination, wait_until
from kept_samples import run_until
from postgres_capture import (
    LARGE_TEXT,
    ORDERS,
    OUT,
    QUICK_RETRIES,
    assert_same,
    blocked,
    events,
    images,
    operation,
    published,
    slots,
    stalls_after,
    start_streaming,
    table,
    to_both,
    to_file,
    wait_for_blocked_writer,
    wait_for_events,
    wait_for_records,
)
from proxy import Proxy

ROWS = 1000
FILLED = f"{ORDERS}; INSERT INTO orders SELECT g, g FROM generate_series(1, {ROWS}) g"
# More than the sockets and queues between the server and a blocked destination hold.
MANY_ROWS = 24_000
BULKY = f"""
    CREATE TABLE orders (id int PRIMARY KEY, n int, note text);
    INSERT INTO orders SELECT g, g, repeat('x', 1500) FROM generate_series(1, {MANY_ROWS}) g"""
NARROW = "id, n, length(note)"


def interrupt_file_snapshot(penstock, shop, after=400):
    penstock.pipeline(shop.source("orders"), destination(OUT, **stalls_after(after)))
    running = penstock.start()
    wait_for_records(penstock, running, after // 2)
    running.kill()
    assert len(penstock.lines(OUT)) <= after
    to_file(penstock, shop)


def interrupt_table_snapshot(penstock, shop, copy, after=400):
    penstock.pipeline(shop.source("orders"), copy.destination(**stalls_after(after)))
    running = penstock.start()
    wait_until(lambda: len(copy.dump("orders", "1") or []) >= after // 2, lambda: running.stderr)
    running.kill()
    assert copy.value("SELECT count(*) FROM orders WHERE id > 0") <= after
    penstock.pipeline(shop.source("orders"), copy.destination())


def copying_sessions(shop):
    return shop.value(
        "SELECT count(*) FROM pg_stat_activity "
        "WHERE datname = current_database() AND state = 'active' AND query LIKE 'COPY %TO STDOUT'"
    )


def request_snapshot(penstock, name="orders", **options):
    return penstock("pipelines", "snapshot", "pipeline.yaml", name, **options)


def test_every_row_is_copied_once_whatever_its_key(penstock, shop):
    shop.run("""
        CREATE TYPE size AS ENUM ('small', 'medium', 'large');
        CREATE TABLE by_int (id int PRIMARY KEY, n int);
        CREATE TABLE by_uuid (id uuid PRIMARY KEY, n int);
        CREATE TABLE by_enum (id size PRIMARY KEY, n int);
        CREATE TABLE by_pair (a text, b int, n int, PRIMARY KEY (b, a));
        INSERT INTO by_int SELECT g - 150, g FROM generate_series(1, 300) g;
        INSERT INTO by_uuid SELECT md5(g::text)::uuid, g FROM generate_series(1, 300) g;
        INSERT INTO by_enum VALUES ('large', 1), ('small', 2), ('medium', 3);
        INSERT INTO by_pair SELECT g / 7, g % 7, g FROM generate_series(1, 300) g""")
    to_file(penstock, shop, "by_*", **{"sdk.batch.size": 2})
    penstock.once()
    records = penstock.records(OUT)
    counts = {"by_enum": 3, "by_int": 300, "by_pair": 300, "by_uuid": 300}
    assert sorted((table(each), each["payload"]["after"]["n"]) for each in records) == [
        (name, n + 1) for name, count in counts.items() for n in range(count)
    ]
    assert {tuple(sorted(each["key"])) for each in records if table(each) == "by_pair"} == {("a", "b")}


def test_snapshot_mode_never_sends_only_changes(penstock, shop):
    shop.run(FILLED)
    to_file(penstock, shop, snapshotMode="never")
    penstock.once()
    shop.run("DELETE FROM orders WHERE id = 7")
    penstock.once()
    assert events(penstock) == [("delete", 7)]


def test_snapshot_mode_never_warns_that_a_later_table_has_rows_that_are_not_sent(penstock, shop):
    shop.run(ORDERS)
    to_file(penstock, shop, "*", snapshotMode="never")
    assert "are not sent" not in penstock.once().stderr
    shop.run("CREATE TABLE refunds (id int PRIMARY KEY); INSERT INTO refunds VALUES (1)")
    assert re.search('WRN .*"refunds".* are not sent', penstock.once().stderr)
    shop.run("INSERT INTO refunds VALUES (2)")
    assert "are not sent" not in penstock.once().stderr
    assert events(penstock) == [("create", 2)]


def test_a_snapshot_waits_for_an_open_transaction_and_holds_its_rows(penstock, shop):
    shop.run(ORDERS)
    to_file(penstock, shop)
    with shop.connect(autocommit=False) as connection:
        connection.execute("INSERT INTO orders VALUES (1)")
        running = penstock.start()
        wait_for_blocked_writer(shop)
    running.wait_for_log("streaming changes")
    shop.run("INSERT INTO orders VALUES (2)")
    wait_for_events(penstock, running, [("snapshot", 1), ("create", 2)])


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_run_that_ends_while_its_slot_is_being_created_starts_again(penstock, shop, ending):
    shop.run(ORDERS)
    to_file(penstock, shop)
    with shop.connect(autocommit=False) as connection:
        connection.execute("INSERT INTO orders VALUES (1)")
        running = penstock.start()
        wait_for_blocked_writer(shop)
        getattr(running, ending)()
    penstock.once(*QUICK_RETRIES)
    assert events(penstock) == [("snapshot", 1)]


def test_changes_during_a_snapshot_that_outlasts_the_servers_timeouts_follow_it(penstock, shop, copy):
    shop.run(f"{BULKY}; CREATE TABLE refunds (id int PRIMARY KEY, n int); INSERT INTO refunds VALUES (1, 1), (2, 2)")
    for timeout in ["wal_sender_timeout", "idle_in_transaction_session_timeout", "statement_timeout"]:
        shop.run(f"ALTER DATABASE {shop.name} SET {timeout} = '1s'")
    copy.run("CREATE TABLE orders (id int PRIMARY KEY, n int, note text)")
    source = shop.source(["orders", "refunds"], **{"snapshot.workers": 1})
    penstock.pipeline(source, copy.destination(), destination(OUT, "file"))
    with blocked(copy, "orders"):
        running = penstock.start()
        wait_for_blocked_writer(copy)
        for name in ["orders", "refunds"]:
            shop.run(f"INSERT INTO {name} VALUES (0, 0); UPDATE {name} SET n = -1 WHERE id = 1")
            shop.run(f"DELETE FROM {name} WHERE id = 2")
        copy.run("SELECT pg_sleep(1.5)")
        assert copying_sessions(shop) == 1
    wait_until(lambda: copy.dump("refunds") == ["(0,0)", "(1,-1)"], lambda: running.stderr)
    running.stop()

    assert copy.dump("orders", NARROW) == shop.dump("orders", NARROW)
    assert running.stderr.count("copying") == 1
    refunds = [(operation(each), each["key"]["id"]) for each in penstock.records(OUT) if table(each) == "refunds"]
    assert refunds == [("snapshot", 1), ("snapshot", 2), ("create", 0), ("update", 1), ("delete", 2)]


@pytest.mark.parametrize(
    "change",
    [
        pytest.param("TRUNCATE refunds; INSERT INTO refunds VALUES (2, 2)", marks=pytest.mark.full),
        "ALTER TABLE refunds ALTER n TYPE bigint",
        pytest.param("ALTER TABLE refunds DROP n", marks=pytest.mark.full),
        "DROP TABLE refunds; CREATE TABLE refunds (id int PRIMARY KEY, n int); INSERT INTO refunds VALUES (2, 2)",
    ],
    ids=["truncated", "rewritten", "column dropped", "replaced"],
)
def test_a_table_that_is_altered_while_it_waits_for_its_turn_ends_right(penstock, shop, copy, change):
    shop.run(f"{BULKY}; CREATE TABLE refunds (id int PRIMARY KEY, n int); INSERT INTO refunds VALUES (1, 1)")
    copy.run("CREATE TABLE orders (id int PRIMARY KEY, n int, note text)")
    penstock.pipeline(shop.source("*", **{"snapshot.workers": 1}), copy.destination())
    with blocked(copy, "orders"):
        running = penstock.start("--once", *QUICK_RETRIES)
        wait_for_blocked_writer(copy)
        shop.run(change)
    assert running.wait() == 0, running.stderr
    assert_same(shop, copy, "refunds")
    assert copy.value("SELECT count(*) FROM orders") == MANY_ROWS


def test_rows_that_the_user_cannot_see_are_not_left_out_silently(penstock, shop):
    user = f"reader_{shop.name}"
    shop.run(f"""
        {ORDERS}; INSERT INTO orders VALUES (1), (2); CREATE ROLE {user} LOGIN;
        ALTER TABLE orders ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON orders USING (id = 1)""")
    to_file(penstock, shop, url=shop.url.replace("postgres@", f"{user}@"))
    for remedy in ["REPLICATION", "GRANT SELECT", "BYPASSRLS", "CREATE PUBLICATION"]:
        sql = penstock.once(expect=2).stderr.split("`")[1]
        assert remedy in sql
        shop.run(sql)
    penstock.once()
    assert events(penstock) == [("snapshot", 1), ("snapshot", 2)]


def test_a_snapshot_that_was_read_but_not_delivered_is_not_taken_for_done(penstock, shop, copy):
    shop.run(FILLED)
    copy.run(ORDERS)
    penstock.pipeline(shop.source("orders"), copy.destination())
    with blocked(copy, "orders"):
        running = penstock.start()
        wait_for_blocked_writer(copy)
        wait_until(lambda: copying_sessions(shop) == 0)
        running.kill()
    assert slots(shop) == [shop.slot]
    assert copy.dump("orders") == []
    penstock.once()
    assert_same(shop, copy, "orders")


@pytest.mark.parametrize(
    ("key", "expected"),
    [("", ["truncate", "snapshot"]), ("PRIMARY KEY", ["snapshot", "delete"])],
    ids=["keyless", "keyed"],
)
def test_a_copy_that_saved_no_position_leaves_no_stray_row(penstock, shop, key, expected):
    shop.run(f"{ORDERS}; CREATE TABLE notes (id int {key}); ALTER TABLE notes REPLICA IDENTITY FULL")
    shop.run("INSERT INTO notes VALUES (1), (2)")
    penstock.pipeline(shop.source("orders"), destination("-"))
    penstock.once()
    penstock.pipeline(shop.source("orders,notes"), destination("-"))
    run_until(penstock)
    penstock.query_state("DROP TRIGGER crash")
    shop.run("DELETE FROM notes WHERE id = 2")
    assert [operation(json.loads(line)) for line in penstock.once().stdout.splitlines()] == expected


def test_a_resumed_snapshot_has_each_row_once_if_nothing_changed(penstock, shop):
    shop.run(FILLED)
    interrupt_file_snapshot(penstock, shop)
    penstock.once()
    assert sorted(events(penstock)) == [("snapshot", id + 1) for id in range(ROWS)]
    wait_until(lambda: slots(shop) == [shop.slot])


def test_a_resumed_snapshot_converges_after_changes_in_both_halves(penstock, shop, copy):
    shop.run(FILLED)
    interrupt_table_snapshot(penstock, shop, copy)
    shop.run("DELETE FROM orders WHERE id % 3 = 0")
    # Rows that were not copied yet move into the space that this frees among those that were.
    shop.run("VACUUM orders")
    shop.run("UPDATE orders SET n = -n WHERE id % 3 = 1; UPDATE orders SET id = -id WHERE id % 10 = 0")
    shop.run("INSERT INTO orders VALUES (3, 0), (999, 0), (5000, 0); DELETE FROM orders WHERE id IN (1, 997)")
    penstock.once()
    assert_same(shop, copy, "orders")


@pytest.mark.parametrize(
    "watcher",
    [
        "CREATE TABLE lines (id int REFERENCES orders)",
        """CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
            CREATE TRIGGER pass AFTER INSERT OR UPDATE OR DELETE ON orders FOR EACH ROW EXECUTE FUNCTION pass()""",
    ],
    ids=["foreign key", "trigger"],
)
def test_a_resumed_snapshot_gets_past_a_key_change_whose_two_rows_were_both_copied(penstock, shop, copy, watcher):
    shop.run(FILLED)
    copy.run(f"{ORDERS}; {watcher}")
    interrupt_table_snapshot(penstock, shop, copy)
    shop.run("UPDATE orders SET id = 5000 WHERE id = 1")
    penstock.once()
    assert_same(shop, copy, "orders")


def test_a_snapshot_that_starts_again_spares_the_rows_that_its_destination_had_before(penstock, shop, copy):
    shop.run(f"{FILLED}; ALTER TABLE orders DROP CONSTRAINT orders_pkey, REPLICA IDENTITY FULL")
    copy.run("CREATE TABLE orders (id int, n int); INSERT INTO orders VALUES (-1), (-2)")
    interrupt_table_snapshot(penstock, shop, copy)
    assert "onTruncate: force" in penstock.once(expect=1).stderr
    assert copy.value("SELECT count(*) FROM orders WHERE id < 0") == 2
    penstock.pipeline(shop.source("orders"), copy.destination(onTruncate="force"))
    penstock.once()
    assert_same(shop, copy, "orders")


def test_a_resumed_snapshot_keeps_large_values_that_changes_meanwhile_left_alone(penstock, shop, copy):
    shop.run(f"""
        CREATE TABLE orders (id int PRIMARY KEY, n int, note text NOT NULL);
        INSERT INTO orders SELECT id, id, id || left({LARGE_TEXT}, 3000) FROM generate_series(1, {ROWS}) id""")
    interrupt_table_snapshot(penstock, shop, copy)
    shop.run("DELETE FROM orders WHERE id BETWEEN 20 AND 150")
    shop.run("VACUUM orders")
    for first in (1, 601, 901):
        for change, offset in [
            ("n = 0", 0),
            ("id = id + 2000", 1),
            ("id = id + 2000", 2),
            ("id = id + 2000", 2002),
            ("id = id - 1", 3),
            ("n = 0", 4),
            ("id = id + 2000", 4),
            ("id = id + 2000", 5),
            ("id = id - 2000", 2005),
            ("id = id + 2000", 6),
            ("id = id - 1", 7),
            ("id = id - 1999", 2006),
            ("n = 0", 8),
        ]:
            shop.run(f"UPDATE orders SET {change} WHERE id = {first + offset}")
        shop.run(f"DELETE FROM orders WHERE id = {first + 8}")
    penstock.once()
    assert copy.dump("orders", "id, n, md5(note)") == shop.dump("orders", "id, n, md5(note)")


def test_a_resumed_snapshot_of_a_partitioned_table_follows_rows_into_a_new_partition(penstock, shop, copy):
    shop.run(f"""
        {ORDERS} PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF orders FOR VALUES FROM (1) TO (100);
        CREATE TABLE high PARTITION OF orders FOR VALUES FROM (100) TO (2000);
        INSERT INTO orders SELECT g, g FROM generate_series(1, {ROWS}) g""")
    interrupt_table_snapshot(penstock, shop, copy)
    shop.run("CREATE TABLE negative PARTITION OF orders DEFAULT; UPDATE orders SET id = -id WHERE id % 7 = 0")
    penstock.once()
    assert_same(shop, copy, "orders")


def test_a_truncate_before_a_snapshot_is_resumed_leaves_only_later_rows(penstock, shop, copy):
    shop.run(FILLED)
    interrupt_table_snapshot(penstock, shop, copy)
    shop.run("TRUNCATE orders; INSERT INTO orders VALUES (5, 0), (5000, 0)")
    penstock.once()
    assert_same(shop, copy, "orders")


@pytest.mark.parametrize(
    ("before", "meanwhile"),
    [
        ("ALTER TABLE orders DROP CONSTRAINT orders_pkey, REPLICA IDENTITY FULL", "DELETE FROM orders WHERE id = 1"),
        ("DELETE FROM orders WHERE id = 1", "VACUUM FULL orders"),
        ("DELETE FROM orders WHERE id = 1", "ALTER TABLE orders ADD note text"),
    ],
    ids=["no key", "rewritten", "new column"],
)
def test_a_snapshot_that_cannot_go_on_starts_again_behind_a_truncate(penstock, shop, before, meanwhile):
    shop.run(f"{FILLED}; {before}")
    interrupt_file_snapshot(penstock, shop)
    shop.run(meanwhile)
    penstock.once()
    operations = [name for name, _ in events(penstock)]
    start = operations.index("truncate") + 1
    assert start > 1
    assert operations[start:] == ["snapshot"] * (ROWS - 1)
    assert sorted(row["id"] for row in images(penstock)[start:]) == list(range(2, ROWS + 1))


def test_a_large_table_is_copied_in_parts_that_each_resume(penstock, shop):
    if shop.server.version < 14:
        pytest.skip("reading a range of pages needs version 14")
    shop.run(BULKY)
    assert shop.value("SELECT pg_relation_size('orders')") > 32 << 20
    penstock.pipeline(shop.source("orders"), destination(OUT, **stalls_after(2000)))
    running = penstock.start()
    wait_until(lambda: copying_sessions(shop) == 2, lambda: running.stderr)
    wait_for_records(penstock, running, 1000)
    running.kill()
    to_file(penstock, shop)
    penstock.once()
    assert sorted(events(penstock)) == [("snapshot", id + 1) for id in range(MANY_ROWS)]


def test_a_snapshot_goes_on_after_its_connections_are_cut(penstock, shop, copy):
    shop.run(BULKY)
    copy.run("CREATE TABLE orders (id int PRIMARY KEY, n int, note text)")
    proxy = Proxy(shop.server.port)
    url = f"postgres://postgres@127.0.0.1:{proxy.port}/{shop.name}"
    penstock.pipeline(shop.source("orders", url=url, **{"snapshot.workers": 1}), copy.destination())
    with blocked(copy, "orders"):
        running = penstock.start("--once", *QUICK_RETRIES)
        wait_for_blocked_writer(copy)
        proxy.cut()
        shop.run(f"UPDATE orders SET n = 0 WHERE id IN (1, {MANY_ROWS}); DELETE FROM orders WHERE id = 2")
    assert running.wait() == 0, running.stderr
    proxy.close()
    assert running.stderr.count("copying") == 2
    assert copy.dump("orders", NARROW) == shop.dump("orders", NARROW)


def test_tables_are_copied_when_added_to_the_list_and_unpublished_when_taken_off(penstock, shop):
    shop.run(f"{ORDERS}; CREATE TABLE refunds (id int PRIMARY KEY); INSERT INTO orders VALUES (1)")
    to_file(penstock, shop)
    penstock.once()
    shop.run("INSERT INTO orders VALUES (2); INSERT INTO refunds VALUES (10)")
    to_file(penstock, shop, ["orders", "refunds"])
    penstock.once()
    assert events(penstock) == [("snapshot", 1), ("snapshot", 10), ("create", 2)]

    shop.run("INSERT INTO orders VALUES (3); INSERT INTO refunds VALUES (11)")
    to_file(penstock, shop, "refunds")
    penstock.once()
    assert events(penstock)[3:] == [("create", 11)]
    assert published(shop) == ["refunds"]


def test_a_table_that_returns_to_the_list_loses_the_rows_that_were_deleted_meanwhile(penstock, shop, copy):
    shop.run(f"{ORDERS}; CREATE TABLE refunds (id int PRIMARY KEY); INSERT INTO orders VALUES (1), (2)")
    to_both(penstock, shop, copy, ["orders", "refunds"])
    penstock.once()
    to_both(penstock, shop, copy, "refunds")
    penstock.once()
    shop.run("DELETE FROM orders WHERE id = 1")
    to_both(penstock, shop, copy, ["orders", "refunds"])
    penstock.once()
    assert_same(shop, copy, "orders")


def test_a_table_that_comes_to_fit_a_pattern_is_captured_once_it_has_a_replica_identity(penstock, shop):
    shop.run("CREATE SCHEMA sales; CREATE TABLE sales.orders (id int PRIMARY KEY)")
    to_file(penstock, shop, "sales.*")
    running = start_streaming(penstock)
    shop.run(f"{ORDERS}; CREATE TABLE sales.refunds (id int); INSERT INTO sales.refunds VALUES (1)")
    running.wait_for_log("has no replica identity")
    shop.run("UPDATE sales.refunds SET id = 2; INSERT INTO sales.orders VALUES (10)")
    wait_for_events(penstock, running, [("create", 10)])
    shop.run("ALTER TABLE sales.refunds ADD PRIMARY KEY (id)")
    wait_for_events(penstock, running, [("create", 10), ("snapshot", 2)])
    shop.run("INSERT INTO sales.refunds VALUES (3); INSERT INTO sales.orders VALUES (11)")
    wait_for_events(penstock, running, [("create", 10), ("snapshot", 2), ("create", 3), ("create", 11)])
    assert published(shop) == ["orders", "refunds"]


def test_a_table_that_is_dropped_and_created_again_is_copied_behind_a_truncate(penstock, shop, copy):
    shop.run(f"{ORDERS}; INSERT INTO orders VALUES (1)")
    to_both(penstock, shop, copy)
    running = start_streaming(penstock)
    shop.run(f"DROP TABLE orders; {ORDERS}; INSERT INTO orders VALUES (2)")
    wait_for_records(penstock, running, 3)
    shop.run("INSERT INTO orders VALUES (3)")
    wait_for_events(penstock, running, [("snapshot", 1), ("truncate", None), ("snapshot", 2), ("create", 3)])
    shop.wait_to_match(copy, "orders")


def test_tables_that_swap_names_are_each_copied_again(penstock, shop, copy):
    shop.run("""
        CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY);
        INSERT INTO a VALUES (1); INSERT INTO b VALUES (2)""")
    to_both(penstock, shop, copy, ["a", "b"])
    penstock.once()
    shop.run("""
        INSERT INTO a VALUES (3); ALTER TABLE a RENAME TO c; ALTER TABLE b RENAME TO a; ALTER TABLE c RENAME TO b;
        INSERT INTO a VALUES (4)""")
    penstock.once()
    assert_same(shop, copy, "a", "b")


def test_a_table_that_was_taken_out_of_the_publication_is_copied_again(penstock, shop, copy):
    shop.run(f"{ORDERS}; INSERT INTO orders VALUES (1), (2)")
    to_both(penstock, shop, copy)
    penstock.once()
    shop.run("ALTER PUBLICATION conduitpub DROP TABLE orders")
    shop.run("DELETE FROM orders WHERE id = 1")
    assert "taken out of the publication" in penstock.once().stderr
    assert_same(shop, copy, "orders")


def test_a_table_that_left_the_publication_and_came_back_is_copied_again(penstock, shop, copy):
    shop.run(f"{ORDERS}; INSERT INTO orders VALUES (1)")
    to_both(penstock, shop, copy)
    penstock.once()
    shop.run("ALTER PUBLICATION conduitpub DROP TABLE orders")
    shop.run("UPDATE orders SET id = 2")
    shop.run("ALTER PUBLICATION conduitpub ADD TABLE orders")
    assert "taken out of the publication" in penstock.once().stderr
    assert_same(shop, copy, "orders")


def test_a_snapshot_requested_while_stopped_replaces_only_that_tables_unsent_changes(penstock, shop):
    shop.run(f"{ORDERS}; CREATE TABLE refunds (id int PRIMARY KEY); INSERT INTO orders VALUES (1)")
    to_file(penstock, shop, "*")
    penstock.once()
    shop.run("UPDATE orders SET id = 2; INSERT INTO refunds VALUES (10)")
    assert "nothing" in request_snapshot(penstock, "nothing", expect=2).stderr
    request_snapshot(penstock)
    penstock.once()
    penstock.once()
    assert events(penstock) == [("snapshot", 1), ("truncate", None), ("snapshot", 2), ("create", 10)]


def test_a_snapshot_requested_while_running_joins_the_stream_with_no_gap_or_repeat(penstock, shop, copy):
    shop.run("CREATE TABLE orders (id int); CREATE TABLE refunds (id int)")
    shop.run("ALTER TABLE orders REPLICA IDENTITY FULL; ALTER TABLE refunds REPLICA IDENTITY FULL")
    to_both(penstock, shop, copy, "*")
    running = start_streaming(penstock)
    request_snapshot(penstock)
    with shop.connect() as connection:

        def write_until_streaming_again():
            for name in ["orders", "refunds"]:
                connection.execute(f"INSERT INTO {name} SELECT count(*) FROM {name}")
            return running.stderr.count("streaming changes") == 2

        wait_until(write_until_streaming_again, lambda: running.stderr)
    shop.wait_to_match(copy, "refunds")
    running.stop()
    assert_same(shop, copy, "orders")
    counts = Counter((table(each), operation(each)) for each in penstock.records(OUT))
    assert (counts["orders", "truncate"], counts["refunds", "truncate"], counts["refunds", "snapshot"]) == (1, 0, 0)


@pytest.mark.parametrize("shares_server", [True, False], ids=["one server", "two servers"])
def test_a_requested_snapshot_waits_for_the_rest_of_an_interrupted_transaction(
    penstock, shop, new_server, shares_server
):
    copy = new_server(track_commit_timestamp="on").new_database()
    if shares_server:
        shop = copy.server.new_database()
    for database in (shop, copy):
        database.run("CREATE TABLE orders (id int PRIMARY KEY, note text)")
    shop.run("CREATE TABLE refunds (id int PRIMARY KEY); INSERT INTO refunds VALUES (1)")
    penstock.pipeline(shop.source("*"), copy.destination())
    penstock.once()
    copy.run("DELETE FROM refunds")
    running = start_streaming(penstock)
    with blocked(copy, "orders"):
        shop.run(f"INSERT INTO orders SELECT g, repeat('x', 1500) FROM generate_series(1, {MANY_ROWS}) g")
        wait_for_blocked_writer(copy)
        request_snapshot(penstock, "refunds")
        shop.run("SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots WHERE slot_name = %s", shop.slot)
    wait_until(lambda: copy.dump("refunds") and copy.value("SELECT count(*) FROM orders"), lambda: running.stderr)
    assert "retrying" in running.stderr
    commits = copy.rows("SELECT count(*) FROM orders GROUP BY pg_xact_commit_timestamp(xmin)")
    assert commits == [(MANY_ROWS,)]
