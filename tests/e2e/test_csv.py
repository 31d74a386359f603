"""CSV as people save it, judged by Python's csv module."""

import csv
import gzip
import io
import json
import random
import signal
import subprocess

import pytest
from harness import SANITIZED, dead_letters_to, destination, source, text, wait_until, wrapped

PEOPLE = [{"id": "1", "name": "Zoë"}, {"id": "2", "name": "Bo"}]


def options(settings):
    return {f"csv.{name}": value for name, value in settings.items()}


def reading(penstock, path="in.csv", dead_letters=None, **settings):
    connectors = source(path, format="csv", **settings), destination("back.jsonl", format="json")
    penstock.pipeline(*connectors, dead_letters=dead_letters)


def read(penstock, content, **settings):
    penstock.write("in.csv", content)
    reading(penstock, **options(settings))
    penstock.once()
    return penstock.records("back.jsonl")


def write(penstock, rows, expect=0, **settings):
    penstock.append("in.jsonl", text(map(json.dumps, rows)))
    penstock.pipeline(source("in.jsonl", format="json"), destination("out.csv", format="csv", **options(settings)))
    return penstock.once("--state", "writer", expect=expect)


def content(penstock, name="out.csv"):
    return (penstock.folder / name).read_bytes().decode()


def parse(written, **dialect):
    return list(csv.reader(io.StringIO(written, newline=""), strict=True, **dialect))


def render(rows, **dialect):
    out = io.StringIO(newline="")
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


@pytest.mark.parametrize(
    "saved",
    [
        '\ufeff"id","name"\r\n1,Zoë\r\n2,Bo\r\n',
        "id;name\n1;Zoë\n2;Bo",
        "id;name\n1;Zoë\n2;Bo\n ",
        "id\tname\r1\tZoë\r2\tBo\r",
        "id|name\n1|Zoë\n2|Bo\n",
        "sep=:\r\nid:name\r\n1:Zoë\r\n2:Bo\r\n",
        "\nid , name\n\n1,Zoë\n,\n  \n2,Bo\n,,,\n\n",
        "People\nid,name\n1,Zoë\n2,Bo\n",
        "People, by id\n\nid,name\n1,Zoë\n2,Bo\n",
        "People, by id;\nSaved;2026-01-05\n;\nid;name\n1;Zoë\n2;Bo\n",
        '"People\nby id",\n,\nid,name\n1,Zoë\n2,Bo\n',
        'id, "name"\n1, "Zoë"\n2, Bo\n',
        'id, name\n1,"Zoë"\n2, Bo\n',
        "id,name,,\n1,Zoë,,\n2,Bo\n",
        "id,name\n1,Zoë,\n2,Bo,\n",
        "id\tname\r\n1\tZoë\r\n2\tBo\r\n".encode("utf-16"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(penstock, saved):
    assert read(penstock, saved) == PEOPLE


@pytest.mark.parametrize(
    ("saved", "settings"),
    [
        ("a,b\nc,d\nid,name\n1,Zoë\n2,Bo\n", {"skipRows": 2}),
        ("1,Zoë\n2,Bo\n", {"header": False, "columns": "id, name"}),
        ("Nr,Wer\n1,Zoë\n2,Bo\n", {"columns": ["id", "name"]}),
        ("id~name\n1~Zoë\n2~Bo\n", {"separator": "~"}),
        ("id\tname\n1\tZoë\n2\tBo\n", {"separator": "\t"}),
    ],
)
def test_settings_settle_the_layout(penstock, saved, settings):
    assert read(penstock, saved, **settings) == PEOPLE


@pytest.mark.parametrize(
    ("saved", "rows"),
    [
        ("item;price, EUR\ntea;1,50\n", [{"item": "tea", "price, EUR": "1,50"}]),
        ("price\n1,50\n\n2,75\n", [{"price": "1,50"}, {"price": None}, {"price": "2,75"}]),
        ("name\nAda\nDoe, Jane\nBo\n", [{"name": "Ada"}, {"name": "Doe, Jane"}, {"name": "Bo"}]),
        ("a,a,,a_2,\n1,2,3,4,5\n", [{"a": "1", "a_3": "2", "column_3": "3", "a_2": "4", "column_5": "5"}]),
        (",a\nx,y\n", [{"column_1": "x", "a": "y"}]),
        ('a, b\n1, "x, y"\n', [{"a": "1", "b": "x, y"}]),
        ("a, b\n1, x\n2,y\n", [{"a": "1", "b": " x"}, {"a": "2", "b": "y"}]),
        ("id,name\n", []),
        ("id,name", []),
        ("\ufeff\n\n", []),
    ],
)
def test_awkward_tables_lose_nothing(penstock, saved, rows):
    assert read(penstock, saved) == rows


def test_null_markers_are_opt_in_and_spare_quoted_cells(penstock):
    assert read(penstock, 'a,b,c\nNA,"NA",\\N\n', null=["NA", "\\N"]) == [{"a": None, "b": "NA", "c": None}]


def test_a_skipped_title_is_logged(penstock):
    penstock.write("in.csv", "People\n\nid,name\n1,Zoë\n")
    reading(penstock)
    assert "the header is on line 3; skipped 1 title row" in penstock.once().stderr


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        ("a,b;c\n1,2;3\n", "csv.separator"),
        ("name\nDoe, Jane\nRoe, Richard\n", "csv.skipRows"),
        ("größe,b\n1,2\n".encode("cp1252"), "charset"),
        ("a,b\nx,y\nZoë,2\n".encode("cp1252"), "in.csv:3"),
        ('a,"b\n1,2\n', "quote"),
    ],
)
def test_what_cannot_be_read_is_refused_with_a_remedy(penstock, saved, words):
    penstock.write("in.csv", saved)
    reading(penstock)
    assert words in penstock.once(expect=1).stderr


def test_a_charset_with_semicolons_and_decimal_commas(penstock):
    penstock.write("in.csv", "größe;preis\r\nM;1,50 €\r\n".encode("cp1252"))
    reading(penstock, charset="windows-1252")
    penstock.once()
    assert penstock.records("back.jsonl") == [{"größe": "M", "preis": "1,50 €"}]


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ("7", "1 cell"),
        ("7,x,y", "3 cells"),
        ('7,"x"y', "after its closing quote"),
        ('7,"open', "not closed"),
        ('7,"open\nand on\nand, on, and on', "not closed"),
        ('7,"say "hi" to\n8,inside\nall"', "after its closing quote"),
    ],
)
@pytest.mark.parametrize("last", ["3,c", '3,"c"'])
def test_a_bad_row_names_its_line_and_spares_its_neighbours(penstock, bad, words, last):
    penstock.write("in.csv", f'id,name\n1,"a\nb"\n{bad}\n2,b\n{last}\n')
    reading(penstock, dead_letters=dead_letters_to("dead.jsonl"))
    log = penstock.once().stderr
    assert "in.csv:4" in log
    assert words in log
    assert [row["id"] for row in penstock.records("back.jsonl")] == ["1", "2", "3"]
    assert len(penstock.lines("dead.jsonl")) == 1


