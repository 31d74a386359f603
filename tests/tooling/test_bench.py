import gzip

import pytest

from bench import BenchError, datasets
from bench.cache import fingerprint
from bench.checks import check_content, check_count
from bench.contenders import Figures
from bench.peers import gzip_lines, xml_lines
from bench.targets import AtMost, Faster, Result, Within

FIRST, SECOND = b'{"id":1,"price":1.10}\n', b'{"id":2,"name":"<"}\n'


@pytest.fixture
def output(tmp_path):
    return tmp_path / "output"


@pytest.mark.parametrize(
    ("written", "line"),
    [
        (FIRST, 2),
        (FIRST + SECOND + SECOND, 3),
        (SECOND + FIRST, 1),
        (FIRST + SECOND[:-3], 2),
        (b'{"id":1,"price":1.1}\n' + SECOND, 1),
        (b'{"id":1,"price":"1.10"}\n' + SECOND, 1),
    ],
    ids=["lost", "repeated", "reordered", "torn", "digit dropped", "number as text"],
)
def test_wrong_output_is_refused(output, written, line):
    output.write_bytes(written)
    with pytest.raises(BenchError, match=f"output:{line}:"):
        check_content(output, [FIRST, SECOND])


def test_positions_and_spelling_of_escapes_may_differ(output):
    output.write_bytes(b'{"position":"MQ==","id":1,"price":1.10}\n{"id":2,"name":"\\u003c"}\n')
    check_content(output, [FIRST, SECOND])
    with pytest.raises(BenchError, match="holds 2 records, not 3"):
        check_count(output, 3)


def test_a_reader_gives_the_records_and_refuses_a_broken_document(output):
    output.write_bytes(gzip.compress(FIRST))
    check_content(output, [FIRST], gzip_lines)
    record = b"<record>1</record>\n"
    output.write_bytes(b"<records>\n" + record + b"</records>")
    check_content(output, [record], xml_lines)
    output.write_bytes(b"<records>\n" + record)
    with pytest.raises(BenchError, match="no element found"):
        check_content(output, [record], xml_lines)


def test_a_change_discards_only_the_inputs_that_depend_on_it(monkeypatch):
    orders, small = fingerprint(datasets.wrapped_order), fingerprint(datasets.small_row)
    monkeypatch.setattr(datasets, "NAMES", ["Ada"])
    assert fingerprint(datasets.wrapped_order) != orders
    assert fingerprint(datasets.small_row) == small


def test_times_are_compared_per_record_and_memory_is_not():
    own = Result(1000, Figures(wall=1, cpu=2, memory=70e6))
    results = {"peer": Result(100, Figures(wall=2, cpu=0.1, memory=35e6))}
    assert Faster(10, "peer").judge(own, results)[1:] == ("20.0×", True)
    assert Within("cpu", 1.0, "peer").judge(own, results)[1:] == ("2.00×", False)
    assert Within("memory", 1.2, "peer").judge(own, results)[1:] == ("2.00×", False)
    assert AtMost("memory", 64).judge(own, results)[1:] == ("70.0 MB", False)


def test_target_against_a_skipped_peer_is_not_met():
    assert not Faster(10, "peer").judge(Result(1, Figures(1, 1, 1)), {}).is_met
