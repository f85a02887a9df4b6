"""One support vector machine per tag, at a cost that does not grow with the number of tags.

A word has weights only for the tags that it has gone with most, so a text touches few tags. A
text should score at least 1 for its tags and at most 0 for the others, so the tags that it does not
touch are right already. The solver is the dual coordinate descent of Hsieh et al. 2008, for the
squared hinge loss, run for all tags at once.
"""

import attrs
import numpy as np
from attrs.validators import ge, gt

import tagweave as tw
from tagweave_plugins.recommenders.counting import most_used_tags
from tagweave_plugins.recommenders.text.content_knn import query_vectors
from tagweave_plugins.shared.compiled import Rows, arrays, kernel
from tagweave_plugins.shared.products import product, top_of_product

_NEGLIGIBLE = 0.002
_SHUFFLE = 0.3


@attrs.frozen(eq=False)
class LinearModel:
    tfidf: tw.TfIdfModel
    weights: tw.Matrix

    def score(self, queries: tw.Queries) -> tw.Scores:
        scores = product(query_vectors(self.tfidf, queries), self.weights)
        # A softplus keeps the order of the tags that fall just short of zero.
        scores.data = np.logaddexp(0, 20 * scores.data) / 20
        return scores


@attrs.frozen(kw_only=True)
class Linear(tw.ReadsText):
    """A linear classifier from a text's words to each tag.

    Args:
        cost: The price of a training error. A lower one regularises more.
        tags_per_word: The most tags for which one word has a weight.
        epochs: How many times the solver passes over the posts.
    """

    cost: float = attrs.field(default=0.35, validator=gt(0))
    tags_per_word: int = attrs.field(default=128, validator=ge(1))
    epochs: int = attrs.field(default=2, validator=ge(1))

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> LinearModel:
        documents = self.documents(context)
        texts = documents.directions
        tags = most_used_tags(data.resource_tags, data, self.tags_per_word)
        weights = top_of_product(texts.T.tocsr(), tags, self.tags_per_word)
        weights.data[:] = 0
        order = _roughly_by_time(data, context.random("linear"))
        posts = arrays(texts[data.resource[order]]), arrays(data.post_tags[order])
        duals = arrays(tw.from_rows([], [], np.zeros(len(data)), len(data.tags)))
        tag_count, slack = len(data.tags), 1 / (2 * self.cost)
        for epoch in range(1, self.epochs + 1):
            duals = _epoch(*posts, arrays(weights), duals, tag_count, slack, epoch < self.epochs)
        weights.eliminate_zeros()
        return LinearModel(documents.tfidf, weights)


def _roughly_by_time(data: tw.Folksonomy, random: np.random.Generator) -> tw.Codes:
    """The posts that the solver sees last count most, so those are the newest."""
    time = np.nan_to_num(data.assumed_time)
    older = np.searchsorted(time, time) / len(data)
    return np.argsort(older + _SHUFFLE * random.random(len(data)))


@kernel
def _epoch(
    texts: Rows, truths: Rows, weights: Rows, duals: Rows, tags: int, slack: float, keep_duals: bool
) -> Rows:
    """Update the weights in place, and give the new dual variables (posts × tags, signed).

    Those take more memory than all else, so they are kept only if another epoch follows.
    """
    sums, before, steps = np.zeros(tags), np.zeros(tags), np.zeros(tags)
    true_for, touched_by = np.full(tags, -1), np.full(tags, -1)
    touched = np.zeros(tags + 1, np.uint32)
    pointers, columns, values = np.zeros_like(texts.pointers), touched.copy(), np.zeros(tags + 1)
    stored = 0
    for post in range(len(pointers) - 1):
        words = range(texts.pointers[post], texts.pointers[post + 1])
        count = 0
        for entry in words:
            word, x = texts.columns[entry], texts.values[entry]
            for place in range(weights.pointers[word], weights.pointers[word + 1]):
                tag = weights.columns[place]
                sums[tag] += x * weights.values[place]
                touched[count] = tag
                count += touched_by[tag] != post
                touched_by[tag] = post
        for entry in range(truths.pointers[post], truths.pointers[post + 1]):
            true_for[truths.columns[entry]] = post
        for entry in range(duals.pointers[post], duals.pointers[post + 1]):
            before[duals.columns[entry]] = duals.values[entry]

        if stored + count >= len(values):
            columns, values = np.concatenate((columns, columns)), np.concatenate((values, values))
        for tag in touched[:count]:
            true = true_for[tag] == post
            dual = before[tag] + (true - sums[tag] - slack * before[tag]) / (1 + slack)
            dual = max(dual, 0) if true else dual * (dual < -_NEGLIGIBLE)
            steps[tag], before[tag], sums[tag] = dual - before[tag], 0, 0
            columns[stored], values[stored] = tag, dual
            stored += keep_duals and dual != 0
        pointers[post + 1] = stored

        for entry in words:
            word, x = texts.columns[entry], texts.values[entry]
            for place in range(weights.pointers[word], weights.pointers[word + 1]):
                weights.values[place] += x * steps[weights.columns[place]]
    return Rows(pointers, columns[:stored], values[:stored])
