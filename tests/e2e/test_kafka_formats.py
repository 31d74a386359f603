"""Each format as Kafka messages, both ways, with keys, headers and tombstones."""

import json
from xml.etree import ElementTree

import pytest
from harness import dead_letters_to, destination, processor, raw, source, wrapped
from kafka_server import values

OUT = "out.jsonl"
KEY = b'{"id":1,"shop":"a"}'
ROW = {"shop": "a", "id": 1, "note": "é, <b>"}
CREATE = wrapped(ROW, key={"shop": "a", "id": 1})
DELETE = wrapped(None, "delete", key={"shop": "a", "id": 1})


def written(penstock, kafka, records, **settings):
    topic = kafka.new_topic()
    penstock.write("in.jsonl", records)
    penstock.pipeline(source("in.jsonl", format="opencdc"), kafka.destination(topic, **settings))
    penstock.once()
    return kafka.read(topic)


def read(penstock, kafka, *messages, **settings):
    topic = kafka.new_topic()
    kafka.send(topic, *messages)
    penstock.pipeline(kafka.source(topic, **settings), destination(OUT), dead_letters=dead_letters_to("dead.jsonl"))
    penstock.once()
    return penstock.records(OUT)


def afters(records):
    return [record["payload"]["after"] for record in records]


def parts(messages):
    return [{"key": each.key(), "value": each.value(), "headers": each.headers() or []} for each in messages]


def test_by_default_the_value_is_the_whole_record_and_a_delete_is_no_tombstone(penstock, kafka):
    messages = written(penstock, kafka, CREATE + DELETE)
    assert [message.key() for message in messages] == [KEY, KEY]
    records = list(map(json.loads, values(messages)))
    assert [record["operation"] for record in records] == ["create", "delete"]
    assert afters(records) == [ROW, None]


@pytest.mark.parametrize("format", ["opencdc", "sdc"])
def test_a_tombstone_follows_a_delete_on_request(penstock, kafka, format):
    messages = written(penstock, kafka, CREATE + DELETE, format=format, tombstones=True)
    assert [(each.key(), each.value() is None) for each in messages] == [(KEY, False), (KEY, False), (KEY, True)]


@pytest.mark.parametrize(
    ("format", "parse", "expected"),
    [
        ("json", json.loads, ROW),
        ("csv", lambda value: value.decode().splitlines(), ["shop,id,note", 'a,1,"é, <b>"']),
        ("xml", lambda value: {each.tag: each.text for each in ElementTree.fromstring(value)[0]}, ROW | {"id": "1"}),
    ],
)
def test_a_row_is_a_small_file_and_a_delete_is_a_tombstone(penstock, kafka, format, parse, expected):
    messages = written(penstock, kafka, CREATE + CREATE + DELETE, format=format)
    assert [message.key() for message in messages] == [KEY] * 3
    assert [value and parse(value) for value in values(messages)] == [expected, expected, None]


def test_with_an_operation_field_a_delete_is_a_row(penstock, kafka):
    [message] = written(penstock, kafka, DELETE, format="json", operationField="op")
    assert json.loads(message.value()) == {"shop": "a", "id": 1, "op": "delete"}


@pytest.mark.parametrize(
    ("format", "expected"), [("opencdc", ROW), ("sdc", ROW), ("json", ROW), ("csv", ROW | {"id": "1"})]
)
def test_what_is_written_can_be_read(penstock, kafka, format, expected):
    messages = written(penstock, kafka, CREATE + DELETE, format=format)
    penstock.pipeline(kafka.source(messages[0].topic(), "back", format=format), destination(OUT))
    penstock.once()
    assert [(each["operation"], each["key"], each["payload"]["after"]) for each in penstock.records(OUT)] == [
        ("create", json.loads(KEY), expected),
        ("delete", json.loads(KEY), None),
    ]


def test_a_csv_message_may_hold_several_rows_under_a_header_of_its_own(penstock, kafka):
    records = read(penstock, kafka, {"key": "k", "value": "a,b\n1,2\n3,4\n"}, "c\n5", format="csv")
    assert afters(records) == [{"a": "1", "b": "2"}, {"a": "3", "b": "4"}, {"c": "5"}]
    assert [record["key"] and raw(record["key"]) for record in records] == [b"k", b"k", None]


