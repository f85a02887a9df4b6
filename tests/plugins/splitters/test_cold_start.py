import pytest

import tagweave as tw
from helpers import post
from tagweave_plugins.splitters.cold_start import ColdStart


def numbered(count, dated=True):
    return tw.read([post("ann", f"r{n}", "a", n + 1 if dated else None) for n in range(count)])


def test_windows_run_from_the_oldest_post_to_the_newest():
    folds = ColdStart(posts=3, windows=3, test=2).split(numbered(15))
    assert [(fold.train.time.tolist(), fold.test.time.tolist()) for fold in folds] == [
        ([1, 2, 3], [4, 5]),
        ([6, 7, 8], [9, 10]),
        ([11, 12, 13], [14, 15]),
    ]


def test_a_short_collection_gives_no_window_twice():
    folds = ColdStart(posts=3, test=50).split(numbered(5))
    assert [(len(fold.train), len(fold.test)) for fold in folds] == [(3, 2)]
    with pytest.raises(tw.DataError, match="too few posts"):
        tw.prepare(numbered(5), split=ColdStart(posts=5))


def test_undated_posts_are_ordered_by_the_seed():
    data = numbered(40, dated=False)
    firsts = [next(ColdStart(posts=5, seed=seed).split(data)).train for seed in (0, 0, 1)]
    assert firsts[0].resource.tolist() == firsts[1].resource.tolist() != firsts[2].resource.tolist()
