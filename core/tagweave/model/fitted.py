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
from tagweave.model.ranking import Filters, Suggestion, top


@attrs.frozen(eq=False)
class Fitted:
    """A scorer and the context it was fitted in. No recommender is asked to fit on no posts."""

    context: Context
    scorer: Scorer | None

    @classmethod
    def of(cls, recommender: Recommender, context: Context) -> Fitted:
        if len(context.data) == 0:
            return cls(context, None)
        if not hasattr(scorer := context.fit(recommender), "score"):
            names = type(recommender).__name__, type(scorer).__name__
            raise PluginError("{}.fit returned a {}, which has no score()".format(*names))
        return cls(context, scorer)

    @property
    def data(self) -> Folksonomy:
        return self.context.data

    def score(self, queries: Queries) -> Scores:
        if self.scorer is None:
            return sparse.csr_array(queries.shape)
        return score(self.scorer, queries)

    def rank(
        self, queries: Queries, scores: Scores, filters: Filters, visible: Mask | None = None
    ) -> list[list[Suggestion]]:
        """Each query's best tags: by score, then by overall use, then by name."""
        best = top(
            scores,
            filters.n,
            precedence=self.data.tag_precedence,
            allowed=self._allowed(filters, visible),
            excluded=queries.chosen,
            min_score=filters.min_score,
        )
        pairs = zip(self.data.labels[best.indices].tolist(), best.data.tolist(), strict=True)
        flat: list[Any] = list(map(tuple.__new__, repeat(Suggestion), pairs))
        return [flat[start:stop] for start, stop in pairwise(best.indptr.tolist())]

    def _allowed(self, filters: Filters, visible: Mask | None) -> Mask | None:
        allowed = visible
        for keys, wanted in (filters.allow, True), (filters.deny, False):
            if keys is not None:
                codes = self.data.tags.codes(keys)
                mask = np.full(len(self.data.tags), not wanted)
                mask[codes[codes >= 0]] = wanted
                allowed = mask if allowed is None else allowed & mask
        return allowed