@pytest.mark.skipif(SANITIZED, reason="sanitizers add memory of their own")
def test_an_unclosed_quote_in_a_long_file_takes_bounded_memory(penstock):
    row = "2," + "x" * 998 + "\n"
    penstock.write("in.csv", 'id,name\n1,"open\n' + row * 100_000 + "3,end\n")
    reading(penstock, dead_letters=dead_letters_to("dead.jsonl"))
    running = penstock.start("--limits.record-bytes", str(4 << 20))
    size = 100_000 * len('{"id":"2","name":""}\n' + "x" * 998) + len('{"id":"3","name":"end"}\n')
    output = penstock.folder / "back.jsonl"
    wait_until(lambda: output.exists() and output.stat().st_size == size, lambda: running.stderr)
    assert running.peak_memory() < 90 << 20
    running.stop()
    assert "in.csv:2" in running.stderr


def test_a_run_goes_on_from_a_cell_that_was_cut_in_two(penstock):
    penstock.write("in.csv", 'Title\n"a;b";c\n1;x\n2;"line\n')
    reading(penstock)
    assert "in.csv:4" in penstock.once(expect=1).stderr
    penstock.append("in.csv", '""two"""\n3;1,5\n')
    penstock.once()
    assert penstock.records("back.jsonl") == [
        {"a;b": "1", "c": "x"},
        {"a;b": "2", "c": 'line\n"two"'},
        {"a;b": "3", "c": "1,5"},
    ]


@pytest.mark.parametrize("path", ["in.csv", "-"])
def test_a_short_live_input_is_not_held_up(penstock, path):
    reading(penstock, path)
    running = penstock.start(stdin=subprocess.PIPE, bufsize=0)
    send = running.process.stdin.write if path == "-" else lambda part: penstock.append(path, part)
    send(b"id;name\n1;a\n")
    penstock.wait_for_lines("back.jsonl", ['{"id":"1","name":"a"}'])
    send(b"2;b\n")
    penstock.wait_for_lines("back.jsonl", ['{"id":"1","name":"a"}', '{"id":"2","name":"b"}'])
    running.stop()
    running.process.stdin.close()


def test_a_copy_is_exact_across_kills(penstock):
    rows = [["id", "note"], *([str(number), f'one\n"two";{number}'] for number in range(60_000))]
    penstock.write("in.csv.gz", gzip.compress(("Title\r\n" + render(rows, delimiter=";")).encode()))
    penstock.pipeline(source("in.csv.gz", format="csv", **{"sdk.batch.size": 3}), destination("out.csv", format="csv"))
    output = penstock.write("out.csv", "")
    kills = 0
    for _ in range(4):
        size, running = output.stat().st_size, penstock.start("--once")
        wait_until(lambda s=size, r=running: output.stat().st_size > s + 1000 or r.process.poll() is not None)
        running.kill()
        kills += running.process.returncode == -signal.SIGKILL
    penstock.once()
    assert kills > 0
    assert parse(content(penstock)) == rows


