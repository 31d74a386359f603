"""Reading and following files: growth, rotation, truncation and ends of lines."""

import json
import os
import resource
import shutil
import subprocess
import time

import pytest
from harness import SANITIZED, dead_letters_to, destination, processor, raw, source, text, wait_until, wrapped


def numbered(prefix, count):
    return [f"{prefix} {number}" for number in range(count)]


def copy_lines(penstock, path="in.log", **settings):
    penstock.pipeline(source(path, **settings), destination("out.txt", format="lines"))


def test_records_are_conduits(penstock):
    penstock.write("in.log", "hello\n\nx\r\n")
    penstock.pipeline(source("in.log"), destination("out.jsonl"))
    penstock.once()
    read_at = penstock.records("out.jsonl")[0]["metadata"]["opencdc.readAt"]
    assert abs(int(read_at) / 1e9 - time.time()) < 3600
    metadata = f'{{"conduit.source.connector.id":"p:in","file.path":"in.log","opencdc.readAt":"{read_at}"}}'
    assert penstock.lines("out.jsonl") == [
        f'{{"position":"{position}","operation":"create","metadata":{metadata},"key":"{key}",'
        f'"payload":{{"before":null,"after":"{after}"}}}}'
        for position, key, after in [("Ng==", "MQ==", "aGVsbG8="), ("Nw==", "Mg==", ""), ("MTA=", "Mw==", "eA0=")]
    ]


def test_line_numbers_go_on_after_a_restart(penstock):
    penstock.pipeline(source("in.log"), destination("out.jsonl"))
    for lines in ("a\nb\n", "", "c\n"):
        penstock.append("in.log", lines)
        penstock.once()
    assert [(raw(r["key"]), raw(r["position"])) for r in penstock.records("out.jsonl")] == [
        (b"1", b"2"),
        (b"2", b"4"),
        (b"3", b"6"),
    ]


def test_waits_for_a_file_and_follows_it(penstock):
    copy_lines(penstock, "logs/in.log")
    running = penstock.start()
    running.wait_for_log("waiting for logs/in.log")
    for count in range(1, 4):
        penstock.append("logs/in.log", f"line {count - 1}\n")
        penstock.wait_for_lines("out.txt", numbered("line", count))
    running.stop()
    assert "read 3 records" in running.stderr


def test_a_missing_file_fails_a_single_pass(penstock):
    copy_lines(penstock)
    assert "in.log does not exist" in penstock.once(expect=1).stderr


def test_a_folder_is_refused_with_the_pattern_to_use(penstock):
    penstock.write("logs/a.log", "a\n")
    copy_lines(penstock, "logs")
    assert "end the path in /*" in penstock.once(expect=2).stderr


def test_a_name_with_pattern_characters_is_taken_literally(penstock):
    penstock.write("data[1].log", "literal\n")
    penstock.write("data1.log", "pattern\n")
    copy_lines(penstock, "data[1].log")
    penstock.once()
    assert penstock.lines("out.txt") == ["literal"]


@pytest.mark.parametrize("name", ["a.log", "b.log"])
def test_a_new_file_in_place_of_a_deleted_one_is_read_from_its_start(penstock, name):
    """File systems readily give the new file the old one's inode."""
    copy_lines(penstock, "*.log")
    penstock.write("a.log", "same start\n")
    penstock.once()
    (penstock.folder / "a.log").unlink()
    penstock.write(name, "same start\nand more\n")
    penstock.once()
    assert penstock.lines("out.txt") == ["same start", "same start", "and more"]


def test_files_with_the_same_header_and_short_files_are_all_read(penstock):
    header = "id,name," * 5000
    files = {"a.log": [header, "1"], "b.log": [header, "2"], "c.log": ["nineteen characters"]}
    for name, lines in files.items():
        penstock.write(name, text(lines))
    copy_lines(penstock, "*.log")
    penstock.once()
    penstock.once()
    assert penstock.lines("out.txt") == [line for lines in files.values() for line in lines]


