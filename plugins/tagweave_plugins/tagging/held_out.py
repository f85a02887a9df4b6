"""Testing a model on the newest tagged items, to learn how far its scores can be trusted."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

import tagweave as tw
from tagweave_plugins.tagging.promise import Calibration, Proposals

Ask: TypeAlias = Callable[[tw.Model, list[dict[str, Any]]], list[list[tw.Suggestion]]]
# For each held-out post, what was proposed when its tags were hidden, and those tags' identities.
Test: TypeAlias = list[tuple[list[tw.Suggestion], set[str]]]

# A fold is a tenth of the posts. Small collections have several, to test enough items.
_LARGEST_FOLD, _MOST_FOLDS, _ENOUGH_ITEMS = 2_000, 5, 300
# A given model is tested on the source's own items if this many of them are new to it.
_ENOUGH_UNSEEN = 50


def folds(posts: tw.Folksonomy, waiting: Sequence[Mapping[str, Any]] = ()) -> list[tw.Fold]:
    """The newest posts, in runs that are each to be tagged by a model of the older ones alone.

    `waiting` are the untagged items. If most of them are no newer than those posts, each of their
    users' own newest posts are taken instead, so that the busiest users do not stand for all.
    """
    size = min(math.ceil(len(posts) / 10), _LARGEST_FOLD)
    if len(posts) <= size:
        return []
    newest_first = _newest_first(posts)
    start = posts.time[newest_first[size - 1]]
    if sum(item["time"] >= start for item in waiting) < len(waiting) / 2:
        newest_first = _by_turns(posts, newest_first, [item["user"] for item in waiting])
    count = min(math.ceil(_ENOUGH_ITEMS / size), _MOST_FOLDS, len(posts) // (2 * size))
    return [
        tw.Fold(posts.subset(newest_first[end:]), posts.subset(newest_first[end - size : end]))
        for end in range(size, (count + 1) * size, size)
    ]


def train_calibrated(
    posts: tw.Folksonomy,
    recommender: tw.Recommender,
    ask: Ask,
    waiting: Sequence[Mapping[str, Any]],
) -> tuple[tw.Model, Calibration]:
    """A model of all the posts, and its calibration. The two are fitted side by side."""

    def work(fold: tw.Fold | None) -> Any:
        return _test_fold(fold, recommender, ask) if fold else tw.train(posts, recommender)

    model, *tests = tw.parallel(work, [None, *folds(posts, waiting)])
    return model, _calibration(tests)


def calibrate_given(model: tw.Model, posts: tw.Folksonomy, ask: Ask) -> tuple[Calibration, bool]:
    """A given model's calibration, and whether it was measured on some of the source's `posts`.

    Otherwise the model has seen nearly all of those, and is fitted again without its newest own.
    """
    known = model.posts
    learned = set(_names(known, known.one_person))
    seen = np.array([name in learned for name in _names(posts, known.one_person)], bool)
    unseen = posts.subset(~seen).with_vocabulary(model.vocabulary)
    if len(unseen) >= min(_ENOUGH_UNSEEN, len(known) // 2):
        newest = unseen.subset(_newest_first(unseen)[:_LARGEST_FOLD])
        return _calibration([_test(model, newest, ask)]), True
    tests = tw.parallel(lambda fold: _test_fold(fold, model.recommender, ask), folds(known))
    return _calibration(tests), bool(seen.any())


def _newest_first(posts: tw.Folksonomy) -> tw.Codes:
    """Posts without a time count as the oldest, in a random order."""
    return np.lexsort((np.random.default_rng(0).random(len(posts)), -posts.time))


def _by_turns(posts: tw.Folksonomy, order: tw.Codes, users: list[str]) -> tw.Codes:
    """The order in which users take turns, each as often as they are named. Others come last."""
    codes = posts.users.codes(users)
    shares = np.bincount(codes[codes >= 0], minlength=len(posts.users))
    user = posts.user[order]
    turn = pd.Series(user).groupby(user).cumcount().to_numpy() + 1
    return order[np.argsort(-shares[user] / turn, kind="stable")]


def _names(posts: tw.Folksonomy, without_users: bool) -> list[tuple[str, str]]:
    users = [""] * len(posts) if without_users else posts.users.names[posts.user].tolist()
    return list(zip(users, posts.resources.names[posts.resource].tolist(), strict=True))


def _test_fold(fold: tw.Fold, recommender: tw.Recommender, ask: Ask) -> Test:
    return _test(tw.train(fold.train, recommender), fold.test, ask)


def _test(model: tw.Model, posts: tw.Folksonomy, ask: Ask) -> Test:
    rows: list[Any] = posts.to_frame().to_dict("records")
    truths = [set(map(tw.tag_key, row.pop("tags"))) for row in rows]
    return list(zip(ask(model, rows), truths, strict=True))


def _calibration(tests: Iterable[Test]) -> Calibration:
    results = list(chain.from_iterable(tests))
    right = [tw.tag_key(tag) in truth for answer, truth in results for tag, _ in answer]
    return Calibration.of(Proposals.of([answer for answer, _ in results]), np.array(right, bool))
