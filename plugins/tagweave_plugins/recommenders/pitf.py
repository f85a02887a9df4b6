"""Pairwise interaction tensor factorization (Rendle and Schmidt-Thieme 2010)."""

import attrs
import numpy as np
from attrs.validators import ge, gt, le

import tagweave as tw
from tagweave_plugins.shared.compiled import Rows, arrays, kernel


@attrs.frozen(eq=False)
class PitfModel:
    users: tw.Floats
    resources: tw.Floats
    tags_by_user: tw.Floats
    tags_by_resource: tw.Floats

    def score(self, queries: tw.Queries) -> tw.Scores:
        fit = (queries.users @ self.users) @ self.tags_by_user.T
        fit += (queries.resources @ self.resources) @ self.tags_by_resource.T
        # A softmax keeps the order, and makes the scores positive.
        known = (queries.user >= 0) | (queries.resource >= 0)
        odds = np.exp(fit - fit.max(axis=1, keepdims=True))
        return odds * (known / odds.sum(axis=1)).astype(odds.dtype)[:, None]


@attrs.frozen(kw_only=True)
class Pitf:
    """User–tag and resource–tag factors, learned by Bayesian personalised ranking.

    Args:
        factors: How many numbers describe each user, resource and tag.
        epochs: How many times each tag assignment is compared with a tag that its post lacks.
        learning_rate: The size of each step of gradient descent.
        regularization: How strongly each step pulls the factors towards zero.
        by_use: The share of those other tags that is drawn by use. The rest are drawn evenly, as
            in the paper, which makes easier pairs.
    """

    factors: int = attrs.field(default=64, validator=[ge(1), le(2048)])
    epochs: int = attrs.field(default=300, validator=ge(1))
    learning_rate: float = attrs.field(default=0.1, validator=[gt(0), le(0.5)])
    regularization: float = attrs.field(default=0.002, validator=[ge(0), le(1)])
    by_use: float = attrs.field(default=0.5, validator=[ge(0), le(1)])

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> PitfModel:
        random = context.random("pitf")
        sizes = len(data.users), len(data.resources), len(data.tags), len(data.tags)
        factors = tuple(0.01 * random.standard_normal((n, self.factors), np.float32) for n in sizes)
        post, used = tw.row_of_entries(data.post_tags), np.flatnonzero(data.tag_use)
        posts = data.user, data.resource, arrays(data.post_tags)
        with tw.progress("Factorizing", self.epochs) as advance:
            for _ in range(self.epochs):
                order = random.permutation(len(post))
                negatives = np.where(
                    random.random(len(post)) < self.by_use,
                    random.choice(data.post_tags.indices, len(post)),
                    random.choice(used, len(post)),
                )
                pairs = post[order], data.post_tags.indices[order], negatives
                _epoch(factors, posts, pairs, self.learning_rate, self.regularization)
                advance(1)
        return PitfModel(*factors)


@kernel
def _epoch(
    factors: tuple[tw.Floats, ...],
    posts: tuple[tw.Codes, tw.Codes, Rows],
    pairs: tuple[tw.Codes, tw.Codes, tw.Codes],
    rate: float,
    regularization: float,
) -> None:
    """One pass of the paper's figure 5."""
    users, resources, tags_by_user, tags_by_resource = factors
    user, resource, (pointers, tags, _) = posts
    keep = np.float32(1 - rate * regularization)
    for post, good, bad in zip(*pairs):  # noqa: B905
        if bad in tags[pointers[post] : pointers[post + 1]]:
            continue
        sides = (
            (users[user[post]], tags_by_user[good], tags_by_user[bad]),
            (resources[resource[post]], tags_by_resource[good], tags_by_resource[bad]),
        )
        margin = np.float32(0)
        for own, plus, minus in sides:
            for f in range(len(own)):
                margin += own[f] * (plus[f] - minus[f])
        step = np.float32(rate / (1 + np.exp(margin)))
        for own, plus, minus in sides:
            for f in range(len(own)):
                x, a, b = own[f], plus[f], minus[f]
                own[f] = keep * x + step * (a - b)
                plus[f] = keep * a + step * x
                minus[f] = keep * b - step * x
