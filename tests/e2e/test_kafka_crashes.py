"""What reaches Kafka, and what comes out of it again, while Penstock and the broker are killed."""

import json
import random
import subprocess
import threading
import time
from contextlib import contextmanager

import pytest
from harness import FULL, destination, processor, source, text, wait_until
from kafka_server import values
from postgres_capture import LARGE_TEXT, QUICK_RETRIES, assert_same, stalls_after

ROUNDS = 40 if FULL else 6
TYPES = {"opencdc.types": True}
TABLES = """
CREATE TABLE orders (id int PRIMARY KEY, n bigint, price numeric(12,2), ratio float8, note text, day date,
  at timestamptz, data bytea, paid boolean, span interval, tag uuid, doc jsonb);
CREATE TABLE stock (shop text, item int, n int NOT NULL, PRIMARY KEY (shop, item));
INSERT INTO orders (id, n, price) SELECT g, 0, g / 7.0 FROM generate_series(1, 500) g;
INSERT INTO stock SELECT 'é', g, 0 FROM generate_series(1, 50) g
"""
CHANGES = [
    """INSERT INTO orders VALUES ({k}, {n}, {n} / 3.0, {n} / 7.0, 'a "note"\n{n}', date '2020-02-29' + {k}, now(),
       decode('00ff', 'hex'), true, '1 mon 2 days 3.5 s', gen_random_uuid(), '{{"a": [1.10]}}')
       ON CONFLICT (id) DO UPDATE SET n = excluded.n, at = excluded.at""",
    "UPDATE orders SET n = {n}, price = price + 0.01, paid = NULL WHERE id BETWEEN {k} AND {k} + 20",
    "DELETE FROM orders WHERE id = {k}",
    "UPDATE stock SET n = n + 1 WHERE item = {k} % 50; UPDATE orders SET ratio = 'NaN' WHERE id = {k}",
]


@contextmanager
def changing(database):
    """Keeps changing the tables in the background."""
    done = threading.Event()
    made = []

    def change():
        dice = random.Random(1)
        with database.connect() as connection:
            while not done.wait(0.01):
                connection.execute(dice.choice(CHANGES).format(k=dice.randrange(1000), n=len(made)))
                made.append(1)

    thread = threading.Thread(target=change)
    thread.start()
    try:
        yield
        assert thread.is_alive()
    finally:
        done.set()
        thread.join()


def through_kafka(penstock, kafka, shop, copy, tables, topic, **settings):
    """Two pipelines in one process, with the topic between them."""
    capture = {"id": "capture", "connectors": [shop.source(tables), kafka.destination(topic, **TYPES | settings)]}
    apply = {"id": "apply", "connectors": [kafka.source(topic), copy.destination()]}
    apply["processors"] = [processor("unwrap.opencdc")]
    penstock.write("pipeline.yaml", json.dumps({"version": "2.2", "pipelines": [capture, apply]}))


def wait_to_match(running, shop, copy, *tables):
    def matches():
        assert running.process.poll() is None, running.stderr
        return all(shop.dump(name) == copy.dump(name) for name in tables)

    wait_until(matches, lambda: running.stderr)


def kill_at_random(penstock, kafka, progress):
    """Each run is killed soon after it has done some work. Now and then the broker dies under it first."""
    dice = random.Random(2)
    for number in range(ROUNDS):
        before = progress()
        running = penstock.start(*QUICK_RETRIES)
        wait_until(lambda before=before: progress() != before, lambda running=running: running.stderr)
        time.sleep(dice.random() / 5)
        if number % 6 == 2:
            kafka.kill()
            kafka.start()
            before = progress()
            wait_until(lambda before=before: progress() != before, lambda running=running: running.stderr)
        assert running.process.poll() is None, running.stderr
        running.kill()


@pytest.mark.parametrize("exactly_once", [False, True], ids=["at least once", "exactly once"])
def test_tables_match_through_kafka_across_kills(penstock, kafka, shop, copy, exactly_once):
    shop.run(TABLES)
    topic = kafka.new_topic(3)
    through_kafka(penstock, kafka, shop, copy, "orders,stock", topic, exactlyOnce=exactly_once)
    with changing(shop):
        kill_at_random(penstock, kafka, lambda: copy.dump("orders"))
    running = penstock.start(*QUICK_RETRIES)
    shop.run("INSERT INTO stock SELECT 'last', g, 0 FROM generate_series(1, 20) g")
    wait_to_match(running, shop, copy, "orders", "stock")
    running.stop()
    assert_same(shop, copy, "orders", "stock")
    if exactly_once:
        # Every change to a row of the stock gives it a number that it never had.
        records = [json.loads(value) for value in values(kafka.read_settled(topic))]
        updates = [each["payload"]["after"] for each in records if each["operation"] == "update"]
        stock = [(row["item"], row["n"]) for row in updates if "item" in row]
        assert len(stock) == len(set(stock)) > 0


