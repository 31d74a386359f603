import pytest

from scripts import check_layers


def check(root, file, header):
    (root / file).parent.mkdir(parents=True, exist_ok=True)
    (root / file).write_text(f"#include <vector>\n#include {header}\n")
    return check_layers.main(root)


@pytest.mark.parametrize(
    ("file", "header"),
    [
        ("core/batch.cpp", '"core/value.hpp"'),
        ("processors/unwrap.cpp", '"formats/opencdc/envelope.hpp"'),
        ("formats/opencdc/envelope.cpp", '"formats/json/writer.hpp"'),
        ("connectors/file/source.cpp", '"connectors/file/glob.hpp"'),
        ("connectors/log.cpp", '"connectors/log.hpp"'),
        ("cli/run.cpp", '"server/api.hpp"'),
    ],
)
def test_allowed_include(tmp_path, file, header):
    assert check(tmp_path, file, header) == 0


@pytest.mark.parametrize(
    ("file", "header", "message"),
    [
        ("core/value.hpp", '"engine/queue.hpp"', "core may not include engine"),
        ("core/value.hpp", "<engine/queue.hpp>", "core may not include engine"),
        ("state/store.cpp", '"registry/client.hpp"', "state may not include registry"),
        ("connectors/log.cpp", '"connectors/file/glob.hpp"', "connectors/log may not include connectors/file"),
        ("processors/json.cpp", '"connectors/file/glob.hpp"', "processors may not include connectors/file"),
        ("server/api.cpp", '"cli/run.hpp"', "server may not include cli"),
        ("engine/run.cpp", '"connectors/file/glob.hpp"', "engine may not include connectors/file"),
        ("core/value.cpp", '"core/../engine/queue.hpp"', '"core/../engine/queue.hpp" is in no layer'),
    ],
)
def test_violation_is_named_by_file_and_line(tmp_path, capsys, file, header, message):
    assert check(tmp_path, file, header) == 1
    assert f"{file}:2: {message}" in capsys.readouterr().err


def test_unknown_folder_is_refused(tmp_path, capsys):
    assert check(tmp_path, "misc/util.cpp", '"core/value.hpp"') == 1
    assert "misc/util.cpp: is in no layer" in capsys.readouterr().err
