"""Tags whose names occur in the text."""

import attrs
import numpy as np

import tagweave as tw
from tagweave_plugins.recommenders.text.content_knn import tags_per_post

# A tag's record starts as if it had been matched this often, with the average success.
_PRIOR_MATCHES = 2
_NEWEST_RESOURCES = 100_000


@attrs.frozen(eq=False)
class TagMatchModel:
    """`names` is words × tags, and `precision` has a row for partial matches and one for whole."""

    fields: tuple[str, ...]
    analyzer: tw.Analyzer
    words: tw.Vocabulary
    names: tw.Matrix
    precision: tw.Floats

    def score(self, queries: tw.Queries) -> tw.Scores:
        counts = queries.word_counts(self.fields, self.analyzer, self.words)
        found, whole = _matches(counts, self.names)
        found.data *= self.precision[whole, found.indices]
        return found


def name_words(data: tw.Folksonomy, analyzer: tw.Analyzer) -> tuple[tw.Vocabulary, tw.Matrix]:
    """The words in the names of the tags in use, and which tag has which (tags × words)."""
    used = zip(data.tags.names.tolist(), data.tag_use > 0, strict=True)
    spelled = [sorted(set(analyzer.words(tag))) if known else [] for tag, known in used]
    words, codes = tw.Vocabulary.of([word for name in spelled for word in name])
    return words, tw.from_rows(np.ones(len(codes)), codes, list(map(len, spelled)), len(words))


def _matches(counts: tw.Matrix, names: tw.Matrix) -> tuple[tw.Matrix, tw.Codes]:
    """Texts × tags: the share of the tag's words that occur. And 1 for each entry that has all."""
    found = tw.with_values(counts, np.ones(counts.nnz)) @ names
    return found, (found.data > 0.9999).astype(int)


@attrs.frozen(kw_only=True)
class TagMatch(tw.ReadsText):
    """The tags whose words occur in the text, by how often such a match was right before."""

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> TagMatchModel:
        words, tag_words = name_words(data, self.analyzer)
        names = tw.shares(tag_words).T.tocsr()

        documents = self.documents(context)
        in_texts = tw.one_hot(
            documents.tfidf.words.codes(words.names.tolist()), len(documents.tfidf.words)
        )
        newest = np.argsort(data.describing_post, kind="stable")[-_NEWEST_RESOURCES:]
        found, whole = _matches(documents.resource_words[newest], in_texts.T.tocsr() @ names)
        right = tw.values_at(tags_per_post(data), newest[tw.row_of_entries(found)], found.indices)
        cells, size = whole * len(data.tags) + found.indices, 2 * len(data.tags)
        hits, tries = (np.bincount(cells, n, size).reshape(2, -1) for n in (right, found.data))
        # The average is over tags, not matches, or a few common words would set it.
        rates = (hits * tw.reciprocal(tries)).clip(max=1).sum(axis=1, keepdims=True)
        prior = (rates + np.array([[0.1], [0.5]])) / ((tries > 0).sum(axis=1, keepdims=True) + 1)
        precision = (hits + _PRIOR_MATCHES * prior) / (tries + _PRIOR_MATCHES)
        return TagMatchModel(self.fields, self.analyzer, words, names, precision)
