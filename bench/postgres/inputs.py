"""What the source server holds for a workload, and how an output is compared with it.

Outputs go to a second server, also for their checks, so that no run adds to the log that the next one has to read.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from bench import BenchError
from bench.postgres import schema
from bench.postgres.server import Server

SLOT = PUBLICATION = "bench"
TEMPLATE_SLOT = "template"
TRANSACTION_ROWS = 100


def _digest(query: str) -> str:
    return f"SELECT count(*) || ' records, checksum ' || sum(hashtextextended(r::text, 0)) FROM ({query}) AS r"


def require_same(found: str, expected: str) -> None:
    if found != expected:
        raise BenchError(f"The output has {found or 'no records'}, but the source has {expected}")


@dataclass
class Table:
    """A table to take a snapshot of."""

    selection: ClassVar[str] = "orders"  # a source's `tables`
    columns: int
    records: int
    source: Server = field(default_factory=Server, init=False)
    target: Server = field(default_factory=Server, init=False)
    table_digest: str = field(default="", init=False)

    @contextmanager
    def staged(self) -> Iterator[None]:
        with self.source.running(), self.target.running():
            self.source.sql(schema.create_table(self.columns), f"CREATE PUBLICATION {PUBLICATION} FOR TABLE orders")
            self._fill()
            self.table_digest = self.source.sql(_digest("TABLE orders"), "CHECKPOINT")
            yield

    def _fill(self) -> None:
        self.source.sql(f"INSERT INTO orders {self._all_rows()}", "VACUUM (FREEZE, ANALYZE) orders")

    def _all_rows(self) -> str:
        return schema.rows(self.columns, f"SELECT generate_series(1, {self.records}::bigint)")

    def ready_file(self) -> Path:
        """As many rows as there are records, in COPY's text format."""
        path = self.target.folder / "rows"
        if not path.exists():
            self.target.sql(f"COPY ({self._all_rows()}) TO '{path}'")
        return path

    def reset_source(self) -> None:
        """Drops the last run's slots. A walsender may hold one for a moment after its client has gone."""
        left = f"FROM pg_replication_slots WHERE slot_name <> '{TEMPLATE_SLOT}'"
        self.source.sql(
            f"SELECT pg_terminate_backend(active_pid, 10000) {left}",
            f"SELECT pg_drop_replication_slot(slot_name) {left}",
        )

    def empty_twin(self) -> None:
        self.target.sql(
            "DROP SCHEMA public CASCADE", "CREATE SCHEMA public", schema.create_table(self.columns), "CHECKPOINT"
        )

    def reset_twin(self) -> None:
        """Makes the target's table what the source's was before the records."""
        self.empty_twin()

    def check_twin(self) -> None:
        require_same(self.target.sql(_digest("TABLE orders")), self.table_digest)

    def check_twin_count(self) -> None:
        require_same(self.target.sql("SELECT count(*) || ' records' FROM orders"), f"{self.records} records")

    def check_file(self, output: Path) -> None:
        """Of CSV with a header."""
        twin = schema.create_check_table(self.columns)
        load = rf"\copy orders FROM '{output}' (FORMAT csv, HEADER)"
        require_same(self.target.sql(twin, load, _digest("TABLE orders")), self.table_digest)

    def _check_lines(self, output: Path, query: str, digest: str) -> None:
        found = self.target.sql(
            schema.create_check_table(self.columns),
            "CREATE TEMPORARY TABLE lines (number serial, line jsonb) WITH (toast_tuple_target = 8160)",
            rf"\copy lines (line) FROM '{output}' (FORMAT csv, QUOTE E'\x01', DELIMITER E'\x02')",
            _digest(query),
        )
        require_same(found, digest)


@dataclass
class Backlog(Table):
    """Changes behind a slot. Each touches a row of its own, so the final table tells what each must carry."""

    transaction_rows: int = TRANSACTION_ROWS
    end: str = field(default="", init=False)  # in the log
    changes_digest: str = field(default="", init=False)

    @property
    def last_key(self) -> int:
        """Of the last change, which is an insert."""
        return 2 * self.records

    def plan(self) -> str:
        """Inserts have rising keys; updates and deletes are scattered over the rows that were there before."""
        return f"""
            SELECT number, operation,
                CASE operation WHEN 'create' THEN {self.records} + number ELSE number * 15485863 % {self.records} END id
            FROM generate_series(1, {self.records}::bigint) number, abs(hashint8(number) % 10) draw,
                LATERAL (SELECT CASE WHEN draw < 7 OR number = {self.records} THEN 'create'
                                     WHEN draw < 9 THEN 'update' ELSE 'delete' END) AS chosen (operation)"""

    def _insert_earlier_rows(self, server: Server) -> None:
        keys = f"SELECT id FROM ({self.plan()}) plan WHERE operation <> 'create' ORDER BY id"
        server.sql(
            f"INSERT INTO orders {schema.rows(self.columns, keys)}", "VACUUM (FREEZE, ANALYZE) orders", "CHECKPOINT"
        )

    def _fill(self) -> None:
        self._insert_earlier_rows(self.source)
        self.source.sql(
            f"SELECT pg_create_logical_replication_slot('{TEMPLATE_SLOT}', 'pgoutput')",
            "SET synchronous_commit = off",
            f"""DO $$ DECLARE change record; BEGIN
                FOR change IN {self.plan()} ORDER BY number LOOP
                    CASE change.operation
                        WHEN 'create' THEN INSERT INTO orders VALUES ({schema.values(self.columns, "change.id")});
                        WHEN 'update' THEN UPDATE orders SET {schema.EDIT} WHERE id = change.id;
                        ELSE DELETE FROM orders WHERE id = change.id;
                    END CASE;
                    IF change.number % {self.transaction_rows} = 0 THEN COMMIT; END IF;
                END LOOP;
            END $$""",
        )
        self.end = self.source.sql("CHECKPOINT", "SELECT pg_current_wal_flush_lsn()")
        changes = f"SELECT number, operation, plan.id, orders FROM ({self.plan()}) plan LEFT JOIN orders USING (id)"
        self.changes_digest = self.source.sql(_digest(changes))

    def reset_source(self) -> None:
        super().reset_source()
        self._make_slot()

    def _make_slot(self) -> None:
        self.source.sql(f"SELECT pg_copy_logical_replication_slot('{TEMPLATE_SLOT}', '{SLOT}')")

    def reset_twin(self) -> None:
        self.empty_twin()
        self._insert_earlier_rows(self.target)

    def check_file(self, output: Path) -> None:
        """Of OpenCDC lines: their order, operations, keys and rows."""
        changes = """
            SELECT number, line->>'operation', (line->'key'->>'id')::bigint,
                jsonb_populate_record(NULL::orders, nullif(line->'payload'->'after', 'null'))
            FROM lines"""
        self._check_lines(output, changes, self.changes_digest)

    def check_debezium_file(self, output: Path) -> None:
        """Of lines that each hold a message's `key` and `value`."""
        changes = f"""
            SELECT number, CASE line->'value'->>'op' WHEN 'c' THEN 'create' WHEN 'u' THEN 'update' ELSE 'delete' END,
                (line->'key'->>'id')::bigint,
                CASE WHEN after <> 'null' THEN ROW({schema.from_debezium(self.columns, "after")})::orders END
            FROM lines, jsonb_extract_path(line, 'value', 'after') AS after"""
        self._check_lines(output, changes, self.changes_digest)
