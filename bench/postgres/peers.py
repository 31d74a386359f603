"""Debezium, as a contender."""

from dataclasses import dataclass

from bench.contenders import Contender


@dataclass
class Missing(Contender):
    """A peer that a target names, but that has no driver here."""

    def is_available(self) -> bool:
        return False

    def command(self) -> list[str]:
        raise NotImplementedError

    def note(self) -> str:
        return "skipped; the benchmark has no driver for it."
