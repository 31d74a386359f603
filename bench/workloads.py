"""The rows of the table. To add one, add a Workload here, and its records to datasets.py."""

from dataclasses import dataclass, replace

from bench import datasets
from bench.contenders import Conduit, Contender, Floor, Penstock, Pipeline
from bench.datasets import Dataset
from bench.targets import Adds, AtMost, Faster, Target, Within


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
COMPUTED = Dataset(datasets.computed_order, 1_000_000)
SCRIPTED = Dataset(datasets.scripted_order, 1_000_000)

JSON = {"format": "json"}
UNWRAP = Pipeline([{"plugin": "unwrap.opencdc"}])
DECODE = Pipeline([{"plugin": "json.decode", "settings": {"field": ".Payload.After"}}], destination=JSON)

FIVE_EXPRESSIONS = {
    "/total": "${price * quantity}",
    "/gross": "${sql:cast(price * 1.19, 'DECIMAL(12,2)', 'HALF_UP')}",
    "/label": "${str:toUpper(city)}-${id}",
    "/domain": "${str:substring(email, str:indexOf(email, '@') + 1, 100)}",
    "/status": "${paid ? 'paid' : 'open'}",
}
FIVE_TEMPLATES = {
    "total": "{{ with .Payload.After }}{{ mulf .price .quantity }}{{ end }}",
    "gross": "{{ with .Payload.After }}{{ round (mulf .price 1.19) 2 }}{{ end }}",
    "label": "{{ with .Payload.After }}{{ upper .city }}-{{ .id }}{{ end }}",
    "domain": '{{ with .Payload.After }}{{ splitList "@" .email | last }}{{ end }}',
    "status": "{{ with .Payload.After }}{{ if .paid }}paid{{ else }}open{{ end }}{{ end }}",
}
SCRIPT = """function process(record) {
  const row = record.Payload.After;
  if (row) row.bulk = row.quantity > 40;
  record.Metadata.seen = "yes";
  return record;
}"""


def compute_and_route(**more: object) -> Pipeline:
    steps: list[dict[str, object]] = [
        {"plugin": "expression", "settings": {"fields": FIVE_EXPRESSIONS, **more}},
        {"plugin": "selector", "settings": {"outputs": {"large": "${total > 50000}"}}},
    ]
    return Pipeline([*UNWRAP.processors, *steps], inputs=["step2.large", "step2.default"])


def conduits_like_steps() -> Pipeline:
    """Conduit cannot route, so a filter tests the condition and drops nothing. It edits only the after image."""
    has_row = '{{ ne .Operation.String "delete" }}'
    setters = [
        {"plugin": "field.set", "condition": has_row, "settings": {"field": f".Payload.After.{name}", "value": value}}
        for name, value in FIVE_TEMPLATES.items()
    ]
    never = "{{ with .Payload.After }}{{ lt (float64 .total) 0.0 }}{{ else }}false{{ end }}"
    return Pipeline([*UNWRAP.processors, *setters, {"plugin": "filter", "condition": never}])


WITH_ATTRIBUTES = compute_and_route(
    fieldAttributes={"/price": {"precision": "10", "scale": "2"}, "/total": {"unit": "EUR"}}
)
WITH_SCRIPT = Pipeline([*UNWRAP.processors, {"plugin": "custom.javascript", "settings": {"script": SCRIPT}}])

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
        "expressions",
        "as unwrap, with five expressions on each image and a selector that keeps rows",
        [
            Penstock(COMPUTED, compute_and_route()),
            Floor(COMPUTED),
            Conduit(replace(ORDERS, distinct=50_000), conduits_like_steps()),
        ],
        [Within("cpu", 1.5, "floor"), Faster(10, "Conduit"), BOUNDED_MEMORY],
    ),
    Workload(
        "attributes",
        "as expressions, and three constant field attributes",
        [Penstock(COMPUTED, WITH_ATTRIBUTES), Penstock(COMPUTED, compute_and_route(), name="without")],
        [Within("cpu", 1.05, "without")],
        repeats=11,
    ),
    Workload(
        "script",
        "as unwrap, with a script that reads a field, and sets a field and a header",
        [Penstock(SCRIPTED, WITH_SCRIPT), Penstock(ORDERS, UNWRAP, name="without")],
        [Adds(2, "without")],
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
