import gzip
import json
import socket
from xml.etree import ElementTree

import pytest
from harness import Penstock

from bench import BenchError, chart, datasets, rows
from bench.cache import fingerprint
from bench.checks import check_content, check_count
from bench.contenders import Figures
from bench.odbc.steps import STEP_WORKLOADS
from bench.peers import gzip_lines, xml_lines
from bench.postgres.inputs import Backlog, Table
from bench.postgres.schema import NARROW
from bench.postgres.server import HOST, Server
from bench.processors.workloads import ROWS
from bench.publish import replace_part
from bench.salesforce.workloads import LOOKUP_WORKLOAD
from bench.table import render
from bench.targets import AtMost, Faster, Result, Verdict, Within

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


def test_each_processor_has_a_row(tmp_path):
    catalogue = json.loads(Penstock(tmp_path)("plugins", "--json").stdout)
    in_other_rows = {"unwrap.opencdc", "expression", "selector", "custom.javascript"}
    processors = {plugin["name"] for plugin in catalogue if plugin["kind"] == "processor"}
    named_after_theirs = {workload.name for workload in (*STEP_WORKLOADS, LOOKUP_WORKLOAD)}
    assert processors == in_other_rows | named_after_theirs | {row.plugin for row in ROWS}


def test_times_are_compared_per_record_and_memory_is_not():
    own = Result(1000, Figures(wall=1, cpu=2, memory=70e6))
    results = {"peer": Result(100, Figures(wall=2, cpu=0.1, memory=35e6))}
    assert Faster(10, "peer").judge(own, results)[1:] == ("20.0×", True)
    assert Within("cpu", 1.0, "peer").judge(own, results)[1:] == ("2.00×", False)
    assert Within("memory", 1.2, "peer").judge(own, results)[1:] == ("2.00×", False)
    assert AtMost("memory", 64).judge(own, results)[1:] == ("70.0 MB", False)


def test_target_against_a_skipped_peer_is_not_met():
    assert not Faster(10, "peer").judge(Result(1, Figures(1, 1, 1)), {}).is_met


def test_a_kept_row_gives_its_table_and_chart(tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "KEPT", tmp_path)
    results = {
        "Penstock": Result(1000, Figures(wall=1, cpu=2, memory=70e6)),
        "floor": Result(1000, Figures(wall=4, cpu=4, memory=5e6)),
        "Conduit": Result(100, Figures(wall=2, cpu=1, memory=35e6)),
    }
    rows.Row("unwrap", "a test", results, [Verdict("memory ≤ 64 MB", "70.0 MB", False)], []).keep()
    kept = [rows.Row.kept("unwrap")]
    assert render(kept).splitlines()[2] == (
        "| unwrap | 1,000 | 2.00 | 70 | 0.25 | 0.50 | Conduit (35 MB): 20.0× its rate, 0.2× its CPU "
        "| **NOT MET: memory ≤ 64 MB, 70.0 MB** |"
    )
    labels = [shape.text for shape in ElementTree.fromstring(chart.render(kept)) if shape.text]
    assert labels[-2:] == ["Unwrap OpenCDC records (Conduit)", "20.0×"]
    assert rows.Row.kept("small") is None


def test_publishing_keeps_the_text_around_the_table():
    page = "Method\n<!-- table -->\n{}\n<!-- end of table -->\nLimits\n"
    assert replace_part(page.format("old"), "table", "new") == page.format("new")


def test_a_server_is_removed_after_a_failure():
    server = Server()
    with pytest.raises(BenchError, match="division by zero"), server.running():
        server.sql("SELECT 1 / 0")
    assert not server.folder.exists()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((HOST, server.port))


def require_refusals(data, output, variants):
    for lines in variants:
        output.write_text("\n".join(lines) + "\n")
        with pytest.raises(BenchError, match="but the source has"):
            data.check_file(output)


def test_a_snapshot_may_come_in_any_order_but_must_match_the_source(output):
    table = Table(NARROW, 20)
    with table.staged():
        header, first, *rest = table.source.sql("COPY orders TO STDOUT (FORMAT csv, HEADER)").splitlines()
        output.write_text("\n".join([header, *rest, first]) + "\n")
        table.check_file(output)
        key, number, price, others = first.split(",", 3)
        with_a_digit = f"{key},{number},{price}1,{others}"
        require_refusals(table, output, [[header, *rest], [header, first, first, *rest], [header, with_a_digit, *rest]])

        table.reset_twin()
        table.target.sql(f"COPY orders FROM '{table.ready_file()}'")
        table.check_twin()
        table.target.sql("UPDATE orders SET c2 = c2 + 0.01 WHERE id = 7")
        with pytest.raises(BenchError, match="but the source has"):
            table.check_twin()


def test_changes_must_match_the_source_in_order(output):
    backlog = Backlog(NARROW, 200)
    with backlog.staged():
        lines = backlog.source.sql(f"""
            SELECT jsonb_build_object('operation', operation, 'key', jsonb_build_object('id', plan.id),
                                      'payload', jsonb_build_object('after', orders))
            FROM ({backlog.plan()}) plan LEFT JOIN orders USING (id) ORDER BY number""").splitlines()
        output.write_text("\n".join(lines) + "\n")
        backlog.check_file(output)
        edits = [('"update"', '"create"'), ("gift wrap", "gift warp"), ('"key": {"id": ', '"key": {"id": 1')]
        edited = [[line.replace(old, new) for line in lines] for old, new in edits]
        require_refusals(backlog, output, [lines[:-1], [lines[1], lines[0], *lines[2:]], *edited])
