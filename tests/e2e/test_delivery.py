"""Exactly once to a regular file: marks, epochs, locks, and what is and is not cut back."""

import json
import random
import shutil
import subprocess
import time

import pytest
from harness import dead_letters_to, destination, processor, raw, source, text, wait_until, wrapped

LINES = [f"line {number:06} {'.' * 60}" for number in range(5000)]


def copy_lines(penstock, *outputs, path="in.log"):
    outputs = outputs or ["out.txt"]
    penstock.pipeline(source(path), *(destination(name, name, format="lines") for name in outputs))


@pytest.fixture
def crashed(penstock):
    """out.txt holds LINES, as writes that were announced but neither synced nor acknowledged.

    A trigger in the state store fails the commit that follows the sync, which ends the run just as a crash would.
    """
    copy_lines(penstock)
    penstock.write("in.log", "")
    penstock.once()
    penstock.query_state(
        "CREATE TRIGGER crash BEFORE DELETE ON entries WHEN old.key LIKE 'intent/%'"
        " BEGIN SELECT raise(FAIL, 'simulated crash'); END"
    )
    penstock.write("in.log", text(LINES))
    assert "simulated crash" in penstock.once(expect=1).stderr
    assert penstock.query_state("SELECT count(*) FROM entries WHERE key LIKE 'mark/%'") == [(0,)]
    penstock.query_state("DROP TRIGGER crash")
    assert penstock.lines("out.txt") == LINES
    return penstock.folder / "out.txt"


def test_whole_writes_are_kept_and_skipped_on_replay(penstock, crashed):
    summary = json.loads(penstock.once("--json").stdout)["pipelines"][0]
    assert (summary["read"], summary["destinations"][0]["records"]) == (len(LINES), 0)
    assert penstock.lines("out.txt") == LINES


@pytest.mark.parametrize("pages", [0, 1, 50, 80])
def test_a_torn_write_is_repaired_before_appending(penstock, crashed, pages):
    crashed.write_bytes(crashed.read_bytes()[: pages * 4096])
    penstock.once()
    assert crashed.read_text() == text(LINES)


def test_pages_lost_in_a_power_cut_are_written_again(penstock, crashed):
    content = crashed.read_bytes()
    crashed.write_bytes(content[:8192] + bytes(4096) + content[12288:])
    assert "write that was interrupted" in penstock.once().stderr
    assert crashed.read_bytes() == content


@pytest.mark.parametrize("pages", [0, 1, 1000], ids=["nothing written", "torn", "whole"])
def test_bytes_of_another_writer_after_a_crash_are_never_cut(penstock, crashed, pages):
    content = crashed.read_bytes()[: pages * 4096] + b"someone else's line\n"
    crashed.write_bytes(content)
    assert "out.txt was changed by something else" in penstock.once(expect=1).stderr
    assert crashed.read_bytes() == content


def test_a_source_rewritten_before_the_replay_is_not_taken_for_a_repeat(penstock, crashed):
    new_lines = [line.replace("line", "next") for line in LINES]
    penstock.write("in.log", text(new_lines))
    penstock.once()
    assert crashed.read_text() == text(LINES + new_lines)


def test_replay_starts_at_the_lowest_mark_and_each_destination_skips_what_it_has(penstock):
    def outputs(rate):
        slow = destination("slow.txt", "slow", format="lines", **{"sdk.rate.perSecond": rate})
        return destination("fast.txt", "fast", format="lines"), slow

    penstock.write("in.log", text(LINES[:20]))
    penstock.pipeline(source("in.log"), *outputs(0.01))
    running = penstock.start()
    wait_until(lambda: len(penstock.lines("fast.txt")) > len(penstock.lines("slow.txt")) == 1)
    running.kill()
    penstock.pipeline(source("in.log"), *outputs(0))
    penstock.once()
    assert penstock.lines("fast.txt") == penstock.lines("slow.txt") == LINES[:20]


def test_standard_input_is_new_data_on_each_run(penstock):
    copy_lines(penstock, path="-")
    for _ in range(2):
        penstock.once(input="same\nlines\n")
    assert penstock.lines("out.txt") == ["same", "lines"] * 2


def test_the_generator_is_new_data_on_each_run(penstock):
    settings = {"format.type": "structured", "format.options.id": "int", "recordCount": 3}
    penstock.pipeline({"id": "in", "type": "source", "plugin": "generator", "settings": settings}, destination("out"))
    for _ in range(2):
        penstock.once()
    assert [raw(record["position"]) for record in penstock.records("out")] == [b"1", b"2", b"3"] * 2


def test_a_file_replaced_by_its_twin_is_new_data(penstock):
    copy_lines(penstock)
    for _ in range(2):
        penstock.write("new", "same\n").rename(penstock.folder / "in.log")
        penstock.once()
    assert penstock.lines("out.txt") == ["same", "same"]


@pytest.mark.parametrize("existing", ["kept\n", "kept"])
def test_with_no_state_it_appends(penstock, existing):
    penstock.write("out.txt", existing)
    penstock.write("in.log", "new\n")
    copy_lines(penstock)
    penstock.once()
    shutil.rmtree(penstock.folder / ".penstock")
    penstock.once()
    assert penstock.lines("out.txt") == ["kept", "new", "new"]


