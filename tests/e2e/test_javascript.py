import json
import shutil
from pathlib import Path

import pytest
from harness import ROOT, SANITIZED, dead_letters_to, destination, processor, source, text, wait_until, wrapped

ROWS = [f'{{"id":{number}}}' for number in range(5)]


def scripted(penstock, body, data_format="json", **settings):
    script = f"function process(record) {{\n  const row = record.Payload.After;\n  {body}\n  return record;\n}}\n"
    penstock.pipeline(
        source("in", format=data_format),
        destination("out", format=data_format),
        processors=[processor("custom.javascript", script=script, **settings)],
        dead_letters=dead_letters_to("dead"),
    )


def children_of(running):
    tasks = Path(f"/proc/{running.process.pid}/task")
    return [child for listing in tasks.glob("*/children") for child in listing.read_text().split()]


def has_engine(process_id):
    return "javascriptcore" in Path(f"/proc/{process_id}/maps").read_text()


@pytest.mark.parametrize(
    ("runaway", "setting"),
    [
        ("for (;;) try { for (;;); } catch (error) {}", "script.timeout"),
        ("for (const kept = []; ; ) kept.push(Array(1e5).fill(0.5));", "script.memoryBytes"),
        ("new Uint8Array(2 ** 31).fill(1);", "script.memoryBytes"),
        ("for (let long = 'x'; ; ) long += long;", "script.memoryBytes"),
        ("new ArrayBuffer(2 ** 40);", "script.memoryBytes"),
    ],
)
def test_a_runaway_script_stops_before_its_record_and_loses_nothing(penstock, runaway, setting):
    penstock.write("in", text(ROWS))
    limit = {"script.timeout": "1s", "script.memoryBytes": 128 << 20}[setting]
    scripted(penstock, f"if (row.id === 2) {{ {runaway} }}", **{setting: limit})
    stderr = penstock.once(expect=1).stderr
    assert f"raise {setting}" in stderr
    assert "in:3" in stderr
    assert penstock.lines("out") == ROWS[:2]

    scripted(penstock, "")
    penstock.once()
    assert penstock.lines("out") == ROWS
    assert penstock.lines("dead") == []


@pytest.mark.skipif(SANITIZED, reason="sanitizers need memory of their own")
def test_garbage_does_not_count_against_the_memory_limit(penstock):
    penstock.write("in", text(ROWS))
    body = "for (let round = 0; round < 2000; round++) globalThis.last = Array(1e4).fill(round);"
    scripted(penstock, body, **{"script.memoryBytes": 128 << 20})
    penstock.once()
    assert penstock.lines("out") == ROWS


def test_a_failed_record_is_dead_lettered_as_it_came(penstock):
    penstock.write("in", text(ROWS))
    scripted(penstock, "if (row.id === 2) { row.id = 9; throw new Error('no'); }")
    penstock.once()
    assert penstock.lines("out") == ROWS[:2] + ROWS[3:]
    [letter] = penstock.records("dead")
    assert letter["payload"]["after"]["payload"]["after"] == {"id": 2}
    assert "line 3: Error: no" in letter["metadata"]["conduit.dlq.nack.error"]


def test_a_script_has_only_the_language_and_our_globals(penstock):
    penstock.write("in", text(ROWS[:1]))
    scripted(penstock, "row.names = Object.getOwnPropertyNames(globalThis); logger.Info().Int('id', 7).Msg('seen');")
    assert "seen id=7" in penstock.once().stderr
    names = set(penstock.records("out")[0]["names"])
    assert not names & {"XMLHttpRequest", "WebSocket", "Worker"}
    language = {"eval", "globalThis", "undefined", "isNaN", "isFinite", "parseInt", "parseFloat", "escape", "unescape"}
    functions = {name for name in names if name[0].islower() and "URI" not in name}
    assert functions - language == {"logger", "process", "require"}


