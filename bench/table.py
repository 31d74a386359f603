"""Lays rows out as one Markdown table with its notes."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from bench.rows import Row
from bench.targets import BOUNDED_MEMORY, Result, Verdict

HEADINGS = ["Work", "Records/s", "CPU s", "Peak MB", "Wall/floor", "CPU/floor", "Against others", "Targets"]


def markdown(lines: Sequence[Sequence[str]]) -> str:
    """The first line holds the headings."""
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [lines[0], ["---"] * len(lines[0]), *lines[1:]])


def render(rows: Sequence[Row]) -> str:
    works = [f"- {row.name}, {_count(row.own.records)}: {row.summary}." for row in rows]
    notes = [f"- {note}" for note in dict.fromkeys(note for row in rows for note in row.notes)]
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    machine = f"Machine: {len(os.sched_getaffinity(0))} cores, {model[1] if model else os.uname().machine}."
    parts = [markdown([HEADINGS, *map(_cells, rows)]), machine, "### The work", "\n".join(works)]
    return "\n\n".join(parts + (["### The contenders", "\n".join(notes)] if notes else []))


def _count(records: int) -> str:
    return "1 record" if records == 1 else f"{records:,} records"


def _cells(row: Row) -> list[str]:
    records, (wall, cpu, memory, _) = own = row.own
    floor = row.results.get("floor")
    others = [_other(name, result, own) for name, result in list(row.results.items())[1:] if name != "floor"]
    return [
        row.name,
        f"{records / wall:,.0f}",
        f"{cpu:.2f}",
        f"{memory / 1e6:.0f}",
        f"{own.ratio(floor, 'wall'):.2f}" if floor else "",
        f"{own.ratio(floor, 'cpu'):.2f}" if floor else "",
        "; ".join(others),
        "; ".join(map(_verdict, row.verdicts)),
    ]


def _other(name: str, other: Result, own: Result) -> str:
    rate, cpu = other.ratio(own, "wall"), float(f"{own.ratio(other, 'cpu'):.2g}")
    return f"{name} ({other.median.memory / 1e6:,.0f} MB): {rate:.1f}× its rate, {cpu:g}× its CPU"


def _verdict(verdict: Verdict) -> str:
    if not verdict.is_met:
        return f"**NOT MET: {verdict.target}, {verdict.measured}**"
    is_plain_bound = verdict.target == f"memory ≤ {BOUNDED_MEMORY.limit} MB"
    return f"≤ {BOUNDED_MEMORY.limit} MB" if is_plain_bound else f"{verdict.target}: {verdict.measured}"
