"""The PostgreSQL source's slot: what is confirmed and when, broken connections, and slots that are lost or foreign."""

import shutil
import signal
from contextlib import closing

import pytest
from harness import SANITIZED, destination, wait_until
from postgres_capture import (
    ORDERS,
    OUT,
    QUICK_RETRIES,
    assert_same,
    blocked,
    events,
    slots,
    stalls_after,
    start_streaming,
    to_both,
    to_file,
    wait_for_blocked_writer,
    wait_for_events,
    wait_for_records,
)
from postgres_server import Database
from proxy import Proxy

NOISE = "CREATE TABLE noise AS SELECT generate_series(1, 20000)"
WIDE_ORDERS = "CREATE TABLE orders (id int PRIMARY KEY, note text)"
COPY_AGAIN = {"logrepl.onLostSlot": "snapshot"}
TAKE_OVER = {"logrepl.takeOver": True, "logrepl.publicationName": "theirs"}


def slot_value(shop, expression):
    return shop.value(f"SELECT {expression} FROM pg_replication_slots WHERE slot_name = %s", shop.slot)


def log_end(shop):
    return shop.value("SELECT pg_current_wal_lsn() - '0/0'")


def confirmed(shop):
    return slot_value(shop, "confirmed_flush_lsn - '0/0'")


def wait_for_confirmation(shop):
    end = log_end(shop)
    wait_until(lambda: confirmed(shop) >= end, lambda: (confirmed(shop), end))


def wait_for_reports(shop, count):
    """Waits until the server has had so many more status updates."""
    seen = set()

    def has_enough():
        sql = "SELECT reply_time FROM pg_stat_replication JOIN pg_replication_slots ON active_pid = pid"
        seen.update(shop.rows(f"{sql} WHERE slot_name = %s AND reply_time IS NOT NULL", shop.slot))
        return len(seen) > count

    wait_until(has_enough)


def wait_for_release(shop):
    wait_until(lambda: not slot_value(shop, "active"))


def create_slot(shop, plugin="pgoutput"):
    shop.run("SELECT pg_create_logical_replication_slot(%s, %s)", shop.slot, plugin)


def flood(shop, megabytes):
    """Keeps the server busy sending once a blocked destination has filled every buffer."""
    shop.run(f"INSERT INTO orders SELECT g, repeat('x', 1000) FROM generate_series(1, {megabytes * 1000}) g")


def wait_until_server_cannot_send(shop):
    waiting = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'WalSenderWriteData'"
    wait_until(lambda: shop.value(f"SELECT EXISTS ({waiting})"))


def fill_log(shop, segments):
    for _ in range(segments):
        shop.run("SELECT pg_logical_emit_message(true, 'noise', '')")
        shop.run("SELECT pg_switch_wal()")


def standby_of(new_server, primary, **settings):
    standby = new_server()
    standby.stop("immediate")
    shutil.rmtree(standby.folder / "data")
    address = f"--dbname=host=127.0.0.1 port={primary.port} user=postgres dbname=postgres"
    options = ["--pgdata=data", "--write-recovery-conf", "--checkpoint=fast", "--no-sync"]
    standby.script("run", "pg_basebackup", address, *options, "--create-slot", "--slot=standby")
    standby.configure(port=standby.port, unix_socket_directories=standby.folder, **settings)
    standby.start()
    return standby


def synchronise(shop, replica):
    end = log_end(shop)
    wait_until(lambda: replica.value("SELECT pg_last_wal_replay_lsn() - '0/0'") >= end)
    replica.run("SELECT pg_sync_replication_slots()")
    assert slots(replica) == [shop.slot]


@pytest.mark.parametrize("sender_timeout", ["60s", "0"])
def test_the_slot_follows_the_log_while_its_tables_are_quiet(penstock, shop, copy, sender_timeout):
    shop.run(f"{ORDERS}; ALTER DATABASE {shop.name} SET wal_sender_timeout = '{sender_timeout}'")
    to_file(penstock, shop)
    start_streaming(penstock)
    shop.run(NOISE)
    copy.run(NOISE)
    wait_for_confirmation(shop)
    assert events(penstock) == []