@pytest.mark.parametrize("count", [3, 10, 100], ids=["shorter", "same size", "longer"])
@pytest.mark.parametrize("while_running", [True, False])
def test_a_truncated_and_refilled_file_is_read_once_from_its_start(penstock, count, while_running):
    copy_lines(penstock)
    penstock.write("in.log", text(numbered("old", 10)))
    running = penstock.start()
    penstock.wait_for_lines("out.txt", numbered("old", 10))
    if not while_running:
        running.stop()
    penstock.write("in.log", text(numbered("new", count)))
    expected = numbered("old", 10) + numbered("new", count)
    if while_running:
        penstock.wait_for_lines("out.txt", expected)
        running.stop()
    penstock.once()
    assert penstock.lines("out.txt") == expected


@pytest.mark.parametrize("pattern", ["in.log", "in.log*"])
@pytest.mark.parametrize("while_running", [True, False])
def test_a_rotated_file_is_drained_before_its_successor(penstock, pattern, while_running):
    copy_lines(penstock, pattern)
    penstock.write("in.log", "one\n")
    running = penstock.start()
    penstock.wait_for_lines("out.txt", ["one"])
    if not while_running:
        running.stop()
    os.rename(penstock.folder / "in.log", penstock.folder / "in.log.1")
    penstock.append("in.log.1", "two\n")
    penstock.write("in.log", "three, in a longer file\n")
    expected = ["one", "two", "three, in a longer file"]
    if while_running:
        penstock.wait_for_lines("out.txt", expected)
        running.stop()
    penstock.once()
    assert penstock.lines("out.txt") == expected


def test_a_deleted_file_is_followed_while_its_writer_holds_it(penstock):
    copy_lines(penstock)
    with penstock.write("in.log", "one\n").open("a", buffering=1) as writer:
        running = penstock.start()
        penstock.wait_for_lines("out.txt", ["one"])
        (penstock.folder / "in.log").unlink()
        writer.write("two\n")
        penstock.wait_for_lines("out.txt", ["one", "two"])
    running.stop()


def test_a_changed_path_leaves_the_old_file_and_keeps_its_position(penstock):
    for name, line in [("a.log", "a1"), ("b.log", "b1")]:
        penstock.write(name, line + "\n")
    copy_lines(penstock, "a.log")
    penstock.once()
    penstock.append("a.log", "a2\n")
    for name, expected in [("b.log", ["a1", "b1"]), ("a.log", ["a1", "b1", "a2"])]:
        copy_lines(penstock, name)
        penstock.once()
        assert penstock.lines("out.txt") == expected


@pytest.mark.parametrize("input_format", ["lines", "json"])
def test_half_an_object_waits_for_its_other_half_across_a_restart(penstock, input_format):
    steps = [processor("json.decode", field=".Payload.After")]
    reading = source("in.log", format=input_format, lastLineDelay="1ms")
    penstock.pipeline(reading, destination("out.txt", format="json"), processors=steps)
    penstock.write("in.log", '{"a":0}\n{"a":')
    running = penstock.start()
    penstock.wait_for_lines("out.txt", ['{"a":0}'])
    running.stop()
    assert "in.log:2 (byte 8): the file ends in the middle of a record" in penstock.once(expect=1).stderr
    penstock.append("in.log", "1}\n")
    penstock.once()
    assert penstock.lines("out.txt") == ['{"a":0}', '{"a":1}']


def test_a_line_written_in_two_pieces_is_one_record(penstock):
    copy_lines(penstock, lastLineDelay="1h")
    penstock.write("in.log", "whole\nfirst half")
    running = penstock.start()
    penstock.wait_for_lines("out.txt", ["whole"])
    penstock.append("in.log", ", second half\n")
    penstock.wait_for_lines("out.txt", ["whole", "first half, second half"])
    running.stop()


@pytest.mark.parametrize("while_running", [True, False])
def test_a_last_line_needs_no_newline_and_a_late_one_adds_no_record(penstock, while_running):
    copy_lines(penstock, lastLineDelay="20ms")
    penstock.write("in.log", "one\ntwo")
    if while_running:
        penstock.start()
    for more, expected in [("", ["one", "two"]), ("\nthree\n", ["one", "two", "three"])]:
        penstock.append("in.log", more)
        if not while_running:
            penstock.once()
        penstock.wait_for_lines("out.txt", expected)


