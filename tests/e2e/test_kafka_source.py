"""Where the Kafka source begins, what it commits, and how it shares partitions."""

import json
import re

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewPartitions
from harness import TIMEOUT, Penstock, dead_letters_to, destination, raw, wait_until
from kafka_server import unique
from postgres_capture import stalls_after

OUT = "out.txt"
# A request's header: API key 8, a version, a correlation id, and the client's id behind its size.
OFFSET_COMMIT = re.compile(rb"\x00\x08.{6}\x00\x17conduit-connector-kafka", re.DOTALL)


def to_lines(penstock, connector, **settings):
    penstock.pipeline(connector, destination(OUT, format="lines", **settings))


@pytest.fixture
def second(tmp_path):
    """Another instance, with a state folder of its own."""
    (tmp_path / "second").mkdir()
    driver = Penstock(tmp_path / "second")
    yield driver
    driver.kill_all()


def test_a_message_is_a_create_with_conduits_metadata_and_position(penstock, kafka):
    topic, group = kafka.new_topic(), unique("group")
    kafka.send(topic, {"key": b"k", "value": b"v", "headers": [("h", "é")], "timestamp": 1_700_000_000_123})
    penstock.pipeline(kafka.source(topic, groupID=group), destination(OUT))
    penstock.once()
    [record] = penstock.records(OUT)
    assert (record["operation"], raw(record["key"]), raw(record["payload"]["after"])) == ("create", b"k", b"v")
    assert json.loads(raw(record["position"])) == {"GroupID": group, "Topic": topic, "Partition": 0, "Offset": 0}
    assert int(record["metadata"].pop("opencdc.readAt")) > 1_700_000_000_123_000_000
    assert record["metadata"] == {
        "conduit.source.connector.id": "p:in",
        "opencdc.collection": topic,
        "opencdc.createdAt": "1700000000123000000",
        "kafka.header.h": "é",
    }


def test_once_reads_every_partition_of_every_topic_and_the_next_run_goes_on(penstock, kafka):
    wide, narrow, empty, group = kafka.new_topic(3), kafka.new_topic(), kafka.new_topic(), unique("group")
    kafka.send(wide, *({"value": f"w{n}", "partition": n % 2} for n in range(4)))
    kafka.send(narrow, "n")
    to_lines(penstock, kafka.source(f"{wide}, {narrow},{empty},{unique('missing')}", groupID=group))
    penstock.once()
    assert sorted(penstock.lines(OUT)) == ["n", "w0", "w1", "w2", "w3"]
    assert kafka.committed(group, wide) == {0: 2, 1: 2}
    penstock.once()
    kafka.send(wide, {"value": "later", "partition": 2})
    penstock.once()
    assert penstock.lines(OUT)[5:] == ["later"]


def test_a_new_group_starts_at_the_end_and_misses_nothing_from_then_on(penstock, kafka):
    topic = kafka.new_topic()
    kafka.send(topic, "old")
    to_lines(penstock, kafka.source(topic, readFromBeginning=False))
    penstock.once()
    assert penstock.lines(OUT) == []
    kafka.send(topic, "new")
    penstock.once()
    assert penstock.lines(OUT) == ["new"]


def test_a_new_group_reads_nothing_until_its_start_is_committed(penstock, kafka, monkeypatch):
    topic, group = kafka.new_topic(), unique("group")
    kafka.send(topic, "old")
    to_lines(penstock, kafka.source(topic, groupID=group, readFromBeginning=False, servers=kafka.address("PROXIED")))
    monkeypatch.setattr(kafka.proxy, "refuses", OFFSET_COMMIT)
    running = penstock.start()
    running.wait_for_log("cannot commit where group")
    kafka.send(topic, "new")
    wait_until(lambda: running.stderr.count("cannot ") > 1, lambda: running.stderr)
    assert (penstock.lines(OUT), kafka.committed(group, topic)) == ([], {})
    kafka.proxy.refuses = None
    penstock.wait_for_lines(OUT, ["new"])
    running.stop()
    assert kafka.committed(group, topic) == {0: 2}


def test_a_topic_or_partition_that_appears_later_is_read_from_its_start(penstock, kafka):
    topic = unique()
    quick = {"properties.topic.metadata.refresh.interval.ms": 200}
    to_lines(penstock, kafka.source(topic, readFromBeginning=False, **quick))
    running = penstock.start()
    running.wait_for_log("does not exist yet")
    kafka.send(kafka.new_topic(name=topic), "first")
    penstock.wait_for_lines(OUT, ["first"])
    admin = kafka.admin()
    admin.create_partitions([NewPartitions(topic, 2)])[topic].result(TIMEOUT)
    wait_until(lambda: kafka.partitions(topic) == [0, 1])
    kafka.send(topic, {"value": "second", "partition": 1})
    penstock.wait_for_lines(OUT, ["first", "second"])
    running.stop()


