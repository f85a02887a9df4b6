"""Tags whose names occur in the text."""

from __future__ import annotations

from itertools import chain
from typing import ClassVar, Literal, NamedTuple

import attrs
import numpy as np

import tagweave as tw
from tagweave_plugins.recommenders.text.content_knn import tags_per_post
from tagweave_plugins.shared.products import product

# A tag's record starts as if it had been matched this often, with the average success.
_PRIOR_MATCHES = 2
_NEWEST_RESOURCES = 100_000


def tag_words(
    data: tw.Folksonomy, analyzer: tw.Analyzer, of: Literal["names", "descriptions"] = "names"
) -> tuple[tw.Vocabulary, tw.Matrix]:
    """The words in the tags' texts, and which text has which (texts × words).

    With `names`, every tag's own name comes first, and then the aliases. The result is kept where
    subsets of the posts find it, since they have the same tags.
    """
    key, memo = (data.tags, of, repr(analyzer)), data.content.memo
    if key not in memo:
        names = chain(data.tags.names.tolist(), *data.tag_aliases)
        texts = names if of == "names" else data.tag_descriptions
        sets = [sorted(set(analyzer.words(text))) if text else [] for text in texts]
        words, codes = tw.Vocabulary.of(list(chain.from_iterable(sets)))
        lengths = list(map(len, sets))
        memo[key] = words, tw.from_rows(np.ones(len(codes)), codes, lengths, len(words))
    words, text_words = memo[key]
    return words, text_words


@attrs.frozen(eq=False)
class NameIndex:
    """Leads from words to the tags that have them in a name or an alias.

    `shares` is words × names, and each name's column sums to 1. The tags' own names come first,
    and then the aliases. `owners` has the tag of each alias.
    """

    words: tw.Vocabulary
    shares: tw.Matrix
    owners: tw.Codes

    def means(self, values: tw.Matrix) -> tw.Matrix:
        """From texts × words to texts × tags: the mean value over the words of the best name."""
        found = product(values, self.shares)
        if len(self.owners) == 0:
            return found
        height, tags = found.shape[0], found.shape[1] - len(self.owners)
        tag = np.append(np.arange(tags), self.owners)[found.indices]
        pairs, pair = np.unique(tw.row_of_entries(found) * np.int64(tags) + tag, False, True)
        best = np.zeros(len(pairs))
        np.maximum.at(best, pair, found.data)
        return tw.from_rows(best, pairs % tags, np.bincount(pairs // tags, minlength=height), tags)


@attrs.frozen
class Names:
    """Fits the index of the names of all tags that may be suggested."""

    analyzer: tw.Analyzer

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> NameIndex:
        words, name_words = tag_words(data, self.analyzer)
        owners = np.repeat(np.arange(len(data.tags)), list(map(len, data.tag_aliases)))
        names = np.arange(name_words.shape[0])
        names[np.flatnonzero(~data.suggestible)] = -1
        return NameIndex(words, tw.shares(tw.pick_rows(name_words, names)).T.tocsr(), owners)


@attrs.frozen(eq=False)
class TagMatchModel:
    """`precision` has each tag's record: a row for partial matches and one for whole ones."""

    fields: tuple[str, ...]
    analyzer: tw.Analyzer
    names: NameIndex
    precision: tw.Floats

    def score(self, queries: tw.Queries) -> tw.Scores:
        counts = queries.word_counts(self.fields, self.analyzer, self.names.words)
        found, whole = _matches(counts, self.names)
        found.data *= self.precision[whole, found.indices]
        return found


def _matches(counts: tw.Matrix, names: NameIndex) -> tuple[tw.Matrix, tw.Codes]:
    """The share of each tag's words that each text has, and for each entry 1 if it has all."""
    found = names.means(tw.with_values(counts, np.ones(counts.nnz)))
    return found, (found.data > 0.9999).astype(int)


class Matches(NamedTuple):
    """For each match: the post with the text, the tag, and the `share` of its words that occur.

    `right` is the share of that resource's posts that have the tag.
    """

    post: tw.Codes
    tag: tw.Codes
    share: tw.Floats
    is_whole: tw.Codes
    right: tw.Floats


@attrs.frozen(kw_only=True)
class PastMatches(tw.ReadsText):
    """Finds the tags' names in the texts of the newest training resources."""

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> Matches:
        names, documents = context.fit(Names(self.analyzer)), self.documents(context)
        in_texts = documents.tfidf.words.codes(names.words.names.tolist())
        to_name_words = tw.one_hot(in_texts, len(documents.tfidf.words)).T.tocsr()
        newest = np.argsort(data.describing_post, kind="stable")[-_NEWEST_RESOURCES:]
        found, whole = _matches(documents.resource_words[newest] @ to_name_words, names)
        resource = newest[tw.row_of_entries(found)]
        right = tw.values_at(tags_per_post(data), resource, found.indices)
        return Matches(data.describing_post[resource], found.indices, found.data, whole, right)


@attrs.frozen(kw_only=True)
class TagMatch(tw.ReadsText):
    """The tags whose names or aliases are in the text, by how often that was right before."""

    needs_posts: ClassVar[bool] = False

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> TagMatchModel:
        past = context.fit(PastMatches(fields=self.fields, analyzer=self.analyzer))
        cells, size = past.is_whole * len(data.tags) + past.tag, 2 * len(data.tags)
        hits, tries = (np.bincount(cells, n, size).reshape(2, -1) for n in (past.right, past.share))
        # The average is over tags, not matches, or a few common words would set it.
        rates = (hits * tw.reciprocal(tries)).clip(max=1).sum(axis=1, keepdims=True)
        prior = (rates + np.array([[0.1], [0.5]])) / ((tries > 0).sum(axis=1, keepdims=True) + 1)
        precision = (hits + _PRIOR_MATCHES * prior) / (tries + _PRIOR_MATCHES)
        names = context.fit(Names(self.analyzer))
        return TagMatchModel(self.fields, self.analyzer, names, precision)
