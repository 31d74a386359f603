"""Runs the named workloads, or all of them, and prints the table. A missed target is shown; a wrong output fails."""

import signal
import sys

from bench import BenchError, table
from bench.rows import Row
from bench.survey import ranking, report
from bench.workloads import GROUPS, WORKLOADS

SURVEY = "survey"


def main(names: list[str]) -> int:
    names = [each for name in names for each in GROUPS.get(name, [name])]
    workloads = {workload.name: workload for workload in WORKLOADS}
    known = [*workloads, SURVEY]
    if unknown := [name for name in names if name not in known]:
        print(f"Nothing is named {', '.join(unknown)}. Choose from {', '.join([*known, *GROUPS])}.", file=sys.stderr)
        return 2
    rows, findings, failed = [], [], []
    for name in names or known:
        try:
            if name == SURVEY:
                findings = ranking.survey()
                report.keep(findings)
            else:
                rows.append(Row.measure(workloads[name]))
                rows[-1].keep()
        except BenchError as error:
            print(f"{name}: {error}", file=sys.stderr)
            failed.append(name)
    if rows:
        print(table.render(rows))
    if findings:
        print(f"\n### The survey\n\n{report.summarize(findings)}")
    if failed:
        print(f"These failed, as told above: {', '.join(failed)}.", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that servers are removed, as after Ctrl-C
    sys.exit(main(sys.argv[1:]))
