import attrs
import numpy as np
import pytest

from tagweave_plugins.learning.forest import Forest

FEATURES = np.random.default_rng(0).random((1000, 3), np.float32)
LABELS = (FEATURES[:, 0] > 0.3) & (FEATURES[:, 1] > 0.5)


def test_it_predicts_what_lightgbm_does(forest):
    import lightgbm  # After `forest` was grown, which sets up its threads.

    settings = {"objective": "binary", "max_depth": 8, "verbose": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(FEATURES, LABELS), 20)
    expected = booster.predict(FEATURES, raw_score=True)
    assert Forest.of(booster).predict(FEATURES) == pytest.approx(expected)


@pytest.fixture(scope="module")
def forest():
    return Forest.grow(FEATURES, LABELS, np.zeros(len(LABELS)), trees=30, seed=0)


def test_contributions_add_up_and_spare_an_idle_feature(forest):
    moved = forest.contributions(FEATURES)
    base = forest.value[forest.roots].sum()
    assert base + moved.sum(axis=1) == pytest.approx(forest.predict(FEATURES))
    assert abs(moved[:, 2]).mean() < abs(moved[:, 0]).mean() / 10


def test_a_forest_that_leads_outside_itself_is_refused(forest):
    with pytest.raises(ValueError, match="leads nowhere"):
        attrs.evolve(forest, left=forest.left + 1)
    with pytest.raises(ValueError, match="more features"):
        forest.predict(FEATURES[:, :1])
