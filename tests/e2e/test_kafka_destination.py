"""Which topic and partition a record goes to, in what order, and what happens to one that does not fit."""

import base64
import json
import random
import re
import struct

import pytest
from harness import FULL, dead_letters_to, source, text, wait_until, wrapped
from kafka_server import unique, values
from postgres_capture import QUICK_RETRIES
from postgres_server import free_port

# From the tests of Kafka's own `Utils.murmur2`.
JAVA_HASHES = {
    b"21": -973932308,
    b"foobar": -790332482,
    b"a-little-bit-long-string": -985981536,
    b"a-little-bit-longer-string": -1486304829,
    b"lkjh234lh9fiuh90y23oiuhsafujhadof229phr9h19h89h8": -58897971,
    b"abc": 479470107,
}


def keyed(key, value):
    return wrapped(base64.b64encode(value).decode(), key=base64.b64encode(key).decode())


def test_a_key_goes_to_the_partition_that_java_would_choose(penstock, kafka):
    topic = kafka.new_topic(7)
    penstock.write("in.jsonl", "".join(keyed(key, b"v") for key in JAVA_HASHES))
    penstock.pipeline(source("in.jsonl", format="opencdc"), kafka.destination(topic))
    penstock.once()
    partitions = {message.key(): message.partition() for message in kafka.read(topic)}
    assert partitions == {key: (hashed & 0x7FFFFFFF) % 7 for key, hashed in JAVA_HASHES.items()}


def test_a_missing_topic_is_created_and_named_by_the_collection_or_a_template(penstock, kafka):
    one, two = unique(), unique()
    names = [one, two, one]
    records = (wrapped({"n": n}, metadata={"opencdc.collection": name}) for n, name in enumerate(names))
    penstock.write("in.jsonl", "".join(records))
    penstock.pipeline(
        source("in.jsonl", format="opencdc"),
        kafka.destination(format="json"),
        kafka.destination('shop.{{ index .Metadata "opencdc.collection" }}', "templated", format="json"),
    )
    penstock.once()
    for prefix in ("", "shop."):
        assert values(kafka.read(prefix + one)) == [b'{"n":0}', b'{"n":2}']
        assert values(kafka.read(prefix + two)) == [b'{"n":1}']


def test_a_record_with_no_topic_or_a_bad_one_fails_alone(penstock, kafka):
    topic = kafka.new_topic()
    metadata = [{}, {"opencdc.collection": "a b"}, {"opencdc.collection": topic}]
    penstock.write("in.jsonl", "".join(wrapped({"n": n}, metadata=each) for n, each in enumerate(metadata)))
    connectors = source("in.jsonl", format="opencdc"), kafka.destination(format="json")
    penstock.pipeline(*connectors, dead_letters=dead_letters_to("dead.jsonl"))
    penstock.once()
    assert values(kafka.read(topic)) == [b'{"n":2}']
    missing, bad = (each["metadata"]["conduit.dlq.nack.error"] for each in penstock.records("dead.jsonl"))
    assert "names no topic" in missing
    assert "a b" in bad


@pytest.mark.parametrize("exactly_once", [False, True], ids=["idempotent", "exactly once"])
def test_retried_writes_keep_their_order_and_are_not_repeated(penstock, kafka, exactly_once):
    topic = kafka.new_topic(2)
    quick = {f"properties.{name}.ms": 10 for name in ("reconnect.backoff", "reconnect.backoff.max", "retry.backoff")}
    settings = {"servers": kafka.address("PROXIED"), "batchBytes": 1000, "exactlyOnce": exactly_once} | quick
    penstock.pipeline(source("in.jsonl", format="opencdc"), kafka.destination(topic, format="lines", **settings))
    penstock.write("in.jsonl", "")
    running = penstock.start(*QUICK_RETRIES)
    numbers = range(60_000 if FULL else 15_000)
    for start in numbers[::5000]:
        before = kafka.end(topic)
        penstock.append("in.jsonl", "".join(keyed(b"key", b"%d" % n) for n in numbers[start : start + 5000]))
        wait_until(lambda before=before: kafka.end(topic) > before, lambda: running.stderr)
        kafka.proxy.cut()
    kafka.wait_for(topic, len(numbers), lambda: running.stderr)
    running.stop()
    assert list(map(int, values(kafka.read_settled(topic)))) == list(numbers)