def test_the_slot_stays_before_changes_that_a_destination_has_not_written(penstock, shop, copy):
    shop.run(ORDERS)
    to_both(penstock, shop, copy)
    penstock.once()
    running = start_streaming(penstock)
    with blocked(copy, "orders"):
        with shop.connect(autocommit=False) as connection:
            connection.execute("INSERT INTO orders SELECT generate_series(1, 10)")
            before_commit = connection.execute("SELECT pg_current_wal_insert_lsn() - '0/0'").fetchone()[0]
        wait_for_blocked_writer(copy)
        shop.run(NOISE)
        wait_for_reports(shop, 3)
        assert confirmed(shop) <= before_commit
        running.kill()
    penstock.once()
    assert_same(shop, copy, "orders")
    assert events(penstock) == [("create", id + 1) for id in range(10)]


def test_a_position_is_not_confirmed_before_it_is_saved(penstock, shop, copy):
    shop.run(ORDERS)
    penstock.pipeline(shop.source("orders"), copy.destination())
    penstock.once()
    running = start_streaming(penstock)
    with penstock.open_state() as state:
        state.execute("BEGIN IMMEDIATE")
        shop.run("INSERT INTO orders VALUES (1)")
        end = log_end(shop)
        wait_for_reports(shop, 2)
        assert confirmed(shop) < end
        running.kill()
    shop.run("INSERT INTO orders VALUES (2)")
    penstock.once()
    assert_same(shop, copy, "orders")


def test_a_copy_whose_rows_share_log_positions_resumes_in_its_middle(penstock, shop):
    shop.run(ORDERS)
    to_file(penstock, shop)
    penstock.once()
    with shop.connect() as connection, connection.cursor().copy("COPY orders (id) FROM STDIN") as rows:
        rows.write("".join(f"{id}\n" for id in range(10_000)))
    penstock.pipeline(shop.source("orders"), destination(OUT, **stalls_after(4000)))
    running = penstock.start()
    wait_for_records(penstock, running, 3000)
    running.kill()
    assert len(penstock.lines(OUT)) <= 4000
    to_file(penstock, shop)
    penstock.once()
    assert events(penstock) == [("create", id) for id in range(10_000)]
    assert len({record["metadata"]["postgres.lsn"] for record in penstock.records(OUT)}) < 1000


def test_a_change_right_behind_the_last_commit_arrives_after_a_restart(penstock, shop):
    shop.run(ORDERS)
    to_file(penstock, shop)
    with shop.connect() as connection:
        for id in range(4):
            penstock.once()
            connection.execute(f"INSERT INTO orders VALUES ({id})")
    penstock.once()
    assert events(penstock) == [("create", id) for id in range(4)]


def test_a_transaction_that_began_first_and_commits_after_a_restart_arrives(penstock, shop):
    shop.run(ORDERS)
    to_file(penstock, shop)
    running = start_streaming(penstock)
    with shop.connect(autocommit=False) as early:
        early.execute("INSERT INTO orders VALUES (1)")
        shop.run("INSERT INTO orders VALUES (2)")
        wait_for_events(penstock, running, [("create", 2)])
        running.stop()
        running = start_streaming(penstock)
    wait_for_events(penstock, running, [("create", 2), ("create", 1)])


def test_a_restart_between_a_logical_message_and_an_insert_loses_nothing(penstock, shop):
    shop.run(ORDERS)
    to_file(penstock, shop)
    penstock.once()
    with shop.connect(autocommit=False) as connection:
        connection.execute("SELECT pg_logical_emit_message(true, 'a', 'x'), pg_logical_emit_message(false, 'b', 'y')")
        shop.run(NOISE)
        penstock.once()
        connection.execute("INSERT INTO orders VALUES (1)")
    penstock.once()
    assert events(penstock) == [("create", 1)]


def test_a_single_run_delivers_a_commit_that_did_not_wait_for_the_disk(penstock, shop):
    shop.run(ORDERS)
    to_file(penstock, shop)
    penstock.once()
    shop.run("SET synchronous_commit = off; INSERT INTO orders VALUES (1)")
    penstock.once()
    assert events(penstock) == [("create", 1)]


@pytest.mark.parametrize(
    ("timeout", "seconds", "megabytes"), [(2, 3, 30), pytest.param(5, 60, 300, marks=pytest.mark.full)]
)
def test_the_stream_outlives_a_blocked_destination_in_bounded_memory(penstock, shop, copy, timeout, seconds, megabytes):
    shop.run(f"{WIDE_ORDERS}; ALTER DATABASE {shop.name} SET wal_sender_timeout = '{timeout}s'")
    penstock.pipeline(shop.source("orders", **{"logrepl.timeout": "2s"}), copy.destination())
    penstock.once()
    running = start_streaming(penstock)
    sender = slot_value(shop, "active_pid")
    with blocked(copy, "orders"):
        flood(shop, megabytes)
        wait_for_blocked_writer(copy)
        shop.run("SELECT pg_sleep(%s)", seconds)
    wait_until(lambda: copy.value("SELECT count(*) FROM orders") == megabytes * 1000, lambda: running.stderr)
    assert slot_value(shop, "active_pid") == sender, running.stderr
    assert SANITIZED or running.peak_memory() < 128 << 20


