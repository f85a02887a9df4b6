"""Queries with known answers, held out of the training data the way that real ones will come."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import tagweave as tw
from tagweave_plugins.splitters.holdout import first_of_each_user

# The shares of the held-out posts that are asked again in another form.
_WITH_CHOSEN_TAGS = 0.12
_WITH_ONLY_A_TITLE = 0.08
_WITH_A_FIELD_MISSING = 0.02
# A query's scores may cover every tag, so the more tags there are, the smaller a batch is.
_LARGEST_BATCH, _SCORES_PER_BATCH = 512, 2_000_000


def assign_folds(
    data: tw.Folksonomy, count: int, random: np.random.Generator, share: float, most: int
) -> tw.Codes:
    """The number of the fold that holds out each post. It is the highest for those that none does.

    A fold holds out the newest `share` of the posts and the newest post of each user, up to `most`
    of each kind. The next fold does the same with the posts that are left.
    """
    size = min(max(round(share * len(data)), 1), most)
    numbers, left = np.zeros(len(data), np.int8), tw.newest_first(data, random)
    for _ in range(count):
        if len(left) < 3 * size:
            break
        of_users = random.permutation(first_of_each_user(data, left))[:most]
        left = left[size:][~np.isin(left[size:], of_users)]
        numbers[left] += 1
    return numbers


def fold(data: tw.Folksonomy, numbers: tw.Codes, number: int) -> tw.Fold:
    """One of the folds of `assign_folds`."""
    return tw.Fold(data.subset(numbers > number), data.subset(numbers == number))


def questions(test: tw.Folksonomy) -> pd.DataFrame:
    """Each post as a query, with its tags in the column `truth`."""
    return test.to_frame().rename(columns={"tags": "truth"})


def with_variants(posts: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """The questions, and some of them again as a person may ask halfway through a post."""

    def some(share: float) -> pd.DataFrame:
        return posts[random.random(len(posts)) < share]

    begun = some(_WITH_CHOSEN_TAGS)
    chosen = [random.permutation(tags)[: random.integers(len(tags)) + 1] for tags in begun["truth"]]
    variants = [
        posts,
        begun.assign(tags=pd.Series(chosen, begun.index, object)),
        some(_WITH_A_FIELD_MISSING).drop(columns="user", errors="ignore"),
        some(_WITH_A_FIELD_MISSING).drop(columns="resource"),
        some(_WITH_A_FIELD_MISSING).filter(["user", "time", "truth"]),
    ]
    if "title" in posts and "description" in posts:
        variants.append(some(_WITH_ONLY_A_TITLE).filter(["title", "time", "truth"]))
    return pd.concat(variants, ignore_index=True)


def batches(rows: pd.DataFrame, data: tw.Folksonomy) -> Iterator[tuple[tw.Queries, tw.Matrix]]:
    """The questions in the codes of `data`, each batch with its true tags (queries × tags)."""
    size = min(_SCORES_PER_BATCH // (len(data.tags) + 1) + 16, _LARGEST_BATCH)
    for start in range(0, len(rows), size):
        batch = rows[start : start + size]
        truth = tw.Queries.of([{"tags": tags} for tags in batch["truth"]], data).chosen
        yield tw.Queries.of(batch.drop(columns="truth"), data), truth
