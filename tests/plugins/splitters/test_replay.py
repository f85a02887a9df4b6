import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tagweave as tw
from helpers import post, posts

DAY = 86_400


def folds(rows, spec):
    return list(tw.resolve("splitter", spec).split(tw.read(rows)))


def daily(days):
    return [post("u", f"r{n}", "a", None if d is None else d * DAY) for n, d in enumerate(days)]


def test_runs_of_equal_size():
    found = folds(daily(range(10)), "replay(share=0.6, folds=3)")
    assert [(len(train), list(test.time / DAY)) for train, test in found] == [
        (4, [4, 5]),
        (6, [6, 7]),
        (8, [8, 9]),
    ]


def test_periods_of_days_skip_those_without_posts():
    found = folds(daily([0, 1, 2, 8, 9, 40]), "replay(share=0.7, days=7)")
    assert [list(test.time / DAY) for _, test in found] == [[2, 8], [9], [40]]


def test_posts_without_a_time_are_never_tested():
    ((train, test),) = folds(daily([None, None, None, 5]), "replay(share=0.9)")
    assert (len(train), list(test.time / DAY)) == (3, [5])


@given(posts(), st.sampled_from(["folds=3", "folds=50", "days=0.00002"]), st.floats(0.1, 0.9))
def test_each_fold_trains_on_all_of_the_past_and_no_more(rows, interval, share):
    found = [fold for fold in folds(rows, f"replay(share={share}, {interval})") if len(fold.test)]
    sizes = [len(train) for train, _ in found] + [len(tw.read(rows))]
    assert list(np.diff(sizes)) == [len(test) for _, test in found]
    for train, test in found:
        assert train.time.max() <= test.time.min()
        assert (train.user_resources * test.user_resources).nnz == 0


def test_a_refit_learns_what_arrived_since():
    rows = [post("u", f"r{n}", "old" if n < 4 else "new", n) for n in range(8)]
    answers = tw.evaluate(rows, "popular", split="replay(share=0.5, folds=2)")[0].answers
    assert ["new" in tags for tags in answers["suggested"]] == [False, False, True, True]


def test_refusals():
    with pytest.raises(tw.DataError, match="no times"):
        folds(daily([None, None]), "replay")
    with pytest.raises(tw.SpecError, match="would refit 1,080 times"):
        folds(daily(range(1200)), "replay(share=0.9, days=1)")