def test_column_types_pass_through_kafka(penstock, kafka, shop, copy):
    shop.run(TABLES + ";" + CHANGES[0].format(k=0, n=1))
    shop.run("ALTER TABLE orders ADD host inet DEFAULT '10.0.0.1', ADD counts int[] DEFAULT '{{1,2},{3,NULL}}'")
    through_kafka(penstock, kafka, shop, copy, "orders", kafka.new_topic())
    running = penstock.start()
    wait_to_match(running, shop, copy, "orders")
    running.stop()
    assert copy.types("orders") == shop.types("orders")


def test_unchanged_large_values_moved_keys_and_truncates_pass_through_kafka(penstock, kafka, shop, copy):
    shop.run("CREATE TABLE docs (id int PRIMARY KEY, n int, body text); INSERT INTO docs VALUES (9, 0, '')")
    through_kafka(penstock, kafka, shop, copy, "docs", kafka.new_topic())
    running = penstock.start()
    for change in [
        f"INSERT INTO docs VALUES (1, 0, {LARGE_TEXT})",
        "UPDATE docs SET n = 1",
        "UPDATE docs SET id = 2 WHERE id = 1",
        "TRUNCATE docs",
    ]:
        shop.run(change)
        wait_to_match(running, shop, copy, "docs")


def test_a_truncate_never_leaves_tables_different_in_silence(penstock, kafka, shop, copy):
    """Partitions have no order among them, so the truncate must either be refused or put in its place."""
    shop.run("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 30)")
    topic = kafka.new_topic(3)
    penstock.pipeline(shop.source("t"), kafka.destination(topic, **TYPES))
    penstock.once()
    shop.run("TRUNCATE t; INSERT INTO t SELECT generate_series(31, 60)")
    done = penstock.once(expect=None)
    if done.returncode != 0:
        assert (done.returncode, "truncate" in done.stderr) == (1, True), done.stderr
        return
    penstock.pipeline(kafka.source(topic, "back", format="opencdc"), copy.destination("db"))
    penstock.once()
    assert_same(shop, copy, "t")


KEYLESS = "CREATE TABLE t (n int); ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t SELECT generate_series(1, 100)"


def test_a_keyless_table_keeps_its_order_and_its_copy_goes_on_after_a_kill(penstock, kafka, shop, copy):
    shop.run(KEYLESS)
    topic = kafka.new_topic(5)
    capture = shop.source("t", **{"sdk.batch.size": 10})
    # librdkafka would give each message with no key a partition of its own choice.
    settings = TYPES | {"exactlyOnce": True, "properties.sticky.partitioning.linger.ms": 0}
    penstock.pipeline(capture, kafka.destination(topic, **settings | stalls_after(30)))
    running = penstock.start()
    kafka.wait_for(topic, 30, lambda: running.stderr)
    running.kill()
    penstock.pipeline(capture, kafka.destination(topic, **settings))
    penstock.once()
    shop.run("UPDATE t SET n = -n WHERE n % 2 = 0; DELETE FROM t WHERE n % 3 = 0")
    penstock.once()
    assert len({message.partition() for message in kafka.read(topic)}) == 1
    penstock.pipeline(kafka.source(topic, "back", format="opencdc"), copy.destination("db"))
    penstock.once()
    assert_same(shop, copy, "t")


def test_a_truncate_is_refused_if_a_step_gave_a_keyless_tables_rows_keys(penstock, kafka, shop):
    shop.run(KEYLESS)
    step = processor("field.set", field=".Key", value="{{.Payload.After.n}}")
    step["condition"] = "{{ gt .Payload.After.n 1 }}"
    penstock.pipeline(shop.source("t"), kafka.destination(kafka.new_topic(3)), processors=[step])
    penstock.once()
    shop.run("TRUNCATE t")
    assert "a truncate would lose its place" in penstock.once(expect=1).stderr


def test_a_file_reaches_a_topic_exactly_once_across_kills(penstock, kafka):
    topic = kafka.new_topic()
    small = {"sdk.batch.size": 100}
    penstock.pipeline(source("in.txt", **small), kafka.destination(topic, format="lines", exactlyOnce=True))
    dice = random.Random(3)
    lines = []
    for number in range(ROUNDS):
        more = [f"{number}.{n}" for n in range(3000)]
        penstock.append("in.txt", text(more))
        lines += more
        before = kafka.end(topic)
        running = penstock.start(*QUICK_RETRIES)
        wait_until(lambda before=before: kafka.end(topic) > before, lambda running=running: running.stderr)
        time.sleep(dice.random() / 50)
        running.kill()
    penstock.once()
    assert [value.decode() for value in values(kafka.read_settled(topic))] == lines