@pytest.mark.parametrize("fault", ["cut", "go_silent"])
def test_a_broken_connection_is_opened_again_once_the_server_lets_go_of_the_slot(penstock, shop, fault):
    shop.run(f"{ORDERS}; ALTER DATABASE {shop.name} SET wal_sender_timeout = 0")
    with closing(Proxy(shop.server.port)) as proxy:
        url = f"postgres://postgres@127.0.0.1:{proxy.port}/{shop.name}"
        to_file(penstock, shop, url=url, **{"logrepl.timeout": "2s"})
        running = start_streaming(penstock)
        shop.run("INSERT INTO orders VALUES (1)")
        wait_for_events(penstock, running, [("create", 1)])
        sender = slot_value(shop, "active_pid")
        getattr(proxy, fault)()
        shop.run("INSERT INTO orders VALUES (2)")
        if fault == "go_silent":
            running.wait_for_log("is in use")
            shop.run("SELECT pg_terminate_backend(%s)", sender)
        wait_for_events(penstock, running, [("create", 1), ("create", 2)])


@pytest.mark.parametrize("seconds", [4, pytest.param(90, marks=pytest.mark.full)])
def test_an_idle_server_is_not_taken_for_a_silent_one(penstock, new_server, seconds):
    shop = new_server(wal_sender_timeout=0, autovacuum="off", idle_in_transaction_session_timeout="1s").new_database()
    shop.run(ORDERS)
    to_file(penstock, shop, **{"logrepl.timeout": "2s"})
    running = start_streaming(penstock)
    sender = slot_value(shop, "active_pid")
    shop.run("SELECT pg_sleep(%s)", seconds)
    shop.run("INSERT INTO orders VALUES (1)")
    wait_for_events(penstock, running, [("create", 1)])
    assert slot_value(shop, "active_pid") == sender, running.stderr


def test_a_server_that_restarts_or_crashes_is_waited_for(penstock, new_server):
    shop = new_server().new_database()
    shop.run(ORDERS)
    to_file(penstock, shop)
    running = start_streaming(penstock)
    for id, mode in enumerate(["fast", "immediate"]):
        shop.run(f"INSERT INTO orders VALUES ({id})")
        wait_for_records(penstock, running, id + 1)
        shop.server.restart(mode)
    shop.run("INSERT INTO orders VALUES (2)")
    wait_for_events(penstock, running, [("create", id) for id in range(3)])
    running.stop()
    shop.server.stop()
    penstock.once(expect=3)


@pytest.mark.parametrize("backlog", ["one row", "full buffers"])
def test_the_server_can_shut_down_while_a_destination_is_blocked(penstock, new_server, copy, backlog):
    shop = new_server().new_database()
    shop.run(WIDE_ORDERS)
    penstock.pipeline(shop.source("orders"), copy.destination())
    penstock.once()
    running = start_streaming(penstock)
    with blocked(copy, "orders"):
        shop.run("INSERT INTO orders VALUES (0)")
        wait_for_blocked_writer(copy)
        if backlog == "full buffers":
            flood(shop, 30)
            wait_until_server_cannot_send(shop)
        shop.server.stop("fast")
        shop.server.start()
    count = "SELECT count(*) FROM orders"
    expected = shop.value(count)
    wait_until(lambda: copy.value(count) == expected, lambda: running.stderr)


def test_a_slot_of_another_program_is_taken_over_only_on_request(penstock, shop):
    shop.run(f"{ORDERS}; CREATE PUBLICATION theirs FOR TABLE orders; INSERT INTO orders VALUES (1)")
    create_slot(shop)
    shop.run("INSERT INTO orders VALUES (2)")
    shop.run("SELECT pg_replication_slot_advance(%s, pg_current_wal_lsn())", shop.slot)
    shop.run("INSERT INTO orders VALUES (3)")
    left_at = confirmed(shop)

    to_file(penstock, shop)
    assert "logrepl.takeOver" in penstock.once(expect=2).stderr
    to_file(penstock, shop, **{"logrepl.takeOver": True})
    assert "logrepl.publicationName" in penstock.once(expect=2).stderr
    assert confirmed(shop) == left_at
    assert shop.rows("SELECT pubname FROM pg_publication") == [("theirs",)]

    to_file(penstock, shop, **TAKE_OVER)
    penstock.once()
    shop.run("INSERT INTO orders VALUES (4)")
    penstock.once()
    assert events(penstock) == [("create", 3), ("create", 4)]


