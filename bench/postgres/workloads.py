"""The rows of the table that use PostgreSQL, each on narrow rows and on wide ones."""

from bench.kafka.jdbc_sink import JdbcSink
from bench.postgres.contenders import (
    CopyFromFile,
    CopyThroughPipe,
    CopyToFile,
    PenstockToFile,
    PenstockToTable,
    Recvlogical,
    Subscription,
)
from bench.postgres.inputs import TRANSACTION_ROWS, Backlog, Table
from bench.postgres.peers import Debezium
from bench.postgres.schema import NARROW, WIDE
from bench.targets import BOUNDED_MEMORY, Faster, Within
from bench.workload import Workload

MIX = f"70% inserts, 20% updates and 10% deletes in transactions of {TRANSACTION_ROWS}"
REPEATS = {NARROW: 5, WIDE: 3}


def changes(name: str, columns: int, records: int) -> Workload:
    data = Backlog(columns, records)
    return Workload(
        name,
        f"a backlog of {MIX}, {columns} columns → opencdc file; the floor is pg_recvlogical with pgoutput",
        [PenstockToFile(data, "opencdc"), Recvlogical(data)],
        [Within("wall", 1.25, "floor"), Within("cpu", 0.6, "floor"), BOUNDED_MEMORY],
        repeats=REPEATS[columns],
        stage=data.staged,
    )


def snapshot(name: str, columns: int, records: int) -> Workload:
    data = Table(columns, records)
    return Workload(
        name,
        f"a snapshot of {columns} columns → csv file; the floor is psql's COPY to a synced file",
        [PenstockToFile(data, "csv"), CopyToFile(data), Debezium(data)],
        [Within("wall", 1.5, "floor"), Faster(5, "Debezium"), BOUNDED_MEMORY],
        repeats=REPEATS[columns],
        stage=data.staged,
    )


def table(name: str, columns: int, records: int) -> Workload:
    data = Table(columns, records)
    return Workload(
        name,
        f"a snapshot of {columns} columns → a second server's table with a primary key; "
        "the floor pipes one psql's COPY into another's",
        [PenstockToTable(data), CopyThroughPipe(data), CopyFromFile(data, name="COPY of a file")],
        [Within("wall", 1.5, "floor"), BOUNDED_MEMORY],
        repeats=REPEATS[columns],
        stage=data.staged,
    )


def apply(name: str, columns: int, records: int) -> Workload:
    data = Backlog(columns, records)
    sink = JdbcSink(data)
    return Workload(
        name,
        f"a backlog of {MIX}, {columns} columns → a second server's table; "
        "the floor is a COPY of as many rows from a file into an empty twin",
        [PenstockToTable(data), CopyFromFile(data, name="floor"), Subscription(data), sink],
        [Faster(3, sink.name), BOUNDED_MEMORY],
        repeats=REPEATS[columns],
        stage=sink.staged,
    )


POSTGRES_WORKLOADS = [
    changes("pg-changes", NARROW, 500_000),
    changes("pg-changes-wide", WIDE, 50_000),
    snapshot("pg-snapshot", NARROW, 1_500_000),
    snapshot("pg-snapshot-wide", WIDE, 80_000),
    table("pg-table", NARROW, 600_000),
    table("pg-table-wide", WIDE, 50_000),
    apply("pg-apply", NARROW, 200_000),
    apply("pg-apply-wide", WIDE, 20_000),
]
