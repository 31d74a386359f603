"""Runs cases beside the floor, and ranks them."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from bench import BUILD
from bench.contenders import OUTPUT, Contender, Penstock
from bench.datasets import Dataset, small_row
from bench.survey import connectors, formats, steps
from bench.survey.case import COPY, Case
from bench.survey.shapes import Shape

CASES = [*formats.CASES, *connectors.CASES, *steps.CASES]
CPU_LIMIT = 3.0  # times the floor's, for each byte
FLOOR_REPEATS = 3


class Finding(NamedTuple):
    title: str
    bytes_moved: int  # read and written
    cpu: float  # seconds, beyond those of a run on one record
    ratio: float  # CPU for each byte, over the floor's on the same shape
    memory: float  # peak resident bytes
    memory_limit: float  # 64 MB and four times the largest record

    @property
    def misses(self) -> list[str]:
        return ["CPU"] * (self.ratio > CPU_LIMIT) + ["memory"] * (self.memory > self.memory_limit)


@dataclass
class _Floor(Contender):
    data: Shape
    name: str = field(default="floor", kw_only=True)
    bytes_moved: int = field(default=0, init=False)

    def command(self) -> list[str]:
        return [str(BUILD / "bench" / "json_floor"), str(self.data.input()), str(OUTPUT)]

    def check(self) -> None:
        super().check()
        self.bytes_moved = self.data.input().stat().st_size + OUTPUT.stat().st_size


@cache
def _floor_cpu_per_byte(shape: Shape) -> float:
    floor = _Floor(shape)
    return min(floor.run().cpu for _ in range(FLOOR_REPEATS)) / floor.bytes_moved


@cache
def _startup_cpu() -> float:
    """It has a target of its own, and would be half of the time on the cheapest shapes."""
    one_record = Penstock(Dataset(small_row, 1), COPY)
    return min(one_record.run().cpu for _ in range(FLOOR_REPEATS))


def _measure(case: Case, repeats: int) -> Finding:
    trial = case.contender()
    runs = [trial.run() for _ in range(repeats)]
    cpu, memory = min(run.cpu for run in runs) - _startup_cpu(), max(run.memory for run in runs)
    ratio = cpu / trial.bytes_moved / _floor_cpu_per_byte(case.shape)
    print(f"{case.title}: {cpu:.3f} s CPU, {ratio:.2f}× the floor", file=sys.stderr)
    return Finding(case.title, trial.bytes_moved, cpu, ratio, memory, 64e6 + 4 * max(map(len, case.shape.block)))


def survey(filters: Sequence[str] = (), scale: float = 1, repeats: int = 1) -> list[Finding]:
    """The cases whose title holds any of the filters, or all of them, with the slowest first."""
    chosen = [case for case in CASES if not filters or any(text in case.title for text in filters)]
    findings = [_measure(replace(case, shape=case.shape.scaled(scale)), repeats) for case in chosen]
    return sorted(findings, key=lambda finding: -finding.ratio)
