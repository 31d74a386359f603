"""The JSON Schema of pipeline files, judged by an independent validator."""

import json
import re
import subprocess

import pytest
import yaml
from harness import BINARY, ROOT, destination, processor, source
from jsonschema import Draft7Validator


@pytest.fixture(scope="module")
def validator():
    return Draft7Validator(json.loads(subprocess.check_output([BINARY, "schema"])))


def problems(validator, document):
    return [f"{error.json_path}: {error.message}" for error in validator.iter_errors(document)]


def document(reader=None, writer=None, step=None, **members):
    connectors = [reader or source("in.txt"), writer or destination("out.txt")]
    pipeline = {"id": "p", "connectors": connectors, "processors": [step] if step else []}
    return {"version": "2.2", "pipelines": [pipeline | members]}


def test_it_is_a_schema(validator):
    Draft7Validator.check_schema(validator.schema)


def test_the_examples_and_the_manuals_pipelines_pass(validator):
    texts = [(path, path.read_text()) for path in ROOT.glob("examples/*/*.yaml") if ".test." not in path.name]
    for page in ROOT.glob("docs/**/*.md"):
        texts += [(page, block) for block in re.findall(r"```yaml\n(version:.*?)```", page.read_text(), re.DOTALL)]
    assert len(texts) > 20
    for path, text in texts:
        assert problems(validator, yaml.safe_load(text)) == [], path


def test_conduits_own_files_pass(validator):
    files = sorted((ROOT.parent / "shared/vectors/conduit/pipelines").glob("*"))
    if not files:
        pytest.skip("the outside test vectors are absent")
    for file in files:
        for each in yaml.safe_load_all(file.read_text()):
            assert problems(validator, each) == [], file


def test_each_plugins_examples_and_defaults_pass(penstock, validator):
    for plugin in json.loads(penstock("plugins", "--json").stdout):
        if plugin["kind"].endswith("format"):
            continue
        defaults = {each["name"]: each["default"] for each in plugin["settings"] + plugin["commonSettings"]}
        for settings in [defaults, *(yaml.safe_load(each["settings"]) for each in plugin["examples"])]:
            component = {"id": "c", "plugin": plugin["name"], "settings": settings}
            is_step = plugin["kind"] == "processor"
            members = {"step": component} if is_step else {"connectors": [component | {"type": plugin["kind"]}]}
            assert problems(validator, document(**members)) == [], plugin["name"]


@pytest.mark.parametrize(
    "members",
    [
        {"writer": destination("o", **{"sdk.batch.size": "10", "sdk.batch": {"delay": "1m30s"}})},
        {"writer": destination("o", sdk={"batch": {"size": "${SIZE}", "delay": None}})},
        {"writer": destination("o", format="JSON", operationField="op")},
        {"writer": destination("o") | {"plugin": "builtin:file@latest", "inputs": "in"}},
        {"step": processor("expression", headers={"a": {"b": "c"}})},
    ],
)
def test_other_spellings_pass_as_they_pass_validate(penstock, validator, members):
    penstock.write("pipeline.yaml", yaml.safe_dump(document(**members)))
    penstock("validate", "pipeline.yaml", env={"SIZE": "3"})
    assert problems(validator, document(**members)) == []


@pytest.mark.parametrize(
    ("members", "place"),
    [
        ({"status": "paused"}, "status"),
        ({"reader": source("i") | {"procesors": []}}, "procesors"),
        ({"reader": source("i") | {"plugin": "log"}}, "connectors[0].plugin"),
        ({"reader": source("i", dateOrder="DYM")}, "settings.dateOrder"),
        ({"reader": source("i") | {"attributes": [{"name": "a", "key": "perhaps"}]}}, "attributes[0].key"),
        ({"writer": destination("o", **{"sdk.batch.size": "many"})}, "sdk.batch.size"),
        ({"writer": destination("o", sdk={"batch": {"delay": 5}}) | {"plugin": "any:file"}}, "sdk.batch.delay"),
        ({"writer": destination("o", format="csv", csv={"header": "perhaps"})}, "csv.header"),
        ({"step": processor("json.decod")}, "processors[0].plugin"),
        ({"dead-letter-queue": {"plugin": "log", "settings": {"level": "loud"}}}, "settings.level"),
    ],
)
def test_a_mistake_is_found_where_it_stands(penstock, validator, members, place):
    penstock.write("pipeline.yaml", yaml.safe_dump(document(**members)))
    penstock("validate", "pipeline.yaml", expect=2)
    [problem] = problems(validator, document(**members))
    assert place in problem


def test_it_has_just_the_keys_that_loading_knows(penstock, validator):
    stray = {"zzzzzzzz": 1}
    strays = {
        "pipeline": document(**stray),
        "connector": document(reader=source("i") | stray),
        "step": document(step=processor("filter") | stray),
        "attribute": document(reader=source("i") | {"attributes": [{"name": "a"} | stray]}),
        "deadLetterQueue": document(**{"dead-letter-queue": stray}),
    }
    for name, each in strays.items():
        penstock.write("pipeline.yaml", yaml.safe_dump(each))
        [keys] = set(re.findall(r"use one of: (.*)", penstock("validate", "pipeline.yaml").stderr))
        assert set(keys.split(", ")) == set(validator.schema["definitions"][name]["properties"])
