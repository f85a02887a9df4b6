import json

import pytest

import tagweave as tw
from helpers import POSTS, post, write_jsonl
from tagweave_plugins.experiments.exchange import Rankings
from tagweave_plugins.synthetic import generate

ROWS = generate(200, seed=1).to_dict("records")


def outside_program(folder, output):
    """Answers every exported fold as `user_tags` would, knowing nothing but the files."""
    lines = []
    for path in folder.rglob("queries.jsonl"):
        model = tw.train(path.with_name("train.jsonl"), "user_tags")
        for query in map(json.loads, path.read_text().splitlines()):
            assert "tags" not in query
            found = dict(model.suggest(user=query["user"], n=10))
            lines.append({"id": query["id"], "tags": list(found), "scores": list(found.values())})
    return write_jsonl(output, lines[::-1])


def test_evaluate_judges_imported_rankings_like_its_own(cli, tmp_path):
    options = write_jsonl(tmp_path / "posts.jsonl", ROWS), "--split", "k_fold(folds=2)"
    cli("evaluate", *options, "--export", tmp_path / "folds")
    assert (
        "empty folder" in cli("evaluate", *options, "--export", tmp_path / "folds", status=2).stderr
    )
    more = (
        "-r",
        "user_tags",
        "--rankings",
        outside_program(tmp_path / "folds", tmp_path / "o.jsonl"),
    )
    own, imported = json.loads(cli("evaluate", *options, *more, "--json").stdout)["results"]
    assert (own["metrics"], own["thresholds"]) == (imported["metrics"], imported["thresholds"])
    assert imported["fit_seconds"] is None
    other_split = cli("evaluate", *options[:2], "k_fold(folds=2, seed=1)", *more, status=2)
    assert "no answer to the query" in other_split.stderr


@pytest.mark.slow
def test_an_experiment_tests_imported_rankings_under_every_seed(experiment, cli, tmp_path):
    text = """
        datasets."../d" = "posts.jsonl"
        split = "leave_post_out"
        seeds = [0, 1]
        recommenders = { own = "user_tags", outside.rankings = "outside.jsonl" }
    """
    write_jsonl(tmp_path / "posts.jsonl", ROWS)
    (tmp_path / "e.toml").write_text(text)
    cli("run", "e.toml", "--export", "folds")
    assert (tmp_path / "folds/1-d/seed-1/fold-0/test.jsonl").exists()
    outside_program(tmp_path / "folds", tmp_path / "outside.jsonl")
    pairs = experiment(text, ROWS).tables()["pairs"]
    assert set(pairs["difference"]) == {0}
    assert set(pairs["p"]) == {1}


def test_private_posts_are_exported_for_their_owner_alone(cli, tmp_path):
    data = write_jsonl(
        tmp_path / "posts.jsonl", [*POSTS, post("cy", "diary", "x", 9, private=True)]
    )
    cli("evaluate", data, "--export", tmp_path / "folds")
    assert [file.stat().st_mode & 0o077 for file in tmp_path.glob("folds/*/*")] == [0, 0, 0]


def test_rankings_by_user_and_resource_count_each_tag_once(tmp_path):
    line = {"user": "ann", "resource": "r9", "tags": ["a", "A", "unseen"]}
    (tmp_path / "r.jsonl").write_bytes(f"{json.dumps(line)}\r\n\r\n".encode("utf-8-sig"))
    folds = tw.prepare(POSTS, test=[post("ann", "r9", "a b unseen")])[1]
    rankings = Rankings.read([tmp_path / "r.jsonl"])
    assert rankings.result(folds, "outside", 10)["recall@2"] == 2 / 3
    assert "calibration_error@5" not in rankings.result(folds, "outside", 10).metrics
    with pytest.raises(tw.DataError, match="no answer"):
        rankings.result(folds * 2, "outside", 10)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("id,tags", "expected a JSON object"),
        ('{"id": "y", "tags": "a b"}', "list of texts"),
        ('{"id": "y", "tags": ["a"], "scores": [NaN]}', "a number for each tag"),
        ('{"id": "y", "tags": ["a", "b"], "scores": [0.1, 0.9]}', "best first"),
        ('{"tags": []}', "give the query's id"),
        ('{"id": "x", "tags": []}', "answered twice"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    (tmp_path / "r.jsonl").write_text('{"id": "x", "tags": []}\n' + line)
    with pytest.raises(tw.DataError, match=f"line 2: .*{message}"):
        Rankings.read([tmp_path / "r.jsonl"])
