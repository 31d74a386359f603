import json
import subprocess
from datetime import UTC, datetime

import pytest
from harness import destination, raw, wait_until

FIELDS = {"id": "int", "name": "STRING", "at": "Time", "ok": "bool", "took": "duration"}
STRUCTURED = {"type": "structured", "options": FIELDS}


def pipeline(penstock, **settings):
    penstock.pipeline({"id": "in", "type": "source", "plugin": "generator", "settings": settings}, destination("out"))


def generate(penstock, **settings):
    pipeline(penstock, **settings)
    penstock.once()
    return penstock.records("out")


def read_times(records):
    return [int(record["metadata"]["opencdc.readAt"]) for record in records]


@pytest.mark.parametrize("kind", ["structured", "raw"])
def test_fields_have_their_types(penstock, kind):
    records = generate(penstock, format={"type": kind, "options": FIELDS}, recordCount=5000)
    assert [raw(record["position"]) for record in records] == [b"%d" % n for n in range(1, 5001)]
    images = [record["payload"]["after"] for record in records]
    rows = images if kind == "structured" else [json.loads(raw(image)) for image in images]
    assert {row["ok"] for row in rows} == {True, False}
    assert len({row["id"] for row in rows}) == 5000
    for record, row in zip(records, rows, strict=True):
        assert row.keys() == FIELDS.keys()
        assert 0 <= row["id"] < 2**63
        assert row["name"].isalpha() and raw(record["key"]).isalpha()
        assert row["took"] in range(0, 1000 * 10**9, 10**9)
        assert datetime.fromisoformat(row["at"]).tzinfo == UTC
        assert record["metadata"].keys() == {"opencdc.createdAt", "opencdc.readAt", "conduit.source.connector.id"}
        assert record["metadata"]["conduit.source.connector.id"] == "p:in"


def test_each_operation_fills_its_images(penstock):
    records = generate(penstock, format=STRUCTURED, operations="create,update,delete,snapshot", recordCount=300)
    assert {(r["operation"], bool(r["payload"]["before"]), bool(r["payload"]["after"])) for r in records} == {
        ("create", False, True),
        ("update", True, True),
        ("delete", True, False),
        ("snapshot", False, True),
    }


def test_collections_share_the_count_and_number_their_own_records(penstock):
    penstock.write("blob", b"\xff\n\x00")
    collections = {
        "blobs": {"format": {"type": "file", "options": {"path": "blob"}}},
        "users": {"format": STRUCTURED, "operations": ["delete"]},
    }
    records = generate(penstock, collections=collections, recordCount=200)
    blobs, users = ([r for r in records if r["metadata"]["opencdc.collection"] == name] for name in collections)
    assert len(blobs) + len(users) == 200
    assert {raw(record["payload"]["after"]) for record in blobs} == {b"\xff\n\x00"}
    assert {record["operation"] for record in users} == {"delete"}
    assert [raw(record["position"]) for record in users] == [b"1%d" % (n + 1) for n in range(len(users))]


def test_the_older_form_of_options(penstock):
    [record] = generate(penstock, format={"type": "structured", "options": "id:int,name:string"}, recordCount=1)
    assert {name: type(value) for name, value in record["payload"]["after"].items()} == {"id": int, "name": str}


def test_a_second_run_is_not_taken_for_a_repeat(penstock):
    generate(penstock, format=STRUCTURED, recordCount=3)
    records = generate(penstock, format=STRUCTURED, recordCount=3)
    assert [raw(record["position"]) for record in records] == [b"1", b"2", b"3"] * 2


def test_a_batch_is_no_larger_than_asked(penstock):
    times = read_times(generate(penstock, format=STRUCTURED, recordCount=10, **{"sdk.batch.size": 2}))
    assert len(set(times)) == 5  # The clock is read once a batch.


def test_it_idles_after_the_last_record_until_it_is_stopped(penstock):
    pipeline(penstock, format=STRUCTURED, recordCount=3)
    running = penstock.start()
    wait_until(lambda: len(penstock.lines("out")) == 3, lambda: running.stderr)
    assert running.process.poll() is None
    running.stop()
    assert len(penstock.lines("out")) == 3


@pytest.mark.parametrize("pace", [{"rate": 0.0001}, {"readTime": "3h"}])
def test_a_slow_rate_holds_the_second_record_back(penstock, pace):
    pipeline(penstock, format=STRUCTURED, recordCount=2, **pace)
    running = penstock.start()
    wait_until(lambda: penstock.lines("out"), lambda: running.stderr)
    running.stop()
    assert len(penstock.lines("out")) == 1


def test_nothing_is_made_between_bursts(penstock):
    pipeline(penstock, format=STRUCTURED, rate=2, burst={"generateTime": "400ms", "sleepTime": "3h"})
    running = penstock.start()
    wait_until(lambda: penstock.lines("out"), lambda: running.stderr)
    with pytest.raises(subprocess.TimeoutExpired):
        running.process.wait(0.8)  # The rate alone would allow a second record by now.
    running.stop()
    assert len(penstock.lines("out")) == 1


def test_an_endless_generator_refuses_to_run_once(penstock):
    pipeline(penstock, format=STRUCTURED)
    assert "set recordCount" in penstock.once(expect=2).stderr


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, '"format.type": it is missing'),
        ({"format": {"type": "structured", "options": {"id": "innt"}}}, 'did you mean "int"'),
        ({"format": {"type": "raw", "options": "id:int,id:bool"}}, "is given twice"),
        ({"format": {"type": "file"}}, "format.options.path"),
        ({"format": STRUCTURED, "operations": "upsert"}, '"upsert" is not a choice'),
        ({"format": STRUCTURED, "rate": 1, "readTime": "1s"}, "cannot be combined with rate"),
        ({"collections": {"a": {"operations": "create"}}}, "collections.a.format.type"),
    ],
)
def test_bad_settings(penstock, settings, message):
    pipeline(penstock, **settings)
    assert message in penstock("validate", "pipeline.yaml", expect=2).stderr
