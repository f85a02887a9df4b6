"""A recommender fitted on one dataset, from queries to named suggestions."""

from __future__ import annotations

from itertools import pairwise, repeat
from typing import Any

import attrs
import numpy as np
from scipy import sparse

from tagweave.context import Context, score
from tagweave.contracts import Recommender, Scorer
from tagweave.data.folksonomy import Folksonomy
from tagweave.data.queries import Queries
from tagweave.data.sparse import Mask, Scores
from tagweave.errors import PluginError
from tagweave.model.ranking import Suggestion, top


@attrs.frozen(eq=False)
class Fitted:
    """A scorer and the context that it was fitted in. It is None where there was nothing to fit."""

    context: Context
    scorer: Scorer | None

    @classmethod
    def of(cls, recommender: Recommender, context: Context) -> Fitted:
        scorer = None
        if len(context.data) or not getattr(recommender, "needs_posts", True):
            scorer = context.fit(recommender)
            if not hasattr(scorer, "score"):
                names = type(recommender).__name__, type(scorer).__name__
                raise PluginError("{}.fit returned a {}, which has no score()".format(*names))
        if context.executor:  # Its workers are for this fit alone, and never see private posts.
            fitted, context = context.fitted, Context(context.data, context.seed)
            context.fitted.extend(fitted)
        return cls(context, scorer)

    @property
    def data(self) -> Folksonomy:
        return self.context.data

    def score(self, queries: Queries) -> Scores:
        if self.scorer is None:
            return sparse.csr_array(queries.shape)
        return score(self.scorer, queries)

    def rank(
        self, queries: Queries, scores: Scores, visible: Mask | None = None
    ) -> list[list[Suggestion]]:
        """Each query's best tags: by score, then by overall use, then by name."""
        best = top(
            scores,
            queries.filters.n,
            precedence=self.data.tag_precedence,
            allowed=_both(queries.allowed, visible),
            excluded=queries.chosen,
            min_score=queries.filters.min_score,
        )
        pairs = zip(self.data.labels[best.indices].tolist(), best.data.tolist(), strict=True)
        flat: list[Any] = list(map(tuple.__new__, repeat(Suggestion), pairs))
        return [flat[start:stop] for start, stop in pairwise(best.indptr.tolist())]

    def completions(self, queries: Queries, visible: Mask | None = None) -> list[list[Suggestion]]:
        """Each query's most used tags among those that pass its filters, all with the score 0."""
        ones = np.broadcast_to(np.float32(1), queries.shape)
        ranked = self.rank(queries, ones, visible)
        return [[Suggestion(tag, 0.0) for tag, _ in suggestions] for suggestions in ranked]

    def new_tags(self, queries: Queries) -> list[dict[str, float]]:
        """Each query's proposed new tags, with their scores. Most scorers propose none."""
        if propose := getattr(self.scorer, "new_tags", None):
            return list(propose(queries.with_own_text()))
        return [{} for _ in range(len(queries))]

    def is_new(self, tag: str) -> bool:
        """Whether a tag is neither one of the data's nor, in the scorer's view, a copy of one."""
        (code,) = self.data.tags.codes([self.data.vocabulary.key(tag)])
        return bool(code < 0 and getattr(self.scorer, "is_new", lambda _: True)(tag))


def _both(a: Mask | None, b: Mask | None) -> Mask | None:
    return b if a is None else a if b is None else a & b
