"""Whether a text is on the collection's subject at all.

Held-out posts always are, so no ranker can learn that `dive` means no diving in a text on
compilers. This compares two unigram models: the collection's, and the language's at large.
"""

from __future__ import annotations

import functools
from collections import defaultdict

import attrs
import numpy as np

import tagweave as tw
from tagweave_plugins.learning.regression import expit
from tagweave_plugins.shared.language import analyzer_for, word_frequencies

# The odds, before it is read, that a query's text is on another subject.
_ODDS_OF_ANOTHER_SUBJECT = 0.1
# Texts on the subject often fall this far short, in the log-ratio, so that much is forgiven.
_DOUBT = 1.5
# What is left of a probability when the text is surely on another subject.
_LEAST_FACTOR = 0.1
# Each word's count gives this much to the words that were never seen (absolute discounting).
_DISCOUNT = 0.75
_RAREST_FREQUENCY = 1e-6


@attrs.frozen(eq=False)
class Subject:
    """`evidence` is each word's log-ratio of the two models, less that of an `unseen` word.

    `strays` is the share of the collection's own texts that look like the language at large. The
    larger it is, the less such a look says against a query.
    """

    tfidf: tw.TfIdfModel
    evidence: tw.Floats
    unseen: float
    strays: float

    @classmethod
    def of(cls, context: tw.Context, language: str) -> Subject:
        reader = tw.ReadsText(analyzer=analyzer_for(language))
        if context.data.has_urls:  # The words of URLs are not prose.
            reader = attrs.evolve(reader, fields=("title",))
        documents = reader.documents(context)
        texts, words = documents.counts, documents.tfidf.words.names.tolist()
        counts = np.bincount(texts.indices, minlength=len(words))
        at_large = _frequencies(language)
        expected = np.array([at_large.get(word, 0) + _RAREST_FREQUENCY for word in words])
        expected *= texts.nnz
        unseen = (_DISCOUNT * np.count_nonzero(counts) + 1) / (texts.nnz + 1)

        def log_ratios(seen: tw.Codes) -> tw.Floats:
            ratios = (seen - _DISCOUNT).clip(min=0) * tw.reciprocal(expected) + unseen
            return np.asarray(np.log(ratios))

        # Each training text is judged without itself.
        own = tw.row_sums(tw.with_values(texts, log_ratios(counts - 1)[texts.indices]))
        strays = _share_of_strays(own[tw.row_lengths(texts) > 0])
        evidence = log_ratios(counts) - np.log(unseen)
        return cls(documents.tfidf, evidence, float(np.log(unseen)), strays)

    def factors(self, queries: tw.Queries) -> tw.Floats:
        """What each query's probabilities are multiplied by. It is 1 for a query without text."""
        fields, analyzer = self.tfidf.fields, self.tfidf.analyzer
        counts = queries.word_counts(fields, analyzer, self.tfidf.words)
        distinct = np.array([len(set(words)) for words in queries.words(fields, analyzer)])
        known = tw.row_sums(tw.with_values(counts, self.evidence[counts.indices]))
        ratio = np.exp(np.minimum(known + distinct * self.unseen + _DOUBT, 0))
        likelihood = self.strays + (1 - self.strays) * ratio
        odds = _ODDS_OF_ANOTHER_SUBJECT
        return np.asarray(np.maximum(likelihood * (1 + odds) / (likelihood + odds), _LEAST_FACTOR))


def _share_of_strays(log_ratios: tw.Floats) -> float:
    """The weight of the language at large in a mixture of the two, by expectation-maximisation."""
    share = 0.5
    for _ in range(10):
        share = (expit(np.log(share / (1 - share)) - log_ratios).sum() + 1) / (len(log_ratios) + 2)
    return float(share)


@functools.cache
def _frequencies(language: str) -> dict[str, float]:
    """The share of each analysed word in the language at large."""
    analyzer, sums = analyzer_for(language), defaultdict[str, float](float)
    for written, frequency in word_frequencies(language).items():
        if frequency >= 3 * _RAREST_FREQUENCY:
            for word in analyzer.words(written):
                sums[word] += frequency
    total = sum(sums.values())
    return {word: frequency / total for word, frequency in sums.items()}
