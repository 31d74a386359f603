"""Draws Penstock's rate against its peers' as an SVG picture."""

import math
from collections.abc import Iterator, Sequence
from html import escape

from bench.rows import Row

# The rows that are drawn, and the peers in each.
SHOWN = {
    "unwrap": ("Unwrap OpenCDC records", ["Conduit"]),
    "expressions": ("Five expressions and a selector", ["Conduit"]),
    "csv-read": ("CSV to JSON", ["Miller"]),
    "csv-write": ("JSON to CSV", ["Miller"]),
    "avro-read": ("Avro to JSON", ["Avro Java"]),
    "avro-write": ("JSON to Avro", ["Avro Java"]),
    "pg-snapshot": ("PostgreSQL snapshot", ["Debezium"]),
    "kafka-changes": ("PostgreSQL changes to Kafka", ["Debezium"]),
    "pg-apply": ("Changes to a PostgreSQL table", ["Debezium JDBC", "subscription"]),
    "kafka-relay": ("Kafka to Kafka", ["Conduit", "Kafka Connect"]),
    "odbc-source": ("A table over ODBC", ["pyodbc"]),
}
WIDTH, LEFT, DECADE, TOP, LINE = 760, 340, 180, 44, 24
TICKS = (1, 2, 5, 10, 20, 50, 100)


def render(rows: Sequence[Row]) -> str:
    bars = list(_bars(rows))
    bottom = TOP + LINE * len(bars)
    shapes = [_text(12, 24, "Penstock's records a second, as a multiple of each peer's", 'font-weight="bold"')]
    for tick in TICKS:
        shapes.append(f'<path d="M{_x(tick)} {TOP}V{bottom}" stroke="#d0d7de"/>')
        shapes.append(_text(_x(tick), bottom + 16, f"{tick}×", 'text-anchor="middle" fill="#57606a"'))
    for index, (label, ratio) in enumerate(bars):
        middle = TOP + LINE * index + LINE // 2
        shapes.append(_text(LEFT - 12, middle + 4, label, 'text-anchor="end"'))
        shapes.append(f'<path d="M{LEFT} {middle}H{_x(ratio)}" stroke="#0969da" stroke-width="14"/>')
        shapes.append(_text(max(LEFT, _x(ratio)) + 6, middle + 4, f"{ratio:.1f}×"))
    frame = f'width="{WIDTH}" height="{bottom + 28}" font-family="sans-serif" font-size="13"'
    ground = '<rect width="100%" height="100%" fill="white"/>'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', ground, *shapes, "</svg>\n"])


def _bars(rows: Sequence[Row]) -> Iterator[tuple[str, float]]:
    by_name = {row.name: row for row in rows}
    for name, (title, peers) in SHOWN.items():
        for peer in peers:
            if (row := by_name.get(name)) and peer in row.results:
                yield f"{title} ({peer})", row.results[peer].ratio(row.own, "wall")


def _x(ratio: float) -> int:
    return LEFT + round(DECADE * math.log10(ratio))


def _text(x: int, y: int, text: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}" {style}>{escape(text, quote=False)}</text>'
