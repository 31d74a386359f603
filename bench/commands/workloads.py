"""Each row that has a contender named `tenth` gives it a tenth of the work: 1.1× per record is 11× in all."""

from dataclasses import replace

from bench import datasets
from bench.commands.files import Count
from bench.commands.running import Chain, Failing, ManyTables, Previewing, Replaying, SideBySide
from bench.commands.serving import IDLE_SECONDS, Fleet, Idling
from bench.contenders import Floor
from bench.datasets import Dataset
from bench.postgres.server import Server
from bench.targets import BOUNDED_MEMORY, AtMost, Within
from bench.workload import Workload

ROWS = Dataset(datasets.order_row, 5_000)
LETTERS = replace(ROWS, distinct=50_000)
STATE = Server()
IDLE = Count(60)
HALF_A_PERCENT_EACH = AtMost("cpu", 0.005 * IDLE.records * IDLE_SECONDS * 1e3)
LINEAR = Within("cpu", 1.1, "tenth")

COMMAND_WORKLOADS = [
    Workload(
        "idle",
        f"{IDLE_SECONDS} s of 60 pipelines that wait for a file, a generator or RPC; the target is 0.5% of a core each",
        [Idling(IDLE, name="Penstock")],
        [HALF_A_PERCENT_EACH],
        repeats=3,
    ),
    Workload(
        "idle-leased",
        "as idle, with the state in PostgreSQL, whose own CPU is not counted",
        [Idling(IDLE, STATE, name="Penstock")],
        [HALF_A_PERCENT_EACH],
        repeats=3,
        stage=STATE.running,
    ),
    Workload(
        "pipelines-100",
        "100 pipelines in one process, each with 5,000 JSON rows → json file; the tenth is 10 pipelines",
        [
            SideBySide(Count(500_000), ROWS, name="Penstock"),
            SideBySide(Count(50_000), ROWS, name="tenth"),
            Floor(replace(ROWS, copies=100)),
        ],
        [LINEAR, Within("cpu", 3.0, "floor")],
        repeats=3,
    ),
    Workload(
        "fleet",
        "a server starts 500 pipeline files, delivers a row through each, reloads, lists them and gives its metrics; "
        "a record is a pipeline",
        [Fleet(Count(500), name="Penstock"), Fleet(Count(50), name="tenth")],
        [LINEAR],
        repeats=3,
    ),
    Workload(
        "steps-1000",
        "5,000 JSON rows through 1,000 expression steps, and for the tenth 100; a record counts at each step",
        [Chain(Count(5_000_000), ROWS, name="Penstock"), Chain(Count(500_000), ROWS, name="tenth")],
        [LINEAR, Within("memory", 2.0, "tenth")],
        repeats=3,
    ),
    Workload(
        "tables-1000",
        "records of 1,000 tables in turn → a mapping and five expression steps → json file",
        [ManyTables(Count(200_000), 1000, name="Penstock"), ManyTables(Count(200_000), 1, name="one table")],
        [Within("cpu", 3.0, "one table")],
        repeats=3,
    ),
    Workload(
        "preview-json",
        "preview --json of JSON rows through two steps, which prints about 19 kB a record",
        [Previewing(ROWS, name="Penstock"), Previewing(replace(ROWS, distinct=500), name="tenth")],
        [LINEAR, BOUNDED_MEMORY],
        repeats=3,
    ),
    Workload(
        "dlq-fill",
        "JSON rows that all fail in a step, and are stored as dead letters",
        [Failing(LETTERS, name="Penstock"), Failing(ROWS, name="tenth")],
        [LINEAR],
        repeats=3,
    ),
    Workload(
        "dlq-replay",
        "dlq replay of those letters after a fix, when they have failed in one replay before",
        [Replaying(LETTERS, name="Penstock"), Replaying(ROWS, name="tenth")],
        [LINEAR, BOUNDED_MEMORY],
        repeats=3,
    ),
    Workload(
        "dlq-replay-pg",
        "as dlq-replay, with the state in PostgreSQL",
        [
            Replaying(replace(ROWS, distinct=10_000), STATE, name="Penstock"),
            Replaying(replace(ROWS, distinct=1_000), STATE, name="tenth"),
        ],
        [Within("wall", 1.1, "tenth")],
        repeats=3,
        stage=STATE.running,
    ),
]
