"""Pipeline files for the rows of this package."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.contenders import FOLDER, Node, penstock_command
from bench.postgres.server import Server


@dataclass(frozen=True)
class Count:
    """How much work a contender does, in whatever its row counts."""

    records: int


def program() -> str:
    return penstock_command("")[0]


def state_flags(server: Server | None) -> list[str]:
    """They outrank `--state`."""
    return ["--db.type=postgres", f"--db.postgres.connection-string={server.url}"] if server else []


def clear_state(server: Server | None) -> None:
    if server:
        server.sql("DROP SCHEMA public CASCADE", "CREATE SCHEMA public")


def json_file(path: Path | str) -> Node:
    return {"plugin": "file", "settings": {"path": str(path), "format": "json"}}


def assignment(field: str, expression: str) -> Node:
    return {"plugin": "expression", "settings": {"fields": {field: expression}}}


def pipeline(name: str, source: Node, steps: Sequence[Node] = ()) -> dict[str, object]:
    """It writes JSON rows to `output_of(name)`."""
    ends = {"source": source, "destination": json_file(output_of(name))}
    return {
        "id": name,
        "connectors": [{"id": kind, "type": kind, **connector} for kind, connector in ends.items()],
        "processors": [{"id": f"step{index}", **step} for index, step in enumerate(steps)],
    }


def output_of(name: str) -> Path:
    return FOLDER / f"{name}.jsonl"


def write_folder(pipelines: Iterable[Node]) -> str:
    """Gives each pipeline a file of its own."""
    folder = FOLDER / "pipelines"
    folder.mkdir(exist_ok=True)
    for each in pipelines:
        (folder / f"{each['id']}.yaml").write_text(json.dumps({"version": "2.2", "pipelines": [each]}, indent=2))
    return str(folder)
