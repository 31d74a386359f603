"""A step's condition: how its mistakes are shown, and how it meets the environment."""

import pytest

PIPELINE = """version: "{version}"
pipelines:
  - id: p
    connectors:
      - {{id: in, type: source, plugin: file, settings: {{path: in.jsonl, format: json}}}}
      - {{id: out, type: destination, plugin: file, settings: {{path: "-", format: json}}}}
    processors:
      - id: decode
        type: json.decode
        settings: {{field: .Payload.After.v}}
        condition: {condition}
"""


def write(penstock, condition, version="2.1"):
    penstock.write("pipeline.yaml", PIPELINE.format(condition=condition, version=version))


@pytest.mark.parametrize(
    ("condition", "underlined", "remedy"),
    [
        ("'{{ eq .payload.After.id 1 }}'", ".payload", 'did you mean "Payload"?'),
        ("'{{ eq \"é\" .Payload.after.id }}'", ".after", 'did you mean "After"?'),
        ('"{{ \\"a\\" | hasPrefx \\"b\\" }}"', "hasPrefx", 'did you mean "hasPrefix"?'),
        ("'{{ contains .Metadata.table }}'", "contains", "contains(part, text)"),
        ("'{{ .Metadata[\"a.b\"] }}'", "[", "index .Metadata"),
        ("|-\n          {{ $a := 1 -}}\n          {{ if $a }}true", "if", "add {{ end }}"),
    ],
)
def test_the_mistake_is_underlined(penstock, condition, underlined, remedy):
    write(penstock, condition)
    done = penstock("validate", "pipeline.yaml", expect=2)
    _, line, marks, help_line = (done.stdout + done.stderr).splitlines()[:4]
    assert line[marks.index("^") : marks.rindex("^") + 1] == underlined
    assert remedy in help_line


def test_a_condition_in_an_older_version_is_a_warning(penstock):
    write(penstock, "'{{ true }}'", version="2.0")
    done = penstock("validate", "pipeline.yaml")
    assert '"condition" came with version 2.1' in done.stdout + done.stderr


def test_template_variables_survive_the_environment(penstock):
    loop = '{{ range $k, $x := $.Payload.After }}{{ if eq $k "v" }}{{ eq $x "$WANTED" "${x}" }}{{ end }}{{ end }}'
    write(penstock, f"'{loop}'")
    penstock.write("in.jsonl", '{"v":"1"}\n{"v":"2"}\n{"v":"3"}\n')
    assert penstock.once(env={"WANTED": "1", "x": "3", "k": "oops"}).stdout == '{"v":1}\n{"v":"2"}\n{"v":3}\n'
