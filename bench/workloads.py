"""The rows of the table. To add one, add a Workload here, and its records to datasets.py."""

from dataclasses import dataclass, replace

from bench import datasets
from bench.contenders import Conduit, Contender, Floor, Penstock, Pipeline
from bench.datasets import Dataset
from bench.targets import AtMost, Faster, Target, Within


@dataclass(frozen=True)
class Workload:
    name: str
    summary: str
    contenders: list[Contender]  # the targets apply to the first
    targets: list[Target]
    repeats: int = 5


ORDERS = Dataset(datasets.wrapped_order, 1_000_000)
SMALL = Dataset(datasets.small_row, 4_000_000)
LARGE = Dataset(datasets.wrapped_large, 4_000)
UNIQUE_KEYS = Dataset(datasets.wrapped_unique_keys, 1_000_000)
ROWS = Dataset(datasets.order_row, 1_000_000)

JSON = {"format": "json"}
UNWRAP = Pipeline([{"plugin": "unwrap.opencdc"}])
DECODE = Pipeline([{"plugin": "json.decode", "settings": {"field": ".Payload.After"}}], destination=JSON)

BOUNDED_MEMORY = AtMost("memory", 64)

WORKLOADS = [
    Workload(
        "unwrap",
        "wrapped OpenCDC lines of about 400 bytes → unwrap.opencdc → file",
        [Penstock(ORDERS, UNWRAP), Floor(ORDERS), Conduit(replace(ORDERS, distinct=200_000), UNWRAP)],
        [Within("cpu", 1.0, "floor"), Within("wall", 0.6, "floor"), Faster(10, "Conduit"), BOUNDED_MEMORY],
    ),
    Workload(
        "unwrap-10x",
        "the input of unwrap ten times over; 1.1× per record is 11× in all",
        [Penstock(replace(ORDERS, copies=10), UNWRAP), Penstock(ORDERS, UNWRAP, name="Penstock 1x")],
        [Within("wall", 1.1, "Penstock 1x"), Within("memory", 1.2, "Penstock 1x"), BOUNDED_MEMORY],
        repeats=3,
    ),
    Workload(
        "small",
        "JSON lines of about 50 bytes → json.decode → json file",
        [Penstock(SMALL, DECODE), Floor(SMALL)],
        [BOUNDED_MEMORY],
    ),
    Workload(
        "large",
        "as unwrap, with records of about 100 KB",
        [Penstock(LARGE, UNWRAP), Floor(LARGE)],
        [AtMost("memory", 64.4)],  # four times the largest record is allowed on top
    ),
    Workload(
        "unique-keys",
        "as unwrap, with column names that never repeat",
        [Penstock(UNIQUE_KEYS, UNWRAP), Floor(UNIQUE_KEYS)],
        [BOUNDED_MEMORY],
    ),
    Workload(
        "array",
        "one top-level JSON array of rows → json file",
        [Penstock(replace(ROWS, as_array=True), Pipeline(source=JSON, destination=JSON)), Floor(ROWS)],
        [BOUNDED_MEMORY],
    ),
    Workload(
        "startup",
        "start, unwrap one record, exit",
        [Penstock(replace(ORDERS, distinct=1), UNWRAP)],
        [AtMost("wall", 50)],
    ),
]
