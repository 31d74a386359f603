"""Checks that each folder under src/ includes only from the layers beneath it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

# Lowest layer first. `name/*` makes each subfolder a module of its own; modules of one layer are independent.
LAYERS = [
    ["core"],
    ["expr"],
    ["clients/*"],
    ["state"],
    ["registry"],
    ["plugin"],
    ["formats/*"],
    ["sql"],
    ["processors", "connectors/*"],
    ["pipeline"],
    ["engine"],
    ["server"],
    ["cli"],
]
RANKS = {folder: rank for rank, layer in enumerate(LAYERS) for folder in layer}
BUILD_ON_EACH_OTHER = {"formats/*"}
# The engine knows plugins only through the interfaces in plugin/.
HIDDEN_FROM = {"engine": {"processors", "connectors/*"}}
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)[">]')


class Module(NamedTuple):
    folder: str  # as written in LAYERS
    name: str


def locate(path: PurePosixPath) -> Module | None:
    """Returns the module that holds a path relative to src/."""
    if len(path.parts) < 2 or ".." in path.parts:
        return None
    top = path.parts[0]
    if f"{top}/*" in RANKS:
        # A module small enough for one file needs no folder: connectors/log.cpp.
        return Module(f"{top}/*", f"{top}/{PurePosixPath(path.parts[1]).stem}")
    return Module(top, top) if top in RANKS else None


def may_include(module: Module, other: Module) -> bool:
    if module.folder == other.folder:
        return module == other or module.folder in BUILD_ON_EACH_OTHER
    return RANKS[other.folder] < RANKS[module.folder] and other.folder not in HIDDEN_FROM.get(module.folder, ())


def file_problems(root: Path, file: Path) -> Iterator[str]:
    own = locate(PurePosixPath(file.relative_to(root)))
    if own is None:
        yield f"{file}: is in no layer; move it, or add its folder to LAYERS in scripts/check_layers.py"
        return
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), start=1):
        include = INCLUDE.match(line)
        if include is None:
            continue
        delimiter, header = include.groups()
        included = locate(PurePosixPath(header))
        if included is None:
            if delimiter == '"':
                yield f'{file}:{number}: "{header}" is in no layer; write its path from src/, as in "core/value.hpp"'
        elif not may_include(own, included):
            yield f"{file}:{number}: {own.name} may not include {included.name}; move what they share to a lower layer"


def main(root: Path) -> int:
    files = sorted(root.rglob("*.[ch]pp"))
    problems = [problem for file in files for problem in file_problems(root, file)]
    if not files:
        problems.append(f"{root}: holds no C++ files")
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
