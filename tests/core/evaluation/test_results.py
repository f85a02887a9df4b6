import json

import attrs
import numpy as np
import pytest

import tagweave as tw
from helpers import POSTS, post

pytestmark = pytest.mark.usefixtures("fresh_registry")


def metric(measure, name="mine"):
    methods = {"measure": lambda self, outcomes: measure(outcomes)}
    tw.register(attrs.frozen(type("Mine", (tw.Mean,), methods)), name)


def test_a_metric_sees_tags_scores_truth_queries_and_training_posts():
    seen = []
    metric(lambda outcomes: seen.append(outcomes) or outcomes.found)
    result = tw.evaluate(POSTS, "user_tags", test=[post("ann", "r3", "B new", title="owl")])[0]
    assert result["mine@3"] == 1
    (outcomes,) = seen
    assert outcomes.suggested.tolist() == [["a", "b", ""]]
    assert outcomes.scores[0] == pytest.approx([2 / 3, 1 / 3, 0])
    assert outcomes.truth == ({"b", "new"},)
    assert outcomes.lookup(outcomes.train.tag_use, -1).tolist() == [[3, 2, -1]]
    assert (outcomes.queries.column("title"), outcomes.queries.chosen.nnz) == (["owl"], 0)


def test_each_fold_is_measured_against_its_own_training_posts():
    metric(lambda outcomes: np.full(len(outcomes.truth), len(outcomes.train)))
    result = tw.evaluate(POSTS, "popular", split="replay(share=0.5, folds=3)")[0]
    assert result.components("mine").ravel().tolist() == [3, 4, 5]


def test_any_cut_off(synthetic, caplog):
    asked = tw.evaluate(synthetic, "popular", metrics=["recall@20"])
    assert asked.to_frame()["recall@20"].item() > asked[0]["recall@10"]
    assert "recall@20" in repr(asked)
    assert not caplog.messages
    later = tw.evaluate(synthetic, "popular")[0]
    assert (later["recall@20"], later["f1@15"]) == (asked[0]["recall@20"], asked[0]["f1@15"])
    assert len(caplog.messages) == 1


@pytest.mark.parametrize("name", ["f1@0", "f1@", "f1@1001", "f1@five"])
def test_a_cut_off_out_of_range(name):
    with pytest.raises(tw.SpecError, match="from 1 to 1,000"):
        tw.metric_at(name)


def leave(outcomes):
    raise SystemExit


@pytest.mark.parametrize(
    "measure",
    [
        lambda outcomes: 1 / 0,
        lambda outcomes: None,
        lambda outcomes: np.ones(2 * len(outcomes.truth)),
        lambda outcomes: outcomes.hits.fill(True),
        leave,
    ],
)
def test_a_faulty_metric_fails_alone(measure, small, caplog):
    expected = tw.evaluate(small, "user_tags").to_dict()["results"][0]["metrics"]
    metric(measure, "a_faulty_one")
    results = tw.evaluate(small, "user_tags")
    assert "<table" in results._repr_html_()
    assert not caplog.messages
    assert results.to_dict()["results"][0]["metrics"] == expected
    assert "f1@5" in results.to_frame()
    assert "a_faulty_one is left out" in caplog.text
    with pytest.raises(tw.PluginError, match="a_faulty_one@5 failed"):
        results[0]["a_faulty_one@5"]


def test_a_figure_that_is_no_number_is_null_in_json(small):
    metric(lambda outcomes: np.full(len(outcomes.truth), np.inf))
    text = json.dumps(tw.evaluate(small, "popular", metrics=["mine@5"]).to_dict(), allow_nan=False)
    assert '"mine@5": null' in text