def test_a_group_that_another_program_began_goes_on_from_its_offset(penstock, kafka):
    topic, group = kafka.new_topic(), unique("group")
    kafka.send(topic, "a", "b", "c")
    with kafka.consumer(**{"group.id": group}) as consumer:
        consumer.commit(offsets=[TopicPartition(topic, 0, 1)], asynchronous=False)
    to_lines(penstock, kafka.source(topic, groupID=group, readFromBeginning=False))
    penstock.once()
    assert penstock.lines(OUT) == ["b", "c"]


def test_saved_positions_are_not_used_for_another_group(penstock, kafka):
    topic, group = kafka.new_topic(), unique("group")
    to_lines(penstock, kafka.source(topic, groupID=group))
    penstock.once()
    to_lines(penstock, kafka.source(topic, groupID=unique("group")))
    assert group in penstock.once(expect=2).stderr


def test_no_offset_is_committed_past_a_record_until_it_is_written_or_a_dead_letter(penstock, kafka):
    topic, group = kafka.new_topic(), unique("group")
    kafka.send(topic, '{"n":1}', "{broken", '{"n":3}')
    connectors = kafka.source(topic, groupID=group, format="json"), destination(OUT, format="json")
    penstock.pipeline(*connectors)
    for _ in range(2):
        assert f"{topic}, partition 0, offset 1" in penstock.once(expect=1).stderr
        assert penstock.records(OUT) == [{"n": 1}]
        assert kafka.committed(group, topic) == {0: 1}
    penstock.pipeline(*connectors, dead_letters=dead_letters_to("dead.jsonl"))
    penstock.once()
    assert penstock.records(OUT) == [{"n": 1}, {"n": 3}]
    assert [raw(each["payload"]["after"]["payload"]["after"]) for each in penstock.records("dead.jsonl")] == [
        b"{broken"
    ]
    assert kafka.committed(group, topic) == {0: 3}


def test_no_offset_is_committed_past_the_slowest_destination(penstock, kafka):
    topic, group = kafka.new_topic(), unique("group")
    kafka.send(topic, *map(str, range(1000)))
    penstock.pipeline(
        kafka.source(topic, groupID=group, **{"sdk.batch.size": 5}),
        destination(OUT, format="lines"),
        destination("slow.txt", "slow", format="lines", **{"sdk.rate.perSecond": 50, "sdk.rate.burst": 1}),
    )
    penstock.start()

    def has_committed(count):
        offset = kafka.committed(group, topic).get(0, 0)
        assert offset <= len(penstock.lines("slow.txt"))
        return offset >= count

    wait_until(lambda: has_committed(30))


@pytest.mark.parametrize("strategy", ["range", "cooperative-sticky"])
def test_a_member_joins_and_leaves_with_records_in_flight_and_none_is_lost_or_repeated(
    penstock, second, kafka, strategy
):
    topic, group = kafka.new_topic(4), unique("group")
    settings = {"groupID": group, "sdk.batch.size": 20, "properties.partition.assignment.strategy": strategy}
    for instance in (penstock, second):
        to_lines(instance, kafka.source(topic, **settings), **{"sdk.rate.perSecond": 1000, "sdk.rate.burst": 20})
    sent, offsets = [], []

    def feed_until(condition):
        def feed():
            more = [str(len(sent) + n) for n in range(100)]
            if len(sent) - len(penstock.lines(OUT) + second.lines(OUT)) < 600:
                kafka.send(topic, *({"value": each, "partition": int(each) % 4} for each in more))
                sent.extend(more)
            offsets.append(kafka.committed(group, topic))
            return condition()

        wait_until(feed, lambda: first.stderr)

    first = penstock.start()
    feed_until(lambda: penstock.lines(OUT))
    joiner = second.start()
    feed_until(lambda: len(second.lines(OUT)) > 100 and kafka.shares(group) == [2, 2])
    first.stop()
    wait_until(lambda: sum(kafka.committed(group, topic).values()) == len(sent), lambda: joiner.stderr)
    joiner.stop()
    assert sorted(penstock.lines(OUT) + second.lines(OUT), key=int) == sent
    for partition in range(4):
        history = [each.get(partition, 0) for each in offsets]
        assert history == sorted(history)


def test_a_member_that_gets_a_partition_back_does_not_move_its_offset_back(penstock, second, kafka):
    topic, group = kafka.new_topic(), unique("group")
    for instance, value in ((penstock, "a"), (second, "b")):
        kafka.send(topic, value)
        to_lines(instance, kafka.source(topic, groupID=group))
        instance.once()
    penstock.once()
    assert (penstock.lines(OUT), second.lines(OUT), kafka.committed(group, topic)) == (["a"], ["b"], {0: 2})


