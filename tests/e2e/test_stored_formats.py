"""Every build goes on from each kept sample, and leaves a later release's state alone.

A test first makes the runs that made its sample, to bring the servers to that point, and then swaps the sample in.
"""

import json
import re
import shutil
import sqlite3
import struct
from contextlib import closing
from datetime import UTC, datetime

import pytest
from bigquery_data import BY_ID, numbered
from harness import ROOT, dead_letters_to, destination, processor, raw, source, wait_until
from hive_tables import Warehouse, json_lines
from kept_samples import SAMPLES, kept, kept_messages, run_until, swap_postgres, swap_sqlite, swap_state
from salesforce_org import source as salesforce_source
from sqlserver_database import ORDERS, mssql
from test_connx import connx, parts

__all__ = ["connx", "mssql", "parts"]
pytest_plugins = ["bigquery_data", "odbc_databases", "oracle_database", "salesforce_org"]

STDOUT = destination("-")
COLUMNS = {"attributes": [{"name": "id", "type": "INTEGER"}]}


def ids(done, column="id"):
    rows = [json.loads(line)["payload"]["after"] for line in done.stdout.splitlines()]
    return [row and row[column] for row in rows]


def add(penstock, *numbers):
    penstock.append("in.jsonl", json_lines({"id": number} for number in numbers))


def crash_after(penstock, *numbers, **moment):
    """Delivers row 1, and then these with no position saved for them."""
    add(penstock, 1)
    penstock.once()
    add(penstock, *numbers)
    run_until(penstock, **moment)


def test_a_write_that_was_not_yet_synced(penstock):
    penstock.pipeline(source("in.jsonl", format="json"), destination("out.jsonl", format="json"))
    crash_after(penstock, 2, event="DELETE", when="OLD.key LIKE 'intent/%'")
    swap_state(penstock, "file-intent")
    add(penstock, 3)
    penstock.once()
    assert [row["id"] for row in penstock.records("out.jsonl")] == [1, 2, 3]


@pytest.mark.parametrize(
    ("format", "first", "more"),
    [("csv", "id\n1\n", "2\n"), ("xml", "<all><row><id>1</id></row>", "<row><id>2</id></row></all>")],
)
def test_a_formats_context(penstock, format, first, more):
    options = {"xml.delimiterElement": "row"} if format == "xml" else {}
    penstock.pipeline(source("in", format=format, **options), destination("out.jsonl", format="json"))
    penstock.write("in", first)
    running = penstock.start()
    wait_until(lambda: penstock.lines("out.jsonl"), lambda: running.stderr)
    running.stop()
    swap_state(penstock, format)
    penstock.append("in", more)
    penstock.once()
    one, two = penstock.lines("out.jsonl")
    assert two == one.replace("1", "2")


def test_the_built_in_registry(penstock):
    decode = processor("avro.decode")
    encode = processor("avro.encode", **{"schema.strategy": "autoRegister", "schema.autoRegister.subject": "s"})
    penstock.pipeline(source("in.jsonl", format="json"), STDOUT, processors=[encode])
    penstock.write("in.jsonl", '{"name":"a"}\n')
    penstock.once()
    swap_state(penstock, "registry")
    penstock.write("in.jsonl", '{"id":1}\n')
    [encoded] = [raw(json.loads(each)["payload"]["after"]) for each in penstock.once().stdout.split()]
    assert struct.unpack_from(">xI", encoded) == (2,)
    penstock.write("old.avro", b"\0\0\0\0\1\2b\n")
    penstock.pipeline(source("old.avro", "old"), STDOUT, processors=[decode])
    assert ids(penstock.once(), "name") == ["b"]


def test_an_odbc_source(penstock, odbc_sqlite):
    odbc_sqlite.run("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)")
    query = odbc_sqlite.source("query", query="SELECT * FROM t WHERE id > ${OFFSET} ORDER BY id", offsetColumn="id")
    penstock.pipeline(odbc_sqlite.source(tables="t"), query, STDOUT)
    penstock.once()
    swap_state(penstock, "odbc-source")
    odbc_sqlite.run("INSERT INTO t VALUES (3)")
    assert ids(penstock.once()) == [3, 3]