@pytest.mark.parametrize("new_inode", [True, False])
@pytest.mark.parametrize("bad_line_came_later", [True, False])
def test_a_run_goes_on_at_a_line_that_was_mended(penstock, new_inode, bad_line_came_later):
    penstock.pipeline(source("in.log", format="json"), destination("out.txt", format="json"))
    penstock.write("in.log", '{"n":1}\n')
    if bad_line_came_later:
        penstock.once()
    penstock.append("in.log", '{"n":two}\n{"n":3}\n')
    assert "in.log:2" in penstock.once(expect=1).stderr
    mended = penstock.write("new" if new_inode else "in.log", '{"n":1}\n{"n":2}\n{"n":3}\n')
    mended.rename(penstock.folder / "in.log")
    penstock.once()
    assert penstock.lines("out.txt") == ['{"n":1}', '{"n":2}', '{"n":3}']


@pytest.mark.parametrize("while_running", [True, False])
def test_a_file_saved_anew_with_more_lines_goes_on(penstock, while_running):
    copy_lines(penstock)
    if while_running:
        penstock.start()
    for count in (2, 3, 5):
        penstock.write("new", text(numbered("line", count))).rename(penstock.folder / "in.log")
        if not while_running:
            penstock.once()
        penstock.wait_for_lines("out.txt", numbered("line", count))


def test_a_copy_of_the_whole_folder_goes_on(penstock, tmp_path_factory):
    copy_lines(penstock)
    penstock.write("in.log", "one\n")
    penstock.once()
    copy = shutil.copytree(penstock.folder, tmp_path_factory.mktemp("restore") / "copy")
    penstock.once(cwd=copy)
    assert penstock.lines(copy / "out.txt") == ["one"]


