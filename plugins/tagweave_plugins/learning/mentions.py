"""How a text mentions a tag's name, aliases or description. None of this needs any post."""

from __future__ import annotations

from itertools import pairwise
from typing import Literal

import attrs
import numpy as np

import tagweave as tw
from tagweave_plugins.analyzers.words import Ngrams, Plain
from tagweave_plugins.recommenders.text.tag_match import NameIndex, Names, word_sets
from tagweave_plugins.shared.language import iso_code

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
        values: list[float] = []
        codes, lengths = [], []
        for words in queries.words(self.fields, self.analyzer):
            found = self.names.words.codes(_pairs(words) if self.measure == "adjacency" else words)
            distinct, first, count = np.unique(found, return_index=True, return_counts=True)
            known = distinct >= 0
            if self.measure == "count":
                values += np.log1p(count[known]).tolist()
            elif self.measure == "earliness":
                values += (5 / (5 + first[known])).tolist()
            else:
                values += [1.0] * int(known.sum())
            codes += distinct[known].tolist()
            lengths.append(known.sum())
        return self.names.means(tw.from_rows(values, codes, lengths, len(self.names.words)))


def _pairs(words: list[str]) -> list[str]:
    return [f"{first} {second}" for first, second in pairwise(words)]


@attrs.frozen
class _Pairs:
    """An analyzer whose words are the pairs of neighbouring words of another."""

    analyzer: tw.Analyzer

    def words(self, text: str) -> list[str]:
        return _pairs(self.analyzer.words(text))


def mentions(context: tw.Context, analyzer: tw.Analyzer) -> dict[str, Mention]:
    """The ways in which a text may mention a tag, under the names that explanations give them."""
    words, pairs, ngrams = (context.fit(Names(a)) for a in (analyzer, _Pairs(analyzer), Ngrams()))
    return {
        "the tag's name in the text": Mention(_ALL_TEXT, analyzer, words),
        "the tag's name in the title": Mention(("title",), analyzer, words),
        "the tag's name, repeated": Mention(_ALL_TEXT, analyzer, words, "count"),
        "the tag's name, early in the text": Mention(_ALL_TEXT, analyzer, words, "earliness"),
        "the tag's name as a phrase": Mention(_ALL_TEXT, analyzer, pairs, "adjacency"),
        "parts of the tag's name": Mention(("title", "url"), Ngrams(), ngrams),
        "the tag's description": Mention(_ALL_TEXT, analyzer, _descriptions(context, analyzer)),
    }


def _descriptions(context: tw.Context, analyzer: tw.Analyzer) -> NameIndex:
    """An index in which a word counts for more the fewer descriptions have it."""
    words, has = word_sets(context.data.tag_descriptions, analyzer)
    rarity = 1 / np.sqrt(np.bincount(has.indices, minlength=len(words)))
    shares = tw.shares(tw.with_values(has, rarity[has.indices]))
    return NameIndex(words, shares.T.tocsr(), np.zeros(0, int))


def name_features(data: tw.Folksonomy, language: str) -> tw.Floats:
    """Three features per tag, of its name alone: its words, its letters, and how common it is.

    A name that is a common word of the language, such as `time`, is often there by chance.
    """
    import wordfreq

    code, names = iso_code(language), data.tags.names.tolist()
    is_covered = code in wordfreq.available_languages("small")
    frequency = wordfreq.get_frequency_dict(code if is_covered else "en", "small")
    rows = [
        (len(words), len(name), min((frequency.get(word, 0) for word in words), default=0))
        for name, words in zip(names, map(Plain().words, names), strict=True)
    ]
    return np.array(rows, np.float32).reshape(-1, 3)
