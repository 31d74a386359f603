"""Penstock's benchmarks. `make bench` runs them; workloads.py declares them."""

from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"


class BenchError(Exception):
    """A contender failed or wrote the wrong output, so its figures do not count."""