def test_a_run_that_stopped_inside_a_message_goes_on_inside_it(penstock, kafka):
    topic = kafka.new_topic()
    kafka.send(topic, "a,b\n1,2\n3,4,too many\n5,6\n")
    connectors = kafka.source(topic, format="csv"), destination(OUT, format="json")
    penstock.pipeline(*connectors)
    penstock.once(expect=1)
    penstock.pipeline(*connectors, dead_letters=dead_letters_to("dead.jsonl"))
    penstock.once()
    assert penstock.records(OUT) == [{"a": "1", "b": "2"}, {"a": "5", "b": "6"}]


def test_xml_carries_its_field_attributes(penstock, kafka):
    topic = kafka.new_topic()
    kafka.send(topic, '<shop><order id="7"><zip lang="en">01234</zip></order><order id="8"/></shop>')
    options = {"delimiterElement": "order", "outputFieldAttributes": True, "preserveRootElement": False}
    penstock.pipeline(kafka.source(topic, format="xml", xml=options), destination("out.sdc", format="sdc"))
    penstock.once()
    seven, eight = (json.loads(line)["value"] for line in (penstock.folder / "out.sdc").read_bytes()[1:].splitlines())
    assert (seven["attributes"], eight["attributes"]) == ({"xmlAttr:id": "7"}, {"xmlAttr:id": "8"})
    assert b'"xmlAttr:lang": "en"' in json.dumps(seven["value"]).encode()


@pytest.mark.parametrize(
    ("format", "good", "bad"),
    [
        ("json", '{"a":1}', ["{", "", b"\xff", "{} {}"]),
        ("opencdc", CREATE, ["{", "{}"]),
        ("csv", "a\n1\n", ['a\n"1', "", "a\n"]),
        ("xml", "<a>1</a>", ["<a>", "<a></b>", "", "text"]),
    ],
    ids=["json", "opencdc", "csv", "xml"],
)
def test_a_bad_message_fails_alone(penstock, kafka, format, good, bad):
    assert len(read(penstock, kafka, good, *bad, good, format=format)) == 2
    places = [letter["metadata"]["penstock.dlq.place"] for letter in penstock.records("dead.jsonl")]
    assert sorted(int(place.split("offset ")[1]) for place in places) == list(range(1, len(bad) + 1))


def test_a_copy_keeps_every_byte_of_keys_values_and_headers(penstock, kafka):
    first, second = kafka.new_topic(), kafka.new_topic()
    headers = [("b", b"1"), ("a", b"\xff\x00"), ("b", b"2"), ("null", None), ("empty", b"")]
    messages = [
        {"key": b"k", "value": None, "headers": headers},
        {"key": b"", "value": b"", "headers": []},
        {"key": None, "value": b"null", "headers": []},
        {"key": None, "value": None, "headers": []},
        {"key": b"\xff\xfe\x00", "value": b"\x80\nline\r\n", "headers": headers},
        {"key": b'{"b": 1, "a": 2}', "value": b"v", "headers": []},
    ]
    kafka.send(first, *messages)
    penstock.pipeline(kafka.source(first), kafka.destination(second, format="lines"))
    penstock.once()
    assert parts(kafka.read(second)) == messages


def test_headers_outlast_decoding_and_processors(penstock, kafka):
    first, second = kafka.new_topic(), kafka.new_topic()
    headers = [("h", b"1"), ("h", b"\xff")]
    kafka.send(first, *({"key": "k", "value": value, "headers": headers} for value in ('{"n":1}', None)))
    step = processor("expression", fields={"/seen": "yes"}) | {"condition": '{{ eq .Operation.String "create" }}'}
    connectors = kafka.source(first, format="json"), kafka.destination(second, format="json")
    penstock.pipeline(*connectors, processors=[step])
    penstock.once()
    expected = [{"key": b"k", "value": value, "headers": headers} for value in (b'{"n":1,"seen":"yes"}', None)]
    assert parts(kafka.read(second)) == expected


def test_null_empty_and_the_word_null_are_three_values(penstock, kafka):
    records = read(penstock, kafka, *({"key": "k", "value": value} for value in (None, b"", b"null")))
    assert afters(records) == [None, "", "bnVsbA=="]
    assert {record["operation"] for record in records} == {"create"}


def test_headers_that_the_metadata_would_lose_are_listed_in_full(penstock, kafka):
    [record] = read(penstock, kafka, {"value": "v", "headers": [("a", "1"), ("a", "2"), ("b", b"\xff"), ("c", None)]})
    assert record["metadata"]["kafka.header.a"] == "2"
    listed = json.loads(record["metadata"]["penstock.headers"])
    assert listed == [["a", "MQ=="], ["a", "Mg=="], ["b", "/w=="], ["c", None]]
