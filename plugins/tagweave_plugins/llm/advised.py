"""A fitted recommender, with a language model's answers blended into its probabilities."""

from __future__ import annotations

from functools import cached_property
from typing import Any, ClassVar, Protocol, TypeVar

import attrs
import numpy as np
from scipy import sparse

import tagweave as tw
from tagweave_plugins.llm.adviser import Adviser, Asked
from tagweave_plugins.llm.blend import MOST_HELD_OUT, Blend, Case, Chances, judge
from tagweave_plugins.llm.endpoint import Endpoint
from tagweave_plugins.llm.matching import Matcher, by_code, by_name
from tagweave_plugins.reasons import LANGUAGE_MODEL

M = TypeVar("M", bound=tw.Scorer, covariant=True)


class _Fits(Protocol[M]):
    def fit(self, data: tw.Folksonomy, context: tw.Context) -> M: ...


@attrs.frozen(eq=False)
class AdvisedModel:
    """A query for which the `adviser` has no answer keeps the scores of the `base`."""

    probabilities: ClassVar[bool] = True

    base: tw.Scorer
    adviser: Asked | Adviser
    blend: Blend
    data: tw.Folksonomy

    def score(self, queries: tw.Queries) -> tw.Matrix:
        scores = sparse.csr_array(tw.score(self.base, queries))
        answers = self.adviser.answers(queries, scores)
        rows = by_name(scores, self.data)
        for row, answer in enumerate(answers):
            if answer is not None:
                opinion = self._matcher.opinion(answer)
                existing = {tag: vote for tag, vote in opinion.items() if not vote.is_new}
                rows[row] = self.blend.chances(rows[row], existing)
        return by_code(rows, self.data)

    def explain(self, queries: tw.Queries) -> dict[str, tw.Scores]:
        """What the language model adds is a part of its own, and what it takes shrinks all."""
        before, after = tw.dense(tw.score(self.base, queries)), tw.dense(self.score(queries))
        kept = np.divide(after, before, out=np.ones_like(after), where=before > after)
        explain = getattr(self.base, "explain", lambda _: {"recommender": before})
        parts = {name: tw.dense(part) * kept for name, part in explain(queries).items()}
        return parts | {LANGUAGE_MODEL: np.maximum(after - before, 0)}

    def new_tags(self, queries: tw.Queries) -> list[Chances]:
        """It asks nothing, since these queries have been scored by now."""
        coined = _coined_by(self.base, queries)
        for row, answer in enumerate(self.adviser.recall(queries)):
            if answer is not None:
                opinion = self._matcher.opinion(answer, coined[row])
                new = {tag: vote for tag, vote in opinion.items() if vote.is_new}
                coined[row] = self.blend.chances(coined[row], new)
        return coined

    def is_new(self, tag: str) -> bool:
        return self._matcher.is_new(tag)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.data)


def fit_advised(base: _Fits[M], model: str, context: tw.Context) -> M | AdvisedModel:
    """The model of `base`, advised by a language model if that helps on the newest posts."""
    if not tw.may_download():
        tw.notice(f"Opening a model file asks nobody, so {model} is left out; train again for it.")
        return context.fit(base)
    Endpoint.of(model)  # A missing address is told before the long work.
    verdict = judge(model, _cases(base, model, context))
    tw.notice(verdict.sentence)
    if verdict.blend is None:
        return context.fit(base)
    adviser = Adviser.of(model, context.data, base)
    return AdvisedModel(context.fit(base), adviser, verdict.blend, context.data)


def held_out(context: tw.Context) -> tw.Fold:
    """Holds out the newest posts that may be sent, and at most a third of all."""
    data = context.data
    order = tw.newest_first(data, context.random("llm"))
    has_text = data.content.has(["title", "description"]) | data.has_urls
    count = min(len(data) // 3, MOST_HELD_OUT)
    return tw.Fold.holding_out(data, order[(has_text & ~data.private)[order]][:count])


def queries_of(fold: tw.Fold) -> tw.Queries:
    return tw.Queries.of(fold.test.to_frame().drop(columns="tags"), fold.train)


def _cases(base: tw.Recommender, model: str, context: tw.Context) -> list[Case]:
    """The held-out posts, as answered with a model of the others."""
    train, test = fold = held_out(context)
    if not len(test):
        return []
    scorer, queries = context.on(train).fit(base), queries_of(fold)
    scores = sparse.csr_array(tw.score(scorer, queries))
    answers = Adviser.of(model, train, base).answers(queries, scores)
    truths = [set(map(tw.tag_key, tags)) for tags in test.to_frame()["tags"]]
    matcher, coined = Matcher(train), _coined_by(scorer, queries)
    return [
        Case(chances | new, matcher.opinion(answer, new), truth)
        for chances, new, answer, truth in zip(
            by_name(scores, train), coined, answers, truths, strict=True
        )
        if answer is not None
    ]


def _coined_by(scorer: Any, queries: tw.Queries) -> list[Chances]:
    if hasattr(scorer, "new_tags") and not queries.data.vocabulary.closed:
        return list(scorer.new_tags(queries))
    return [{} for _ in range(len(queries))]
