"""Penstock and PostgreSQL's own tools, each reading the source server or writing the target."""

import shlex
from abc import abstractmethod
from dataclasses import dataclass, field

from bench import BenchError
from bench.contenders import OUTPUT, Contender, Figures, Node, penstock_command, shell, write_pipeline
from bench.postgres.inputs import PUBLICATION, SLOT, Backlog, Table


@dataclass
class Reader(Contender):
    data: Table

    def prepare(self) -> None:
        self.data.reset_source()


@dataclass
class TwinWriter(Reader):
    def prepare(self) -> None:
        super().prepare()
        self.data.reset_twin()

    def check(self) -> None:
        self.data.check_twin()


@dataclass
class PenstockReader(Reader):
    name: str = field(default="Penstock", kw_only=True)

    @abstractmethod
    def destination(self) -> Node: ...

    def command(self) -> list[str]:
        settings = {
            "url": self.data.source.url,
            "tables": self.data.selection,
            "logrepl.slotName": SLOT,
            "logrepl.publicationName": PUBLICATION,
            "logrepl.takeOver": isinstance(self.data, Backlog),
        }
        return penstock_command(write_pipeline({"plugin": "postgres", "settings": settings}, self.destination()))

    def note(self) -> str:
        return (
            "in the rows on PostgreSQL, the server reads its output and compares checksums with the source. The "
            "servers share the machine, over loopback TCP with fsync on; no contender's CPU or memory includes theirs."
        )


@dataclass
class PenstockToFile(PenstockReader):
    format: str

    def destination(self) -> Node:
        return {"plugin": "file", "settings": {"path": str(OUTPUT), "format": self.format}}

    def check(self) -> None:
        self.data.check_file(OUTPUT)


@dataclass
class PenstockToTable(TwinWriter, PenstockReader):
    name: str = field(default="Penstock", kw_only=True)

    def destination(self) -> Node:
        return {"plugin": "postgres", "settings": {"url": self.data.target.url}}


@dataclass
class Recvlogical(Reader):
    data: Backlog
    name: str = field(default="floor", kw_only=True)

    def command(self) -> list[str]:
        return [
            str(self.data.source.programs / "pg_recvlogical"),
            f"--dbname={self.data.source.url}",
            f"--slot={SLOT}",
            "--start",
            "--no-loop",
            f"--endpos={self.data.end}",
            "--option=proto_version=1",
            f"--option=publication_names={PUBLICATION}",
            f"--file={OUTPUT}",
        ]

    def check(self) -> None:
        """A change follows a line feed, and starts with its kind, its table and the kind of its first row."""
        table = int(self.data.source.sql("SELECT 'orders'::regclass::oid")).to_bytes(4, "big")
        messages = OUTPUT.read_bytes()
        found = sum(messages.count(start % table) for start in (b"\nI%bN", b"\nU%bN", b"\nD%bK"))
        if found != self.data.records:
            raise BenchError(f"{OUTPUT} holds {found} changes, not {self.data.records}")


@dataclass
class CopyToFile(Reader):
    name: str = field(default="floor", kw_only=True)
    prints_output = True

    def command(self) -> list[str]:
        copy = self.data.source.psql("COPY orders TO STDOUT (FORMAT csv)")
        return shell(f"{shlex.join(copy)} && sync {shlex.quote(str(OUTPUT))}")


@dataclass
class CopyThroughPipe(TwinWriter):
    name: str = field(default="floor", kw_only=True)

    def command(self) -> list[str]:
        ends = self.data.source.psql("COPY orders TO STDOUT"), self.data.target.psql("COPY orders FROM STDIN")
        return shell(" | ".join(map(shlex.join, ends)))


@dataclass
class CopyFromFile(Contender):
    data: Table

    def prepare(self) -> None:
        self.data.empty_twin()

    def command(self) -> list[str]:
        return self.data.target.psql(rf"\copy orders FROM '{self.data.ready_file()}'")

    def check(self) -> None:
        self.data.check_twin_count()


@dataclass
class Subscription(TwinWriter):
    data: Backlog
    name: str = field(default="subscription", kw_only=True)

    def prepare(self) -> None:
        super().prepare()
        self.data.target.sql(
            f"CREATE SUBSCRIPTION bench CONNECTION '{self.data.source.url}' PUBLICATION {PUBLICATION} "
            f"WITH (slot_name = '{SLOT}', create_slot = false, copy_data = false, enabled = false)"
        )

    def command(self) -> list[str]:
        arrived = f"EXISTS (SELECT FROM orders WHERE id = {self.data.last_key})"
        return self.data.target.psql(
            "ALTER SUBSCRIPTION bench ENABLE",
            f"DO $$ BEGIN WHILE NOT {arrived} LOOP PERFORM pg_sleep(0.005); END LOOP; END $$",
            "SELECT pg_logical_emit_message(true, 'bench', '')",  # its commit syncs the worker's, which do not wait
        )

    def run(self) -> Figures:
        figures = super().run()
        self.data.target.sql("DROP SUBSCRIPTION bench")
        return figures

    def note(self) -> str:
        return (
            "PostgreSQL's own logical replication, timed from enabling it until the last change is there and synced. "
            "It runs inside the server, so its CPU and memory are only those of the psql that waits for it."
        )
