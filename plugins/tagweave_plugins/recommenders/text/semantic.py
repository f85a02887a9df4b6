"""Tags by meaning, through sentence embeddings (Reimers and Gurevych 2019)."""

import re
from typing import ClassVar, Literal

import attrs
import numpy as np
from attrs.validators import ge, in_, optional

import tagweave as tw
from tagweave_plugins.analyzers.words import Plain
from tagweave_plugins.embedders.default import as_embedder
from tagweave_plugins.embedders.files import ENGLISH, absolute_if_folder
from tagweave_plugins.embedders.onnx import Onnx
from tagweave_plugins.recommenders.text.content_knn import tags_per_post, vote
from tagweave_plugins.shared.embedding import CheckedEmbedder
from tagweave_plugins.shared.products import product, single
from tagweave_plugins.shared.vectors import Vectors

_MOST_WORDS, _TAGS_PER_WORD = 10_000, 10
_LAST_POSTS: int | None = 10_000
_POSTS_PER_TAG = 200
_PENALTY = 6


@attrs.frozen(eq=False)
class _UsesEmbedder:
    embedder: CheckedEmbedder

    def is_current(self) -> bool:
        return self.embedder.is_current()


@attrs.frozen(eq=False)
class _EmbedsQueries(_UsesEmbedder):
    fields: tuple[str, ...]

    def vectors(self, queries: tw.Queries) -> tw.Floats:
        key = self.embedder, self.fields
        if key not in queries.memo:
            texts = queries.texts(self.fields)
            queries.memo[key] = self.embedder.embed(texts, queries.data, keep=False)
        return np.asarray(queries.memo[key])


@attrs.frozen(eq=False)
class NearestTexts(_EmbedsQueries):
    resources: Vectors
    resource_tags: tw.Matrix
    k: int

    def score(self, queries: tw.Queries) -> tw.Scores:
        nearest = self.resources.nearest(self.vectors(queries), self.k)
        return vote(nearest, self.k, self.resource_tags)


@attrs.frozen(eq=False)
class NearestTags(_EmbedsQueries):
    tags: Vectors

    def score(self, queries: tw.Queries) -> tw.Scores:
        return np.maximum(self.tags.products(self.vectors(queries)), 0)


@attrs.frozen(eq=False)
class NearestToWords(_UsesEmbedder):
    tfidf: tw.TfIdfModel
    word_tags: tw.Matrix

    def score(self, queries: tw.Queries) -> tw.Scores:
        return product(self.tfidf.directions(queries), self.word_tags)


@attrs.frozen
class _TagVectors:
    """Tags × dimensions. A tag's name, its aliases and its description each count equally."""

    embedder: CheckedEmbedder

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> tw.Floats:
        tags = np.flatnonzero(data.suggestible).tolist()
        names = data.tags.names.tolist()
        parts = []
        for tag in tags:
            aliases, description = data.tag_aliases[tag], data.tag_descriptions[tag]
            parts.append((tag, 1.0, _spaced(names[tag])))
            parts += [(tag, 1 / len(aliases), _spaced(alias)) for alias in aliases]
            parts += [(tag, 1.0, description)] if description else []
        vectors = self.embedder.embed([text for *_, text in parts], data, keep=True)
        owners = tw.one_hot(np.array([tag for tag, *_ in parts], np.int32), len(names))
        sums = tw.scale_rows(owners, np.array([weight for _, weight, _ in parts])).T @ vectors
        return np.asarray(sums * tw.reciprocal(np.linalg.norm(sums, axis=1))[:, None], np.float32)


def _spaced(name: str) -> str:
    return re.sub(r"[-_\s]+", " ", name)


