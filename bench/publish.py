"""Writes the latest measurement of every workload into docs/performance.md, and draws its chart."""

import sys

from bench import BUILD, chart, table
from bench.rows import Row
from bench.survey import report
from bench.workloads import WORKLOADS

DOCS = BUILD.parent / "docs"


def replace_part(page: str, name: str, text: str) -> str:
    start, end = f"<!-- {name} -->\n", f"<!-- end of {name} -->\n"
    before, rest = page.split(start)
    _, after = rest.split(end)
    return f"{before}{start}{text}\n{end}{after}"


def main() -> int:
    kept = {workload.name: Row.kept(workload.name) for workload in WORKLOADS}
    findings = report.kept()
    missing = [name for name, row in kept.items() if row is None] + ([] if findings else ["survey"])
    if missing or not findings:
        print(f"Some rows were never measured here. Run: make bench ONLY={','.join(missing)}", file=sys.stderr)
        return 1
    rows = [row for row in kept.values() if row]
    page = DOCS / "performance.md"
    text = replace_part(page.read_text(), "table", table.render(rows))
    page.write_text(replace_part(text, "survey", report.summarize(findings)))
    (DOCS / "images" / "performance.svg").write_text(chart.render(rows))
    return 0


if __name__ == "__main__":
    sys.exit(main())
