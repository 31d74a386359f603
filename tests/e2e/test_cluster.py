"""Instances that share their state in PostgreSQL, while they are killed and paused."""

import itertools
import json
import signal
import threading
import time
from contextlib import contextmanager

import pytest
from api_client import Api, metric
from harness import destination, processor, source, text, wait_until
from kafka_server import unique
from kept_samples import swap_postgres
from odbc_writing import Target
from postgres_capture import QUICK_RETRIES

pytest_plugins = ["odbc_databases", "odbc_writing"]

FULL = pytest.mark.full
PARTITIONS = 12
LIVE_HOLDERS = "SELECT holder FROM penstock_leases WHERE expires_at > now()"


@pytest.fixture
def state(shared_server, penstock):
    """An empty database, which the global settings name for the state."""
    database = shared_server.new_database()
    penstock.write("conduit.yaml", json.dumps({"db": {"type": "postgres", "postgres.connection-string": database.url}}))
    yield database
    penstock.kill_all()
    database.drop()


def holder(state, instances):
    """The instance that has the only seat."""
    found = []

    def is_held():
        ids = {int(name.split(":")[-1]) for (name,) in state.rows(LIVE_HOLDERS)}
        found[:] = [each for each in instances if each.process.pid in ids]
        return found

    wait_until(is_held)
    return found[0]


def start(penstock, awaited=": active"):
    running = penstock.start(*QUICK_RETRIES)
    running.wait_for_log(awaited)
    return running


def wake(paused):
    """Returns once it has done all that it will do with what it had in hand. Its lease must be over."""
    terms = paused.stderr.count(": active")
    paused.process.send_signal(signal.SIGCONT)
    wait_until(lambda: paused.stderr.count("lost its lease") >= terms, lambda: paused.stderr)


@contextmanager
def repeating(action):
    """Calls `action` with 0, 1, 2 and so on in the background, and gives the list of those that are done."""
    done, stop = [], threading.Event()

    def repeat():
        while not stop.wait(0.02):
            action(len(done))
            done.append(len(done))

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield done
    finally:
        stop.set()
        thread.join()


def test_positions_and_dead_letters_outlive_a_run(penstock, state):
    queue = {"window-size": 0, "window-nack-threshold": 0}
    penstock.pipeline(
        source("in.txt"), destination("out.txt", format="json"), processors=[decode()], dead_letters=queue
    )
    penstock.write("in.txt", b'{"n":1}\n\x00\xff\'\n')
    penstock.once()
    penstock.append("in.txt", '{"n":2}\n')
    penstock.once("--state", "unused")
    assert penstock.records("out.txt") == [{"n": 1}, {"n": 2}]
    assert state.rows("SELECT original FROM penstock_dead_letters") == [(b"\x00\xff'",)]
    assert not (penstock.folder / ".penstock").exists()
    assert not (penstock.folder / "unused").exists()


def decode():
    return processor("json.decode", field=".Payload.After")


def test_the_kept_sample_of_format_version_1_is_gone_on_from(penstock, state):
    queue = {"window-size": 0, "window-nack-threshold": 0}
    penstock.pipeline(source("in.txt", format="json"), destination("-", format="json"), dead_letters=queue)
    penstock.write("in.txt", '{"n":1}\ntwo\n')
    penstock.once()
    state.run("UPDATE penstock_leases SET holder = 'host:1'")
    swap_postgres(state, "postgres-state-tables.sql")
    epoch = state.value("SELECT epoch FROM penstock_leases")
    penstock.append("in.txt", '{"n":3}\nfour\n')
    assert penstock.once().stdout == '{"n":3}\n'
    assert state.rows("SELECT original FROM penstock_dead_letters ORDER BY id") == [(b"two",), (b"four",)]
    assert state.value("SELECT epoch FROM penstock_leases") > epoch


def test_a_newer_format_is_refused_untouched(penstock, state):
    penstock.pipeline(source("in.txt"), destination("out.txt"))
    penstock.write("in.txt", "a\n")
    penstock.once()
    state.run("UPDATE penstock_state SET format = 2")
    before = state.dump("penstock_entries"), state.dump("penstock_leases")
    penstock.append("in.txt", "b\n")
    assert "format version 2" in penstock.once(expect=1).stderr
    assert "format version 2" in penstock("doctor", "pipeline.yaml", expect=1).stderr
    assert (state.dump("penstock_entries"), state.dump("penstock_leases")) == before


def test_a_state_database_that_is_away_is_named_without_its_password(penstock, new_server):
    server = new_server()
    server.stop()
    penstock.pipeline(source("in.txt"), destination("out.txt"))
    url = f"postgres://postgres:hunter2-secret@127.0.0.1:{server.port}/postgres"
    said = penstock.once("--db.type", "postgres", "--db.postgres.connection-string", url, expect=3).stderr
    assert "db.postgres.connection-string" in said
    assert "hunter2" not in said


