"""The survey's cases for formats and for the connectors that need no server."""

from bench.survey import shapes
from bench.survey.case import COPY, Case

CASES = [Case("json", shape, COPY) for shape in shapes.ALL]
