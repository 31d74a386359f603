"""What the README tells a new user to do works."""

import re
import shutil
import subprocess

from harness import BINARY, ROOT, wrapped


def block_after(heading, language):
    section = (ROOT / "README.md").read_text().split(f"## {heading}\n")[1]
    return re.search(rf"```{language}\n(.*?)```", section, re.DOTALL)[1]


def run_commands(penstock, heading):
    (penstock.folder / "build").mkdir()
    (penstock.folder / "build" / "penstock").symlink_to(BINARY)
    commands = ["sh", "-ec", block_after(heading, "sh")]
    return subprocess.run(commands, cwd=penstock.folder, capture_output=True, text=True, check=True).stdout


def test_the_first_commands(penstock):
    assert '"price":19.90' in run_commands(penstock, "A first pipeline")


def test_the_first_pipeline(penstock):
    penstock.write("pipeline.yaml", block_after("A first pipeline", "yaml"))
    penstock.write("wrapped.jsonl", wrapped({"id": 1}))
    penstock.once()
    assert penstock.records("orders.jsonl")[0]["payload"]["after"] == {"id": 1}


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_preview(penstock):
    shutil.copytree(ROOT / "examples", penstock.folder / "examples")
    assert "@precision=13" in run_commands(penstock, "See it before you run it")


def test_every_whole_pipeline_in_the_manual_is_valid(penstock):
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    blocks = re.findall(r"```yaml\n(version:.*?)```", manual, re.DOTALL)
    assert blocks
    for block in blocks:
        penstock.write("pipeline.yaml", block)
        penstock("validate", "pipeline.yaml")
