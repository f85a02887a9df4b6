from collections import Counter
from math import log1p

import numpy as np
import pytest

import tagweave as tw
from helpers import post, scores
from tagweave_plugins.recommenders.topics.gibbs import _sample

BREAD, CODE = ["rye", "wheat", "yeast", "oven"], ["rust", "java", "lisp", "perl"]
# Each resource has three of its subject's four tags, from each of four users.
PLANTED = [
    post(f"u{user}", f"{subject[0]}{n}", " ".join(subject[:n] + subject[n + 1 :]), 1)
    for subject in (BREAD, CODE)
    for n in range(4)
    for user in range(4)
]


def test_the_sampler_visits_states_as_often_as_the_posterior_says():
    # One document with two different tags, and two topics. With both priors at 0.01, the odds of
    # one shared topic against two are (1.01 · 0.01 / 1.02) to (0.01 · 0.01 / 0.02).
    starts, tag, topic = np.array([0, 2]), np.array([0, 1], np.int32), np.array([0, 0])
    tag_topics, sizes = np.array([[1, 0], [1, 0]], np.float32), np.array([2.02, 0.02])
    shared = Counter()
    for draws in np.random.default_rng(0).random((20_000, 2)):
        _sample(starts, tag, topic, tag_topics, sizes, draws)
        shared[topic[0] == topic[1]] += 1
    assert shared[True] / shared[False] == pytest.approx(1.01 * 0.01 / 1.02 / 0.005, rel=0.05)


def test_lda_finds_the_tag_that_a_resource_lacks():
    found = scores(PLANTED, "lda(topics=2)", resource="rye0")
    assert found == pytest.approx(dict.fromkeys(BREAD, 0.5 / 4))


def test_lda_with_one_topic_is_popularity(small):
    found = scores(small, "lda(topics=1, balance=0.25)", user="cy")
    assert found == pytest.approx({"a": 3 / 32, "b": 2 / 32, "c": 3 / 32})


def test_three_layers_recalls_the_users_tags_for_the_same_topic():
    data = [*PLANTED, post("ann", "rye0", "loaf", 1), post("ann", "rust0", "crate", 1)]
    found = scores(data, "three_layers(topics=2, balance=1)", user="ann", resource="rye1")
    assert found["loaf"] > 0.99


def test_three_layers_with_one_topic_and_forgetting(small):
    # At time 5, ann last used a, which she used twice, 3 seconds ago, and b 4 seconds ago.
    a, b = 2 * log1p(4**-0.5), log1p(5**-0.5)
    expected = {"a": a / (a + b) / 2, "b": b / (a + b) / 2, "c": 1 / 2}
    query = {"user": "ann", "resource": "r3", "time": 5}
    assert scores(small, "three_layers(topics=1, decay=0.5)", **query) == pytest.approx(expected)
    expected = {"a": 1 / 3, "b": 1 / 6, "c": 1 / 2}
    assert scores(small, "three_layers(topics=1)", **query) == pytest.approx(expected)


def test_a_model_with_topics_is_loaded_without_fitting(small, tmp_path, caplog):
    model = tw.train(small, "hybrid(lda(topics=3), three_layers(topics=3))")
    model.save(tmp_path / "m.tw")
    query = {"user": "ann", "resource": "r3"}
    assert tw.load(tmp_path / "m.tw").suggest(**query) == model.suggest(**query)
    assert not caplog.text