def test_taking_over_a_publication_of_all_tables_sends_only_the_selected_ones(penstock, shop):
    shop.run(f"{ORDERS}; CREATE TABLE notes (id int PRIMARY KEY); CREATE PUBLICATION theirs FOR ALL TABLES")
    create_slot(shop)
    shop.run("INSERT INTO notes VALUES (1); INSERT INTO orders VALUES (2); TRUNCATE notes")
    to_file(penstock, shop, **TAKE_OVER)
    penstock.once()
    assert events(penstock) == [("create", 2)]


def test_a_slot_that_is_missing_or_of_another_kind_cannot_be_taken_over(penstock, shop):
    shop.run(f"{ORDERS}; CREATE PUBLICATION theirs FOR TABLE orders")
    to_file(penstock, shop, **TAKE_OVER)
    assert "does not exist" in penstock.once(expect=2).stderr
    assert slots(shop) == []
    create_slot(shop, "test_decoding")
    assert "pgoutput" in penstock.once(expect=2).stderr


@pytest.mark.parametrize("loss", ["dropped", "created again", "read by another program"])
def test_a_lost_slot_stops_the_pipeline_until_a_new_snapshot_is_allowed(penstock, shop, copy, loss):
    shop.run(f"{ORDERS}; INSERT INTO orders VALUES (6), (7)")
    to_both(penstock, shop, copy)
    penstock.once()
    wait_for_release(shop)
    shop.run("DELETE FROM orders WHERE id = 7; INSERT INTO orders VALUES (8)")
    if loss == "read by another program":
        shop.run("SELECT pg_replication_slot_advance(%s, pg_current_wal_lsn())", shop.slot)
    else:
        shop.drop_slots()
    if loss == "created again":
        create_slot(shop)

    refusal = penstock.once(expect=1).stderr
    assert "cannot give the changes after" in refusal
    assert "logrepl.onLostSlot: snapshot" in refusal
    assert slots(shop) == ([] if loss == "dropped" else [shop.slot])

    to_both(penstock, shop, copy, **COPY_AGAIN)
    penstock.once()
    shop.run("INSERT INTO orders VALUES (9)")
    penstock.once()
    assert events(penstock)[2:] == [("truncate", None), ("snapshot", 6), ("snapshot", 8), ("create", 9)]
    assert_same(shop, copy, "orders")


def test_a_slot_that_is_dropped_under_a_running_pipeline_is_replaced_if_that_is_allowed(penstock, shop, copy):
    shop.run(f"{ORDERS}; INSERT INTO orders VALUES (1)")
    to_both(penstock, shop, copy, **COPY_AGAIN)
    running = start_streaming(penstock)
    wait_for_events(penstock, running, [("snapshot", 1)])
    running.process.send_signal(signal.SIGSTOP)
    shop.drop_slots()
    shop.run("UPDATE orders SET id = 2")
    running.process.send_signal(signal.SIGCONT)
    wait_for_events(penstock, running, [("snapshot", 1), ("truncate", None), ("snapshot", 2)])
    shop.wait_to_match(copy, "orders")


@pytest.mark.parametrize("loss", ["dropped", "another name"])
def test_a_publication_that_is_newer_than_unsent_changes_does_not_strand_the_pipeline(penstock, shop, copy, loss):
    shop.run(f"{ORDERS}; INSERT INTO orders VALUES (1)")
    to_both(penstock, shop, copy)
    penstock.once()
    if loss == "dropped":
        shop.run("DROP PUBLICATION conduitpub")
    shop.run("UPDATE orders SET id = 2")
    name = "conduitpub" if loss == "dropped" else "other"
    to_both(penstock, shop, copy, **COPY_AGAIN, **{"logrepl.publicationName": name})
    penstock.once()
    shop.run("INSERT INTO orders VALUES (3)")
    penstock.once()
    assert_same(shop, copy, "orders")