def test_the_position_in_kafka_counts_when_the_state_is_behind(penstock, kafka):
    topic = kafka.new_topic()
    penstock.pipeline(source("in.txt"), kafka.destination(topic, format="lines", exactlyOnce=True))
    penstock.write("in.txt", "a\n")
    penstock.once()
    earlier = {path: path.read_bytes() for path in (penstock.folder / ".penstock").glob("state.db*")}
    penstock.append("in.txt", "b\n")
    penstock.once()
    for path, content in earlier.items():
        path.write_bytes(content)
    penstock.append("in.txt", "c\n")
    penstock.once()
    assert values(kafka.read_settled(topic)) == [b"a", b"b", b"c"]


def test_one_topic_reaches_another_exactly_once_across_kills(penstock, kafka):
    first, second = kafka.new_topic(2), kafka.new_topic()
    small = {"sdk.batch.size": 100}
    penstock.pipeline(kafka.source(first, **small), kafka.destination(second, format="lines", exactlyOnce=True))
    sent = []
    for number in range(ROUNDS // 2):
        more = [{"value": f"{number}.{n}".encode(), "partition": n % 2} for n in range(3000)]
        kafka.send(first, *more)
        sent += [each["value"] for each in more]
        before = kafka.end(second)
        running = penstock.start(*QUICK_RETRIES)
        wait_until(lambda before=before: kafka.end(second) > before, lambda running=running: running.stderr)
        running.kill()
    penstock.once()
    assert sorted(values(kafka.read_settled(second))) == sorted(sent)


def test_a_stop_waits_for_absent_brokers_only_with_records_that_cannot_be_read_again(penstock, kafka):
    plain, exact, piped = topics = [kafka.new_topic() for _ in range(3)]
    pipelines = [
        {"id": "plain", "connectors": [source("in.txt"), kafka.destination(plain, format="lines")]},
        {"id": "exact", "connectors": [source("in.txt"), kafka.destination(exact, format="lines", exactlyOnce=True)]},
        {"id": "piped", "connectors": [source("-"), kafka.destination(piped, format="lines")]},
        {"id": "read", "connectors": [kafka.source(plain), destination("out.txt", format="lines")]},
    ]
    penstock.write("pipeline.yaml", json.dumps({"version": "2.2", "pipelines": pipelines}))
    penstock.write("in.txt", "")
    running = penstock.start(*QUICK_RETRIES, stdin=subprocess.PIPE, bufsize=0)

    def feed(line):
        penstock.append("in.txt", line + "\n")
        running.process.stdin.write(line.encode() + b"\n")

    feed("before")
    for topic in topics:
        kafka.wait_for(topic, 1)
    penstock.wait_for_lines("out.txt", ["before"])
    kafka.kill()
    feed("during")
    for name in ("plain", "exact", "piped"):
        running.wait_for_log(f"WRN {name}:")
    running.process.terminate()
    for name in ("plain", "exact"):
        running.wait_for_log(f"{name}: not waiting for the outage to end")
        running.wait_for_log(f"ERR {name}:")
    kafka.start()
    assert running.wait() == 1
    assert values(kafka.read(piped)) == [b"before", b"during"]
    running = penstock.start()
    for topic in (plain, exact):
        assert list(dict.fromkeys(values(kafka.wait_for(topic, 2)))) == [b"before", b"during"]
    wait_until(lambda: "during" in penstock.lines("out.txt"))
    running.stop()
    assert len(kafka.read_settled(exact)) == 2


@pytest.mark.full
def test_a_transaction_that_makes_no_progress_goes_to_a_new_producer(penstock, kafka):
    topic = kafka.new_topic()
    settings = {"format": "lines", "exactlyOnce": True, "servers": kafka.address("PROXIED")}
    penstock.pipeline(source("in.txt"), kafka.destination(topic, **settings))
    penstock.write("in.txt", "before\n")
    running = penstock.start(*QUICK_RETRIES)
    kafka.wait_for(topic, 1)
    kafka.proxy.go_silent()
    penstock.append("in.txt", "during\n")
    running.wait_for_log("going on with a new producer")
    kafka.wait_for(topic, 2, lambda: running.stderr)
    running.stop()
    assert values(kafka.read_settled(topic)) == [b"before", b"during"]


@pytest.mark.full
def test_an_outage_is_waited_out_by_source_and_destination(penstock, kafka):
    topic = kafka.new_topic()
    write = {"id": "write", "connectors": [source("in.txt"), kafka.destination(topic, format="lines")]}
    read = {"id": "read", "connectors": [kafka.source(topic), destination("out.txt", format="lines")]}
    penstock.write("pipeline.yaml", json.dumps({"version": "2.2", "pipelines": [write, read]}))
    penstock.write("in.txt", "before\n")
    running = penstock.start(*QUICK_RETRIES)
    penstock.wait_for_lines("out.txt", ["before"])
    kafka.kill()
    penstock.append("in.txt", "during\n")
    running.wait_for_log(kafka.servers)
    kafka.start()
    penstock.append("in.txt", "after\n")
    penstock.wait_for_lines("out.txt", ["before", "during", "after"])
    running.stop()
    assert penstock.query_state("SELECT reason FROM dead_letters") == []