@attrs.frozen(kw_only=True)
class Semantic:
    """Tags by the meaning of the text, through sentence embeddings.

    Args:
        by: `posts` gives the tags of the most similar texts. `names` gives the tags whose own
            names, aliases and descriptions are closest to the text, and `words` those closest to
            its single words. `regression` is a ridge regression from the embedding to each tag.
        model: Short for `embedder=onnx(model=…)`: a folder, or a name on Hugging Face.
        fields: The columns whose text is embedded.
        k: How many similar texts vote, with `by=posts`.
        embedder: What turns texts into vectors, or a quoted model name. The default is `onnx`.
        last: How many of the newest posts `posts` and `regression` learn from, besides the 200
            newest of each tag. With `None` they learn from all.
    """

    needs_posts: ClassVar[bool] = False

    by: Literal["posts", "names", "words", "regression"] = attrs.field(
        default="posts", validator=in_(("posts", "names", "words", "regression"))
    )
    model: str = attrs.field(default=ENGLISH, converter=absolute_if_folder)
    fields: tuple[str, ...] = ("title", "description")
    k: int = attrs.field(default=30, validator=ge(1))
    embedder: tw.Embedder | str | None = attrs.field(default=None, converter=as_embedder)
    last: int | None = attrs.field(default=_LAST_POSTS, validator=optional(ge(1)))

    def __attrs_post_init__(self) -> None:
        if self.embedder is not None and self.model != absolute_if_folder(ENGLISH):
            raise ValueError("give either model or embedder, not both")

    def fit(
        self, data: tw.Folksonomy, context: tw.Context
    ) -> NearestTexts | NearestTags | NearestToWords:
        embedder = CheckedEmbedder.of(as_embedder(self.embedder) or Onnx(model=self.model), data)
        if self.by == "names":
            tags = context.fit(_TagVectors(embedder))
            return NearestTags(embedder, self.fields, Vectors.of(tags))
        if self.by == "words":
            return self._by_words(embedder, context)
        resources, texts = self._examples(data)
        x, y = embedder.embed(texts, data, keep=True), tags_per_post(data)[resources]
        if self.by == "posts":
            return NearestTexts(embedder, self.fields, Vectors.of(x), y, self.k)
        # The penalty draws a tag's weights towards its own vector, which helps rare tags most.
        targets = y.T @ x + _PENALTY * context.fit(_TagVectors(embedder))
        ridge = np.linalg.solve(x.T @ x + _PENALTY * np.eye(x.shape[1]), targets.T)
        return NearestTags(embedder, self.fields, Vectors.of(ridge.T))

    def _examples(self, data: tw.Folksonomy) -> tuple[tw.Codes, list[str]]:
        """The resources to learn from, and their texts.

        Embedding is most of the cost of training, and a common tag's old posts add nothing.
        """
        describing = data.describing_post[data.resource]
        texts = np.array(data.content.texts(self.fields), object)[describing]
        posts = np.flatnonzero(texts != "")
        if self.last is not None:
            tag_posts = data.post_tags[posts].T.tocsr()
            of_tags = tw.pick_rows(tag_posts, np.arange(len(data.tags)), _POSTS_PER_TAG).indices
            posts = np.append(posts[of_tags], posts[-self.last :])
        resources, first = np.unique(data.resource[posts], return_index=True)
        return resources, texts[posts[first]].tolist()

    def _by_words(self, embedder: CheckedEmbedder, context: tw.Context) -> NearestToWords:
        documents = tw.ReadsText(fields=self.fields, analyzer=Plain()).documents(context)
        words, tags = documents.tfidf.words.names, context.fit(_TagVectors(embedder))
        frequency = np.bincount(documents.counts.indices, minlength=len(words))
        common = np.argsort(-frequency, kind="stable")[:_MOST_WORDS]
        vectors = embedder.embed(words[common].tolist(), context.data, keep=True)
        nearest = Vectors.of(tags).nearest(vectors, _TAGS_PER_WORD)
        word_tags = tw.one_hot(common, len(words)).T @ nearest.power(4)
        return NearestToWords(embedder, documents.tfidf, single(word_tags.tocsr()))