def test_a_killed_members_partitions_are_taken_over_with_no_loss(penstock, second, kafka):
    topic, group = kafka.new_topic(2), unique("group")
    connector = kafka.source(topic, groupID=group, readFromBeginning=False, **{"sdk.batch.size": 1})
    to_lines(penstock, connector, **stalls_after(1))
    to_lines(second, connector)
    doomed = penstock.start()
    second.start()
    wait_until(lambda: kafka.shares(group) == [1, 1] and len(kafka.committed(group, topic)) == 2)
    kafka.send(topic, *({"value": str(n), "partition": n % 2} for n in range(10)))
    wait_until(lambda: penstock.lines(OUT), lambda: doomed.stderr)
    doomed.kill()
    everything = set(map(str, range(10)))
    wait_until(lambda: set(penstock.lines(OUT) + second.lines(OUT)) == everything, lambda: second.lines(OUT))


def test_aborted_and_open_transactions_are_not_seen(penstock, kafka):
    topic = kafka.new_topic()
    producer = kafka.producer(**{"transactional.id": unique("writer"), "enable.idempotence": True})
    producer.init_transactions(TIMEOUT)
    ends = {"a": producer.commit_transaction, "aborted": producer.abort_transaction, "open": producer.flush}
    for value, end in ends.items():
        producer.begin_transaction()
        producer.produce(topic, value)
        producer.flush(TIMEOUT)
        end(TIMEOUT)
    assert len(kafka.read(topic, "read_uncommitted")) == 3
    to_lines(penstock, kafka.source(topic))
    penstock.once()
    assert penstock.lines(OUT) == ["a"]
    producer.commit_transaction(TIMEOUT)
    kafka.wait_for(topic, 2)
    penstock.once()
    assert penstock.lines(OUT) == ["a", "open"]


def test_a_new_instance_of_an_old_group_reads_a_new_partition_from_its_start(penstock, second, kafka):
    topic = kafka.new_topic()
    connector = kafka.source(topic, groupID=unique("group"), readFromBeginning=False)
    to_lines(penstock, connector)
    penstock.once()
    admin = kafka.admin()
    admin.create_partitions([NewPartitions(topic, 2)])[topic].result(TIMEOUT)
    wait_until(lambda: len(kafka.partitions(topic)) == 2)
    kafka.send(topic, {"value": "a", "partition": 1})
    to_lines(second, connector)
    second.once()
    assert second.lines(OUT) == ["a"]


def test_a_gap_left_by_retention_stops_the_run_until_it_is_accepted(penstock, kafka):
    topic = kafka.new_topic()
    kafka.send(topic, "a")
    to_lines(penstock, kafka.source(topic))
    penstock.once()
    kafka.send(topic, "b", "c", "d")
    kafka.expire(topic, before=3)
    stderr = penstock.once(expect=1).stderr
    assert f"{topic}/0" in stderr
    assert "auto.offset.reset: earliest" in stderr
    assert penstock.lines(OUT) == ["a"]
    to_lines(penstock, kafka.source(topic, **{"properties.auto.offset.reset": "earliest"}))
    penstock.once()
    assert penstock.lines(OUT) == ["a", "d"]


@pytest.mark.parametrize("once", [True, False])
def test_markers_and_aborted_messages_that_retention_removed_are_no_gap(penstock, kafka, once):
    topic, group = kafka.new_topic(), unique("group")
    to_lines(penstock, kafka.source(topic, groupID=group))
    running = None if once else penstock.start()
    producer = kafka.producer(**{"transactional.id": unique("writer"), "enable.idempotence": True})
    producer.init_transactions(TIMEOUT)
    for value, end in {"a": producer.commit_transaction, "aborted": producer.abort_transaction}.items():
        producer.begin_transaction()
        producer.produce(topic, value)
        producer.flush(TIMEOUT)
        end(TIMEOUT)
    wait_until(lambda: kafka.end(topic) == 4)
    if once:
        penstock.once()
    wait_until(lambda: kafka.committed(group, topic) == {0: 4}, lambda: kafka.committed(group, topic))
    if running:
        running.kill()
    kafka.expire(topic, before=4)
    kafka.send(topic, "b")
    penstock.once()
    assert penstock.lines(OUT) == ["a", "b"]


