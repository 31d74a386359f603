"""The life of a run: signals, summary, progress, order on all cores, memory and stored state."""

import json
import os
import pty
import shutil
import signal
import subprocess

import pytest
import yaml
from harness import BINARY, ROOT, SANITIZED, destination, processor, source, text, wait_until, wrapped


def rows(count):
    return [f'{{"n":{number}}}' for number in range(count)]


def endless_generator(**settings):
    settings = {"format.type": "structured", "format.options.id": "int"} | settings
    return {"id": "in", "type": "source", "plugin": "generator", "settings": settings}


def test_order_is_kept_on_all_cores_and_the_summary_counts_it(penstock):
    penstock.write("in.jsonl", text(rows(300_000)))
    penstock.pipeline(source("in.jsonl", format="json"), destination("out.jsonl", format="json"))
    [summary] = json.loads(penstock.once("--json").stdout)["pipelines"]
    assert penstock.lines("out.jsonl") == rows(300_000)
    written = {"id": "out", "records": 300_000, "bytes": (penstock.folder / "out.jsonl").stat().st_size}
    assert summary == {"id": "p", "read": 300_000, "destinations": [written], "deadLetters": 0, "error": None}


def test_the_opencdc_format_is_written_byte_for_byte(penstock):
    penstock.write(
        "in.jsonl",
        '{"payload":{"after":{"t":"<>&\\u2028\u2029\\b\\f\x7f/é\\n\\r\\t\\u0001\\"\\\\","a<":5,"a":1.10,"aZ":[{"b":1,"a":2}],'
        '"a b":9007199254740993},"before":"eWVsbG93"},"key":"","metadata":{"b":"1","a":"2"},"operation":"update"}\n',
    )
    penstock.pipeline(source("in.jsonl"), destination("out.jsonl"), processors=[processor("unwrap.opencdc")])
    penstock.once()
    assert (penstock.folder / "out.jsonl").read_bytes().decode() == (
        '{"position":"MjA2","operation":"update","metadata":{"a":"2","b":"1"},"key":"","payload":{"before":"eWVsbG93",'
        '"after":{"a b":9007199254740993,"a":1.10,"aZ":[{"a":2,"b":1}],"a\\u003c":5,'
        '"t":"\\u003c\\u003e\\u0026\\u2028\\u2029\\u0008\\u000c\x7f/é\\n\\r\\t\\u0001\\"\\\\"}}}\n'
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_delivers_all_that_was_read(penstock, number):
    penstock.pipeline(endless_generator(), destination("out.jsonl", format="json"))
    running = penstock.start("--json", stdout=subprocess.PIPE)
    output = penstock.write("out.jsonl", "", "ab")
    wait_until(lambda: output.stat().st_size > 0)
    running.stop(number)
    assert json.load(running.process.stdout)["pipelines"][0]["read"] == output.read_bytes().count(b"\n")


def test_a_second_signal_exits_at_once(penstock):
    penstock.pipeline(endless_generator(), destination("-"))
    running = penstock.start(stdout=subprocess.PIPE)
    running.process.stdout.read(1)
    running.process.send_signal(signal.SIGINT)
    running.wait_for_log("a second signal")
    running.process.send_signal(signal.SIGINT)
    assert running.wait() == 128 + signal.SIGINT


@pytest.mark.full
@pytest.mark.parametrize("path", ["-", "/dev/full"])
def test_a_drain_that_cannot_finish_is_given_up(penstock, path):
    penstock.pipeline(endless_generator(), destination(path))
    running = penstock.start(stdout=subprocess.PIPE)
    running.process.stdout.read(1) if path == "-" else running.wait_for_log("retrying")
    running.process.terminate()
    assert running.wait() == 1


@pytest.mark.skipif(SANITIZED, reason="sanitizers need memory of their own")
def test_memory_is_bounded_behind_a_blocked_destination_and_with_keys_that_never_repeat(penstock):
    lines = (wrapped({f"key {number} {field}": "x" * 30 for field in range(8)}) for number in range(250_000))
    penstock.write("in.jsonl", "".join(lines))
    penstock.pipeline(source("in.jsonl"), destination("-"), processors=[processor("unwrap.opencdc")])
    running = penstock.start(
        stdout=subprocess.PIPE, preexec_fn=lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    )
    assert all(running.process.stdout.readline() for _ in range(250_000))
    assert running.peak_memory() < 64_000_000


@pytest.mark.parametrize("exit_on_degraded", [False, True])
def test_one_pipelines_failure_spares_the_others_unless_asked(penstock, exit_on_degraded):
    def pipeline(name, **keys):
        ends = [source(f"{name}.in", format="json"), destination(f"{name}.out", format="json")]
        return {"id": name, "connectors": ends, **keys}

    pipelines = [pipeline("good"), pipeline("bad"), pipeline("parked", status="stopped")]
    penstock.write("pipeline.yaml", yaml.safe_dump({"version": "2.2", "pipelines": pipelines}))
    penstock.write("bad.in", "oops\n")
    running = penstock.start(f"--pipelines.exit-on-degraded={exit_on_degraded}")
    running.wait_for_log("bad.in:1")
    if not exit_on_degraded:
        penstock.write("good.in", text(rows(2)))
        penstock.wait_for_lines("good.out", rows(2))
        running.process.terminate()
    assert running.wait() == 1
    assert "bad: FAILED" in running.stderr
    assert not (penstock.folder / "parked.out").exists()


def test_a_terminal_shows_rate_and_time_left(penstock):
    penstock.pipeline(endless_generator(rate=200, recordCount=300), destination("/dev/null"))
    terminal, stderr = pty.openpty()
    done = subprocess.run([BINARY, "run", "pipeline.yaml", "--once"], cwd=penstock.folder, stderr=stderr, check=False)
    shown = os.read(terminal, 65536).decode()
    os.close(terminal)
    os.close(stderr)
    assert done.returncode == 0
    assert "records/s" in shown
    assert "s left" in shown
    assert "\r\x1b[Kp: read 300 records" in shown


def test_state_of_format_version_1_opens_whole(penstock):
    """The stored run delivered lines 1 and 3, kept line 2 as a dead letter, and stopped at line 4, since removed."""
    stored = ROOT / "tests" / "data" / "state-v1"
    shutil.copytree(stored, penstock.folder, dirs_exist_ok=True)
    (penstock.folder / ".penstock").mkdir()
    with penstock.open_state() as state:
        state.executescript((stored / "state.sql").read_text())
    penstock.append("in.txt", '{"n":5}\n')
    penstock.once()
    assert penstock.lines("out.txt") == ['{"n":1}', '{"n":3}', '{"n":5}']
    assert penstock.query_state("SELECT original FROM dead_letters") == [(b"two",)]


def test_state_of_a_later_version_or_a_damaged_one_is_refused_untouched(penstock):
    penstock.write("in.txt", "one\n")
    penstock.pipeline(source("in.txt"), destination("out.txt"))
    penstock.once()
    penstock.query_state("UPDATE entries SET value = substr(value, 1, 20) WHERE owner = 'p'")
    assert "restore the state folder" in penstock.once(expect=1).stderr
    penstock.query_state("PRAGMA user_version = 1000")
    before = (penstock.folder / ".penstock" / "state.db").read_bytes()
    assert "format version 1000" in penstock.once(expect=1).stderr
    assert (penstock.folder / ".penstock" / "state.db").read_bytes() == before
    assert len(penstock.lines("out.txt")) == 1
