"""Tags by meaning, through sentence embeddings (Reimers and Gurevych 2019)."""

import re
from typing import Literal

import attrs
import numpy as np
from attrs.validators import ge, in_

import tagweave as tw
from tagweave_plugins.embedding import embedder
from tagweave_plugins.recommenders.content_knn import tags_per_post, vote


@attrs.frozen(eq=False)
class Meanings:
    """The embeddings of the resources' texts and of the tags' names."""

    model: str
    fields: tuple[str, ...]
    resources: tw.Floats
    tags: tw.Floats

    def of(self, queries: tw.Queries) -> tw.Floats:
        if self not in queries.memo:
            texts = queries.texts(self.fields)
            queries.memo[self] = embedder(self.model, download=False).embed(texts)
        return np.asarray(queries.memo[self])


@attrs.frozen
class _Embed:
    model: str
    fields: tuple[str, ...]

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> Meanings:
        embed = embedder(self.model, download=tw.may_download()).embed
        texts = [*data.content.texts(self.fields), ""]
        resources = embed([texts[post] for post in data.describing_post], keep=True)
        names = [re.sub(r"[-_\s]+", " ", tag) for tag in data.tags.names.tolist()]
        tags = embed(names, keep=True) * (data.tag_use > 0)[:, None]
        return Meanings(self.model, self.fields, resources, tags)


@attrs.frozen(eq=False)
class NearestTexts:
    meanings: Meanings
    resource_tags: tw.Matrix
    k: int

    def score(self, queries: tw.Queries) -> tw.Scores:
        cosines = self.meanings.of(queries) @ self.meanings.resources.T
        return vote(cosines, self.k, self.resource_tags)


@attrs.frozen(eq=False)
class NearestTags:
    meanings: Meanings
    tags: tw.Floats

    def score(self, queries: tw.Queries) -> tw.Scores:
        return np.maximum(self.meanings.of(queries) @ self.tags.T, 0)


@attrs.frozen(kw_only=True)
class Semantic:
    """Tags by the meaning of the text, through sentence embeddings.

    `by=posts` gives the tags of the `k` most similar texts, `by=names` the tags whose own names
    are closest, and `by=regression` a ridge regression from the embedding to each tag. `model` is
    a folder, or a name on Hugging Face to download once. This needs the extra `semantic`.
    """

    by: Literal["posts", "names", "regression"] = attrs.field(
        default="posts", validator=in_(("posts", "names", "regression"))
    )
    model: str = "Xenova/all-MiniLM-L6-v2"
    fields: tuple[str, ...] = ("title", "description")
    k: int = attrs.field(default=30, validator=ge(1))

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> NearestTexts | NearestTags:
        meanings = context.fit(_Embed(self.model, self.fields))
        if self.by == "posts":
            return NearestTexts(meanings, tags_per_post(data), self.k)
        if self.by == "names":
            return NearestTags(meanings, meanings.tags)
        x, y = meanings.resources, tags_per_post(data)
        ridge = np.linalg.solve(x.T @ x + np.eye(x.shape[1]), (y.T @ x).T)
        return NearestTags(meanings, ridge.T.astype(np.float32))