def any_table(generator):
    pieces = ["a", "é😀", "007", "NA", ",", ";", "\t", "|", '"', "\n", "\r\n", "\r", " ", "'", "=", "-", "5", "x" * 17]

    def any_text():
        return "".join(generator.choices(pieces, k=generator.randrange(4)))

    names = [f"n{any_text()}{index}" for index in range(generator.randint(1, 5))]
    return [{name: None if generator.random() < 0.3 else any_text() for name in names} for _ in range(200)]


@pytest.mark.parametrize("seed", range(24))
def test_what_was_written_reads_back(penstock, seed):
    generator = random.Random(seed)
    rows, separator = any_table(generator), generator.choice(",;\t|")
    guards = seed % 2 == 0
    write(penstock, rows, separator=separator, lineEnding=generator.choice(["lf", "crlf"]), formulaGuard=guards)
    assert read(penstock, content(penstock), formulaGuard=guards) == rows
    if not guards:
        header, *judged = parse(content(penstock), delimiter=separator)
        assert header == list(rows[0])
        for cells, row in zip(judged, rows, strict=True):
            if all(value is None for value in row.values()):
                assert not "".join(cells).strip()
            else:
                assert cells == [value or "" for value in row.values()]


@pytest.mark.parametrize("seed", range(12))
def test_what_python_wrote_is_read(penstock, seed):
    generator = random.Random(seed)
    rows = [{name: value or "z" for name, value in row.items()} | {"last": "z"} for row in any_table(generator)]
    saved = render(
        [rows[0], *(row.values() for row in rows)],
        delimiter=generator.choice(",;\t|"),
        quoting=generator.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    )
    assert read(penstock, saved, formulaGuard=False) == rows


def test_a_new_name_starts_a_wider_file(penstock):
    write(penstock, [{"a": 1, "b": 2}, {"b": 4, "a": 3}, {"b": 5}, {"c": 6, "a": 7}, {"b": 8}])
    assert content(penstock) == "a,b\n1,2\n3,4\n,5\n"
    assert content(penstock, "out.1.csv") == "a,b,c\n7,,6\n,8,\n"


def test_the_first_row_decides_the_header_on_any_number_of_threads(penstock):
    write(penstock, [{"a": 0, "b": 0, "c": 0}] + [{"c": 1, "a": 2}] * 20_000)
    assert content(penstock) == "a,b,c\n0,0,0\n" + "2,,1\n" * 20_000


def test_later_runs_fit_the_header_of_the_file(penstock):
    penstock.write("out.csv", '\ufeff"b","a"\r\n')
    write(penstock, [{"a": 1, "b": 2}])
    write(penstock, [{"a": 3}])
    assert content(penstock) == '\ufeff"b","a"\r\n2,1\r\n,3\r\n'


def test_given_columns_make_a_header_and_drop_nothing(penstock):
    settings = {"columns": ["b", "a"], "separator": "semicolon", "lineEnding": "crlf", "byteOrderMark": True}
    write(penstock, [], **settings)
    assert content(penstock) == "\ufeffb;a\r\n"
    assert 'no column for the field "c"' in write(penstock, [{"a": 1}, {"c": 2}], expect=1, **settings).stderr
    assert content(penstock) == "\ufeffb;a\r\n;1\r\n"


def test_rows_without_a_header_keep_their_columns(penstock):
    assert "csv.columns" in write(penstock, [{"a": 1, "b": 2}, {"b": 3}, {"c": 4}], expect=1, header=False).stderr
    assert content(penstock) == "1,2\n,3\n"


def test_a_delete_needs_an_operation_field(penstock):
    penstock.write("in.jsonl", wrapped(None, "delete", key={"id": 1}))
    penstock.pipeline(source("in.jsonl", format="opencdc"), destination("out.csv", format="csv"))
    assert "operationField" in penstock.once(expect=1).stderr
    penstock.pipeline(source("in.jsonl", format="opencdc"), destination("out.csv", format="csv", operationField="op"))
    penstock.once()
    assert content(penstock) == "id,op\n1,delete\n"


@pytest.mark.parametrize(
    "saved",
    [
        "name,2023,2024\nann,1,2\nbob,3,4\n\ncy,-,-\ndi,5,6\n",
        "sku,2023,2024\n\napple,n/a,n/a\npear,1,2\n",
        "name,amount\nann,5\nbob,6\n\nname,amount,tax\ncy,7,1\n",
    ],
)
def test_rows_that_could_be_records_are_never_skipped_as_a_title(penstock, saved):
    penstock.write("in.csv", saved)
    reading(penstock)
    assert "set csv.skipRows" in penstock.once(expect=1).stderr


def test_settings_that_a_stop_at_the_first_row_asks_for_take_effect(penstock):
    penstock.write("in.csv", "a,b\n1,2,3\n4,5,6\n")
    reading(penstock)
    penstock.once(expect=1)
    reading(penstock, csv={"skipRows": 1, "header": False, "columns": ["x", "y", "z"]})
    assert "read 2 records" in penstock.once().stderr
    penstock.append("in.csv", "7;8;9\n")
    reading(penstock, csv={"separator": "semicolon"})
    assert "were read with another csv.separator" in penstock.once(expect=1).stderr
