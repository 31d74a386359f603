"""What the README tells a new user to do works, and the pages that it leads to hold together."""

import os
import re
import subprocess
import tempfile

from harness import BINARY, ROOT, TIMEOUT
from walkthrough import follow

README = ROOT / "README.md"
MANUAL = sorted((ROOT / "docs").rglob("*.md"))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def links(page):
    """The file and the anchor of each link within the project."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_first_pipeline():
    follow(README.read_text())


def test_the_demo_finds_the_wrong_digit_and_leaves_nothing_behind():
    # The server's user must be able to reach the folder, which rules out pytest's own.
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        command = [ROOT / "scripts" / "demo.sh", BINARY]
        environment = os.environ | {"TMPDIR": folder}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=TIMEOUT, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        assert os.listdir(folder) == []
    assert re.search(r"1 \| +1000.01 \| +1190.0119 \| paid", done.stdout)
    assert "public.orders matches (99,999 rows" in done.stdout
    sample = re.search(r"```console\n(.*?)```", (ROOT / "docs" / "checking.md").read_text(), re.DOTALL)[1]
    assert sample in done.stdout


def test_links_lead_to_a_page_and_its_heading():
    broken = [
        f"{page.name} links to {target.name}#{anchor}"
        for page in [README, *MANUAL]
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert set(MANUAL) - {target for target, _ in links(README)} == set()


def test_the_plugins_in_the_manual_are_those_that_the_unit_tests_run():
    shown = re.findall(r"```cpp\n(.*?)```", (ROOT / "docs" / "extending.md").read_text(), re.DOTALL)
    assert sorted(shown) == sorted(path.read_text() for path in (ROOT / "tests/unit/example_plugins").iterdir())


def test_every_whole_pipeline_in_the_reference_is_valid(penstock):
    reference = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    blocks = re.findall(r"```yaml\n(version:.*?)```", reference, re.DOTALL)
    assert blocks
    penstock.write("kcop.properties", "")
    for block in blocks:
        penstock.write("pipeline.yaml", block)
        penstock("validate", "pipeline.yaml", env={"APP_ID": "sesame"})
