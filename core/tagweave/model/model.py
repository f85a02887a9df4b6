"""A trained model: what an application holds."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Sized
from functools import partial
from typing import Any, NamedTuple

import attrs
import numpy as np
import pandas as pd

from tagweave.context import Context
from tagweave.contracts import Recommender
from tagweave.data import values
from tagweave.data.content import DEFAULT_FIELDS
from tagweave.data.folksonomy import Folksonomy
from tagweave.data.queries import Queries
from tagweave.data.rows import Rows, batches
from tagweave.data.sparse import Scores, values_at
from tagweave.data.text import tag_key
from tagweave.data.values import Columns
from tagweave.errors import DataError, SpecError, nearest, unknown
from tagweave.model import file as model_file
from tagweave.model.fitted import Fitted
from tagweave.model.personal import PersonalModels
from tagweave.model.profiles import Profiles
from tagweave.model.ranking import Filters, Suggestion
from tagweave.registry.executor import HERE, Executor
from tagweave.registry.reading import Readable, read, read_queries
from tagweave.registry.specs import resolve, spec_of
from tagweave.runtime.downloads import offline
from tagweave.runtime.progress import progress

PERSONAL = "auto(learn=False)"
_FILTERS = tuple(field.name for field in attrs.fields(Filters))
_NO_USERS = "these posts have no user ids, so no user can be named"


class Explanation(NamedTuple):
    """A suggestion, and the named parts of its score."""

    tag: str
    score: float
    parts: dict[str, float]


@attrs.frozen(eq=False, repr=False)
class Model:
    """A recommender fitted on the public posts, and personal models for what it has not seen.

    A model never changes, so threads may share it. `train` and `load` make one.
    """

    recommender: Recommender
    shared: Fitted
    _profiles: Profiles
    _personal: PersonalModels

    @classmethod
    def of(
        cls, posts: Folksonomy, recommender: Recommender, personal: Recommender, context: Context
    ) -> Model:
        """Fit in `context`, whose data is the public part of `posts`."""
        with progress(f"Fitting {spec_of(recommender, defaults=False)}"):
            shared = Fitted.of(recommender, context)
        profiles = Profiles.of(posts, context.data)
        return cls(recommender, shared, profiles, PersonalModels(personal, context))

    @property
    def spec(self) -> str:
        """The recommender's spec, with its defaults filled in."""
        return spec_of(self.recommender)

    @property
    def posts(self) -> Folksonomy:
        """Every post that the model has now, the private ones too."""
        return self._profiles.current

    @property
    def post_count(self) -> int:
        """`len(posts)`, without the work of putting the posts of a stale model together."""
        return len(self._profiles)

    def __repr__(self) -> str:
        return f"<Model {spec_of(self.recommender, defaults=False)}>"

    def suggest(self, **query: Any) -> list[Suggestion]:
        """The best tags for one query, best first.

        The query has the fields of a post, all optional: `user`, `resource`, `title`,
        `description`, `time`, and the `tags` already chosen. Beside them go the filters: `n`
        (5 by default), `min_score`, and lists of tags to `allow` or `deny`.
        """
        queries, filters = self._single(query)
        return self.answer(queries, self.shared.score(queries), filters)[0]

    def suggest_many(self, queries: Rows, n: int = 5, **options: Any) -> list[list[Suggestion]]:
        """The suggestions for each row of a DataFrame, or for each dict. See `stream`."""
        return list(self.stream(queries, n, **options))

    def stream(
        self, queries: Rows, n: int = 5, *, executor: Executor = HERE, **filters: Any
    ) -> Iterator[list[Suggestion]]:
        """Each query's suggestions in turn, lazily and in bounded memory."""
        answer = partial(self._answer_batch, Filters.of(n=n, **filters))
        if isinstance(queries, pd.DataFrame):
            queries = read_queries(queries)
        total = len(queries) if isinstance(queries, Sized) else None
        with progress("Suggesting", total) as advance:
            for answers in executor.map(answer, self._batches(queries), threaded=True):
                advance(len(answers))
                yield from answers

    def explain(self, **query: Any) -> list[Explanation]:
        """Like `suggest`, with what each member of the recommender contributed to each tag."""
        queries, filters = self._single(query)
        scores = self.shared.score(queries)
        suggestions = self.answer(queries, scores, filters)[0]
        explain = getattr(self.shared.scorer, "explain", None)
        named = explain(queries) if explain else {spec_of(self.recommender, defaults=False): scores}
        explanations = []
        for tag, score in suggestions:
            code = self.shared.data.tags.codes([tag_key(tag)])
            parts, rest = {}, score
            if code[0] >= 0 and self._profiles.public_use[code[0]] > 0:
                row = np.zeros(1, int)
                parts = {name: float(values_at(part, row, code)[0]) for name, part in named.items()}
                rest -= float(values_at(scores, row, code)[0])
            parts["personal"] = rest
            ranked = sorted(parts.items(), key=lambda part: -part[1])
            explanations.append(Explanation(tag, score, {n: v for n, v in ranked if v > 0}))
        return explanations

    def batches(self, queries: Rows) -> Iterator[Queries]:
        """Native rows in the shared model's codes, few enough at a time for dense scores."""
        return map(self._encode, self._batches(queries))

    def _batches(self, queries: Rows) -> Iterator[Columns]:
        size = 256 if len(self.shared.data.tags) < 32_000 else 64
        if isinstance(queries, Sized) and len(queries) > size:  # Equal shares for the threads.
            size = math.ceil(len(queries) / math.ceil(len(queries) / size))
        return batches(queries, size)

    def _answer_batch(self, filters: Filters, columns: Columns) -> list[list[Suggestion]]:
        # Rows may bring keys of their own, such as an id, but a misspelt field is a mistake.
        for name in columns.keys() - self._fields:
            if nearest(str(name), self._fields):
                raise DataError(unknown("field", name, self._fields))
        queries = self._encode(columns)
        return self.answer(queries, self.shared.score(queries), filters)

    def answer(self, queries: Queries, scores: Scores, filters: Filters) -> list[list[Suggestion]]:
        """The suggestions for one batch, given the shared scores."""
        answers = self.shared.rank(queries, scores, filters, self._profiles.visible)
        return self._personal.blend(answers, queries, scores, self._profiles, filters)

    @property
    def _fields(self) -> set[str]:
        return {*values.NATIVE, *DEFAULT_FIELDS, *self._profiles.trained.content.fields}

    def _single(self, query: dict[str, Any]) -> tuple[Queries, Filters]:
        filters = Filters(**{name: query.pop(name) for name in _FILTERS if name in query})
        for name in query.keys() - self._fields:
            raise DataError(unknown("field", name, [*self._fields, *_FILTERS]))
        return self._encode(values.parse({k: [v] for k, v in query.items()}, 1)), filters

    def _encode(self, columns: Columns) -> Queries:
        if self._profiles.trained.one_person and any(columns["user"]):
            raise DataError(_NO_USERS)
        return Queries(columns, self.shared.data)

    def learn(self, posts: Readable | Folksonomy) -> Model:
        """A model that also has these posts, each in place of its user's post of that resource.

        Their users gain from them at once, and everyone else after `refit`.
        """
        posts, one_person = read(posts), self._profiles.trained.one_person
        if len(posts) and posts.one_person != one_person:
            raise DataError(_NO_USERS if one_person else "each post needs a user")
        return attrs.evolve(self, profiles=self._profiles.learn(posts))

    def forget(self, user: str | None = None, resource: str | None = None) -> Model:
        """A model without one post, or without all of a user's.

        Tags that no other public post has vanish at once, and all other influence at `refit`.
        """
        row = values.parse({"user": [user], "resource": [resource]}, 1)
        self._encode(row)
        (owner,), (named,) = row["user"], row["resource"]
        if resource is not None and not named:
            raise DataError("the resource to forget is empty")
        if self._profiles.trained.one_person:
            if not named:
                raise DataError("name the resource to forget")
        elif not owner:
            raise DataError("name the user whose posts to forget")
        return attrs.evolve(self, profiles=self._profiles.forget(owner, named or None))

    @property
    def stale(self) -> bool:
        """Whether posts were learned or forgotten since the shared model was fitted."""
        return bool(self._profiles.revised)

    @property
    def overdue(self) -> bool:
        """Whether the shared model was fitted on a post that is now private or forgotten."""
        return any(profile.withdrawn for profile in self._profiles.revised.values())

    def refit(self) -> Model:
        """A model whose shared part has caught up with every change."""
        if not self.stale:
            return self
        context = self.shared.context.on(self.posts.public())
        return Model.of(self.posts, self.recommender, self._personal.recommender, context)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which holds every post. A stale model is refitted for it."""
        fresh = self.refit()
        contents = fresh.posts, fresh.recommender, fresh._personal.recommender, fresh.shared.context
        model_file.write(path, model_file.Contents(*contents))


def train(
    data: Readable | Folksonomy,
    recommender: str | Recommender = "auto",
    *,
    personal: str | Recommender = PERSONAL,
    seed: int = 0,
) -> Model:
    """Fit a recommender, given as a spec or a component.

    `personal` is what is fitted on the own posts of a user who has private or newer ones.
    """
    shared, own = resolve("recommender", recommender), resolve("recommender", personal)
    if seed < 0:
        raise SpecError(f"seed must be 0 or more, not {seed}")
    posts = read(data)
    if personal != PERSONAL:  # A mistake in it would otherwise wait for some user's first query.
        Fitted.of(own, Context(posts.subset(np.arange(len(posts))[:20]).compact()))
    return Model.of(posts, shared, own, Context(posts.public(), seed))


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model file. That runs no code from the file, and downloads nothing."""
    with offline():
        return Model.of(*model_file.read(path))
