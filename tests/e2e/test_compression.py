"""Compressed files and other charsets, judged by Python's and zstd's own codecs."""

import gzip
import random
import signal
import subprocess
import time

import pytest
from harness import SANITIZED, destination, source, text, wait_until

ROWS = [f'{{"n":{number},"city":"Zürich €"}}' for number in range(30_000)]


def zstd(data, *options):
    return subprocess.run(["zstd", "--stdout", *options], input=data, capture_output=True, check=True).stdout


CODECS = {"gz": (gzip.compress, gzip.decompress), "zst": (zstd, lambda data: zstd(data, "-d"))}
each_codec = pytest.mark.parametrize("ending", CODECS)


def pack(ending, rows):
    return CODECS[ending][0](text(rows).encode())


def copy_rows(penstock, path, output="out.jsonl", **settings):
    penstock.pipeline(source(path, format="json", lastLineDelay="0", **settings), destination(output, format="json"))


@each_codec
def test_members_are_read_as_one_stream_and_a_later_run_goes_on(penstock, ending):
    copy_rows(penstock, f"in.{ending}")
    for start, end in [(0, 10), (10, 20_000), (20_000, 20_000), (20_000, 30_000)]:
        if end > start:
            penstock.append(f"in.{ending}", pack(ending, ROWS[start:end]))
        penstock.once()
        assert penstock.lines("out.jsonl") == ROWS[:end]


