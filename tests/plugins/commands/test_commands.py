import csv
import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import tagweave as tw
from helpers import POSTS, post, write_jsonl


@pytest.fixture
def data(tmp_path):
    return write_jsonl(tmp_path / "posts.jsonl", POSTS)


@pytest.fixture
def model(cli, data, tmp_path):
    cli("train", data, "-r", "hybrid(user_tags, resource_tags)", "-o", tmp_path / "m.tw")
    return tmp_path / "m.tw"


def test_help_imports_no_numpy():
    code = "from tagweave.cli.app import main; main()"
    command = [sys.executable, "-X", "importtime", "-c", code, "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "evaluate" in run.stdout
    assert "typer" in run.stderr
    assert "numpy" not in run.stderr


@pytest.mark.parametrize("command", [[], ["tag"]])
def test_help_shows_no_value_after_a_flag(cli, command):
    assert re.search(r"--help +-h +Show", cli(*command, "--help").stdout)


def test_stats(cli, data):
    assert json.loads(cli("stats", data, "--json").stdout)["assignments"] == 8
    assert "assignments" in cli("stats", data).stdout


def test_plan_counts_only_the_public_posts(cli, tmp_path):
    rows = [{"user": n % 9, "resource": n, "tags": ["a"], "private": n >= 250} for n in range(300)]
    printed = cli(
        "plan", write_jsonl(tmp_path / "p.jsonl", rows), "-r", "auto(effort=quick)"
    ).stdout
    assert printed.startswith("Posts: 250\n")
    assert "Folds: 2\nMembers:\n  popular(k=50)\n" in printed


def test_only_auto_has_a_plan(cli, data):
    assert "only auto makes a plan" in cli("plan", data, "-r", "popular", status=2).stderr


def test_suggest(cli, model):
    answer = json.loads(cli("suggest", model, "--user", "ann", "--tag", "a", "--json").stdout)
    assert answer == {"suggestions": [{"tag": "b", "score": pytest.approx(1 / 6)}]}
    explained = cli("suggest", model, "--user", "ann", "--resource", "r1", "--explain").stdout
    assert "you gave it to this before" in explained
    assert cli("suggest", model).stderr == "No suggestions.\n"


def test_suggest_for_a_file(cli, model, tmp_path):
    queries = write_jsonl(tmp_path / "q.jsonl", [{"user": "cy"}, {}, {"user": "cy"}])
    printed = cli("suggest", model, "--queries", queries).stdout
    first = {"user": "cy", "resource": None, "tags": ["c"], "scores": [0.5]}
    empty = {"user": None, "resource": None, "tags": [], "scores": []}
    assert list(map(json.loads, printed.splitlines())) == [first, empty, first]
    cli("suggest", model, "--queries", queries, "-o", tmp_path / "out.jsonl")
    assert (tmp_path / "out.jsonl").read_text() == printed


def test_evaluate(cli, data):
    assert "temporal(share=0.1, limit=5000, seed=0)" in cli("evaluate", data).stdout
    document = json.loads(cli("evaluate", data, "-r", "popular", "--core", 2, "--json").stdout)
    assert document["results"][0]["recommender"] == "popular(k=None)"
    assert document["results"][0]["metrics"]["recall@2"] == 1


def test_plugins(cli):
    assert "post_nodes" in cli("plugins").stdout
    (described,) = json.loads(cli("plugins", "item_knn", "--json").stdout)["plugins"]
    k = described["parameters"][0]
    assert (k["name"], k["default"], k["takes"]) == ("k", "15", "a whole number")
    assert "cooccurrence" in cli("plugins", "folkrank").stdout
    assert "components load" in cli("plugins", "--check").stdout


def test_demo_says_that_it_is_synthetic(cli):
    printed = cli("demo", "--posts", 400).stdout
    assert printed.lower().count("synthetic") >= 3
    assert "folkrank" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train absent.jsonl -r folkrnk -o new.tw", "did you mean 'folkrank'"),
        ("train absent.jsonl -o new.tw", "absent.jsonl: no such file"),
        ("train posts.jsonl -o no/new.tw", "there is no folder"),
        ("train posts.jsonl -o posts.jsonl", "it is also the input"),
        ("train posts.jsonl -r word_tags(fields=titel) -o new.tw", "did you mean 'title'"),
        ("suggest posts.jsonl", "not a model file"),
        ("suggest m.tw --time soon", "time must be"),
        ("suggest m.tw --queries posts.jsonl --user ann", "from the file alone"),
        ("evaluate posts.jsonl --split temporal(share=2)", "'share' must be < 1"),
        ("plugins folkrnk", "did you mean 'folkrank'"),
        ("evalute", "evaluate"),
    ],
)
def test_a_mistake_is_one_message_and_writes_nothing(cli, model, monkeypatch, arguments, message):
    monkeypatch.chdir(model.parent)
    result = cli(*arguments.split(), status=2)
    assert message in result.stderr
    assert result.stdout == ""
    assert sorted(path.name for path in model.parent.iterdir()) == ["m.tw", "posts.jsonl"]


