"""Follows a page of the docs as a reader would: saves its files, types its commands, and reads what they print.

A code block is a file if the text before it ends in "as `NAME`:". Each line of an `sh` block is a command. In a
`console` block, commands start with `$`, and the other lines must be among those that the command prints, in that
order; `…` stands for any text. A command must succeed, unless its comment says `exits with N`. One that runs `until
Ctrl-C` is stopped once it listens. `make` is passed over, as it has run before the tests.
"""

import os
import re
import shlex
import signal
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from harness import BINARY, ROOT, TIMEOUT

BLOCK = re.compile(r"(?:as `(?P<file>[\w.]+)`:\n\n)?^```(?P<language>\w*)\n(?P<body>.*?)^```", re.DOTALL | re.MULTILINE)
UNTIL_IT_LISTENS = """: >"$TMPDIR/served"
{command} &>"$TMPDIR/served" &
until grep -q listening "$TMPDIR/served" || [[ -z $(jobs -r) ]]; do sleep 0.05; done
kill $!; cat "$TMPDIR/served"; wait $!"""


@dataclass
class Command:
    text: str
    shown: list[str] = field(default_factory=list)

    def script(self):
        command, is_served, _ = self.text.partition("# until Ctrl-C")
        return UNTIL_IT_LISTENS.format(command=command) if is_served else self.text

    def check(self, output, exit_code):
        report = f"$ {self.text}\n{output}"
        stated = re.search(r"# exits with (\d+)$", self.text)
        assert exit_code == (int(stated[1]) if stated else 0), f"exit code {exit_code} from\n{report}"
        printed = (line.rstrip() for line in output.splitlines())
        for line in self.shown:
            pattern = ".*".join(map(re.escape, line.split("…")))
            assert any(re.fullmatch(pattern, each) for each in printed), f"no line {line!r} from\n{report}"


def commands_in(page):
    commands = []
    for block in BLOCK.finditer(page):
        if block["file"]:
            commands.append(Command(f"printf %s {shlex.quote(block['body'])} >{block['file']}"))
        elif block["language"] in ("sh", "console"):
            for line in block["body"].replace("\\\n", "").splitlines():
                if block["language"] == "sh" or line.startswith("$ "):
                    commands.append(Command(line.removeprefix("$ ")))
                else:
                    commands[-1].shown.append(line)
    return [command for command in commands if not command.text.startswith("make ")]


def run_in_a_clone(script, folder):
    (folder / "build").mkdir()
    (folder / "build" / "penstock").symlink_to(BINARY)
    (folder / "scripts").symlink_to(ROOT / "scripts")
    environment = os.environ | {"TMPDIR": str(folder), "PSQLRC": os.devnull}
    with (folder / "transcript").open("w") as transcript:
        streams = {"stdin": subprocess.DEVNULL, "stdout": transcript, "stderr": transcript}
        shell = subprocess.Popen(["bash", "-c", script], cwd=folder, env=environment, start_new_session=True, **streams)
    try:
        shell.wait(TIMEOUT * 3)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
        # PostgreSQL has a session of its own.
        for lock in folder.glob("*/data/postmaster.pid"):
            subprocess.run([ROOT / "scripts" / "postgres.sh", "ctl", lock.parents[1], "stop"], check=False)
    return (folder / "transcript").read_text()


def follow(page):
    """Runs the page's commands in one shell, and gives all that they printed."""
    commands = commands_in(page)
    assert commands
    script = "".join(f"{command.script()}\nprintf '\\0%d\\0' $?\n" for command in commands)
    # PostgreSQL's user must be able to reach the folder, which rules out pytest's own.
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        parts = run_in_a_clone(script, Path(folder)).split("\0")
    outputs, exit_codes = parts[:-1:2], parts[1::2]
    for command, output, exit_code in zip(commands, outputs, exit_codes, strict=True):
        command.check(output, int(exit_code))
    return "".join(outputs)
