"""What is installed and packaged: the man page, completion in real shells, the unit and the dependencies."""

import os
import re
import subprocess

import pytest
from harness import BINARY, ROOT, SANITIZED, TIMEOUT

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitized build is not for installing")

# Each prints what its shell would offer for the line in $LINE. Outside a terminal, zsh's two helpers are stand-ins.
SHELLS = {
    "bash": """source share/bash-completion/completions/penstock
        read -ra COMP_WORDS <<<"${LINE/=/ = }"; [[ $LINE == *' ' ]] && COMP_WORDS+=('')
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _penstock penstock; printf '%s\\n' "${COMPREPLY[@]}" """,
    "zsh": """fpath=(share/zsh/site-functions); autoload _penstock; _describe() { print -l -- ${${(P)2}%%:*} }
        words=("${(@s: :)LINE}"); CURRENT=$#words; _penstock""",
    "fish": "source share/fish/vendor_completions.d/penstock.fish; complete --do-complete $LINE | cut -f1",
}


def run(*command, env=None, **options):
    environment = os.environ | (env or {})
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=TIMEOUT, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    stage = tmp_path_factory.mktemp("stage")
    options = ["--prefix", "/opt/my tools", "--component", "Unspecified"]
    run("cmake", "--install", BINARY.parent, *options, env={"DESTDIR": str(stage)})
    return stage / "opt/my tools"


def offered(prefix, shell, line):
    environment = {"LINE": line, "PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    no_settings = {"bash": "--norc", "zsh": "--no-rcs", "fish": "--no-config"}[shell]
    output = run(shell, no_settings, "-c", SHELLS[shell], cwd=prefix, env=environment)
    return {word.rpartition("=")[2] for word in output.split()}


def test_the_installed_program_runs_a_pipeline(prefix, tmp_path):
    run(prefix / "bin/penstock", "init", cwd=tmp_path)
    assert run(prefix / "bin/penstock", "run", "pipeline.yaml", "--once", cwd=tmp_path).startswith("{")


def test_the_unit_names_the_prefix_without_the_staging_folder(prefix):
    assert 'ExecStart="/opt/my tools/bin/penstock" run' in (prefix / "lib/systemd/system/penstock.service").read_text()


def test_the_man_page_is_sound_and_has_all_that_help_has(penstock, prefix):
    page = prefix / "share/man/man1/penstock.1"
    run("mandoc", "-Tlint", "-Werror", page)
    text = re.sub(".\b", "", run("mandoc", "-Tascii", page))
    commands = re.findall(r"^  (\w+)", penstock("--help").stdout.partition("Subcommands:")[2], re.MULTILINE)
    assert "run" in commands
    for command in ["", *commands, "pipelines stop"]:
        assert f"penstock {command}" in text
        for option in re.findall(r"--[\w.-]*\w", penstock(*command.split(), "--help").stdout):
            assert option in text


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("penstock ver", {"verify", "version"}),
        ("penstock pipeline st", {"start", "stop"}),
        ("penstock dlq re", {"replay"}),
        ("penstock dlq replay --for", {"--force"}),
        ("penstock run a.yaml --onc", {"--once"}),
        ("penstock --pipelines.path test run --onc", {"--once"}),
        ("penstock run --log.f", {"--log.format"}),
        ("penstock run --log.format ", {"cli", "json"}),
        ("penstock run --log.level=d", {"debug"}),
        ("penstock completion ", set(SHELLS)),
    ],
)
def test_completion(prefix, shell, line, expected):
    assert offered(prefix, shell, line) == expected


def test_a_path_is_left_to_the_shell(prefix):
    assert offered(prefix, "bash", "penstock run sha") == set()
    assert offered(prefix, "fish", "penstock run sha") == {"share/"}


def test_an_unknown_shell_is_refused(penstock):
    assert 'did you mean "bash"?' in penstock("completion", "bosh", expect=2).stderr


def test_the_package_depends_on_what_is_linked_and_what_is_opened_later(tmp_path):
    if re.search("^PENSTOCK_RDKAFKA:PATH=.", (BINARY.parent / "CMakeCache.txt").read_text(), re.MULTILINE):
        pytest.skip("this build has its own librdkafka")
    package = run(ROOT / "packaging/debian/build.sh", BINARY.parent, tmp_path).strip()
    depends = {each.split()[0] for each in run("dpkg-deb", "--field", package, "Depends").split(",")}
    assert depends >= {"libpq5", "librdkafka1", "libodbc2", "libjavascriptcoregtk-4.1-0", "tzdata", "ca-certificates"}
    listing = run("dpkg-deb", "--contents", package)
    assert {line.split()[1] for line in listing.splitlines()} == {"root/root"}
    for path in ["bin/penstock", "share/man/man1/penstock.1.gz", "share/zsh/vendor-completions/_penstock"]:
        assert f" ./usr/{path}\n" in listing
    for page in (ROOT / "docs").rglob("*.md"):
        assert f" ./usr/share/doc/penstock/{page.relative_to(ROOT)}\n" in listing