def test_writes_are_idempotent_and_compressed_as_asked(penstock, kafka):
    codecs = ["none", "gzip", "snappy", "lz4", "zstd"]
    topics = {codec: kafka.new_topic() for codec in codecs}
    penstock.write("in.txt", "x" * 1000 + "\n")
    outputs = [kafka.destination(topic, codec, format="lines", compression=codec) for codec, topic in topics.items()]
    penstock.pipeline(source("in.txt"), *outputs)
    penstock.once()
    for number, topic in enumerate(topics.values()):
        assert values(kafka.read(topic)) == [b"x" * 1000]
        [segment] = (kafka.folder / "data" / f"{topic}-0").glob("*.log")
        attributes, producer_id = struct.unpack_from(">21xh20xq", segment.read_bytes())
        assert (attributes & 7, producer_id >= 0) == (number, True)


@pytest.mark.parametrize("acks", ["one", "none"])
def test_fewer_acknowledgements_may_be_asked_for(penstock, kafka, acks):
    topic = kafka.new_topic()
    penstock.write("in.txt", "a\nb\n")
    penstock.pipeline(source("in.txt"), kafka.destination(topic, format="lines", acks=acks))
    penstock.once()
    assert values(kafka.wait_for(topic, 2)) == [b"a", b"b"]


