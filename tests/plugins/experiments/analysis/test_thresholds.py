import pytest

import tagweave as tw
from helpers import POSTS, post, write_jsonl
from tagweave_plugins.experiments.analysis.thresholds import thresholds


def table(scale):
    folds = tw.prepare(POSTS, test=[post("ann", f"x{n}", "a", n + 1) for n in range(4)])[1]
    rankings = [[("a", 0.8), ("b", 0.3)], [("b", 0.5)], [("a", 0.25)], []]
    scaled = [[(tag, scale * score) for tag, score in ranking] for ranking in rankings]
    return thresholds(tw.Result.of(folds, scaled, label="")).set_index("threshold")


def test_by_hand():
    found = table(1)
    assert found.loc[[0, 0.3, 0.5, 0.8], "precision"].tolist() == [2 / 4, 1 / 3, 1 / 2, 1]
    assert found.loc[[0, 0.3, 0.5, 0.8], "share_tagged"].tolist() == [0.75, 0.5, 0.5, 0.25]
    assert 0.9 not in found.index


@pytest.mark.parametrize("scale", [1e-4, 50])
def test_scores_that_are_no_probabilities_get_thresholds_on_their_own_scale(scale):
    assert set(table(scale)["share_tagged"]) == {0.75, 0.5, 0.25}


def test_evaluate_prints_the_table_of_the_best(cli, tmp_path):
    data = write_jsonl(tmp_path / "posts.jsonl", POSTS)
    printed = cli("evaluate", data, "-r", "user_tags", "-r", "resource_tags", "-m", "recall@20")
    assert all(words in printed.stdout for words in ("recall@20", "resource_tags, when", "100.0%"))