@each_codec
def test_a_file_that_is_cut_short_is_reported_and_goes_on_once_it_is_whole(penstock, ending):
    copy_rows(penstock, f"in.{ending}")
    data = pack(ending, ROWS)
    penstock.write(f"in.{ending}", data[: len(data) // 2])
    for _ in range(2):
        assert f"in.{ending}:" in penstock.once(expect=1).stderr
        assert 0 < len(penstock.lines("out.jsonl")) < len(ROWS)
    penstock.append(f"in.{ending}", data[len(data) // 2 :])
    penstock.once()
    assert penstock.lines("out.jsonl") == ROWS


@each_codec
@pytest.mark.parametrize("size", [1, 65_535, 3_000_000])
def test_bytes_that_do_not_shrink_are_written_whole(penstock, ending, size):
    line = random.Random(size).randbytes(size).replace(b"\n", b" ") + b"\n"
    penstock.write("in.txt", line)
    penstock.pipeline(source("in.txt"), destination(f"out.{ending}", format="lines"))
    penstock.once()
    assert CODECS[ending][1]((penstock.folder / f"out.{ending}").read_bytes()) == line


@each_codec
def test_damage_stops_the_run_after_the_records_before_it(penstock, ending):
    copy_rows(penstock, f"in.{ending}")
    penstock.write(f"in.{ending}", pack(ending, ROWS[:5]) + b"this is not compressed")
    errors = penstock.once(expect=1).stderr
    assert f"in.{ending} (at or before byte" in errors
    assert "is damaged" in errors
    assert penstock.lines("out.jsonl") == ROWS[:5]


@each_codec
def test_a_followed_file_may_grow_and_be_rewritten(penstock, ending):
    copy_rows(penstock, f"in.{ending}")
    penstock.start()
    for count in (1, 2):
        penstock.append(f"in.{ending}", pack(ending, [ROWS[count - 1]]))
        penstock.wait_for_lines("out.jsonl", ROWS[:count])
    penstock.write(f"in.{ending}", pack(ending, ROWS[2:50]))
    penstock.wait_for_lines("out.jsonl", ROWS[:50])


@pytest.mark.parametrize("while_running", [True, False])
def test_a_rotated_file_that_is_then_compressed_is_not_delivered_again(penstock, while_running):
    copy_rows(penstock, "app.log*")

    def settle(count):
        if not while_running:
            penstock.once()
        penstock.wait_for_lines("out.jsonl", ROWS[:count])

    log = penstock.write("app.log", text(ROWS[:2000]))
    running = penstock.start() if while_running else None
    settle(2000)
    rotated = log.rename(f"{log}.1")
    penstock.append(rotated, text(ROWS[2000:2001]))
    penstock.write("app.log.1.gz", gzip.compress(rotated.read_bytes()))
    settle(2001)
    rotated.unlink()
    penstock.write("app.log", text(ROWS[2001:2002]))
    settle(2002)
    if running:
        running.stop()
    (penstock.folder / "app.log.1.gz").rename(penstock.folder / "app.log.2.gz")
    penstock.once()
    assert penstock.lines("out.jsonl") == ROWS[:2002]


def test_a_compressed_file_beside_another_of_the_same_name_is_read(penstock):
    penstock.write("a.log", text(ROWS[:1]))
    penstock.write("a.log.gz", pack("gz", ROWS[1:2]))
    copy_rows(penstock, "a.log*")
    penstock.once()
    assert penstock.lines("out.jsonl") == ROWS[:2]


@each_codec
def test_a_bomb_is_one_bad_record_in_bounded_memory(penstock, ending):
    piece = CODECS[ending][0](b"x" * (32 << 20))
    penstock.write(f"in.{ending}", pack(ending, ROWS[:1]) + piece * 32 + pack(ending, ["", ROWS[1]]))
    penstock.pipeline(source(f"in.{ending}"), destination("out.txt", format="lines"), dead_letters={"window-size": 0})
    running = penstock.start()
    penstock.wait_for_lines("out.txt", ROWS[:2])
    assert SANITIZED or running.peak_memory() < 200 << 20
    assert "over the limit of 64 MiB" in running.stderr


@each_codec
def test_compressed_input_and_output_are_exactly_once_across_kills(penstock, ending):
    generator = random.Random(7)
    penstock.write(f"in.{ending}", pack(ending, ROWS))
    copy_rows(penstock, f"in.{ending}", f"out.jsonl.{ending}", **{"sdk.batch.size": 3})
    output = penstock.write(f"out.jsonl.{ending}", "")
    kills = 0
    while True:
        size = output.stat().st_size
        running = penstock.start("--once")
        wait_until(
            lambda size=size, running=running: output.stat().st_size != size or running.process.poll() is not None
        )
        time.sleep(generator.uniform(0, 0.005))
        running.kill()
        if running.process.returncode != -signal.SIGKILL or kills == 10:
            break
        kills += 1
    penstock.once()
    assert kills > 0
    assert CODECS[ending][1](output.read_bytes()).decode() == text(ROWS)


@pytest.mark.parametrize(
    ("encoding", "settings"),
    [("utf-16", {}), ("utf-32", {}), ("cp1252", {"charset": "windows-1252"}), ("utf-16-be", {"charset": "UTF-16BE"})],
)
@pytest.mark.parametrize("path", ["in.jsonl", "in.jsonl.gz", "-"])
def test_other_charsets_give_the_same_records(penstock, encoding, settings, path):
    data = text(ROWS).encode(encoding)
    copy_rows(penstock, path, **settings)
    if path == "-":
        penstock.once(input=data, encoding=None)
    else:
        for part in (data[: len(data) // 2 + 3], data[len(data) // 2 + 3 :]):
            penstock.append(path, gzip.compress(part) if path.endswith(".gz") else part)
            done = penstock.once(expect=None)
        assert done.returncode == 0, done.stderr
    assert penstock.lines("out.jsonl") == ROWS


def test_bytes_that_are_not_in_the_charset_are_reported(penstock):
    penstock.write("in.jsonl", b'{"a":1}\n{"a":"\xe9"}\n')
    copy_rows(penstock, "in.jsonl", charset="US-ASCII")
    assert "the bytes before offset 15 are not US-ASCII" in penstock.once(expect=1).stderr
    assert penstock.lines("out.jsonl") == ['{"a":1}']
    copy_rows(penstock, "in.jsonl", charset="../klingon")
    assert "unknown charset" in penstock.once(expect=2).stderr


@each_codec
def test_an_output_with_no_records_is_whole_and_takes_a_header_later(penstock, ending):
    penstock.pipeline(source("in.jsonl", format="json"), destination(f"out.csv.{ending}", format="csv"))
    for added, expected in [("", b""), ('{"a":1}\n', b"a\n1\n")]:
        penstock.append("in.jsonl", added)
        penstock.once()
        stored = (penstock.folder / f"out.csv.{ending}").read_bytes()
        assert stored
        assert CODECS[ending][1](stored).replace(b"\r", b"") == expected
