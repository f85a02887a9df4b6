"""Tags by meaning, through sentence embeddings (Reimers and Gurevych 2019)."""

import re
from typing import Literal

import attrs
import numpy as np
from attrs.validators import ge, in_
from scipy.sparse import vstack

import tagweave as tw
from tagweave_plugins.analyzers.words import Plain
from tagweave_plugins.recommenders.text.content_knn import tags_per_post, vote
from tagweave_plugins.shared.embedding import embedder

_MOST_WORDS, _TAGS_PER_WORD = 30_000, 10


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


def _embed(texts: list[str], model: str) -> tw.Floats:
    return embedder(model, download=tw.may_download()).embed(texts, keep=True)


def _of_tags(data: tw.Folksonomy, model: str) -> tw.Floats:
    names = [re.sub(r"[-_\s]+", " ", tag) for tag in data.tags.names.tolist()]
    return np.asarray(_embed(names, model) * (data.tag_use > 0)[:, None])


@attrs.frozen
class _Embed:
    model: str
    fields: tuple[str, ...]

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> Meanings:
        texts = [*data.content.texts(self.fields), ""]
        resources = _embed([texts[post] for post in data.describing_post], self.model)
        return Meanings(self.model, self.fields, resources, _of_tags(data, self.model))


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


@attrs.frozen(eq=False)
class NearestToWords:
    tfidf: tw.TfIdfModel
    word_tags: tw.Matrix

    def score(self, queries: tw.Queries) -> tw.Scores:
        return self.tfidf.directions(queries) @ self.word_tags


@attrs.frozen(kw_only=True)
class Semantic:
    """Tags by the meaning of the text, through sentence embeddings.

    `by=posts` gives the tags of the `k` most similar texts, `by=names` the tags whose own names
    are closest, `by=words` those closest to single words of it, and `by=regression` a ridge
    regression from the embedding to each tag. `model` is a folder, or a name on Hugging Face to
    download once. This needs the extra `semantic`.
    """

    by: Literal["posts", "names", "words", "regression"] = attrs.field(
        default="posts", validator=in_(("posts", "names", "words", "regression"))
    )
    model: str = "Xenova/all-MiniLM-L6-v2"
    fields: tuple[str, ...] = ("title", "description")
    k: int = attrs.field(default=30, validator=ge(1))

    def fit(
        self, data: tw.Folksonomy, context: tw.Context
    ) -> NearestTexts | NearestTags | NearestToWords:
        if self.by == "words":
            return self._by_words(context)
        meanings = context.fit(_Embed(self.model, self.fields))
        if self.by == "posts":
            return NearestTexts(meanings, tags_per_post(data), self.k)
        if self.by == "names":
            return NearestTags(meanings, meanings.tags)
        x, y = meanings.resources, tags_per_post(data)
        ridge = np.linalg.solve(x.T @ x + np.eye(x.shape[1]), (y.T @ x).T)
        return NearestTags(meanings, ridge.T.astype(np.float32))

    def _by_words(self, context: tw.Context) -> NearestToWords:
        documents = tw.ReadsText(fields=self.fields, analyzer=Plain()).documents(context)
        words, tags = documents.tfidf.words.names, _of_tags(context.data, self.model)
        frequency = np.bincount(documents.resource_words.indices, minlength=len(words))
        common = np.argsort(-frequency, kind="stable")[:_MOST_WORDS]
        blocks = np.array_split(_embed(words[common].tolist(), self.model), 100)
        nearest = vstack([tw.top(block @ tags.T, _TAGS_PER_WORD) for block in blocks])
        word_tags = tw.one_hot(common, len(words)).T @ nearest.power(4)
        return NearestToWords(documents.tfidf, word_tags.tocsr())
