"""Queries with known answers, held out of the training data the way real ones will come."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import tagweave as tw

_MOST_PER_FOLD = 1000
_NEWEST_SHARE = 0.05
# The shares of the posts that are asked again: with some tags chosen, and with less to go on.
_WITH_CHOSEN = 0.12
_WITHOUT = 0.02


def folds(data: tw.Folksonomy, count: int, random: np.random.Generator) -> Iterator[tw.Fold]:
    """Peel off, again and again, the newest posts overall and the newest of each user."""
    most = max(_MOST_PER_FOLD, len(data) // 500)
    size = min(max(round(_NEWEST_SHARE * len(data)), 1), most)
    for _ in range(count):
        if len(data) < 4 * size:
            return
        newest_first = np.lexsort((random.random(len(data)), -data.time))
        users, firsts = np.unique(data.user[newest_first], return_index=True)
        lasts = newest_first[firsts[tw.row_lengths(data.user_posts)[users] > 1]]
        held = np.append(newest_first[:size], random.permutation(lasts)[:most])
        fold = tw.Fold.holding_out(data, held)
        yield fold
        data = fold.train


def questions(test: tw.Folksonomy, random: np.random.Generator) -> pd.DataFrame:
    """Each post as a query with its `truth`, and some again as a person may ask halfway through."""
    posts = test.to_frame().rename(columns={"tags": "truth"})

    def some(share: float) -> pd.DataFrame:
        return posts[random.random(len(posts)) < share]

    begun = some(_WITH_CHOSEN)
    chosen = [random.permutation(tags)[: random.integers(len(tags)) + 1] for tags in begun["truth"]]
    variants = [
        posts,
        begun.assign(tags=pd.Series(chosen, begun.index, object)),
        some(_WITHOUT).drop(columns="user", errors="ignore"),
        some(_WITHOUT).drop(columns="resource"),
        some(_WITHOUT).filter(["user", "time", "truth"]),
    ]
    return pd.concat(variants, ignore_index=True)
