"""The rows of the table. To add one, add a Workload here, and its records to datasets.py."""

from dataclasses import replace

from bench import datasets, forms, peers
from bench.bigquery.workloads import BIGQUERY_WORKLOADS
from bench.commands.workloads import COMMAND_WORKLOADS
from bench.contenders import Conduit, Contender, Floor, Penstock, Pipeline
from bench.datasets import Dataset
from bench.editor.workloads import EDITOR_WORKLOADS
from bench.hive import HIVE_WORKLOADS
from bench.kafka.overheads import OVERHEAD_WORKLOADS
from bench.kafka.workloads import KAFKA_WORKLOADS
from bench.odbc.shapes import ODBC_SHAPE_WORKLOADS
from bench.odbc.source import SOURCE_WORKLOADS
from bench.odbc.steps import STEP_WORKLOADS
from bench.odbc.writing import WRITING_WORKLOADS
from bench.peers import AvroTools, Miller
from bench.postgres.shapes import POSTGRES_SHAPE_WORKLOADS
from bench.postgres.workloads import POSTGRES_WORKLOADS
from bench.processors.workloads import PROCESSOR_WORKLOADS
from bench.salesforce.workloads import SALESFORCE_WORKLOADS
from bench.targets import BOUNDED_MEMORY, Adds, AtMost, Faster, Target, Within
from bench.workload import Workload

ORDERS = Dataset(datasets.wrapped_order, 1_000_000)
SMALL = Dataset(datasets.small_row, 4_000_000)
LARGE = Dataset(datasets.wrapped_large, 4_000)
UNIQUE_KEYS = Dataset(datasets.wrapped_unique_keys, 1_000_000)
ROWS = Dataset(datasets.order_row, 1_000_000)
FORMAT_ROWS = Dataset(datasets.order_row, 250_000, copies=4)  # repeated, since Python converts them slowly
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

COPY = Pipeline(source=JSON, destination=JSON)
CSV = {"format": "csv"}
AVRO = {"format": "avro"}
READ_XML = replace(COPY, source={"format": "xml", "xml.delimiterElement": "record"})
WRITE_XML = replace(COPY, destination={"format": "xml", "xml.rootElement": "records"})
WRITE_AVRO = replace(COPY, destination=AVRO | {"avro.codec": "null"}, attributes=datasets.ORDER_COLUMNS)
MILLER_ROWS = replace(FORMAT_ROWS, copies=1)
JAVA_ROWS = replace(FORMAT_ROWS, copies=8)


def format_workload(
    name: str, summary: str, own: Penstock, peer: Contender | None = None, cpu: float = 1.0
) -> Workload:
    contenders = [own, Floor(own.data), *([peer] if peer else [])]
    targets: list[Target] = [Within("cpu", cpu, "floor"), *([Faster(3, peer.name)] if peer else []), BOUNDED_MEMORY]
    return Workload(name, summary, contenders, targets)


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
        [
            Penstock(SCRIPTED, WITH_SCRIPT),
            Penstock(ORDERS, UNWRAP, name="without"),
            Floor(SCRIPTED),
            Conduit(replace(SCRIPTED, distinct=50_000), WITH_SCRIPT),
        ],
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
        [Penstock(replace(ROWS, as_array=True), COPY), Floor(ROWS)],
        [BOUNDED_MEMORY],
    ),
    Workload(
        "columns",
        "JSON rows of about 180 bytes, with nine declared columns → json file",
        [
            Penstock(FORMAT_ROWS, replace(COPY, attributes=datasets.ORDER_COLUMNS)),
            Penstock(FORMAT_ROWS, COPY, name="without"),
        ],
        [Adds(0.15, "without")],
    ),
    format_workload(
        "csv-read",
        "those rows as CSV → json file, all as text",
        Penstock(FORMAT_ROWS, replace(COPY, source=CSV), reads=forms.as_csv, gives=forms.read_from_csv),
        Miller(MILLER_ROWS),
    ),
    format_workload(
        "csv-typed",
        "as csv-read, with nine declared columns",
        Penstock(FORMAT_ROWS, replace(COPY, source=CSV, attributes=datasets.ORDER_COLUMNS), reads=forms.as_csv),
    ),
    format_workload(
        "csv-write",
        "JSON rows → csv file",
        Penstock(FORMAT_ROWS, replace(COPY, destination=CSV), gives=forms.as_csv),
        Miller(MILLER_ROWS, writes=True),
    ),
    format_workload(
        "xml-read",
        "the rows as one XML document, with an element a column → json file",
        Penstock(FORMAT_ROWS, READ_XML, reads=forms.as_xml, gives=forms.read_from_xml),
        cpu=3.0,
    ),
    format_workload(
        "xml-write",
        "JSON rows → xml file",
        Penstock(FORMAT_ROWS, WRITE_XML, gives=forms.written_as_xml, read_output=peers.xml_lines),
        cpu=3.0,
    ),
    Workload(
        "xml-2gb",
        "as xml-read, with a document of over 2 GB",
        [Penstock(replace(FORMAT_ROWS, copies=35), READ_XML, reads=forms.as_xml, gives=forms.read_from_xml)],
        [BOUNDED_MEMORY],
        repeats=1,
    ),
    format_workload(
        "avro-read",
        "the rows as an uncompressed Avro container, with a decimal price → json file",
        Penstock(FORMAT_ROWS, replace(COPY, source=AVRO), reads=forms.as_avro),
        AvroTools(JAVA_ROWS),
    ),
    format_workload(
        "avro-write",
        "JSON rows with nine declared columns → uncompressed avro file, which Apache Avro reads for the check",
        Penstock(FORMAT_ROWS, WRITE_AVRO, gives=forms.as_avro_json, read_output=peers.avro_lines),
        AvroTools(JAVA_ROWS, writes=True),
    ),
    Workload(
        "gzip",
        "JSON rows in a .gz file → json in a .gz file; the floor's files are not compressed",
        [
            Penstock(FORMAT_ROWS, replace(COPY, suffix=".gz"), reads=forms.as_gzip, read_output=peers.gzip_lines),
            Floor(FORMAT_ROWS),
        ],
        [BOUNDED_MEMORY],
        repeats=3,
    ),
    *PROCESSOR_WORKLOADS,
    *POSTGRES_WORKLOADS,
    *POSTGRES_SHAPE_WORKLOADS,
    *KAFKA_WORKLOADS,
    *OVERHEAD_WORKLOADS,
    *SOURCE_WORKLOADS,
    *ODBC_SHAPE_WORKLOADS,
    *STEP_WORKLOADS,
    *WRITING_WORKLOADS,
    *BIGQUERY_WORKLOADS,
    *HIVE_WORKLOADS,
    *SALESFORCE_WORKLOADS,
    *COMMAND_WORKLOADS,
    *EDITOR_WORKLOADS,
    Workload(
        "startup",
        "start, unwrap one record, exit",
        [Penstock(replace(ORDERS, distinct=1), UNWRAP)],
        [AtMost("wall", 50)],
    ),
]

GROUPS = {"processors": [workload.name for workload in PROCESSOR_WORKLOADS]}