@pytest.mark.parametrize(
    ("settings", "config", "limit", "size"),
    [
        ({}, {}, 1_000_012, 2_000_000),
        ({"batchBytes": 5000}, {}, 5000, 6000),
        ({}, {"max.message.bytes": "5000"}, 5000, 6000),
        ({"exactlyOnce": True}, {"max.message.bytes": "5000"}, 5000, 6000),
    ],
    ids=["default", "batchBytes", "topic", "topic, exactly once"],
)
def test_an_oversized_message_fails_alone_and_batches_are_cut_to_fit(penstock, kafka, settings, config, limit, size):
    topic = kafka.new_topic(**config)
    dice = random.Random(1)
    fitting = [dice.randbytes(limit // 5).hex() for _ in range(8)]
    penstock.write("in.txt", text([*fitting[:4], "x" * size, *fitting[4:]]))
    connectors = source("in.txt"), kafka.destination(topic, format="lines", **settings)
    penstock.pipeline(*connectors, dead_letters=dead_letters_to("dead.jsonl"))
    penstock.once()
    assert [value.decode() for value in values(kafka.read(topic))] == fitting
    [letter] = penstock.records("dead.jsonl")
    figures = set(map(int, re.findall(r"\d+", letter["metadata"]["conduit.dlq.nack.error"].replace(",", ""))))
    assert limit in figures
    assert figures & set(range(size, size + 200))


def test_around_the_limit_each_message_is_either_written_or_a_dead_letter(penstock, kafka):
    topic = kafka.new_topic(**{"max.message.bytes": "2000"})
    dice = random.Random(1)
    contents = [dice.randbytes(size) for size in range(1800, 2001)]
    penstock.write("in.jsonl", "".join(keyed(b"k", content) for content in contents))
    connectors = source("in.jsonl", format="opencdc"), kafka.destination(topic, format="lines")
    penstock.pipeline(*connectors, dead_letters=dead_letters_to("dead.jsonl"))
    penstock.once()
    refused = len(penstock.lines("dead.jsonl"))
    assert 0 < refused < len(contents)
    assert values(kafka.read(topic)) == contents[:-refused]


@pytest.mark.parametrize("exactly_once", [False, True], ids=["idempotent", "exactly once"])
def test_with_no_dead_letter_queue_an_oversized_message_stops_the_run_before_it(penstock, kafka, exactly_once):
    topic = kafka.new_topic()
    lines = ["a", "x" * 6000, "c"]
    penstock.write("in.txt", text(lines))
    settings = {"format": "lines", "exactlyOnce": exactly_once}
    penstock.pipeline(source("in.txt"), kafka.destination(topic, batchBytes=5000, **settings))
    assert "in.txt:2" in penstock.once(expect=1).stderr
    assert values(kafka.read_settled(topic)) == [b"a"]
    penstock.pipeline(source("in.txt"), kafka.destination(topic, **settings))
    penstock.once()
    assert [value.decode() for value in values(kafka.read_settled(topic))] == lines


def test_a_stop_at_a_record_delivers_the_backlog_before_it_once(penstock, kafka):
    topic = kafka.new_topic(20)
    good = [keyed(b"%d" % n, b"%d" % n) for n in range(2000)]
    penstock.write("in.jsonl", "".join(good) + keyed(b"key", b"x" * 60_000))
    size = {"sdk.batch.size": 1000}
    out = kafka.destination(topic, format="lines", batchBytes=50_000, **size)
    penstock.pipeline(source("in.jsonl", format="opencdc", **size), out)
    for _ in range(2):
        assert "in.jsonl:2001" in penstock.once(expect=1).stderr
        assert sorted(map(int, values(kafka.read(topic)))) == list(range(2000))


def test_a_letter_too_large_for_a_kafka_queue_stops_the_run(penstock, kafka):
    penstock.write("in.txt", text(["x" * 6000]))
    queue = dead_letters_to("") | {"plugin": "kafka"}
    queue["settings"] = kafka.destination(kafka.new_topic(), batchBytes=5000)["settings"]
    penstock.pipeline(source("in.txt"), kafka.destination(kafka.new_topic(), batchBytes=5000), dead_letters=queue)
    assert "the dead-letter queue refuses it" in penstock.once(expect=1).stderr


@pytest.mark.parametrize("exactly_once", [False, True], ids=["idempotent", "exactly once"])
def test_a_message_that_the_broker_refuses_is_not_skipped(penstock, kafka, exactly_once):
    topic = kafka.new_topic(**{"cleanup.policy": "compact"})
    penstock.write("in.jsonl", wrapped({"a compacted topic": "needs a key"}))
    penstock.pipeline(source("in.jsonl", format="opencdc"), kafka.destination(topic, exactlyOnce=exactly_once))
    for _ in range(2):
        assert topic in penstock.once(expect=1).stderr


def test_a_delivery_timeout_stops_the_run_and_the_next_one_sends_the_record(penstock, kafka):
    topic = kafka.new_topic()
    penstock.write("in.txt", "a\n")
    penstock.pipeline(source("in.txt"), kafka.destination(topic, format="lines", deliveryTimeout="1s"))
    running = penstock.start()
    kafka.wait_for(topic, 1)
    with kafka.frozen():
        penstock.append("in.txt", "b\n")
        assert running.wait() == 1
    assert "was not written" in running.stderr
    penstock.pipeline(source("in.txt"), kafka.destination(topic, format="lines"))
    penstock.once()
    assert set(values(kafka.read(topic))) == {b"a", b"b"}


@pytest.mark.parametrize("exactly_once", [False, True])
def test_a_topic_that_is_deleted_under_a_run_stops_it_and_the_next_one_sends_the_record(penstock, kafka, exactly_once):
    topic = kafka.new_topic()
    penstock.write("in.txt", "a\n")
    penstock.pipeline(source("in.txt"), kafka.destination(topic, format="lines", exactlyOnce=exactly_once))
    running = penstock.start(*QUICK_RETRIES)
    kafka.wait_for(topic, 1)
    kafka.delete_topic(topic)
    penstock.append("in.txt", "b\n")
    running.wait_for_log("was deleted")
    assert running.wait() == 1
    assert topic in running.stderr and "run again" in running.stderr
    penstock.once()
    assert values(kafka.read_settled(topic)) == [b"b"]


def test_dead_letters_may_go_to_a_topic(penstock, kafka):
    topic, dead = kafka.new_topic(), kafka.new_topic()
    penstock.write("in.jsonl", '{broken\n{"n":1}\n')
    queue = {"plugin": "kafka", "settings": kafka.destination(dead)["settings"], "window-size": 0}
    penstock.pipeline(source("in.jsonl", format="json"), kafka.destination(topic, format="json"), dead_letters=queue)
    penstock.once()
    assert values(kafka.read(topic)) == [b'{"n":1}']
    [letter] = map(json.loads, values(kafka.read(dead)))
    assert letter["metadata"]["penstock.dlq.place"].startswith("in.jsonl:1")


def unreachable(**settings):
    settings = {"servers": f"127.0.0.1:{free_port()}", "topic": "orders"} | settings
    return {"id": "out", "type": "destination", "plugin": "kafka", "settings": settings}


def test_once_gives_up_on_brokers_that_never_answer(penstock):
    penstock.write("in.txt", "a\n")
    connector = unreachable()
    penstock.pipeline(source("in.txt"), connector)
    assert connector["settings"]["servers"] in penstock.once(expect=3).stderr


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"topic": "a b"}, "is no topic's name"),
        ({"exactlyOnce": True, "acks": "one"}, "exactlyOnce needs `all`"),
        ({"properties.no.such.thing": 1}, "no.such.thing"),
        ({"properties.linger.ms": "soon"}, "linger.ms"),
        ({"clientCert": "text"}, "clientCert and clientKey go together"),
    ],
)
def test_bad_settings_are_found_with_no_broker(penstock, settings, words):
    penstock.pipeline(source("in.txt"), unreachable(**settings))
    done = penstock("validate", "pipeline.yaml", "--json", expect=2)
    assert [words in each["message"] for each in json.loads(done.stdout)["diagnostics"]] == [True]


