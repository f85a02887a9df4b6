"""Training and test posts, and the protocol that divides them where the user names none."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tagweave.data.folksonomy import Folksonomy
from tagweave.data.queries import Queries
from tagweave.data.sparse import Codes, row_lengths


class Fold(NamedTuple):
    train: Folksonomy
    test: Folksonomy

    @classmethod
    def holding_out(cls, data: Folksonomy, posts: Codes) -> "Fold":
        held = np.zeros(len(data), bool)
        held[posts] = True
        return cls(data.subset(~held), data.subset(held))


def identified(test: Folksonomy, train: Folksonomy) -> Queries:
    """The users and resources of the test posts, in the codes of the training posts."""
    names = {"user": test.users.names[test.user], "resource": test.resources.names[test.resource]}
    return Queries.of(pd.DataFrame(names), train)


def newest_first(data: Folksonomy, seed: int | np.random.Generator) -> Codes:
    """The posts from newest to oldest, with ties shuffled. Those without a time come last."""
    return np.lexsort((np.random.default_rng(seed).random(len(data)), -data.time))


def default_split(data: Folksonomy) -> str:
    """By time if most posts have one. Else by user, unless that would test next to nothing."""
    if np.isnan(data.time).mean() < 0.5:
        return "temporal(limit=5000)"
    users = np.count_nonzero(row_lengths(data.user_posts) > 1)
    return "shuffled(limit=5000)" if users < min(20, len(data) // 10) else "leave_post_out"
