"""Stored data that an earlier release wrote, in tests/data. A sample is never written again once it exists."""

import json
import os
import shutil
import sqlite3
import struct
import subprocess
from contextlib import closing

from harness import ROOT

SAMPLES = ROOT / "tests" / "data" / "state-v1"


def packed(text):
    return struct.pack("<Q", len(text.encode())) + text.encode()


def kept(name, make):
    """The sample's text. With PENSTOCK_KEEP_SAMPLES set, one that is missing is taken from `make`."""
    path = SAMPLES / name
    if os.environ.get("PENSTOCK_KEEP_SAMPLES") and not path.exists():
        path.write_text(make())
    return path.read_text()


def dump(database):
    [(version,)] = database.execute("PRAGMA user_version")
    return "\n".join([f"PRAGMA user_version = {version};", *database.iterdump(), ""])


def replace_text(state, old, new):
    for row, value in state.execute("SELECT rowid, value FROM entries").fetchall():
        state.execute("UPDATE entries SET value = ? WHERE rowid = ?", (value.replace(packed(old), packed(new)), row))


def swap_state(penstock, name, folder=None):
    """Puts a sample in place of the state, after the same runs that made it. A stored `folder` is moved along."""

    def make():
        with penstock.open_state() as state:
            state.execute("DROP TRIGGER IF EXISTS crash")
            if folder:
                replace_text(state, folder, "/folder")
            return dump(state)

    script = kept(f"{name}.sql", make)
    shutil.rmtree(penstock.folder / ".penstock")
    (penstock.folder / ".penstock").mkdir()
    with penstock.open_state() as state:
        state.executescript(script)
        if folder:
            replace_text(state, "/folder", folder)


def swap_sqlite(path, name):
    with closing(sqlite3.connect(path)) as database:
        script = kept(name, lambda: dump(database))
    path.unlink()
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def swap_postgres(database, name):
    def make():
        command = ["pg_dump", "--inserts", "--no-owner", database.url]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines(keepends=True)
        noise = ("--", "\\", "SET ", "SELECT pg_catalog.set_config", "\n")
        return "".join(line for line in lines if not line.startswith(noise))

    database.run("DROP SCHEMA public CASCADE; CREATE SCHEMA public;" + kept(name, make))


def kept_messages(name, messages):
    pairs = kept(name, lambda: json.dumps([[each.key().decode(), each.value().hex()] for each in messages]) + "\n")
    return [{"key": key, "value": bytes.fromhex(value)} for key, value in json.loads(pairs)]


def run_until(penstock, event="INSERT", when="NEW.owner = 'p' AND NEW.key LIKE 'mark/%'"):
    """Leaves the state as a crash would just before that change, which by default saves the position."""
    penstock.query_state(
        f"CREATE TRIGGER crash BEFORE {event} ON entries WHEN {when} BEGIN SELECT RAISE(FAIL, 'x'); END"
    )
    return penstock.once(expect=1)