@pytest.mark.parametrize("while_running", [True, False])
def test_a_deleted_topic_is_named_and_its_successor_is_read_from_the_start(penstock, kafka, while_running):
    topic = kafka.new_topic()
    kafka.send(topic, "a")
    to_lines(penstock, kafka.source(topic, **{"properties.topic.metadata.refresh.interval.ms": 200}))
    running = penstock.start()
    penstock.wait_for_lines(OUT, ["a"])
    if not while_running:
        running.stop()
    kafka.delete_topic(topic)
    running = running if while_running else penstock.start()
    running.wait_for_log("was deleted")
    assert running.wait() == 1
    assert topic in running.stderr and "run again" in running.stderr
    kafka.send(kafka.new_topic(name=topic), "b", "c")
    penstock.once()
    kafka.send(topic, "d")
    penstock.once()
    assert penstock.lines(OUT) == ["a", "b", "c", "d"]


def test_a_topic_that_was_made_anew_is_not_skipped_in_silence(penstock, kafka):
    topic = kafka.new_topic()
    kafka.send(topic, "a", "b")
    to_lines(penstock, kafka.source(topic))
    penstock.once()
    kafka.delete_topic(topic)
    kafka.send(kafka.new_topic(name=topic), "new")
    assert f"{topic}/0" in penstock.once(expect=1).stderr
    to_lines(penstock, kafka.source(topic, **{"properties.auto.offset.reset": "earliest"}))
    penstock.once()
    assert penstock.lines(OUT) == ["a", "b", "new"]


def commit_each(kafka, topic, *messages):
    producer = kafka.producer(**{"transactional.id": unique("writer"), "enable.idempotence": True})
    producer.init_transactions(TIMEOUT)
    for message in messages:
        producer.begin_transaction()
        producer.produce(topic, message)
        producer.commit_transaction(TIMEOUT)
    kafka.read_settled(topic)


def forget_offsets(kafka, group):
    """As the brokers do to a group that has long been idle."""
    admin = kafka.admin()
    wait_until(lambda: admin.delete_consumer_groups([group])[group].exception(TIMEOUT) is None)


@pytest.mark.parametrize("in_its_place", ["message", "marker"])
def test_a_topic_that_was_made_anew_and_has_passed_the_position_is_read_from_its_start(penstock, kafka, in_its_place):
    topic, group = kafka.new_topic(), unique("group")
    kafka.send(topic, "a", "b")
    to_lines(penstock, kafka.source(topic, groupID=group))
    penstock.once()
    kafka.delete_topic(topic)
    wait_until(lambda: not kafka.committed(group, topic))
    kafka.new_topic(name=topic)
    if in_its_place == "marker":
        commit_each(kafka, topic, "c", "d", "e")
    else:
        kafka.send(topic, "c", "d", "e")
    assert f'topic "{topic}" was deleted' in penstock.once(expect=1).stderr
    assert penstock.lines(OUT) == ["a", "b"]
    penstock.once()
    assert penstock.lines(OUT) == ["a", "b", "c", "d", "e"]


@pytest.mark.parametrize("has_expired", [False, True])
def test_a_topic_is_not_taken_for_a_new_one_when_only_its_groups_offsets_are_gone(penstock, kafka, has_expired):
    topic, group = kafka.new_topic(), unique("group")
    kafka.send(topic, "a", "b")
    to_lines(penstock, kafka.source(topic, groupID=group))
    penstock.once()
    forget_offsets(kafka, group)
    kafka.send(topic, "c")
    if has_expired:
        kafka.expire(topic, before=2)
    penstock.once()
    assert penstock.lines(OUT) == ["a", "b", "c"]


def test_a_message_larger_than_a_fetch_is_read_unless_it_is_over_the_record_limit(penstock, kafka):
    topic = kafka.new_topic(**{"max.message.bytes": "20000000"})
    kafka.send(topic, "x" * 9_000_000, "y" * 11_000_000, "last", **{"message.max.bytes": 20_000_000})
    penstock.pipeline(kafka.source(topic), destination(OUT, format="lines"), dead_letters=dead_letters_to("dead.jsonl"))
    penstock.once("--limits.record-bytes", "10MB")
    assert list(map(len, penstock.lines(OUT))) == [9_000_000, 4]
    assert len(penstock.lines("dead.jsonl")) == 1


def test_every_compression_is_read(penstock, kafka):
    topic, codecs = kafka.new_topic(), ["gzip", "snappy", "lz4", "zstd"]
    for codec in codecs:
        kafka.send(topic, codec * 1000, **{"compression.codec": codec})
    to_lines(penstock, kafka.source(topic))
    penstock.once()
    assert penstock.lines(OUT) == [codec * 1000 for codec in codecs]


def test_a_preview_reads_from_the_start_and_leaves_no_group(penstock, kafka):
    topic, group = kafka.new_topic(), unique("group")
    kafka.send(topic, "previewed")
    to_lines(penstock, kafka.source(topic, groupID=group, readFromBeginning=False))
    assert "previewed" in penstock("preview", "pipeline.yaml", "--limit", 1, "--wait", "30s").stdout
    assert kafka.committed(group, topic) == {}
