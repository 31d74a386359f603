"""Prints `N passed, N failed, N skipped` for JUnit XML reports. A report that cannot be read counts as a failure."""

import sys
from collections import Counter
from collections.abc import Iterator
from xml.etree import ElementTree


def outcomes(report: str) -> Iterator[str]:
    try:
        cases = ElementTree.parse(report).iter("testcase")
    except (OSError, ElementTree.ParseError) as error:
        print(f"{report}: the suite did not finish: {error}", file=sys.stderr)
        yield "failed"
        return
    for case in cases:
        tags = {child.tag for child in case}
        if tags & {"failure", "error"}:
            yield "failed"
        elif "skipped" in tags or case.get("status") == "notrun":
            yield "skipped"
        else:
            yield "passed"


def summary(reports: list[str]) -> str:
    counts = Counter(outcome for report in reports for outcome in outcomes(report))
    return ", ".join(f"{counts[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped"))


if __name__ == "__main__":
    print(summary(sys.argv[1:]))