@pytest.mark.parametrize("changed", ["one\ntwo\nforeign\n", "one\n", "one\nTWO\n"], ids=["longer", "shorter", "edited"])
def test_a_changed_file_is_refused_and_left_alone(penstock, changed):
    copy_lines(penstock)
    penstock.write("in.log", "one\ntwo\n")
    penstock.once()
    output = penstock.write("out.txt", changed)
    penstock.append("in.log", "three\n")
    assert "move the file away" in penstock.once(expect=1).stderr
    assert output.read_text() == changed
    output.rename(penstock.folder / "moved.txt")
    penstock.once()
    assert penstock.lines("out.txt") == ["three"]


def test_a_file_changed_during_a_run_stops_it(penstock):
    copy_lines(penstock)
    penstock.write("in.log", "one\n")
    running = penstock.start()
    penstock.wait_for_lines("out.txt", ["one"])
    penstock.append("out.txt", "foreign\n")
    penstock.append("in.log", "two\n")
    assert running.wait() == 1
    assert penstock.lines("out.txt") == ["one", "foreign"]


@pytest.mark.parametrize("how", ["rename", "delete", "empty"])
def test_an_output_rotated_during_a_run_is_started_afresh(penstock, how):
    copy_lines(penstock)
    penstock.write("in.log", "one\n")
    running = penstock.start()
    penstock.wait_for_lines("out.txt", ["one"])
    output = penstock.folder / "out.txt"
    {"rename": lambda: output.rename(f"{output}.1"), "delete": output.unlink, "empty": lambda: output.write_text("")}[
        how
    ]()
    penstock.append("in.log", "two\n")
    penstock.wait_for_lines("out.txt", ["two"])
    running.kill()
    penstock.once()
    assert penstock.lines("out.txt") == ["two"]


def test_the_output_file_and_the_state_folder_are_locked(penstock):
    copy_lines(penstock)
    penstock.write("in.log", "one\n")
    running = penstock.start()
    penstock.wait_for_lines("out.txt", ["one"])
    assert f"in use by process {running.process.pid}" in penstock.once(expect=3).stderr
    assert "out.txt is being written by another" in penstock.once("--state", "other", expect=3).stderr
    assert penstock.lines("out.txt") == ["one"]


def test_standard_output_gets_each_record_at_least_once(penstock):
    penstock.write("in.log", text(LINES))
    penstock.pipeline(source("in.log"), destination("-", format="lines"))
    running = penstock.start("--once", stdout=subprocess.PIPE)
    assert running.process.stdout.readline().decode() == LINES[0] + "\n"
    running.process.stdout.close()
    assert running.wait() == 1
    assert penstock.once().stdout == text(LINES)


KILLS = 200


def test_each_record_arrives_once_and_in_order_across_200_kills(penstock):
    """A kill counts only if the run had written something and still had more to write."""
    generator = random.Random(20270102)
    sources = ["a", "b"]
    penstock.pipeline(
        *(
            source(f"{name}.jsonl", name, **{"sdk.batch.size": size})
            for name, size in zip(sources, [7, 300], strict=True)
        ),
        destination("whole.jsonl", "whole"),
        destination("rows.jsonl", "rows", format="json"),
        processors=[processor("unwrap.opencdc")],
        dead_letters=dead_letters_to("dead.jsonl"),
    )
    outputs = [penstock.write(name, "") for name in ("whole.jsonl", "rows.jsonl")]
    good = {name: [] for name in sources}
    bad = []
    line = wrapped({"source": "%s", "n": "%d", "padding": "%s"}).replace('"%d"', "%d")

    def add_input(count):
        for name in sources:
            first = len(good[name])
            lines = [line % (name, number, "x" * generator.randrange(80)) for number in range(first, first + count)]
            good[name] += range(first, first + count)
            bad.append(f"not JSON {len(bad)}")
            lines.insert(generator.randrange(count), bad[-1] + "\n")
            penstock.append(f"{name}.jsonl", "".join(lines))

    def rows_written():
        return outputs[1].read_bytes().count(b"\n")

    kills = attempts = 0
    while kills < KILLS:
        attempts += 1
        assert attempts < KILLS * 20, "too few kills land in mid-run"
        if sum(map(len, good.values())) - rows_written() < 1500:
            add_input(750)
        sizes = [output.stat().st_size for output in outputs]
        running = penstock.start("--once")
        during_start = generator.random() < 0.15
        while not during_start and running.process.poll() is None:
            if sizes != [output.stat().st_size for output in outputs]:
                break
        time.sleep(generator.uniform(0, 0.02 if during_start else 0.002))
        running.kill()
        assert running.process.returncode in (0, -9), running.stderr
        kills += not during_start and running.process.returncode == -9 and "read " not in running.stderr
    penstock.once()

    whole = [record["payload"]["after"] for record in penstock.records("whole.jsonl")]
    for rows in (whole, penstock.records("rows.jsonl")):
        assert {name: [row["n"] for row in rows if row["source"] == name] for name in sources} == good
    queued = [raw(letter["payload"]["after"]["payload"]["after"]) for letter in penstock.records("dead.jsonl")]
    stored = [original for (original,) in penstock.query_state("SELECT original FROM dead_letters")]
    assert sorted(queued) == sorted(stored) == sorted(each.encode() for each in bad)


def test_an_output_that_is_emptied_again_and_again_under_load_stays_usable(penstock):
    settings = {"format.type": "structured", "format.options.id": "int"}
    penstock.pipeline({"id": "in", "type": "source", "plugin": "generator", "settings": settings}, destination("out"))
    output = penstock.write("out", "")
    running = penstock.start()
    for _ in range(30):
        wait_until(lambda: output.stat().st_size > 0, lambda: running.stderr)
        output.write_text("")
    wait_until(lambda: output.stat().st_size > 0, lambda: running.stderr)
    running.stop()
