import json

import pytest

COST = {"type": "DECIMAL", "value": "12.50", "attributes": {"precision": "8", "scale": "2"}}


def sdc(*rows):
    records = ({"header": {"values": {"shop": "north"}}, "value": {"type": "MAP", "value": row}} for row in rows)
    return b"\xa1" + "".join(json.dumps(record) + "\n" for record in records).encode()


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("${1 + 2}", "3"),
        ("${1 < 2}", "true"),
        ("${'null'}", "null"),
        ("${null}", "<null>"),
        ("${''}", ""),
        ("${absent}", "<null>"),
        ("a ${1} b", "a 1 b"),
        ("plain words", "plain words"),
    ],
)
def test_the_result_is_printed_as_text(penstock, expression, text):
    assert penstock("eval", expression).stdout == text + "\n"


def test_only_the_first_record_is_used(penstock):
    penstock.write("in.sdc", sdc({"Cost": COST}, {}) + b"not a record\n")
    text = "${Cost * 2} ${record:fieldAttribute('/Cost', 'precision')} ${record:attribute('shop')}"
    assert penstock("eval", text, "--record", "in.sdc").stdout == "25.00 8 north\n"
    assert [path.name for path in penstock.folder.iterdir()] == ["in.sdc"]


def test_json_gives_an_sdc_field(penstock):
    penstock.write("in.sdc", sdc({"Cost": COST}))
    assert penstock("eval", "${Cost - 11}", "--record", "in.sdc", "--json").stdout == (
        '{"type":"DECIMAL","value":"1.50"}\n'
    )
    assert json.loads(penstock("eval", "${null}", "--json").stdout)["value"] is None


def test_a_record_in_another_format_from_standard_input(penstock):
    done = penstock("eval", "${n + 1}", "--record", "-", "--record-format", "json", input=f'{{"n": {10**30}}}')
    assert done.stdout == f"{10**30 + 1}\n"


def test_a_go_template(penstock):
    penstock.write("in.sdc", sdc({"Cost": COST}))
    text = '{{ index .Metadata "shop" }}-{{ .Operation }}'
    assert penstock("eval", "--template", text, "--record", "in.sdc").stdout == "north-create\n"
    assert "^" in penstock("eval", "--template", "{{ nope 1 }}", expect=2).stderr


def test_a_syntax_error_is_underlined(penstock):
    done = penstock("eval", "${1 + record:valeu('/a')}", expect=2)
    _, line, underline, remedy = done.stderr.splitlines()
    assert line[underline.index("^") :].startswith("record:valeu")
    assert "record:value" in remedy
    assert done.stdout == ""


@pytest.mark.parametrize("text", ["1 + 2", "record:value('/a')", "record:valeu('/a')"])
def test_an_expression_without_braces_is_refused(penstock, text):
    assert f"write ${{{text}}}" in penstock("eval", text, expect=2).stderr


def test_a_failure_names_the_record(penstock):
    penstock.write("in.sdc", sdc({"name": {"type": "STRING", "value": "x"}}))
    done = penstock("eval", "${name * 2}", "--record", "in.sdc", expect=1)
    assert "in.sdc:1" in done.stderr
    assert "not a number" in done.stderr


@pytest.mark.parametrize(
    ("content", "message"), [(None, "in.sdc does not exist"), (b"\xa1", "holds no record"), (b"\xa1{]\n", "in.sdc:1")]
)
def test_a_file_without_a_good_record(penstock, content, message):
    if content:
        penstock.write("in.sdc", content)
    assert message in penstock("eval", "${1}", "--record", "in.sdc", expect=1).stderr


def test_an_unknown_format_gets_a_suggestion(penstock):
    assert '"json"' in penstock("eval", "${1}", "--record", "-", "--record-format", "jsno", expect=2).stderr
