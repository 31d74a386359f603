"""Databases whose shape is the hard part: many tables, tiny transactions, foreign keys, or no key at all."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import ClassVar

from bench.contenders import Contender, shell
from bench.postgres import schema
from bench.postgres.contenders import PenstockToFile, PenstockToTable, Recvlogical, Subscription, TwinWriter
from bench.postgres.inputs import PUBLICATION, TEMPLATE_SLOT, Backlog, Table, require_same
from bench.postgres.schema import NARROW
from bench.targets import BOUNDED_MEMORY, Rate, Target, Within
from bench.workload import Workload

TABLES = 1000
REPEATS = 3

CREATE_DIGEST = """
    CREATE FUNCTION digest() RETURNS text LANGUAGE plpgsql AS $$
    DECLARE name text; part numeric; total numeric = 0;
    BEGIN
        FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename !~ '^penstock' LOOP
            EXECUTE format('SELECT sum(hashtextextended(%L || r::text, 0)) FROM %I r', name, name) INTO part;
            total = total + coalesce(part, 0);
        END LOOP;
        RETURN 'checksum ' || total;
    END $$"""
FORGET_POSITIONS = "DROP TABLE IF EXISTS penstock_marks, penstock_tables"


def repeat(count: int, statements: str) -> str:
    """Runs them for each `i` from 1."""
    return f"DO $$ BEGIN FOR i IN 1..{count} LOOP {statements}; END LOOP; END $$"


def for_each_table(statement: str) -> str:
    """`statement` has the table as %s."""
    return repeat(TABLES, f"EXECUTE format('{statement}', 't' || i)")


@dataclass(kw_only=True)
class Scripted(Table):
    """Both servers get `orders` and what `create` makes. The source then runs `fill`, which `undo` takes back."""

    selection: ClassVar[str] = "*"
    create: list[str]
    fill: list[str]
    undo: list[str]

    @contextmanager
    def staged(self) -> Iterator[None]:
        with self.source.running(), self.target.running():
            for server in (self.source, self.target):
                server.sql(schema.create_table(self.columns), CREATE_DIGEST, *self.create)
            self.source.sql(f"CREATE PUBLICATION {PUBLICATION} FOR ALL TABLES")
            self._fill()
            self.table_digest = self.source.sql("SELECT digest()", "CHECKPOINT")
            yield

    def _fill(self) -> None:
        self.source.sql("SET synchronous_commit = off", *self.fill)

    def reset_twin(self) -> None:
        self.target.sql(FORGET_POSITIONS, *self.undo, "DELETE FROM orders", "CHECKPOINT")

    def check_twin(self) -> None:
        require_same(self.target.sql("SELECT digest()"), self.table_digest)


@dataclass(kw_only=True)
class ScriptedBacklog(Scripted, Backlog):
    """What `fill` does waits behind a slot, and one row of `orders` marks its end."""

    def _fill(self) -> None:
        self.source.sql(f"SELECT pg_create_logical_replication_slot('{TEMPLATE_SLOT}', 'pgoutput')")
        super()._fill()
        self.source.sql(f"INSERT INTO orders (id) VALUES ({self.last_key})")


@dataclass
class DumpThroughPipe(TwinWriter):
    name: str = field(default="floor", kw_only=True)

    def command(self) -> list[str]:
        dump = [str(self.data.source.programs / "pg_dump"), "--data-only", self.data.source.url]
        load = [*self.data.target.psql(), "--single-transaction", "--file=-"]
        return shell(f"{shlex.join(dump)} | {shlex.join(load)}")


def rows(count: int) -> str:
    return schema.rows(NARROW, f"SELECT generate_series(1, {count}::bigint)")


def create_tables() -> list[str]:
    return [for_each_table("CREATE TABLE %s (LIKE orders INCLUDING INDEXES)")]


def empty_tables() -> list[str]:
    return [for_each_table("DELETE FROM %s"), "VACUUM (TRUNCATE off)"]


def keep_sample(count: int) -> str:
    return f"CREATE TEMPORARY TABLE sample (LIKE orders); INSERT INTO sample {rows(count)}"


def many_tables(rows_each: int) -> Scripted:
    fill = [keep_sample(rows_each), for_each_table("INSERT INTO %s TABLE sample")]
    return Scripted(NARROW, TABLES * rows_each, create=create_tables(), fill=fill, undo=empty_tables())


def changes_to_many_tables(rows_each: int) -> ScriptedBacklog:
    insert = f"format('INSERT INTO t%s SELECT * FROM sample WHERE id = %s', i % {TABLES} + 1, (i - 1) / {TABLES} + 1)"
    records = TABLES * rows_each
    fill = [keep_sample(rows_each), repeat(records, f"EXECUTE {insert}; IF i % 100 = 0 THEN COMMIT; END IF")]
    return ScriptedBacklog(NARROW, records, create=create_tables(), fill=fill, undo=empty_tables())


def linked_changes(pairs: int) -> ScriptedBacklog:
    return ScriptedBacklog(
        NARROW,
        2 * pairs,
        create=[
            "CREATE TABLE heads (id int PRIMARY KEY, note text)",
            "CREATE TABLE lines (id int PRIMARY KEY, head int REFERENCES heads)",
        ],
        fill=[repeat(pairs, "INSERT INTO heads VALUES (i, md5(i::text)); INSERT INTO lines VALUES (i, i); COMMIT")],
        undo=["TRUNCATE heads, lines"],
    )


def keyless_updates(size: int, updates: int) -> ScriptedBacklog:
    load = f"INSERT INTO events {rows(size)}"
    return ScriptedBacklog(
        NARROW,
        updates,
        create=["CREATE TABLE events (LIKE orders)", "ALTER TABLE events REPLICA IDENTITY FULL", load],
        fill=[f"UPDATE events SET {schema.EDIT} WHERE id % {size // updates} = 0"],
        undo=["TRUNCATE events", load],
    )


def workload(name: str, summary: str, data: Table, contenders: list[Contender], *targets: Target) -> Workload:
    return Workload(name, summary, contenders, [*targets, BOUNDED_MEMORY], repeats=REPEATS, stage=data.staged)


def snapshot(name: str, what: str, data: Table) -> Workload:
    summary = f"a snapshot of {what} → a second server's tables; the floor pipes pg_dump into psql"
    return workload(name, summary, data, [PenstockToTable(data), DumpThroughPipe(data)], Within("wall", 1.5, "floor"))


def apply(name: str, what: str, data: Backlog) -> Workload:
    summary = f"a backlog of {what} → a second server's tables; the subscription checks no foreign key"
    return workload(name, summary, data, [PenstockToTable(data), Subscription(data)])


def single_changes(name: str, data: Backlog) -> Workload:
    summary = "as pg-changes, but each change is a transaction"
    return workload(
        name, summary, data, [PenstockToFile(data, "opencdc"), Recvlogical(data)], Within("wall", 1.25, "floor")
    )


def keyless(name: str, size: int, updates: int) -> Workload:
    data = keyless_updates(size, updates)
    summary = f"updates of a table of {size:,} rows with no key and no index → a second server's table"
    return workload(name, summary, data, [PenstockToTable(data)], Rate("wall", 10_000))


POSTGRES_SHAPE_WORKLOADS = [
    single_changes("pg-changes-single", Backlog(NARROW, 50_000, transaction_rows=1)),
    snapshot("pg-tables", f"{TABLES:,} tables of 20 rows", many_tables(20)),
    apply("pg-apply-tables", f"inserts that go round {TABLES:,} tables", changes_to_many_tables(30)),
    apply("pg-apply-linked", "two-row transactions on tables that a foreign key joins", linked_changes(10_000)),
    keyless("pg-apply-keyless", 100_000, 20_000),
]
