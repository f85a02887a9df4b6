"""How a text mentions a tag's name, aliases or description."""

from __future__ import annotations

from itertools import chain, pairwise
from typing import Literal

import attrs
import numpy as np

import tagweave as tw
from tagweave_plugins.analyzers.words import Ngrams, Plain
from tagweave_plugins.recommenders.text.tag_match import NameIndex, Names, PastMatches, tag_words
from tagweave_plugins.shared.language import word_frequencies

_ALL_TEXT = ("title", "description", "url")


@attrs.frozen(eq=False)
class Mention:
    """Scores each tag by a mean over the words of its name, or of its best alias.

    The `measure` of a word is whether the text has it, how often, or how early. With `adjacency`,
    the words are pairs of neighbouring words.
    """

    fields: tuple[str, ...]
    analyzer: tw.Analyzer
    names: NameIndex
    measure: Literal["presence", "count", "earliness", "adjacency"] = "presence"

    def score(self, queries: tw.Queries) -> tw.Scores:
        key = self.fields, self.names
        if key not in queries.memo:
            queries.memo[key] = self._occurrences(queries)
        counts, first = queries.memo[key]
        if self.measure == "count":
            return self.names.means(tw.with_values(counts, np.log1p(counts.data)))
        values = 5 / (5 + first) if self.measure == "earliness" else np.ones(counts.nnz)
        return self.names.means(tw.with_values(counts, values))

    def _occurrences(self, queries: tw.Queries) -> tuple[tw.Matrix, tw.Codes]:
        """Queries × the names' words: their counts, and the place where each first stands."""
        texts = queries.words(self.fields, self.analyzer)
        if self.measure == "adjacency":
            texts = list(map(_pairs, texts))
        codes, width = self.names.words.codes(chain.from_iterable(texts)), len(self.names.words)
        known = np.flatnonzero(codes >= 0)
        starts = np.cumsum([0, *map(len, texts)])
        keys = (starts.searchsorted(known, side="right") - 1) * width + codes[known]
        keys, first, counts = np.unique(keys, return_index=True, return_counts=True)
        rows, words = np.divmod(keys, max(width, 1))
        found = tw.from_rows(counts, words, np.bincount(rows, minlength=len(texts)), width)
        return found, known[first] - starts[rows]


def _pairs(words: list[str]) -> list[str]:
    return [f"{first} {second}" for first, second in pairwise(words)]


@attrs.frozen
class _Pairs:
    """An analyzer whose words are the pairs of neighbouring words of another."""

    analyzer: tw.Analyzer

    def words(self, text: str) -> list[str]:
        return _pairs(self.analyzer.words(text))


def mentions(context: tw.Context, analyzer: tw.Analyzer) -> dict[str, Mention | None]:
    """The ways in which a text may mention a tag, under the names that explanations give them."""
    words, pairs, ngrams = (context.fit(Names(a)) for a in (analyzer, _Pairs(analyzer), Ngrams()))
    described = _descriptions(context, analyzer)
    return {
        "the tag's name in the text": Mention(_ALL_TEXT, analyzer, words),
        "the tag's name in the title": Mention(("title",), analyzer, words),
        "the tag's name, repeated": Mention(_ALL_TEXT, analyzer, words, "count"),
        "the tag's name, early in the text": Mention(_ALL_TEXT, analyzer, words, "earliness"),
        "the tag's name as a phrase": Mention(_ALL_TEXT, analyzer, pairs, "adjacency"),
        "parts of the tag's name": Mention(("title", "url"), Ngrams(), ngrams),
        "the tag's description": described and Mention(_ALL_TEXT, analyzer, described),
    }


def _descriptions(context: tw.Context, analyzer: tw.Analyzer) -> NameIndex | None:
    """An index in which a word counts for more the fewer descriptions have it."""
    if not any(context.data.tag_descriptions):
        return None
    words, has = tag_words(context.data, analyzer, of="descriptions")
    rarity = 1 / np.sqrt(np.bincount(has.indices, minlength=len(words)))
    shares = tw.shares(tw.with_values(has, rarity[has.indices]))
    return NameIndex(words, shares.T.tocsr(), np.zeros(0, int))


def match_features(context: tw.Context, analyzer: tw.Analyzer) -> tw.Floats:
    """Four features per tag, of how often its whole name in a text meant that the tag was used.

    They are its hits, its misses, its precision, and the mean precision of all tags. Only texts
    that came once the tag was known count, since the post that coined a tag is always a hit.
    """
    data, past = context.data, context.fit(PastMatches(analyzer=analyzer))
    first_use = np.full(len(data.tags), len(data))
    np.minimum.at(first_use, data.post_tags.indices, tw.row_of_entries(data.post_tags))
    counts = past.is_whole * (data.listed[past.tag] | (past.post > first_use[past.tag]))
    hits, tries = (np.bincount(past.tag, counts * n, len(data.tags)) for n in (past.right, 1))
    overall = (np.sum(hits / (tries + 1)) + 1) / (np.sum(tries / (tries + 1)) + 2)
    precision = (hits + 2 * overall) / (tries + 2)
    return np.column_stack([hits, tries - hits, precision, np.full(len(hits), overall)])


def name_features(data: tw.Folksonomy, language: str) -> tw.Floats:
    """Three features per tag, of its name alone: its words, its letters, and how common it is.

    A name that is a common word of the language, such as `time`, is often there by chance.
    """
    names, frequency = data.tags.names.tolist(), word_frequencies(language)
    rows = [
        (len(words), len(name), min((frequency.get(word, 0) for word in words), default=0))
        for name, words in zip(names, map(Plain().words, names), strict=True)
    ]
    return np.array(rows, np.float32).reshape(-1, 3)
