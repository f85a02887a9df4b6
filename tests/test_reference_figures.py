"""F1@5 and nDCG@10 on real splits, against a direct float64 implementation of the formulas."""

import json

import pytest

REFERENCE = {
    "popular": {"bibsonomy": (0.047, 0.069), "lastfm": (0.083, 0.118)},
    "user_tags": {"bibsonomy": (0.197, 0.300), "lastfm": (0.192, 0.297)},
    "resource_tags": {"bibsonomy": (0.301, 0.444), "lastfm": (0.217, 0.318)},
    "user_knn": {"bibsonomy": (0.304, 0.446), "lastfm": (0.213, 0.319)},
    "item_knn": {"bibsonomy": (0.255, 0.391), "lastfm": (0.199, 0.326)},
    "folkrank": {"bibsonomy": (0.337, 0.519), "lastfm": (0.267, 0.415)},
    "folkrank2": {"bibsonomy": (0.348, 0.533), "lastfm": (0.269, 0.423)},
    "postrank": {"bibsonomy": (0.346, 0.532), "lastfm": (0.268, 0.425)},
    "pathrank": {"bibsonomy": (0.342, 0.529), "lastfm": (0.270, 0.419)},
    "hybrid(user_tags, resource_tags)": {"bibsonomy": (0.345, 0.531), "lastfm": (0.270, 0.419)},
    "hybrid(folkrank, item_knn, weights=[0.8, 0.2])": {
        "bibsonomy": (0.348, 0.541),
        "lastfm": (0.271, 0.425),
    },
}


@pytest.fixture
def figures(cli, shared):
    def evaluate(split, *specs):
        folder = shared / "benchmarks" / split
        options = [word for spec in specs for word in ("-r", spec)]
        test = folder / "test.jsonl.gz"
        run = cli("evaluate", folder / "train.jsonl.gz", "--test", test, "--json", *options)
        metrics = [result["metrics"] for result in json.loads(run.stdout)["results"]]
        return [(one["f1@5"], one["ndcg@10"]) for one in metrics]

    return evaluate


@pytest.mark.parametrize("split", ["bibsonomy", "lastfm"])
def test_the_published_recommenders(figures, split):
    for spec, measured in zip(REFERENCE, figures(split, *REFERENCE), strict=True):
        assert measured == pytest.approx(REFERENCE[spec][split], abs=0.003), spec


@pytest.mark.parametrize("split", ["travel", "lobsters", "one-user"])
def test_content_helps_on_new_resources(figures, split):
    without, *with_text = figures(split, "folkrank", "word_tags", "content_folkrank")
    assert all(f1 > without[0] + 0.05 for f1, _ in with_text)


def test_content_with_plain_words(figures):
    specs = "word_tags(analyzer=plain)", "content_folkrank(analyzer=plain)", "folkrank"
    measured = [f1 for f1, _ in figures("travel", *specs)]
    assert measured == pytest.approx([0.133, 0.284, 0.035], abs=0.01)


def test_girptm_gives_the_published_figure(figures):
    ((f1, _),) = figures("bibsonomy", "girptm")
    assert f1 == pytest.approx(0.350, abs=0.01)
