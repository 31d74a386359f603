"""What a workload measured, kept under build/bench/rows so that a table can be made of several runs."""

import json
from dataclasses import asdict, dataclass
from typing import Self

from bench import BUILD
from bench.contenders import Figures
from bench.targets import Result, Verdict
from bench.workload import Workload

KEPT = BUILD / "bench" / "rows"


@dataclass(frozen=True)
class Row:
    name: str
    summary: str
    results: dict[str, Result]  # by contender, with Penstock's first
    verdicts: list[Verdict]
    notes: list[str]  # on the contenders

    @property
    def own(self) -> Result:
        return next(iter(self.results.values()))

    @classmethod
    def measure(cls, workload: Workload) -> Self:
        results = dict(workload.measure())
        own = results[workload.contenders[0].name]
        runs = "one run" if workload.repeats == 1 else f"median of {workload.repeats}"
        return cls(
            workload.name,
            f"{workload.summary} ({runs})",
            results,
            [target.judge(own, results) for target in workload.targets],
            [f"{each.name}: {note}" for each in workload.contenders if (note := each.note())],
        )

    def keep(self) -> None:
        KEPT.mkdir(parents=True, exist_ok=True)
        (KEPT / f"{self.name}.json").write_text(json.dumps(asdict(self)))

    @classmethod
    def kept(cls, name: str) -> Self | None:
        path = KEPT / f"{name}.json"
        if not path.exists():
            return None
        parts = json.loads(path.read_text())
        results = {who: Result(records, Figures(*median)) for who, (records, median) in parts["results"].items()}
        return cls(**parts | {"results": results, "verdicts": [Verdict(*each) for each in parts["verdicts"]]})