def test_an_odbc_destination_and_a_record_that_it_refused(penstock, odbc_sqlite):
    odbc_sqlite.run("CREATE TABLE t (id int CHECK (id > 0))")
    rows = source("in.jsonl", format="json") | COLUMNS
    penstock.pipeline(rows, odbc_sqlite.destination(table="t"), dead_letters=dead_letters_to("dead.jsonl"))
    crash_after(penstock, 2, -1)
    swap_state(penstock, "odbc-destination")
    swap_sqlite(odbc_sqlite.path, "odbc-destination-tables.sql")
    penstock.write("dead.jsonl", kept("odbc-destination-dead.jsonl", (penstock.folder / "dead.jsonl").read_text))
    add(penstock, 3)
    penstock.once()
    assert odbc_sqlite.rows("SELECT id FROM t") == [(1,), (2,), (3,)]
    assert len(penstock.lines("dead.jsonl")) == len(penstock.query_state("SELECT id FROM dead_letters")) == 1


def test_a_postgres_destination(penstock, copy):
    penstock.pipeline(source("in.jsonl", format="json") | COLUMNS, copy.destination(table="t"))
    crash_after(penstock, 2)
    swap_state(penstock, "postgres-destination")
    swap_postgres(copy, "postgres-destination-tables.sql")
    add(penstock, 3)
    penstock.once()
    assert copy.dump("t") == ["(1)", "(2)", "(3)"]


