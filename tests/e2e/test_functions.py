"""The `functions` command and the reference that it writes."""

import json

from harness import ROOT


def test_the_list_has_every_function(penstock):
    functions = json.loads(penstock("functions", "--json").stdout)
    assert {each["name"] for each in functions} >= {"str:trim", "sql:cast", "record:fieldAttribute", "emptyMap"}
    lines = {line.strip() for line in penstock("functions").stdout.splitlines()}
    assert {each["signature"] for each in functions} <= lines


def test_a_name_gives_the_signature_type_and_example(penstock):
    text = penstock("functions", "str:toUpper").stdout
    assert text.startswith("str:toUpper(text) -> VARCHAR")
    assert 'gives "STRASSE"' in text


def test_a_prefix_gives_its_family(penstock):
    functions = json.loads(penstock("functions", "list:", "--json").stdout)
    assert [each["name"] for each in functions] == ["list:join", "list:joinSkipNulls"]


def test_an_unknown_name_gets_the_nearest(penstock):
    done = penstock("functions", "str:toUper", expect=2)
    assert done.stdout == ""
    assert 'did you mean "str:toUpper"?' in done.stderr


def test_the_reference_is_current(penstock):
    assert (ROOT / "docs/functions.md").read_text() == penstock("functions", "--markdown").stdout, "run `make docs`"
