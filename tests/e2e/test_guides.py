"""Each guide works as it is written, from its first command to its last."""

import re

import pytest
from harness import ROOT
from kafka_server import free_ports
from walkthrough import follow


@pytest.mark.parametrize("guide", sorted((ROOT / "docs" / "guides").glob("*.md")), ids=lambda guide: guide.stem)
def test_a_guide(guide):
    ports = free_ports(["9092", "9093"])
    follow(re.sub("|".join(ports), lambda port: str(ports[port[0]]), guide.read_text()))


@pytest.mark.parametrize(
    ("block", "complaint"),
    [
        ("sh\npenstock-is-not-this", "exit code 127"),
        ("console\n$ true   # exits with 1", "exit code 0"),
        ("console\n$ echo 19.90\n19.9", "no line '19.9'"),
        ("console\n$ seq 2\n2\n1", "no line '1'"),
    ],
)
def test_a_page_that_is_wrong_fails(block, complaint):
    with pytest.raises(AssertionError, match=complaint):
        follow(f"```{block}\n```\n")
