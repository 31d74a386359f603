"""The `odbc` source on tables that are hard to page through, and on many of them."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass, field

from bench import BenchError
from bench.contenders import OUTPUT, penstock_command, write_pipeline
from bench.odbc.source import Floor, Penstock, Reader, Rows
from bench.postgres.schema import NARROW
from bench.postgres.shapes import REPEATS, TABLES, Scripted, many_tables
from bench.targets import BOUNDED_MEMORY, Within
from bench.workload import Workload


class FreshRows(Rows):
    """The server has no statistics of them."""

    def _fill(self) -> None:
        self.source.sql(f"INSERT INTO orders {self._all_rows()}")


class RowsOfTwoTenants(Rows):
    def _fill(self) -> None:
        self.source.sql("ALTER TABLE orders DROP CONSTRAINT orders_pkey, ADD PRIMARY KEY (c6, id)")
        super()._fill()


@dataclass
class PenstockToSqlite(Reader):
    data: Scripted
    name: str = field(default="Penstock", kw_only=True)

    def command(self) -> list[str]:
        tables = [f"t{number}" for number in range(1, TABLES + 1)]
        source = {"plugin": "odbc", "settings": {"connection": self.connection, "tables": tables}}
        destination = {"plugin": "odbc", "settings": {"connection": f"Driver={{SQLite3}};Database={OUTPUT}"}}
        return penstock_command(write_pipeline(source, destination))

    def check(self) -> None:
        """Of the keys and one column of text."""
        expected = self.data.source.sql("SELECT id || ' ' || c4 FROM t1 ORDER BY id").splitlines()
        with closing(sqlite3.connect(OUTPUT)) as copy:
            for number in range(1, TABLES + 1):
                if [row for (row,) in copy.execute(f"SELECT id || ' ' || c4 FROM t{number} ORDER BY id")] != expected:
                    raise BenchError(f"The rows of table t{number} differ from the source's")


def paging(name: str, what: str, data: Rows) -> Workload:
    return Workload(
        name,
        f"as odbc-source, but {what}",
        [Penstock(data), Floor(data)],
        [Within("wall", 1.5, "floor"), BOUNDED_MEMORY],
        repeats=REPEATS,
        stage=data.staged,
    )


def tables(name: str, data: Scripted) -> Workload:
    summary = (
        f"{TABLES:,} PostgreSQL tables, each named in the settings → new tables in SQLite; two columns are checked"
    )
    return Workload(name, summary, [PenstockToSqlite(data)], [BOUNDED_MEMORY], repeats=1, stage=data.staged)


ODBC_SHAPE_WORKLOADS = [
    paging("odbc-fresh", "the table was never analyzed", FreshRows(NARROW, 150_000)),
    paging("odbc-two-part-key", "the key's first column has only two values", RowsOfTwoTenants(NARROW, 150_000)),
    tables("odbc-tables", many_tables(5)),
]
