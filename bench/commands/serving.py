"""A server with many pipelines that have nothing to do."""

import http.client
import json
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

from bench import BenchError
from bench.commands.files import clear_state, json_file, output_of, pipeline, state_flags, write_folder
from bench.contenders import FOLDER, TIMEOUT_SECONDS, Contender, Figures, Node
from bench.editor.serving import await_server, serving_command
from bench.postgres.server import HOST, Server, free_port

IDLE_SECONDS = 2
# A source wakes for each new name in its folder, so the outputs go elsewhere.
INPUT = FOLDER / "input" / "row.jsonl"
ROW = b'{"id":1}\n'


def _cpu_of_child(parent: int) -> float:
    (child,) = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
    return time.clock_gettime(~int(child) << 3 | 2)  # as clock_getcpuclockid would give it


@dataclass
class Fleet(Contender):
    """Starts `data.records` pipelines, and waits until each file's one row has been delivered."""

    address: str = field(default="", init=False)

    def sources(self) -> list[Node]:
        return [json_file(INPUT)] * self.data.records

    def command(self) -> list[str]:
        INPUT.parent.mkdir()
        INPUT.write_bytes(ROW)
        self.address = f"{HOST}:{free_port()}"
        folder = write_folder(pipeline(f"p{number}", source) for number, source in enumerate(self.sources()))
        return serving_command(folder, self.address)

    def ask(self, method: str, path: str) -> bytes:
        connection = http.client.HTTPConnection(self.address, timeout=TIMEOUT_SECONDS)
        connection.request(method, path, headers={"Content-Type": "application/json"})
        reply = connection.getresponse()
        body = reply.read()
        if reply.status != 200:
            raise BenchError(f"{path} gave {reply.status}: {body[:500]!r}")
        return body

    def await_rows(self, process: subprocess.Popen[bytes], numbers: range) -> bool:
        deadline = time.monotonic() + 60
        for output in (output_of(f"p{number}") for number in numbers):
            while not (output.exists() and output.read_bytes() == ROW):
                if process.poll() is not None or time.monotonic() > deadline:
                    return False
                time.sleep(0.005)
        return await_server(self.address, process)

    def all_run(self) -> bool:
        counts = json.loads(self.ask("GET", "/readyz"))["pipelines"]
        active = [line for line in self.ask("GET", "/metrics").splitlines() if b"_standby{" in line]
        return bool(counts["running"] == self.data.records == sum(line.endswith(b" 0") for line in active))

    def wait(self, process: subprocess.Popen[bytes]) -> bool:
        if not self.await_rows(process, range(self.data.records)):
            return False
        is_unchanged = not any(json.loads(self.ask("POST", "/v1/reload")).values())
        return (
            is_unchanged and len(json.loads(self.ask("GET", "/v1/pipelines"))) == self.data.records and self.all_run()
        )

    def check(self) -> None:
        """The outputs and replies were checked while it ran."""


@dataclass
class Idling(Fleet):
    """A third each follow a file, wait for a generator's next record, and listen for RPC."""

    state: Server | None = None
    spent: float = field(default=0, init=False)

    def sources(self) -> list[Node]:
        third = self.data.records // 3
        generator = {"format.type": "structured", "format.options.id": "int", "rate": "0.001"}
        return [
            *super().sources()[:third],
            *[{"plugin": "generator", "settings": generator}] * third,
            *[{"plugin": "sdc.rpc", "settings": {"address": f"{HOST}:0", "appId": "only-for-the-bench"}}] * third,
        ]

    def prepare(self) -> None:
        clear_state(self.state)

    def command(self) -> list[str]:
        return [*super().command(), *state_flags(self.state)]

    def wait(self, process: subprocess.Popen[bytes]) -> bool:
        if not self.await_rows(process, range(self.data.records // 3)):
            return False
        time.sleep(1)  # The first positions are saved.
        before = _cpu_of_child(process.pid)
        time.sleep(IDLE_SECONDS)
        self.spent = _cpu_of_child(process.pid) - before
        return self.all_run()

    def run(self) -> Figures:
        return super().run()._replace(wall=IDLE_SECONDS, cpu=self.spent)