def test_types_and_attributes_follow_copies_and_outlast_overwriting(penstock):
    fields = {
        "cost": {"type": "DECIMAL", "value": "12.50", "attributes": {"precision": "9", "scale": "2", "unit": "EUR"}},
        "at": {"type": "DATETIME", "value": 1700000000123, "attributes": {"nanoSeconds": "456789"}},
        "blob": {"type": "BYTE_ARRAY", "value": "AP8="},
        "none": {"type": "SHORT", "value": None},
    }
    penstock.write("in", b"\xa1" + json.dumps({"header": {}, "value": {"type": "MAP", "value": fields}}).encode())
    body = """for (const name of Object.keys(row)) row[name + "2"] = row[name];
      row.cost = "free";
      row.seen = JSON.stringify([record.getFieldAttributes("/cost"), record.getFieldAttribute("/at", "nanoSeconds")]);
      record.setFieldAttribute("/seen", "by", "script");"""
    scripted(penstock, body, "sdc")
    penstock.once()
    written = json.loads((penstock.folder / "out").read_bytes()[1:])["value"]["value"]
    found = {name: (field["type"], field["value"], field.get("attributes")) for name, field in written.items()}
    for name, field in fields.items():
        assert found[name + "2"] == (field["type"], field["value"], field.get("attributes"))
    assert found["cost"] == ("STRING", "free", {"unit": "EUR"})
    assert found["seen"] == ("STRING", '[{"unit":"EUR"},"456789"]', {"by": "script"})


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("\nfunction process(record) {\n  return 1 +* 2;\n}", ["line 3: SyntaxError", "^" * len("return 1 +* 2;")]),
        ("function other() {}", ["must define a function named process"]),
        ("", ["exactly one of script and script.path"]),
    ],
)
def test_validate_finds_a_bad_script(penstock, script, expected):
    penstock.pipeline(source("in"), destination("out"), processors=[processor("custom.javascript", script=script)])
    done = penstock("validate", "pipeline.yaml", expect=2)
    assert all(part in done.stdout + done.stderr for part in expected), done.stderr


@pytest.mark.skipif(SANITIZED, reason="a sanitizer's runtime must come first among the libraries")
def test_an_engine_that_cannot_be_loaded_is_a_plain_error(penstock):
    penstock.write("libraries/libjavascriptcoregtk-4.1.so.0", "")
    scripted(penstock, "")
    done = penstock("validate", "pipeline.yaml", expect=2, env={"LD_LIBRARY_PATH": str(penstock.folder / "libraries")})
    assert "cannot load JavaScriptCore" in done.stdout + done.stderr


def test_a_pipeline_without_a_script_does_not_load_the_engine(penstock):
    penstock.write("in", text(ROWS))
    penstock.pipeline(source("in", format="json"), destination("out", format="json"))
    running = penstock.start()
    penstock.wait_for_lines("out", ROWS)
    assert not has_engine(running.process.pid)
    assert children_of(running) == []


def test_a_looping_worker_does_not_outlive_a_killed_parent(penstock):
    penstock.write("in", text(ROWS))
    scripted(penstock, "logger.Warn().Msg('looping'); for (;;);")
    running = penstock.start()
    running.wait_for_log("looping")
    [worker] = children_of(running)
    assert has_engine(worker)
    running.kill()

    def has_ended():
        try:
            return not has_engine(worker)
        except OSError:
            return True

    wait_until(has_ended)


def test_the_prices_script_does_what_the_expressions_do(penstock):
    shutil.copytree(ROOT / "examples" / "prices", penstock.folder, dirs_exist_ok=True)
    assert penstock("run", "script.yaml", "--once").stdout == penstock.once().stdout != ""

    def values(name):
        return [json.loads(line)["value"] for line in (penstock.folder / name).read_bytes()[1:].splitlines()]

    assert values("wide-script.sdc") == values("wide.sdc") != []


def test_an_unknown_value_stays_unknown_or_fails_its_record(penstock):
    def update(number):
        return wrapped({"id": number}, "update", metadata={"penstock.unknown.after": '["body"]'})

    penstock.write("in", update(1) + update(2))
    script = """function process(record) {
      const row = record.Payload.After;
      row.copy = row.id === 1 ? row.body : row.body.length;
      row.isUnknown = row.copy === Unknown;
      return record;
    }"""
    penstock.write("step.js", script)
    penstock.pipeline(
        source("in", format="opencdc"),
        destination("out"),
        processors=[processor("custom.javascript", **{"script.path": "step.js"})],
        dead_letters=dead_letters_to("dead"),
    )
    assert "step.js, line 3: TypeError: this value is unknown" in penstock.once().stderr
    [record] = penstock.records("out")
    assert record["payload"]["after"] == {"id": 1, "isUnknown": True}
    assert json.loads(record["metadata"]["penstock.unknown.after"]) == ["body", "copy"]


def test_a_deep_copy_through_json_text_keeps_long_numbers(penstock):
    row = '{"id":9007199254740993,"serial":123456789012345678901234567890,"parts":[0.12345678901234567890123,7]}'
    penstock.write("in", row + "\n")
    scripted(penstock, "record.Payload.After = JSON.parse(JSON.stringify(row));")
    penstock.once()
    assert penstock.lines("out") == [row]