def test_two_sources_share_a_publication_without_taking_each_others_tables(penstock, shop):
    shop.run(f"{ORDERS}; CREATE TABLE refunds (id int PRIMARY KEY)")
    other = shop.source("orders", "other", **{"logrepl.slotName": f"{shop.slot}_other"})
    penstock.pipeline(shop.source(["orders", "refunds"]), other, destination(OUT))
    penstock.once(*QUICK_RETRIES)
    penstock.pipeline(shop.source("refunds"), other, destination(OUT))
    penstock.once()
    shop.run("INSERT INTO orders VALUES (1); INSERT INTO refunds VALUES (2)")
    penstock.once()
    assert sorted(events(penstock)) == [("create", 1), ("create", 2)]


def test_a_slot_that_the_server_gives_up_is_warned_of_and_then_replaced(penstock, new_server, copy):
    shop = new_server(max_slot_wal_keep_size="48MB", min_wal_size="32MB", max_wal_size="1GB").new_database()
    shop.run(f"{ORDERS}; INSERT INTO orders VALUES (1)")
    penstock.pipeline(shop.source("orders"), copy.destination())
    penstock.once()
    running = start_streaming(penstock)
    with blocked(copy, "orders"):
        shop.run("UPDATE orders SET id = 2")
        wait_for_blocked_writer(copy)
        fill_log(shop, 3)
        running.wait_for_log("the server may give it up")
        fill_log(shop, 3)
        shop.run("CHECKPOINT")
        assert slot_value(shop, "wal_status") == "lost"
        shop.run("UPDATE orders SET id = 3")
    assert running.wait() == 1
    assert "max_slot_wal_keep_size" in running.stderr.split("cannot give the changes after")[1]

    penstock.pipeline(shop.source("orders", **COPY_AGAIN), copy.destination())
    penstock.once()
    assert copy.dump("orders") == ["(3,)"]


def test_a_slot_of_the_same_name_in_another_cluster_is_refused(penstock, shop, new_server):
    other = new_server().new_database()
    other.slot = shop.slot
    other.run(f"{ORDERS}; CREATE PUBLICATION conduitpub FOR TABLE orders")
    create_slot(other)
    shop.run(ORDERS)
    to_file(penstock, shop)
    penstock.once()
    to_file(penstock, other)
    assert "another cluster" in penstock.once(expect=1).stderr


def test_a_promoted_standby_with_no_slot_is_refused_and_can_be_copied_afresh(penstock, new_server, copy):
    shop = new_server().new_database()
    shop.run(f"{ORDERS}; INSERT INTO orders VALUES (1)")
    to_both(penstock, shop, copy)
    penstock.once()
    replica = Database(standby_of(new_server, shop.server), shop.name)
    replica.run("SELECT pg_promote()")
    shop.run(f"{NOISE}; INSERT INTO orders VALUES (2)")
    penstock.once()

    to_both(penstock, replica, copy)
    assert "promoted" in penstock.once(expect=1).stderr
    assert slots(replica) == []
    to_both(penstock, replica, copy, **COPY_AGAIN)
    penstock.once()
    replica.run("INSERT INTO orders VALUES (3)")
    penstock.once()
    assert copy.dump("orders") == ["(1,)", "(3,)"]


def test_a_promoted_standby_carries_on_from_its_synchronised_slot(penstock, shared_server, new_server):
    if shared_server.version < 17:
        pytest.skip("failover slots need version 17")
    shop = new_server(autovacuum="off").new_database()
    # A standby takes on a new slot only if that is not behind its own transaction ids, so none may be used between.
    shop.run(f"{ORDERS}; INSERT INTO orders VALUES (1); CREATE PUBLICATION conduitpub FOR TABLE orders")
    replica = Database(standby_of(new_server, shop.server, hot_standby_feedback="on"), shop.name)
    wait_until(lambda: shop.value("SELECT xmin IS NOT NULL FROM pg_replication_slots WHERE slot_name = 'standby'"))
    to_file(penstock, shop)
    penstock.once()
    synchronise(shop, replica)
    shop.run("INSERT INTO orders VALUES (2)")
    penstock.once()
    shop.run("INSERT INTO orders VALUES (3)")
    synchronise(shop, replica)
    shop.server.stop("immediate")
    replica.run("SELECT pg_promote()")
    replica.run("INSERT INTO orders VALUES (4)")

    to_file(penstock, replica)
    penstock.once()
    assert events(penstock) == [("snapshot", 1), ("create", 2), ("create", 3), ("create", 4)]