def test_a_single_pass_reads_more_files_than_can_be_open(penstock):
    for number in range(300):
        penstock.write(f"logs/{number:03}.log", f"line {number}\n")
    copy_lines(penstock, "logs/*.log")
    for _ in range(2):
        penstock.once(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    assert penstock.lines("out.txt") == numbered("line", 300)


@pytest.mark.parametrize(
    "content",
    [
        '[\n  {"n":1},\n  {"n":2,\n  {"n":3},\n  {"n":4\n]\n',
        '[\n\t{\n\t\t"n":1\n\t},\n\t{\n\t\t"a":[{}],\n\t{\n\t\t"n":3\n\t},\n\t4\n]\n',
        '[WARN start\n{"n":1}\n{"n":3}\n[2026-01-31] end\n',
    ],
)
def test_broken_json_records_spare_their_neighbours(penstock, content):
    penstock.write("in.json", content)
    writing = destination("out.jsonl", format="json")
    penstock.pipeline(source("in.json", format="json"), writing, dead_letters={"window-size": 0})
    assert "2 dead letters" in penstock.once().stderr
    assert penstock.lines("out.jsonl") == ['{"n":1}', '{"n":3}']


def test_json_lines_longer_than_a_read_keep_their_ends(penstock):
    filling = "x" * 700_000
    good = ['{"n":0}', f'{{"a":"{filling}"}}', f'{{"b":["{filling}"]}}', '{"n":1}']
    penstock.write("in.jsonl", text([*good[:2], f'{{"cut":"{filling}', *good[2:]]))
    ends = source("in.jsonl", format="json"), destination("out.jsonl", format="json")
    penstock.pipeline(*ends, dead_letters=dead_letters_to("dead.jsonl"))
    penstock.once()
    assert penstock.lines("out.jsonl") == good
    assert len(penstock.lines("dead.jsonl")) == 1


def test_a_line_over_the_limit_is_one_error_and_later_lines_arrive(penstock):
    long_line = "x" * 700_000
    penstock.write("in.log", text(["before", long_line, "after"]))
    queue = dead_letters_to("dead.jsonl")
    penstock.pipeline(source("in.log"), destination("out.txt", format="lines"), dead_letters=queue)
    errors = penstock.once("--limits.record-bytes", "1000").stderr
    assert errors.count("in.log:2 (byte 7)") == 1
    assert "limits.record-bytes" in errors
    assert penstock.lines("out.txt") == ["before", "after"]
    [letter] = penstock.records("dead.jsonl")
    assert raw(letter["payload"]["after"]["payload"]["after"]).decode() == long_line


@pytest.mark.parametrize("input_format", ["lines", "json"])
def test_a_line_far_over_the_limit_needs_no_more_memory(penstock, input_format):
    with penstock.write("in.log", '{"n":1}\n{"n":"').open("ab") as file:
        file.truncate(1 << 30)  # A hole, which reads as zeros.
        file.write(b'"}\n{"n":3}\n')
    steps = [processor("json.decode", field=".Payload.After")]
    reading = source("in.log", format=input_format)
    writing = destination("out.txt", format="json")
    penstock.pipeline(reading, writing, processors=steps, dead_letters={"window-size": 0})
    running = penstock.start()
    penstock.wait_for_lines("out.txt", ['{"n":1}', '{"n":3}'])
    assert SANITIZED or running.peak_memory() < 200 << 20
    running.stop()
    assert "in.log:2 (byte 8): the record has 1,073,741,818 bytes, over the limit of 64 MiB" in running.stderr
    penstock.append("in.log", '{"n":4}\n')
    penstock.once()
    assert penstock.lines("out.txt") == ['{"n":1}', '{"n":3}', '{"n":4}']


ROWS = [{"id": number, "note": 'a "}],\\ é', "tags": [{"deep": []}]} for number in range(3000)]
LAYOUTS = {
    "lines": text(map(json.dumps, ROWS)),
    "windows": "\ufeff" + "\r\n\r\n".join(map(json.dumps, ROWS)),
    "pretty objects": text(json.dumps(row, indent=2) for row in ROWS),
    "pages": text(json.dumps(ROWS[start : start + 3]) for start in range(0, len(ROWS), 3)),
    "array": json.dumps(ROWS),
    "pretty array": json.dumps(ROWS, indent="\t"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_json_layout_gives_the_same_rows_and_resumes_in_the_middle(penstock, layout):
    content = LAYOUTS[layout].encode()
    penstock.pipeline(source("in.json", format="json", lastLineDelay="0"), destination("out.jsonl", format="json"))
    cut = content.index(b"note", len(content) // 2)
    penstock.write("in.json", content[:cut])
    penstock.once(expect=1)
    assert 1000 < len(penstock.lines("out.jsonl")) < 2000
    penstock.append("in.json", content[cut:])
    penstock.once()
    assert penstock.records("out.jsonl") == ROWS


@pytest.mark.parametrize("ending", ["", ",", ",\n"])
def test_an_array_that_is_never_closed_is_reported(penstock, ending):
    penstock.write("in.json", '[{"n":1},{"n":2}' + ending)
    penstock.pipeline(source("in.json", format="json", lastLineDelay="0"), destination("out.jsonl", format="json"))
    assert "the file ends in the middle" in penstock.once(expect=1).stderr
    assert penstock.lines("out.jsonl") == ['{"n":1}', '{"n":2}']


def test_standard_input_to_standard_output(penstock):
    penstock.pipeline(source("-"), destination("-", format="json"), processors=[processor("unwrap.opencdc")])
    lines = "".join(wrapped({"n": number}) for number in range(20_000))
    assert penstock.once(input=lines.rstrip()).stdout == text(f'{{"n":{number}}}' for number in range(20_000))


def test_a_source_may_change_between_a_stream_and_a_file(penstock):
    penstock.write("in.txt", "file\n")
    for path in ("-", "in.txt", "-", "in.txt"):
        penstock.pipeline(source(path), destination("out.txt", format="lines"))
        penstock.once(input="stream\n")
    assert penstock.lines("out.txt") == ["stream", "file", "stream"]


def test_a_pipe_is_delivered_as_it_is_written_and_ends_the_run(penstock):
    copy_lines(penstock, "-")
    running = penstock.start(stdin=subprocess.PIPE, bufsize=0)
    running.process.stdin.write(b"one\ntw")
    penstock.wait_for_lines("out.txt", ["one"])
    running.process.stdin.write(b"o")
    running.process.stdin.close()
    assert running.wait() == 0
    assert penstock.lines("out.txt") == ["one", "two"]


def test_a_named_pipe_with_no_writer_does_not_block_a_stop(penstock):
    os.mkfifo(penstock.folder / "in.log")
    copy_lines(penstock)
    running = penstock.start()
    wait_until(lambda: (penstock.folder / "out.txt").exists())
    running.stop()
