"""The survey's cases for processors."""

from bench.survey.case import Case

CASES: list[Case] = []
