import numpy as np
import pytest
from scipy import special

from tagweave_plugins.learning.regression import expit
from tagweave_plugins.learning.slopes import Slopes


@pytest.fixture(scope="module")
def planted():
    random = np.random.default_rng(0)
    features = (random.random((20_000, 3)) * [1, 500, 0]).astype(np.float32)
    odds, offsets = np.log1p(np.sqrt(features)) @ [3, -0.5, 0], random.normal(size=len(features))
    labels = random.random(len(odds)) < expit(odds + offsets)
    return Slopes.fit(features, labels, offsets), features, odds


def test_planted_slopes_are_found(planted):
    slopes, features, odds = planted
    assert np.abs(slopes.predict(features) - odds).mean() < 0.05


def test_a_feature_beyond_what_was_seen_moves_the_odds_no_further(planted):
    slopes, *_ = planted
    edge, beyond = slopes.predict(np.array([[1, 0, 0], [1e9, -5, 1e9]], np.float32))
    assert beyond == pytest.approx(edge, abs=1e-3)


def test_expit_is_scipys_even_at_the_extremes():
    odds = np.array([-1e4, -700, -30, 0, 1, 30, 1e4])
    np.testing.assert_allclose(expit(odds), special.expit(odds), rtol=1e-12)
