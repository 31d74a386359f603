"""The `init` command."""

import json
import shlex

import pytest


@pytest.mark.parametrize(("template", "rows"), [("json", 2), ("unwrap", 3), ("generator", 5)])
def test_the_printed_command_runs_the_template(penstock, template, rows):
    advice = penstock("init", "Jo's new/start", "--template", template).stderr.splitlines()[-1]
    label, cd, folder, then, program, *arguments = shlex.split(advice)
    assert (label, cd, then, program) == ("Next:", "cd", "&&", "penstock")
    lines = penstock(*arguments, cwd=penstock.folder / folder).stdout.splitlines()
    assert ["id" in json.loads(line) for line in lines] == [True] * rows


def test_the_default_is_the_current_folder(penstock):
    assert penstock("init").stderr.endswith("Next: penstock run pipeline.yaml --once\n")
    assert penstock.once().stdout.splitlines() == penstock.lines("orders.jsonl")


@pytest.mark.parametrize("name", ["pipeline.yaml", "orders.jsonl"])
def test_nothing_is_written_if_a_file_exists(penstock, name):
    penstock.write(name, "mine")
    assert "already exists" in penstock("init", expect=2).stderr
    assert {path.name: path.read_text() for path in penstock.folder.iterdir()} == {name: "mine"}


def test_an_unknown_template_gets_the_nearest(penstock):
    assert 'did you mean "unwrap"?' in penstock("init", "new", "--template", "unwarp", expect=2).stderr
    assert list(penstock.folder.iterdir()) == []
