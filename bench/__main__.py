"""Runs the named workloads, or all of them, and prints the table. A missed target is shown; a wrong output fails."""

import statistics
import sys

from bench import BenchError, table
from bench.contenders import Figures
from bench.targets import Result, Results
from bench.workloads import WORKLOADS, Workload


def measure(workload: Workload) -> Results:
    contenders = [contender for contender in workload.contenders if contender.is_available()]
    runs: dict[str, list[Figures]] = {contender.name: [] for contender in contenders}
    for repeat in range(1, workload.repeats + 1):
        for contender in contenders:
            figures = contender.run()
            runs[contender.name].append(figures)
            progress = f"{workload.name} {repeat}/{workload.repeats} {contender.name}"
            print(f"{progress}: {figures.wall:.3f} s wall, {figures.cpu:.3f} s CPU", file=sys.stderr)
    return {contender.name: Result(contender.data.records, median(runs[contender.name])) for contender in contenders}


def median(runs: list[Figures]) -> Figures:
    return Figures(*map(statistics.median, zip(*runs, strict=True)))


def main(names: list[str]) -> int:
    known = {workload.name: workload for workload in WORKLOADS}
    if unknown := [name for name in names if name not in known]:
        print(f"No workload is named {', '.join(unknown)}. Choose from {', '.join(known)}.", file=sys.stderr)
        return 2
    try:
        measured = [(known[name], measure(known[name])) for name in names or known]
    except BenchError as error:
        print(error, file=sys.stderr)
        return 1
    print(table.render(measured))
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