def test_ctrl_c(cli, data, tmp_path, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(tw, "train", interrupt)
    assert cli("train", data, "-o", tmp_path / "m.tw", status=130).stderr == "interrupted\n"


def test_users_text_stays_text(cli, tmp_path):
    tw.train([post("u", "r", "[bold]x[/bold] \x1b[31mred :smile:")], "popular").save(tmp_path / "m")
    printed = cli("suggest", tmp_path / "m").stdout
    assert "\x1b" not in printed
    assert all(tag in printed for tag in ("[bold]x[/bold]", "\\x1b[31mred", ":smile:"))


def test_answers_are_written_in_the_format_of_their_files_name(cli, model, tmp_path):
    queries = write_jsonl(tmp_path / "q.jsonl", [{"user": "cy"}])
    cli("suggest", model, "--queries", queries, "-o", tmp_path / "answers.csv")
    with (tmp_path / "answers.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.DictReader(file)) == [
            {"user": "cy", "resource": "", "tags": '["c"]', "scores": "[0.5]"}
        ]
    refusal = cli("suggest", model, "--queries", queries, "-o", tmp_path / "a.xlsx", status=2)
    assert "must end in" in refusal.stderr


def test_a_vocabulary_with_or_without_posts(cli, data, tmp_path):
    (listed := tmp_path / "tags.csv").write_text("tag,aliases\nalpha,a\nbread,\n")
    options = "--vocabulary", listed, "--closed", "-o", tmp_path / "m.tw"

    def tags(*query):
        answer = json.loads(cli("suggest", tmp_path / "m.tw", *query, "--json").stdout)
        return [suggestion["tag"] for suggestion in answer["suggestions"]]

    cli("train", data, "-r", "popular", *options)
    assert (tags(), tags("--prefix", "b")) == (["alpha"], ["bread"])
    cli("train", *options)
    assert tags("--title", "Rye bread")[0] == "bread"
    assert "a --vocabulary, or both" in cli("train", "-o", tmp_path / "m.tw", status=2).stderr
    assert "go with --vocabulary" in cli("train", data, *options[2:], status=2).stderr


def test_a_table_of_no_answers_has_its_header(cli, model, tmp_path):
    (queries := tmp_path / "none.csv").write_text("user,title\n")
    cli("suggest", model, "--queries", queries, "-o", (answers := tmp_path / "answers.csv"))
    with answers.open(encoding="utf-8-sig") as file:
        assert list(csv.reader(file)) == [["user", "resource", "tags", "scores"]]


@pytest.mark.parametrize(("command", "option"), [("train", "-o"), ("evaluate", "--report")])
def test_an_output_never_replaces_the_database_that_a_url_names(cli, tmp_path, command, option):
    with closing(sqlite3.connect(path := tmp_path / "posts.db")) as database:
        database.execute("CREATE TABLE posts AS SELECT 'r' AS resource, 'a' AS tags")
    before = path.read_bytes()
    assert "also the input" in cli(command, f"sqlite:///{path}", option, path, status=2).stderr
    assert path.read_bytes() == before
