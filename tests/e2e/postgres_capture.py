"""What the tests of the PostgreSQL source have in common."""

import json
from contextlib import contextmanager

from harness import destination, wait_until

OUT = "out.jsonl"
QUICK_RETRIES = ("--pipelines.error-recovery.min-delay", "50ms", "--pipelines.error-recovery.max-delay", "200ms")
ORDERS = "CREATE TABLE orders (id int PRIMARY KEY, n int)"
# Hashes do not compress, so the server keeps this out of line.
LARGE_TEXT = "(SELECT string_agg(md5(g::text), '') FROM generate_series(1, 3200) g)"


def to_file(penstock, database, tables="orders", **settings):
    penstock.pipeline(database.source(tables, **settings), destination(OUT))


def to_both(penstock, database, other, tables="orders", **settings):
    penstock.pipeline(database.source(tables, **settings), destination(OUT), other.destination("db"))


def stalls_after(count):
    """The settings of a destination that takes so many records, and then no more."""
    return {"sdk.rate.perSecond": 0.001, "sdk.rate.burst": count}


def start_streaming(penstock):
    running = penstock.start(*QUICK_RETRIES)
    running.wait_for_log("streaming changes")
    return running


def operation(record):
    return "truncate" if record["metadata"].get("penstock.truncate") == "true" else record["operation"]


def table(record):
    return record["metadata"]["opencdc.collection"]


def unknown(record, image):
    return json.loads(record["metadata"].get(f"penstock.unknown.{image}", "[]"))


def events(penstock):
    """The operation of each record in the file, and the `id` in its key."""
    return [(operation(record), (record["key"] or {}).get("id")) for record in penstock.records(OUT)]


def images(penstock, image="after"):
    return [record["payload"][image] for record in penstock.records(OUT)]


def wait_for_records(penstock, running, count):
    wait_until(lambda: len(penstock.lines(OUT)) >= count, lambda: (len(penstock.lines(OUT)), running.stderr))


def wait_for_events(penstock, running, expected):
    wait_for_records(penstock, running, len(expected))
    assert events(penstock) == expected, events(penstock)


def assert_same(database, other, *tables):
    for name in tables:
        expected = database.dump(name)
        assert expected is not None
        assert other.dump(name) == expected, (other.dump(name), expected)


def published(database):
    return sorted(name for (name,) in database.rows("SELECT tablename FROM pg_publication_tables"))


def slots(database):
    rows = database.rows("SELECT slot_name FROM pg_replication_slots WHERE database = current_database()")
    return sorted(name for (name,) in rows)


@contextmanager
def blocked(database, name):
    """Keeps writers out of a table. This lock takes no transaction id, so a new slot does not wait for it."""
    with database.connect(autocommit=False) as connection:
        connection.execute(f"LOCK TABLE {name} IN SHARE MODE")
        yield


def wait_for_blocked_writer(database):
    waiting = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
    wait_until(lambda: database.value(f"SELECT EXISTS ({waiting})"))