def test_a_preview_shows_topic_key_and_value_with_no_broker(penstock):
    penstock.write("in.jsonl", wrapped({"id": 7}, key={"id": 7}) + wrapped(None, "delete", key={"id": 7}))
    penstock.pipeline(source("in.jsonl", format="opencdc"), unreachable(format="json"))
    shown = penstock("preview", "pipeline.yaml").stdout
    for line in ("topic: orders", 'key: {"id":7}', 'value: {"id":7}', "value: (null)"):
        assert line in shown


def test_a_preview_shows_avro_and_its_schema_and_registers_nothing(penstock, registry):
    penstock.write("in.jsonl", '{"id":7}\n')
    typed = source("in.jsonl", format="json") | {"attributes": [{"name": "id", "type": "INTEGER", "key": True}]}
    penstock.pipeline(typed, unreachable(format="avro"))
    shown = penstock("preview", "pipeline.yaml").stdout
    assert "key: 0x00000000000e" in shown.lower()
    assert re.search(r'value schema: \{.*"name":"id"', shown)
    assert registry.subjects == {}


def test_a_backlog_for_many_new_topics_arrives_whole_and_in_order(penstock, kafka):
    prefix, count = unique(), 20
    penstock.write("in", text(json.dumps({"t": n % count, "n": n}) for n in range(20_000)))
    penstock.pipeline(source("in", format="json"), kafka.destination(prefix + ".{{.Payload.After.t}}", format="json"))
    penstock.once()
    for topic in range(count):
        found = [json.loads(value)["n"] for value in values(kafka.read(f"{prefix}.{topic}"))]
        assert found == list(range(topic, 20_000, count))
