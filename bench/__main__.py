"""Runs the named workloads, or all of them, and prints the table. A missed target is shown; a wrong output fails."""

import signal
import sys

from bench import BenchError, table
from bench.rows import Row
from bench.workloads import GROUPS, WORKLOADS


def main(names: list[str]) -> int:
    names = [each for name in names for each in GROUPS.get(name, [name])]
    known = {workload.name: workload for workload in WORKLOADS}
    if unknown := [name for name in names if name not in known]:
        print(
            f"No workload is named {', '.join(unknown)}. Choose from {', '.join([*known, *GROUPS])}.", file=sys.stderr
        )
        return 2
    rows, failed = [], []
    for name in names or known:
        try:
            rows.append(Row.measure(known[name]))
            rows[-1].keep()
        except BenchError as error:
            print(f"{name}: {error}", file=sys.stderr)
            failed.append(name)
    print(table.render(rows))
    if failed:
        print(f"These failed, as told above: {', '.join(failed)}.", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that servers are removed, as after Ctrl-C
    sys.exit(main(sys.argv[1:]))
