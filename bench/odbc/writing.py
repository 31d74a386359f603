"""The rows of the table that write through ODBC."""

from dataclasses import dataclass, field

from bench.contenders import Node
from bench.postgres.contenders import PenstockToTable
from bench.postgres.inputs import Backlog, Table
from bench.postgres.schema import NARROW
from bench.postgres.server import HOST
from bench.postgres.workloads import MIX
from bench.targets import BOUNDED_MEMORY
from bench.workload import Workload


@dataclass
class PenstockThroughOdbc(PenstockToTable):
    name: str = field(default="Penstock", kw_only=True)

    def destination(self) -> Node:
        place = f"Server={HOST};Port={self.data.target.port};UID=postgres;Database=postgres"
        return {"plugin": "odbc", "settings": {"connection": "Driver={PostgreSQL Unicode};" + place}}


def writing(name: str, what: str, data: Table) -> Workload:
    return Workload(
        name,
        f"{what}, {NARROW} columns → PostgreSQL through ODBC; beside it, the `postgres` destination",
        [PenstockThroughOdbc(data), PenstockToTable(data, name="postgres")],
        [BOUNDED_MEMORY],
        repeats=3,
        stage=data.staged,
    )


WRITING_WORKLOADS = [
    writing("odbc-load", "a snapshot", Table(NARROW, 300_000)),
    writing("odbc-apply", f"a backlog of {MIX}", Backlog(NARROW, 200_000)),
]
