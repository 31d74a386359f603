"""A real PostgreSQL on loopback, and its databases as the tests use them."""

import contextlib
import itertools
import os
import random
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
from harness import ROOT, wait_until

SCRIPT = ROOT / "scripts" / "postgres.sh"
NUMBERS = itertools.count(1)


# Below the range of outgoing connections, one of which could take a server's port while it is down.
UNUSED_PORTS = iter(random.sample(range(15000, 32000), 17000))


def free_port():
    for port in UNUSED_PORTS:
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise RuntimeError("no port is free")


class Server:
    def __init__(self, **settings):
        self.folder = Path(tempfile.mkdtemp(prefix="penstock-postgres-"))
        self.port = free_port()
        self.script("create", self.port)
        # The tests kill processes, never the machine.
        self.configure(**{"fsync": "off"} | settings)
        self.start()
        self.version = Database(self, "postgres").value("SELECT current_setting('server_version_num')::int") // 10_000

    def script(self, action, *arguments):
        subprocess.run([SCRIPT, action, self.folder, *map(str, arguments)], check=True, stdin=subprocess.DEVNULL)

    def configure(self, **settings):
        """Takes effect at the next start."""
        with (self.folder / "data" / "postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in settings.items())

    def start(self):
        self.script("ctl", "start")

    def stop(self, mode="fast"):
        self.script("ctl", "stop", "--mode", mode)

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()

    def remove(self):
        if os.path.exists(self.folder / "data" / "postmaster.pid"):
            self.stop("immediate")
        shutil.rmtree(self.folder)

    def new_database(self):
        name = f"db{next(NUMBERS)}"
        Database(self, "postgres").run(f"CREATE DATABASE {name}")
        return Database(self, name)


class Database:
    """Each call uses a connection of its own, so that a restart of the server does not matter."""

    def __init__(self, server, name):
        self.server = server
        self.name = name
        self.url = f"postgres://postgres@127.0.0.1:{server.port}/{name}"
        self.slot = f"slot_{name}"

    def connect(self, **options):
        return psycopg.connect(self.url, **{"autocommit": True} | options)

    def run(self, sql, *parameters):
        """Several statements in one text are one transaction."""
        with self.connect() as connection:
            connection.execute(sql, parameters or None)

    def rows(self, sql, *parameters):
        with self.connect() as connection:
            return connection.execute(sql, parameters or None).fetchall()

    def value(self, sql, *parameters):
        return self.rows(sql, *parameters)[0][0]

    def dump(self, table, columns="t.*"):
        """The server's own text of each row, sorted; None if there is no such table or column."""
        try:
            return sorted(row for (row,) in self.rows(f"SELECT ROW({columns})::text FROM {table} t"))
        except (psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn):
            return None

    def types(self, table):
        return dict(
            self.rows(
                "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute "
                "WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
                table,
            )
        )

    def wait_to_match(self, other, table):
        wait_until(lambda: self.dump(table) == other.dump(table), lambda: (self.dump(table), other.dump(table)))

    def drop_slots(self):
        mine = "FROM pg_replication_slots WHERE database = current_database()"
        self.run(f"SELECT pg_terminate_backend(active_pid) {mine} AND active")
        wait_until(lambda: not self.rows(f"SELECT 1 {mine} AND active"))
        self.run(f"SELECT pg_drop_replication_slot(slot_name) {mine}")

    def drop(self):
        self.drop_slots()
        Database(self.server, "postgres").run(f"DROP DATABASE {self.name} WITH (FORCE)")

    def source(self, tables, name="in", **settings):
        settings = {"url": self.url, "tables": tables, "logrepl.slotName": self.slot} | settings
        return {"id": name, "type": "source", "plugin": "postgres", "settings": settings}

    def destination(self, name="out", **settings):
        return {"id": name, "type": "destination", "plugin": "postgres", "settings": {"url": self.url} | settings}
