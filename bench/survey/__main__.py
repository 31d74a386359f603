"""Prints the cases, ranked by CPU for each byte over the floor's. A missed limit is shown; a wrong output fails."""

import argparse
import sys

from bench import BenchError
from bench.survey.ranking import survey
from bench.survey.report import render


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.survey", description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER", help="a part of a title, such as csv or /wide")
    parser.add_argument("--scale", type=float, default=1, help="multiplies each shape's columns, depth or length")
    parser.add_argument("--repeats", type=int, default=1, help="the least CPU time of this many runs counts")
    arguments = parser.parse_args()
    try:
        findings = survey(arguments.filters, arguments.scale, arguments.repeats)
    except BenchError as error:
        print(error, file=sys.stderr)
        return 1
    if not findings:
        print(f"No case's title holds {' or '.join(arguments.filters)}.", file=sys.stderr)
        return 2
    print(render(findings))
    return 0


if __name__ == "__main__":
    sys.exit(main())