def test_other_commands_use_the_same_state(penstock, state, shop, copy):
    shop.run("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
    penstock.pipeline(shop.source("t"), copy.destination())
    penstock("doctor", "pipeline.yaml")
    assert "no state" in penstock("pipelines", "snapshot", "pipeline.yaml", "t", expect=2).stderr
    assert state.dump("penstock_state") is None
    penstock.once()
    copy.run("DELETE FROM t WHERE id = 1")
    penstock("doctor", "pipeline.yaml")
    penstock("pipelines", "snapshot", "pipeline.yaml", "t")
    penstock.once()
    assert copy.dump("t") == shop.dump("t")


def test_instances_never_give_two_schemas_one_id(penstock, state):
    """Both have read the registry before either adds its second schema."""
    for name in "ab":
        step = processor("avro.encode", **{"schema.strategy": "autoRegister", "schema.autoRegister.subject": "s"})
        connectors = [source(f"{name}.txt"), destination(f"{name}.out")]
        pipeline = {"id": name, "connectors": connectors, "processors": [decode(), step]}
        penstock.write(f"{name}.yaml", json.dumps({"version": "2.2", "pipelines": [pipeline]}))
        penstock.write(f"{name}.txt", "")
        penstock.start(path=f"{name}.yaml")
    for count, name in itertools.product((1, 2), "ab"):
        penstock.append(f"{name}.txt", text([json.dumps({f"{name}{count}": "x"})]))
        wait_until(lambda name=name, count=count: len(penstock.lines(f"{name}.out")) >= count)
    schemas = state.rows("SELECT value FROM penstock_entries WHERE key LIKE 'schema/%' ORDER BY key")
    assert [json.loads(schema)["fields"][0]["name"] for (schema,) in schemas] == ["a1", "b1", "a2", "b2"]


def test_a_commit_under_an_old_epoch_changes_nothing(penstock, state):
    penstock.pipeline(source("in.txt"), destination("out.txt", format="lines"))
    penstock.write("in.txt", "a\n")
    running = start(penstock)
    wait_until(lambda: state.rows("SELECT 1 FROM penstock_entries WHERE owner = 'p' AND key LIKE 'mark/%'"))
    state.run("UPDATE penstock_leases SET epoch = epoch + 1, expires_at = 'infinity'")
    before = state.dump("penstock_entries")
    penstock.append("in.txt", "b\n")
    running.wait_for_log("standing by")
    assert state.dump("penstock_entries") == before
    state.run("UPDATE penstock_leases SET expires_at = now()")
    penstock.wait_for_lines("out.txt", ["a", "b"])
    running.stop()


def test_a_standby_says_so_and_is_neither_failed_nor_stuck(penstock, state, copy):
    """It loses its lease with a record in hand, and is then kept from looking for a seat."""
    copy.run("CREATE TABLE t (n int)")
    rows = source("in.txt", format="json") | {"attributes": [{"name": "n", "type": "INTEGER"}]}
    penstock.pipeline(rows, copy.destination(table="t"))
    penstock.write("in.txt", '{"n":1}\n')
    api = Api(penstock, "--api.health.stuck-after=100ms", *QUICK_RETRIES, path="pipeline.yaml")
    wait_until(lambda: copy.dump("t") == ["(1)"])
    assert (api.activity()["isStandby"], metric(api, "penstock_pipeline_standby")) == (False, 0)
    with state.connect(autocommit=False) as no_seat, copy.connect(autocommit=False) as no_write:
        no_write.execute("LOCK t")
        penstock.append("in.txt", '{"n":2}\n')
        wait_until(lambda: copy.rows("SELECT 1 FROM pg_locks WHERE relation = 't'::regclass AND NOT granted"))
        no_seat.execute("LOCK penstock_state")
        state.run("UPDATE penstock_leases SET epoch = epoch + 1, expires_at = 'infinity'")
        no_write.commit()
        api.running.wait_for_log("lost its lease")
        assert api.activity()["status"] == "recovering"
    wait_until(lambda: api.activity()["status"] == "running" and api.activity()["isStandby"], api.activity)
    figures = [metric(api, f"penstock_pipeline_{name}") for name in ("standby", "wait_seconds", "lag_seconds")]
    assert figures == [1, 0, 0]
    api.get("/healthz")
    state.run("UPDATE penstock_leases SET expires_at = now()")
    wait_until(lambda: metric(api, "penstock_pipeline_standby") == 0)
    wait_until(lambda: copy.dump("t") == ["(1)", "(2)"])
    api.running.stop()


@FULL
def test_a_single_pass_does_not_stand_by(penstock, state):
    penstock.pipeline(source("in.txt"), destination("out.txt"))
    penstock.write("in.txt", "")
    start(penstock)
    state.run("UPDATE penstock_leases SET epoch = epoch + 1, expires_at = 'infinity'")
    assert "another instance is running it" in penstock.once(expect=3).stderr


@FULL
def test_a_restart_of_the_state_database_is_waited_out(penstock, new_server):
    server = new_server()
    penstock.pipeline(source("in.txt"), destination("out.txt", format="lines"))
    penstock.write("in.txt", "a\n")
    url = server.new_database().url
    running = penstock.start("--db.type", "postgres", "--db.postgres.connection-string", url, *QUICK_RETRIES)
    penstock.wait_for_lines("out.txt", ["a"])
    server.stop()
    penstock.append("in.txt", "b\n")
    running.wait_for_log("lost its lease")
    server.start()
    penstock.wait_for_lines("out.txt", ["a", "b"])
    running.stop()


class Table:
    """A table with no key, so that a repeat shows."""

    def __init__(self, database, connector):
        self.database, self.connector = database, connector

    def numbers(self):
        return sorted(int(row.strip("()")) for row in self.database.dump("t", "n") or [])


class OdbcTable:
    def __init__(self, target):
        self.target, self.connector = target, target.destination()

    def numbers(self):
        return [int(number) for (number,) in self.target.all(columns='"n"') or []]


class Topic:
    def __init__(self, kafka, **settings):
        self.kafka, self.name = kafka, kafka.new_topic()
        self.connector = kafka.destination(self.name, format="json", **settings)

    def in_order(self):
        return [json.loads(message.value())["n"] for message in self.kafka.read(self.name) if message.value()]

    def numbers(self):
        return sorted(self.in_order())


@pytest.fixture
def sink(request, copy):
    if request.param == "postgres":
        return Table(copy, copy.destination(table="t"))
    if request.param == "kafka":
        return Topic(request.getfixturevalue("kafka"), exactlyOnce=True)
    return OdbcTable(Target(request.getfixturevalue(request.param)))


def take_turns(penstock, state, instances, choose, faults, sink, sent, per_send):
    """Kills or pauses an instance, and prints how long it took until what was sent after that had arrived."""

    def catch_up():
        goal = set(range((len(sent) + 2) * per_send))
        wait_until(lambda: goal <= set(sink.numbers()), lambda: [each.stderr for each in instances])

    for turn, fault in enumerate(faults):
        catch_up()
        victim = choose(turn)
        victim.process.send_signal(signal.SIGKILL if fault == "kill" else signal.SIGSTOP)
        began = time.monotonic()
        catch_up()
        print(f"takeover after {fault}: {time.monotonic() - began:.1f} s")
        if fault == "kill":
            instances[instances.index(victim)] = penstock.start(*QUICK_RETRIES)
        else:
            # The others catch up before that if a rebalance had just left it with no partitions.
            wait_until(lambda pid=victim.process.pid: not state.rows(LIVE_HOLDERS + " AND holder ~ %s", f":{pid}$"))
            wake(victim)
    catch_up()


def finish(instances, sink, count):
    wait_until(lambda: len(sink.numbers()) >= count, lambda: [each.stderr for each in instances])
    for each in instances:
        each.wait_for_log("p: running")
        each.stop()
    assert sink.numbers() == list(range(count))


@pytest.mark.parametrize(
    ("sink", "faults"),
    [("postgres", ["pause"])]
    + [
        pytest.param(name, ["pause", "pause", "kill", "kill"], marks=FULL)
        for name in ("postgres", "kafka", "odbc_postgres", "odbc_mariadb")
    ],
    indirect=["sink"],
)
def test_two_instances_share_a_slot(penstock, state, shop, sink, faults):
    shop.run("CREATE TABLE t (n int); ALTER TABLE t REPLICA IDENTITY FULL")
    penstock.pipeline(shop.source("t"), sink.connector)
    instances = [start(penstock, "streaming changes"), penstock.start(*QUICK_RETRIES)]
    with repeating(lambda n: shop.run("INSERT INTO t VALUES (%s)", n)) as sent:
        take_turns(penstock, state, instances, lambda _: holder(state, instances), faults, sink, sent, 1)
    finish(instances, sink, len(sent))


@pytest.mark.parametrize("plugin", ["postgres", "odbc"])
def test_a_standby_ends_the_transaction_of_a_paused_instance(penstock, state, shop, odbc_postgres, plugin):
    copy = odbc_postgres.native
    for database in (shop, copy):
        database.run("CREATE TABLE t (id int PRIMARY KEY, n int)")
    penstock.pipeline(shop.source("t"), (copy if plugin == "postgres" else odbc_postgres).destination())
    first = start(penstock, "streaming changes")
    shop.run("INSERT INTO t VALUES (1, 0)")
    copy.wait_to_match(shop, "t")
    with copy.connect(autocommit=False) as blocker:
        blocker.execute("SELECT FROM t FOR UPDATE")
        shop.run("UPDATE t SET n = 1")
        waiting = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
        wait_until(lambda: copy.rows(waiting))
        first.process.send_signal(signal.SIGSTOP)
    # It has the slot and the row's lock, and a stale value to commit. Its lease is cut short, so it does not know.
    state.run("UPDATE penstock_leases SET epoch = epoch + 1, expires_at = now()")
    shop.run("UPDATE t SET n = 2")
    second = start(penstock)
    copy.wait_to_match(shop, "t")
    second.stop()
    state.run("UPDATE penstock_leases SET epoch = epoch + 1, expires_at = 'infinity'")
    before = state.dump("penstock_entries")
    wake(first)
    first.stop()
    assert copy.rows("SELECT n FROM t") == [(2,)]
    assert state.dump("penstock_entries") == before


@pytest.mark.parametrize(
    ("sink", "faults"),
    [("kafka", ["pause"])]
    + [pytest.param(name, ["pause"] * 3 + ["kill"] * 3, marks=FULL) for name in ("kafka", "postgres")],
    indirect=["sink"],
)
def test_three_instances_share_a_topic(penstock, state, kafka, sink, faults):
    topic, group = kafka.new_topic(PARTITIONS), unique("group")
    connector = kafka.source(topic, groupID=group, format="json") | {"attributes": [{"name": "n", "type": "INTEGER"}]}
    for name in ("session.timeout.ms", "heartbeat.interval.ms"):
        del connector["settings"]["properties." + name]
    penstock.pipeline(connector, sink.connector)
    instances = [start(penstock) for _ in range(3)]
    producer = kafka.producer(**{"enable.idempotence": True})

    def send(number):
        for partition in range(PARTITIONS):
            producer.produce(topic, json.dumps({"n": number * PARTITIONS + partition}), partition=partition)
        producer.flush()

    def choose(turn):
        shares = "SELECT count(*) FROM penstock_entries WHERE owner = 'p/claims' GROUP BY value"
        wait_until(lambda: state.rows(shares) == [(4,)] * 3, lambda: [each.stderr for each in instances])
        return instances[turn % 3]

    choose(0)
    with repeating(send) as sent:
        take_turns(penstock, state, instances, choose, faults, sink, sent, PARTITIONS)
    finish(instances, sink, len(sent) * PARTITIONS)
    if isinstance(sink, Topic):
        arrived = sink.in_order()
        for partition in range(PARTITIONS):
            own = [number for number in arrived if number % PARTITIONS == partition]
            assert own == sorted(own)


@FULL
def test_a_standby_waits_for_a_file_that_a_paused_instance_has_locked(penstock, state):
    penstock.pipeline(source("in.txt"), destination("out.txt", format="lines"))
    penstock.write("in.txt", "a\n")
    first = start(penstock)
    penstock.wait_for_lines("out.txt", ["a"])
    first.process.send_signal(signal.SIGSTOP)
    second = start(penstock, "is being written by another")
    first.kill()
    penstock.append("in.txt", "b\n")
    penstock.wait_for_lines("out.txt", ["a", "b"])
    second.stop()


def test_the_leases_of_many_pipelines_share_a_connection_and_end_one_by_one(penstock, state):
    names = [f"p{number}" for number in range(12)]
    pipelines = [{"id": name, "connectors": [source("in.txt"), destination(f"{name}.txt")]} for name in names]
    penstock.write("pipeline.yaml", json.dumps({"version": "2.2", "pipelines": pipelines}))
    penstock.write("in.txt", "one\n")
    running = start(penstock)
    wait_until(lambda: running.stderr.count(": active") >= len(names))

    state.run("UPDATE penstock_leases SET epoch = epoch + 1, expires_at = 'infinity' WHERE pipeline = 'p3'")
    running.wait_for_log("p3: lost its lease")
    since = state.value("SELECT (clock_timestamp() + interval '5 s')::text")
    wait_until(lambda: state.value(f"SELECT min(expires_at) > '{since}' FROM penstock_leases"))
    sessions = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name <> ''"
    assert state.value(sessions) < len(names)
    running.stop()
    assert state.rows("SELECT pipeline FROM penstock_leases WHERE expires_at > now()") == [("p3",)]
