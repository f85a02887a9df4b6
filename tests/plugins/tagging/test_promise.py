import numpy as np
import pytest

import tagweave as tw
from helpers import post
from tagweave_plugins.tagging import held_out
from tagweave_plugins.tagging.promise import Calibration, Proposals


def drawn(random, items, chance=lambda score: score, low=0.05, high=0.99):
    """One proposal for each item, and whether it is right."""
    scores = random.uniform(low, high, items)
    return Proposals(scores, np.ones(items, bool)), random.random(items) < chance(scores)


@pytest.mark.parametrize("held", [30, 300, 3000])
@pytest.mark.parametrize(
    "chance",
    [lambda s: s, lambda s: s**3, np.sqrt, lambda s: s.clip(max=0.75)],
    ids=["true", "bold", "shy", "levelling"],
)
def test_the_promise_is_kept_nine_times_in_ten_however_the_scores_err(held, chance):
    random, broken = np.random.default_rng(0), 0
    for _ in range(40):
        proposals, _ = drawn(random, 1000)
        chosen = Calibration.of(*drawn(random, held, chance)).choose(proposals, 0.8).chosen
        broken += chosen.any() and chance(proposals.score[chosen]).mean() < 0.78
    assert broken <= 4


def test_more_held_out_items_narrow_the_margin():
    random = np.random.default_rng(0)
    proposals, _ = drawn(random, 1000)

    def share(held):
        fits = (Calibration.of(*drawn(random, held)) for _ in range(20))
        return np.mean([fit.choose(proposals, 0.8).chosen.mean() for fit in fits])

    # With no margin at all, the scores from 0.61 up would do, which are 40% of them.
    assert share(30) < share(300) < share(3000) < 0.4
    assert share(3000) > 0.3


def test_items_that_are_harder_than_the_held_out_ones_do_not_ride_on_those():
    random = np.random.default_rng(0)
    calibration = Calibration.of(*drawn(random, 3000))
    assert calibration.choose(drawn(random, 500)[0], 0.8).threshold < 0.7
    assert not calibration.choose(drawn(random, 500, high=0.75)[0], 0.8).chosen.any()


def test_only_an_items_best_tag_may_be_less_likely_than_the_promise():
    calibration = Calibration.of(*drawn(np.random.default_rng(0), 3000))
    scores = [[0.98, 0.95, 0.7], [0.97], [0.7]]
    proposals = Proposals.of([[tw.Suggestion("t", score) for score in each] for each in scores])
    assert calibration.choose(proposals, 0.8).chosen.tolist() == [True, True, False, True, True]


@pytest.mark.parametrize("scale", [1e-4, 50])
def test_scores_need_not_be_probabilities(scale):
    random = np.random.default_rng(0)
    (scores, best), right = drawn(random, 3000, np.sqrt)
    chosen = Calibration.of(Proposals(scores * scale, best), right)
    chosen = chosen.choose(Proposals(scores * scale, best), 0.8).chosen
    assert chosen.mean() > 0.4
    assert right[chosen].mean() >= 0.8


def test_the_highest_scores_are_trusted_though_few_were_tested():
    random = np.random.default_rng(0)
    calibration = Calibration.of(*drawn(random, 60, np.ones_like, high=0.5))
    assert calibration.choose(drawn(random, 10, low=0.5)[0], 0.8).chosen.all()


@pytest.mark.parametrize("items", [0, 1, 5])
def test_a_few_right_answers_promise_nothing(items):
    random = np.random.default_rng(0)
    calibration = Calibration.of(*drawn(random, items, np.ones_like))
    assert calibration.choose(drawn(random, 50)[0], 0.8).threshold is None


@pytest.mark.parametrize(("size", "tested"), [(1, 0), (2, 1), (100, 50), (1500, 300)])
def test_each_held_out_post_is_newer_than_all_that_its_model_learns_from(make_rows, size, tested):
    folds = held_out.folds(tw.read(make_rows(size, 0)))
    assert len({time for fold in folds for time in fold.test.time}) == tested
    assert all(fold.train.time.max() < fold.test.time.min() for fold in folds)


@pytest.mark.parametrize(("time", "users"), [(1000, {"busy"}), (5, {"ann", "bob"})])
def test_older_untagged_items_are_judged_by_their_own_users_newest_posts(time, users):
    names = ["ann", "bob"] * 20 + ["busy"] * 60
    posts = tw.read([post(name, f"r{n}", "a", n + 1) for n, name in enumerate(names)])
    test = held_out.folds(posts, [{"user": user, "time": time} for user in ("ann", "bob")])[0].test
    assert set(test.to_frame()["user"]) == users
    assert test.time.min() > 30
