"""Texts as weighted subwords, which a compound or a cognate shares with a tag's name.

A word's subwords are the word itself and each run of four characters in it, with a space at either
end of the word (Bojanowski et al. 2017). Each subword is known by a key of 64 bits, so that no
string is made for it.
"""

from __future__ import annotations

import zlib
from collections import Counter
from itertools import chain
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

import tagweave as tw
from tagweave_plugins.shared.products import gather, product, single, stacked, top_of_product

# These bound the size of a model, and the time that a long text takes.
_MOST_SUBWORDS, _MOST_PER_TEXT = 200_000, 200
_TEXTS_PER_BLOCK = 8_000


class Words(NamedTuple):
    """Some words: the `idf` of each, and words × subwords, with each row at length 1."""

    idf: tw.Floats
    subwords: tw.Matrix

    def vectors(self, counts: tw.Matrix, fields: int) -> tw.Matrix:
        """From texts × words, with one field below the other, to texts × subwords at length 1.

        The fields count equally, so that a long description does not drown its title.
        """
        weights = tw.with_values(counts, np.sqrt(counts.data) * self.idf[counts.indices])
        texts = product(gather(counts.shape[0] // fields, fields), tw.unit_rows(weights))
        return single(tw.unit_rows(top_of_product(texts, self.subwords, _MOST_PER_TEXT)))


@attrs.frozen(eq=False)
class Subwords:
    """Gives vectors over the subwords that have these sorted `keys`, each with its `idf`.

    A word that training never saw has the `unseen_idf`, and still counts by its runs.
    """

    tfidf: tw.TfIdfModel
    unseen_idf: float
    keys: NDArray[np.uint64]
    idf: tw.Floats

    @classmethod
    def of(cls, documents: tw.Documents, data: tw.Folksonomy) -> Subwords:
        """The commonest subwords of the data's documents and of its tags."""
        tag_words, fields = _tag_fields(data, documents.tfidf.analyzer)
        counted = (documents.tfidf.words, documents.counts), (tag_words, stacked(fields))
        word_uses = np.concatenate([np.bincount(c.indices, None, len(w)) for w, c in counted])
        keys, word = _keys_in([name for words, _ in counted for name in words.names.tolist()])
        keys, subword = np.unique(keys, return_inverse=True)
        uses = np.bincount(subword, word_uses[word], len(keys))
        kept = np.sort(np.argsort(-uses, kind="stable")[:_MOST_SUBWORDS])
        kept = kept[uses[kept] > 0]  # A subset also has the words of the posts that it lacks.
        count = np.count_nonzero(tw.row_lengths(documents.counts)) + 1
        idf = np.log1p(count / np.minimum(uses[kept], count))
        return cls(documents.tfidf, float(np.log(count) + 1), keys[kept], idf)

    def of_queries(self, queries: tw.Queries) -> tw.Matrix:
        """Queries × subwords."""
        if self not in queries.memo:
            fields, analyzer = self.tfidf.fields, self.tfidf.analyzer
            # `tw.word_counts` gives the same counts, but its set-up would slow a single query.
            texts = [Counter(text) for name in fields for text in queries.words((name,), analyzer)]
            code_of: dict[str, int] = {}
            codes = [code_of.setdefault(word, len(code_of)) for text in texts for word in text]
            uses = np.array([count for text in texts for count in text.values()], np.float32)
            counts = tw.from_rows(uses, codes, [len(text) for text in texts], len(code_of))
            queries.memo[self] = self._words(list(code_of)).vectors(counts, len(fields))
        return queries.memo[self]

    def of_resources(self, data: tw.Folksonomy) -> tw.Matrix:
        """Resources × subwords, for the data that this was fitted on."""
        words, fields = self.tfidf.words, []
        for name in self.tfidf.fields:
            own_words, counts = data.content.word_counts((name,), self.tfidf.analyzer)
            fields.append(counts @ tw.one_hot(words.codes(own_words.names.tolist()), len(words)))
        table, posts = self._words(words.names.tolist()), data.describing_post
        blocks = [
            table.vectors(stacked([tw.pick_rows(counts, block) for counts in fields]), len(fields))
            for block in np.array_split(posts, len(posts) // _TEXTS_PER_BLOCK + 1)
        ]
        return sparse.vstack(blocks, "csr")

    def of_tags(self, data: tw.Folksonomy) -> tw.Matrix:
        """Tags × subwords."""
        words, fields = _tag_fields(data, self.tfidf.analyzer)
        return self._words(words.names.tolist()).vectors(stacked(fields), len(fields))

    def _words(self, names: list[str]) -> Words:
        codes, idf = self.tfidf.words.codes(names), np.zeros(len(names))
        idf[codes >= 0] = self.tfidf.idf[codes[codes >= 0]]
        keys, word = _keys_in(names)
        places = self.keys.searchsorted(keys)
        is_known = places < len(self.keys)
        is_known[is_known] = self.keys[places[is_known]] == keys[is_known]
        places, lengths = places[is_known], np.bincount(word[is_known], minlength=len(names))
        subwords = tw.from_rows(self.idf[places], places, lengths, len(self.keys))
        return Words(np.where(idf > 0, idf, self.unseen_idf), single(tw.unit_rows(subwords)))


def _tag_fields(
    data: tw.Folksonomy, analyzer: tw.Analyzer
) -> tuple[tw.Vocabulary, list[tw.Matrix]]:
    """Some words, and tags × words for the names, for the aliases and for the descriptions.

    A tag that only held-out posts have gets no words.
    """
    key, memo = (data.tags, "fields of tags", repr(analyzer)), data.content.memo
    if key not in memo:
        texts = data.tags.names.tolist(), map("\n".join, data.tag_aliases), data.tag_descriptions
        memo[key] = tw.word_counts(chain(*texts), analyzer)
    words, counts = memo[key]
    rows = np.where(data.listed | (data.tag_use > 0), np.arange(counts.shape[0]).reshape(3, -1), -1)
    return words, [tw.pick_rows(counts, of_field) for of_field in rows]


def _keys_in(words: list[str]) -> tuple[NDArray[np.uint64], tw.Codes]:
    """The keys of some words' subwords, and the word of each, in order.

    A run's key is its four characters, at 16 bits each. A whole word's is its checksum.
    """
    lengths = np.array([len(word) for word in words], int)
    text = "".join(f" {word} " for word in words).encode("utf-32-le")
    characters = np.frombuffer(text, "<u4").astype(np.uint16).astype(np.uint64)
    # A word of n characters has n - 1 runs, which leaves one place for the whole word.
    word = np.arange(len(words)).repeat(lengths)
    starts = np.arange(len(word)) + 2 * word
    keys = np.zeros(len(word), np.uint64)
    for offset in range(4):
        keys = keys << np.uint64(16) | characters.take(starts + offset, mode="clip")
    keys[lengths.cumsum()[lengths > 0] - 1] = [zlib.crc32(w.encode()) for w in words if w]
    return keys, word
