"""Lays findings out, and keeps those of a whole survey beside the workloads' rows."""

import json
import statistics
from collections.abc import Sequence

from bench.rows import KEPT
from bench.survey.ranking import CPU_LIMIT, Finding
from bench.table import markdown

KEPT_FINDINGS = KEPT / "survey.json"


def render(findings: Sequence[Finding]) -> str:
    rows = [["Path/shape", "MB moved", "CPU s", "CPU/floor", "Peak MB", "Over its limit"]]
    for each in findings:
        figures = [f"{each.bytes_moved / 1e6:.1f}", f"{each.cpu:.3f}", f"{each.ratio:.2f}", f"{each.memory / 1e6:.0f}"]
        rows.append([each.title, *figures, ", ".join(each.misses)])
    return markdown(rows)


def summarize(findings: Sequence[Finding]) -> str:
    """Lists only what is over a limit."""
    over = [each for each in findings if each.misses]
    median = statistics.median(each.ratio for each in findings)
    counts = (
        f"The median of {len(findings)} cases needs {median:.2f}× the floor's CPU for each byte, and "
        f"{len(findings) - len(over)} are within both {CPU_LIMIT:g}× and their memory limit."
    )
    return f"{counts}\n\n{render(over)}" if over else counts


def keep(findings: Sequence[Finding]) -> None:
    KEPT.mkdir(parents=True, exist_ok=True)
    KEPT_FINDINGS.write_text(json.dumps(findings))


def kept() -> list[Finding] | None:
    return [Finding(*each) for each in json.loads(KEPT_FINDINGS.read_text())] if KEPT_FINDINGS.exists() else None
