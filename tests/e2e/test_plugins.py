"""The `plugins` command and the reference that it writes."""

import json
import subprocess

from harness import ROOT


def test_the_list_has_every_plugin_with_its_summary(penstock):
    plugins = json.loads(penstock("plugins", "--json").stdout)
    assert {(each["kind"], each["name"]) for each in plugins} >= {
        ("source", "generator"),
        ("processor", "unwrap.opencdc"),
        ("destination", "log"),
        ("input format", "lines"),
        ("output format", "opencdc"),
    }
    rows = [line.split(maxsplit=1) for line in penstock("plugins").stdout.splitlines()]
    for each in plugins:
        assert [each["name"], each["summary"]] in rows


def test_a_name_describes_each_of_its_roles(penstock):
    text = penstock("plugins", "builtin:file").stdout
    for expected in ["file (source)", "file (destination)", "path (text, required)", "sdk.rate.perSecond"]:
        assert expected in text
    assert [each["kind"] for each in json.loads(penstock("plugins", "file", "--json").stdout)] == [
        "source",
        "destination",
    ]


def test_a_formats_options_stand_under_its_name(penstock):
    assert "json.operationField" in penstock("plugins", "json").stdout


def test_an_unknown_name_gets_the_nearest(penstock):
    done = penstock("plugins", "json.decod", expect=2)
    assert done.stdout == ""
    assert 'did you mean "json.decode"?' in done.stderr


def test_output_that_cannot_be_written_is_a_failure(penstock):
    with open("/dev/full", "w") as full:
        for command in ["plugins", "version", "--version"]:
            assert penstock(command, expect=1, capture_output=False, stdout=full, stderr=subprocess.PIPE).stderr


def test_the_reference_is_current(penstock):
    assert (ROOT / "docs/plugins.md").read_text() == penstock("plugins", "--markdown").stdout, "run `make docs`"
