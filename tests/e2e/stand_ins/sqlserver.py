"""A stand-in for SQL Server 2019 behind Microsoft's ODBC driver, written from Microsoft's documentation."""

from .hooks import view
from .sqlserver_base import COLLATION, DATABASE_ID
from .sqlserver_cdc import ChangeCapture
from .sqlserver_tracking import ChangeTracking


class SqlServer(ChangeCapture, ChangeTracking):
    # A restore to an earlier point replaces it. None is for a user who lacks VIEW ANY DATABASE.
    recovery_fork: str | None = "00000000-0000-4000-8000-000000000001"

    @view("sys.database_recovery_status", "database_id INT, recovery_fork_guid UNIQUEIDENTIFIER")
    def _sys_database_recovery_status(self, session):
        return [(DATABASE_ID, self.recovery_fork)] if self.recovery_fork else []

    @view(
        "sys.databases",
        "name SYSNAME, database_id INT, is_cdc_enabled BIT, snapshot_isolation_state TINYINT,"
        " is_read_committed_snapshot_on BIT, collation_name SYSNAME",
    )
    def _sys_databases(self, session):
        """Readers here never wait for writers, as under READ_COMMITTED_SNAPSHOT."""
        return [
            ("master", 1, False, 1, False, COLLATION),
            (self.database, DATABASE_ID, self.has_cdc, self.allows_snapshots, True, COLLATION),
        ]
