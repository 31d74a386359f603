import json
import re

from harness import destination, source, wrapped


def log(**settings):
    return {"id": "log", "type": "destination", "plugin": "log", "settings": settings}


def entries(done):
    return [json.loads(line) for line in done.stderr.splitlines() if '"record":' in line]


def test_an_entry_holds_the_record_as_a_file_would(penstock):
    penstock.write("in", wrapped({"id": 9007199254740993, "text": "two\nlines"}) * 2)
    penstock.pipeline(source("in", format="opencdc"), log(level="warn", message="seen"), destination("out"))
    logged = [line.split(" ", 1)[1] for line in penstock.once().stderr.splitlines() if "record=" in line]
    assert len(logged) == 2
    assert logged == [
        f"WRN seen connector_id=p:log plugin_name=builtin:log record={line}" for line in penstock.lines("out")
    ]


def test_in_a_json_log_the_record_is_an_object(penstock):
    penstock.write("in", wrapped({"id": 1}))
    penstock.pipeline(source("in", format="opencdc"), log())
    [entry] = entries(penstock.once("--log.format=json"))
    assert (entry["level"], entry["connector_id"]) == ("info", "p:log")
    assert entry["record"]["payload"]["after"] == {"id": 1}


def test_a_record_below_the_level_is_hidden_and_still_delivered(penstock):
    penstock.write("in", wrapped({"id": 1}))
    penstock.pipeline(source("in", format="opencdc"), log(level="debug"))
    assert "record=" not in penstock.once().stderr
    penstock.append("in", wrapped({"id": 2}))
    shown = entries(penstock.once("--log.level=debug", "--log.format=json"))
    assert [entry["record"]["payload"]["after"] for entry in shown] == [{"id": 2}]


def test_an_unknown_level_is_refused(penstock):
    penstock.pipeline(source("in"), log(level="warm"))
    assert 'did you mean "warn"' in penstock("validate", "pipeline.yaml", expect=2).stderr


def test_a_record_in_another_format_is_still_one_line(penstock):
    penstock.write("in", wrapped({"text": "two\nlines"}))
    penstock.pipeline(
        source("in", format="opencdc"), log(format="template", template={"text": "{{ .Payload.After.text }}"})
    )
    [line] = [line for line in penstock.once().stderr.splitlines() if "record=" in line]
    assert line.lower().endswith(r"record=two\x0alines")


def test_an_avro_entry_holds_its_own_record_and_no_part_of_a_block(penstock):
    penstock.write("in", '{"n":1}\n{"n":2}\n{"n":3}\n')
    numbers = source("in", format="json") | {"attributes": [{"name": "n", "type": "INTEGER", "notNull": True}]}
    penstock.pipeline(numbers, log(format="avro"))
    assert re.findall("record=(.*)", penstock.once().stderr) == [r"\x02", r"\x04", r"\x06"]


def test_in_a_json_log_a_debezium_envelope_is_an_object(penstock):
    penstock.write("in", wrapped({"id": 1}))
    penstock.pipeline(source("in", format="opencdc"), log(**{"sdk.record.format": "debezium/json"}))
    [entry] = entries(penstock.once("--log.format=json"))
    assert entry["record"]["payload"]["op"] == "c"
