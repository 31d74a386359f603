"""`penstock test`: the text tests and examples pass, and whatever is wrong does not."""

import json
import re
import shutil

import pytest
import yaml
from harness import ROOT

FILES = sorted([*(ROOT / "tests" / "cases").rglob("*.test.yaml"), *(ROOT / "examples").rglob("*.test.yaml")])
PIPELINE = """\
pipeline:
  id: p
  connectors:
    - {id: in, type: source, plugin: file, settings: {path: in.jsonl, format: json}}
    - {id: made-up, type: source, plugin: generator, settings: {format.type: raw}}
    - {id: out, type: destination, plugin: file, settings: {path: out.jsonl, format: json}}
"""
GOOD = "input: {in: {rows: [{n: 0.10}]}}"
BROKEN = "input: {in: {text: '{'}}"


def run_case(penstock, case, *arguments, expect):
    penstock.write("a.test.yaml", f"{PIPELINE}cases:\n  - {{name: one, {case}}}\n")
    return penstock("test", "a.test.yaml", *arguments, expect=expect)


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(ROOT)))
def test_every_case_passes_and_writes_nothing(penstock, path):
    report = json.loads(penstock("test", path, "--json").stdout)
    assert report["passed"] == len(yaml.safe_load(path.read_text())["cases"])
    assert not list(penstock.folder.iterdir())


@pytest.mark.parametrize(
    ("case", "subject", "actual"),
    [
        (GOOD + ", expect: {out: {rows: [{n: 0.1}]}}", "out, row 1", '{"n":0.10}'),
        (GOOD + ", expect: {out: {rows: [{n: '0.10'}]}}", "out, row 1", '{"n":0.10}'),
        (GOOD + ", expect: {out: {rows: [{}]}}", "out, row 1", '{"n":0.10}'),
        (GOOD + ", expect: {out: {rows: []}}", "out, row 1", '{"n":0.10}'),
        (GOOD + ", expect: {out: {rows: [{n: 0.10}, {n: 0.10}]}}", "out, row 2", "(nothing)"),
        (GOOD + ", expect: {out: {records: [{operation: update}]}}", "out, record 1", '{"operation":"create"}'),
        (GOOD + """, expect: {out: {text: '{"n":0.10}'}}""", "out, line 1", '{"n":0.10}'),
        (GOOD + ", expect: {out: {records: [{}]}}, failures: [{step: in, message: x}]", "failure 1", "(nothing)"),
        (BROKEN + ", expect: {out: {records: []}}", "failure 1", "p:in: invalid JSON"),
        (BROKEN + ", failures: [{step: out, message: invalid JSON}]", "failure 1", "p:in: invalid JSON"),
        (BROKEN + ", failures: [{step: in, message: other words}]", "failure 1", "p:in: invalid JSON"),
        ("input: {in: {text: '{} 1'}}, failures: [{step: in, message: object}]", "out, record 1", '{"position"'),
    ],
)
def test_a_wrong_expectation_fails(penstock, case, subject, actual):
    report = json.loads(run_case(penstock, case, "--json", expect=1).stdout)
    [difference] = report["cases"][0]["differences"]
    assert (report["passed"], report["failed"], difference["subject"]) == (0, 1, subject)
    assert difference["actual"].startswith(actual)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (GOOD, "this case expects nothing"),
        (GOOD + ", expect: {}, failures: []", "this case expects nothing"),
        (GOOD + ", expect: {out: {}}", "exactly one of"),
        (GOOD + ", expect: {out: {rows: [], text: ''}}", "exactly one of"),
        (GOOD + ", expect: {out: {rows: 1}}", "must be a list"),
        (GOOD + ", expect: {ot: {rows: []}}", 'unknown destination "ot"'),
        (GOOD + ", expect: {out: {records: [{after: {n: 1}}]}}", 'unknown record key "after"'),
        (GOOD + ", expect: {out: {records: [{payload: null}]}}", "this payload is null"),
        (GOOD + ", expects: {out: {rows: []}}", 'did you mean "expect"'),
        (GOOD + ", failures: [{step: nowhere, message: x}]", 'unknown step "nowhere"'),
        ("expect: {out: {rows: []}}", "this case has no input"),
        ("input: {in: {records: [{operation: upsert}]}}, expect: {out: {rows: []}}", "invalid operation"),
        ("input: {made-up: {text: x}}, expect: {out: {rows: []}}", "this source reads no text"),
    ],
)
def test_a_bad_case_is_refused_in_place(penstock, case, message):
    done = run_case(penstock, case, expect=2)
    assert message in done.stderr
    assert done.stderr.startswith("a.test.yaml:8:")
    assert done.stdout == ""


def test_a_folder_is_searched_at_every_depth_and_must_hold_a_test(penstock):
    assert "no test files were found" in penstock("test", ".", expect=2).stderr
    shutil.copytree(ROOT / "examples" / "unwrap", penstock.folder / "deep" / "down")
    assert penstock("test", ".").stdout.endswith("2 passed, 0 failed\n")


def test_one_of_several_pipelines_is_chosen_by_id(penstock):
    first = yaml.safe_load(PIPELINE)["pipeline"]
    second = {"id": "q", "connectors": [first["connectors"][0], {"id": "seen", "type": "destination", "plugin": "log"}]}
    penstock.write("both.yaml", yaml.safe_dump({"version": "2.2", "pipelines": [first, second]}))
    test = f"pipeline: both.yaml\ncases: [{{name: one, {GOOD}, expect: {{seen: {{rows: [{{n: 0.10}}]}}}}}}]\n"
    assert "set pipelineId to one of p, q" in penstock("test", penstock.write("a.test.yaml", test), expect=2).stderr
    penstock("test", penstock.append("a.test.yaml", "pipelineId: q\n"))


def test_the_manual_shows_what_happens(penstock):
    test, report = re.findall(r"```\w*\n(.*?)```", (ROOT / "docs" / "testing.md").read_text(), re.DOTALL)
    shutil.copy(ROOT / "examples" / "unwrap" / "pipeline.yaml", penstock.folder)
    penstock("test", penstock.write("pipeline.test.yaml", test))
    penstock.write("pipeline.test.yaml", test.replace("price: 249.00", "price: 249.0"))
    assert penstock("test", "pipeline.test.yaml", expect=1).stdout == report
