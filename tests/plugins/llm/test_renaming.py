"""`tags --propose --llm`."""

import json

import pytest

import tagweave as tw
from helpers import write_jsonl

NAMES = {
    "sourdough": ["Bread baking"],
    "saxophone": ["<b>", "secrets", "jazz"],
    "compiler": ["saxophones", "compilers", "tools"],
    "telescope": ["Telescope", "stars"],
    "gambit": ["chess"],
}


@pytest.fixture
def source(tmp_path):
    rows = [
        {"resource": f"{word}{n}", "title": word, "tags": ["gambit"] * (word == "gambit")}
        for word in NAMES
        for n in range(10)
    ]
    hidden = {"resource": "h", "title": "sourdough secret", "tags": ["secret"], "private": True}
    return write_jsonl(tmp_path / "items.jsonl", [*rows, hidden])


def test_topics_take_the_names_that_are_plain_and_free(server, source, cli, tmp_path):
    server.knows = lambda item: NAMES[item.split()[0]]
    command = "tags", source, "--propose", 5, "--llm", "m"
    assert "up to 4 items" in cli(*command, status=2).stderr
    entries = json.loads(cli(*command, "--yes", "--json").stdout)["tags"]
    assert {"telescope", "gambit"} < {entry["tag"] for entry in entries}
    cli(*command, "-o", tmp_path / "tags.csv")
    listed = tw.read_vocabulary(tmp_path / "tags.csv")
    expected = ["bread-baking", "jazz", "compilers", "telescope", "gambit"]
    assert list(map(listed.canonical, NAMES)) == expected
    assert len(server.requests) == 1
    assert "secret" not in server.text


def test_private_items_need_their_own_leave(server, source, cli):
    run = cli("tags", source, "--propose", 5, "--llm", "m", "--private", "--yes", status=2)
    assert "--llm-private" in run.stderr
    assert not server.requests