def test_a_postgres_source(penstock, shop):
    """No later cluster has the sample's log, so this shows that its slot, tables and requests are understood."""
    shop.run("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE u (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
    shop.run("CREATE TABLE whole (id int PRIMARY KEY); ALTER TABLE whole REPLICA IDENTITY FULL")
    slot = {"logrepl.slotName": "kept"}
    penstock.pipeline(shop.source("t,u,whole", **slot), STDOUT)
    penstock.once()
    shop.run("INSERT INTO t VALUES (2)")
    penstock.pipeline(shop.source("t,whole", **slot), STDOUT)
    penstock.once()
    penstock("pipelines", "snapshot", "pipeline.yaml", "whole")
    swap_state(penstock, "postgres-source")
    assert "another cluster" in penstock.once(expect=1).stderr
    penstock("pipelines", "snapshot", "pipeline.yaml", "t")
    keys = [key for (key,) in penstock.query_state("SELECT key FROM entries WHERE owner = 'p/in/postgres' ORDER BY 1")]
    tables, requests = ([key.split("/")[1] for key in keys if key.startswith(kind)] for kind in ("table/", "request/"))
    assert len(tables) == 2
    assert requests == tables


def test_a_kafka_source(penstock, kafka):
    topic, gone = kafka.new_topic(name="kept-source"), kafka.new_topic(name="kept-deleted")
    kafka.send(topic, "past")
    penstock.pipeline(kafka.source(f"{topic},{gone}", readFromBeginning=False), destination("-", format="lines"))
    penstock.once()
    kafka.send(topic, "one")
    kafka.send(gone, "old")
    penstock.once()
    kafka.delete_topic(gone)
    penstock.once(expect=1)
    # The sample's group is one that this broker has never seen.
    swap_state(penstock, "kafka-source")
    kafka.send(topic, "two")
    kafka.send(kafka.new_topic(name=gone), "new")
    assert sorted(penstock.once().stdout.split()) == ["new", "two"]


def test_what_a_kafka_destination_wrote_ahead_of_a_stop(penstock, kafka):
    topic = kafka.new_topic()
    penstock.write("in.txt", f"a\n{'x' * 6000}\n")
    penstock.pipeline(source("in.txt"), kafka.destination(topic, format="lines", batchBytes=5000))
    penstock.once(expect=1)
    swap_state(penstock, "kafka-stopped")
    penstock.pipeline(source("in.txt"), kafka.destination(topic, format="lines"))
    penstock.once()
    assert [len(each.value()) for each in kafka.read(topic)] == [1, 6000]


def test_the_partition_of_a_keyless_table(penstock, kafka):
    topic = kafka.new_topic(3, name="kept-homes")
    table = {"opencdc.collection": "t", "penstock.schema": "public"}
    row = {"operation": "create", "metadata": table, "payload": {"after": {"n": 1}}}
    penstock.write("in.jsonl", json.dumps(row) + "\n")
    penstock.pipeline(source("in.jsonl", format="opencdc"), kafka.destination(topic))
    penstock.once()
    swap_state(penstock, "kafka-homes")
    truncate = {"operation": "delete", "metadata": table | {"penstock.truncate": "true"}, "payload": {}}
    penstock.write("in.jsonl", json.dumps(truncate) + "\n")
    penstock.once()
    first, last = kafka.read(topic)
    assert (json.loads(last.value())["operation"], last.partition()) == ("delete", first.partition())


def test_a_kafka_destinations_marks(penstock, kafka):
    topic = kafka.new_topic()
    to = kafka.destination(topic, "kept", exactlyOnce=True, format="json")
    penstock.pipeline(source("in.jsonl", format="json"), to)
    crash_after(penstock, 2)
    swap_state(penstock, "kafka-destination")
    [marks] = [name for name in kafka.topics() if name.startswith("penstock.marks.p.kept.")]
    messages = kafka.read_settled(marks)
    kafka.send(marks, *({"key": each.key(), "value": None} for each in messages))
    kafka.send(marks, *kept_messages("kafka-destination-marks.json", messages))
    add(penstock, 3)
    penstock.once()
    assert [json.loads(each.value())["id"] for each in kafka.read_settled(topic)] == [1, 2, 3]


@pytest.mark.parametrize("mode", ["cdc", "tracking"])
def test_a_sqlserver_source(penstock, mssql, mode):
    assert mssql.stand_in
    mssql.create(mode, ORDERS, "other (id INT PRIMARY KEY, n INT)")
    mssql.fill("orders", [1])
    penstock.pipeline(mssql.source(mode, "orders,other"), STDOUT)
    penstock.once()
    penstock("pipelines", "snapshot", "pipeline.yaml", "other")
    mssql.fill("orders", [2])
    penstock.once()
    swap_state(penstock, f"sqlserver-{mode}")
    mssql.fill("orders", [3])
    assert ids(penstock.once()) == [3]


def test_an_oracle_source(penstock, oracle):
    assert oracle.levers
    oracle.create()
    oracle.add([1])
    penstock.pipeline(oracle.source(), STDOUT)
    penstock.once()
    oracle.add([2])
    penstock.once()
    swap_state(penstock, "oracle")
    oracle.add([3])
    assert ids(penstock.once(), "ID") == [3]


def test_a_connx_source(penstock, parts):
    assert parts.stand_in
    parts.run("INSERT INTO t VALUES (1, 'a')")
    penstock.pipeline(parts.source(transformation="parts"), STDOUT)
    penstock.once()
    swap_state(penstock, "connx")
    parts.run("INSERT INTO t VALUES (2, 'b')")
    assert ids(penstock.once()) == [2]


def test_a_bigquery_source(penstock, bigquery):
    bigquery.insert(numbered([1, 2]))
    penstock.pipeline(bigquery.source(**BY_ID), STDOUT)
    penstock.once()
    swap_state(penstock, "bigquery")
    bigquery.insert(numbered([3]))
    assert ids(penstock.once()) == [3]


def test_a_salesforce_source(penstock, org):
    """The rows are of a time that has not settled, so that their digests are stored too."""
    stamp = datetime(2200, 1, 1, tzinfo=UTC)
    for number in (1, 2):
        org.insert("Account", Number__c=number, SystemModstamp=stamp)
    penstock.pipeline(salesforce_source(org), STDOUT)
    penstock.once()
    swap_state(penstock, "salesforce")
    org.insert("Account", Number__c=3, SystemModstamp=stamp)
    assert ids(penstock.once(), "Number__c") == [3]


def test_a_hive_destination(penstock, metastore):
    hive = Warehouse(penstock, metastore)
    hive.pipeline(hive={"file.maxAge": "1h"}, keep_going=False)
    add(penstock, 1, 2)
    running = penstock.start()
    running.wait_for_log("running")
    wait_until(lambda: penstock.query_state("SELECT 1 FROM entries WHERE owner = 'p/out/hive' AND key LIKE 'mark/%'"))
    running.kill()
    [hidden] = hive.hidden_files()
    content = kept("hive-file.hex", lambda: hidden.read_bytes().hex() + "\n")
    swap_state(penstock, "hive", folder=f"file:{hidden.parent}")
    [(key,)] = penstock.query_state("SELECT key FROM entries WHERE key LIKE 'file/%'")
    hidden.rename(hidden.with_name(f".{key.removeprefix('file/')}.tmp")).write_bytes(bytes.fromhex(content) + b"torn")
    hive.load({"id": 3})
    assert (hive.ids(), hive.hidden_files()) == ([1, 2, 3], [])


def test_dead_letters_and_a_replay_that_was_cut_off(penstock):
    def write(by):
        step = processor("expression", "q", fields={"/q": f"${{15 % ({by})}}"})
        connectors = source("in.jsonl", format="json") | COLUMNS, STDOUT
        penstock.pipeline(*connectors, processors=[step], dead_letters={"window-size": 0})

    write("id * 0")
    add(penstock, 1, 2)
    penstock.once()
    write("id - 1")
    penstock.query_state(
        "CREATE TRIGGER crash BEFORE DELETE ON dead_letters WHEN OLD.step = 'p:out' BEGIN SELECT RAISE(ABORT, 'x'); END"
    )
    penstock("dlq", "replay", "pipeline.yaml", expect=1)
    swap_state(penstock, "dead-letters")
    assert [each["step"] for each in json.loads(penstock("dlq", "list", "--json").stdout)] == ["p:q", "p:out"]
    write("id")
    assert ids(penstock("dlq", "replay", "pipeline.yaml")) == [1, 2]
    assert penstock.query_state("SELECT key FROM entries WHERE owner IN ('/dead-letters', 'p/replay')") == []


def test_each_documented_entry_has_a_sample():
    entries = set()
    for path in SAMPLES.glob("*.sql"):
        if not path.stem.endswith("-tables"):
            with closing(sqlite3.connect(":memory:")) as state:
                state.executescript(path.read_text())
                entries |= {f"{owner} {key}" for owner, key in state.execute("SELECT owner, key FROM entries")}
    table = (ROOT / "docs" / "state.md").read_text().split("| Owner | Key | Value |\n|---|---|---|\n")[1]
    missing, owner = [], ""
    for row in table.split("\n\n")[0].splitlines():
        named, key = (cell.strip(" `") for cell in row.split("|")[1:3])
        owner = named or owner
        entry = f"{owner} {'mark/…' if key == 'the same' else key}"
        pattern = re.sub("[A-Z]+|…", ".+", entry)
        if not any(re.fullmatch(pattern, each) for each in entries):
            missing.append(entry)
    assert missing == []


def contents(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


@pytest.mark.parametrize("left", ["closed", "with no lock file", "crashed", "crashed, with no -shm"])
def test_a_later_releases_folder_is_refused_with_no_byte_changed(penstock, left):
    penstock.write("in.txt", "one\n")
    penstock.pipeline(source("in.txt"), STDOUT)
    penstock.once()
    later = penstock.folder / "later"
    with penstock.open_state() as state:
        state.execute("PRAGMA user_version = 2000")
        if not left.startswith("crashed"):
            state.close()
        shutil.copytree(penstock.folder / ".penstock", later)
    assert (later / "state.db-wal").exists() == left.startswith("crashed")
    if "no" in left:
        (later / ("lock" if "lock" in left else "state.db-shm")).unlink()
    before = contents(later), later.stat().st_mtime_ns
    for command in (["run", "pipeline.yaml"], ["pipelines", "snapshot", "pipeline.yaml", "t"]):
        assert "format version 2000" in penstock(*command, "--state", later, expect=1).stderr
    assert (contents(later), later.stat().st_mtime_ns) == before
