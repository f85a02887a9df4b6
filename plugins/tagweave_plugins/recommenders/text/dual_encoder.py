"""Texts and tags as points in one space, which is learned from the collection alone.

A text's vector is the weighted sum of its subwords' vectors. So is a tag's, from the subwords of
its name, with one more vector of its own. Both start at random, where a text is already near the
tags whose names it has. Training then teaches `waves` to lead to `Welle`, and so to every tag with
that word in its name, however rare. The loss is the decoupled softmax of Gupta et al. 2024, over
a sample of the tags, and the solver is AdaGrad with one step size for each vector.
"""

from __future__ import annotations

from typing import NamedTuple

import attrs
import numpy as np
from attrs.validators import ge, le
from scipy import sparse

import tagweave as tw
from tagweave_plugins.recommenders.counting import most_used_tags
from tagweave_plugins.recommenders.text.subwords import Subwords
from tagweave_plugins.shared.blas import one_blas_thread
from tagweave_plugins.shared.compiled import Rows, arrays, kernel
from tagweave_plugins.shared.vectors import Vectors

# A tag's logit is its cosine times the sharpness, plus this much of the log of its uses.
_SHARPNESS, _WEIGHT_OF_USE = 17.0, 0.35
# The weight of a tag's own vector, where the subwords of its name together have 1.
_WEIGHT_OF_OWN_VECTOR = 0.7
# It starts short, so as not to blur the name. At zero, a tag without words would have no gradient.
_FIRST_OWN_LENGTH = 0.1
# AdaGrad's rate, and the sum of squared gradients that it starts from.
_RATE, _FIRST_SQUARES = 1.2, 4.0
# A batch is at most this share of the texts, so that a small collection takes enough steps.
_BATCH_SHARE, _SMALLEST_BATCH, _LARGEST_BATCH = 0.01, 16, 512
_SCORED_TAGS, _MOST_TAGS_OF_TEXT = 200, 100


@attrs.frozen(eq=False)
class DualEncoderModel:
    """Each of the `tags` has one more dimension than the `table` of subwords, for its use."""

    subwords: Subwords
    table: Vectors
    tags: Vectors

    def score(self, queries: tw.Queries) -> tw.Scores:
        texts = self.subwords.of_queries(queries)
        weights = tw.with_values(texts, texts.data * self.table.scales[texts.indices])
        points = _Points.of(weights, self.table.steps).directions
        has_text = points.any(axis=1)
        best = self.tags.nearest(np.column_stack([points, has_text]), _SCORED_TAGS)
        return tw.shares(tw.with_values(best, np.exp(_SHARPNESS * best.data)))


@attrs.frozen(kw_only=True)
class DualEncoder(tw.ReadsText):
    """Learns to place a text near its tags, from the parts of its words and of their names.

    It suits many tags with few posts each, compounds, and tags in another language than the text.

    Args:
        dimensions: The size of each vector. Time and memory grow with it.
        epochs: How many times the solver passes over the texts.
    """

    dimensions: int = attrs.field(default=128, validator=[ge(8), le(2048)])
    epochs: int = attrs.field(default=3, validator=ge(1))

    def fit(self, data: tw.Folksonomy, context: tw.Context) -> DualEncoderModel:
        subwords, texts, names = context.fit(_Inputs(fields=self.fields, analyzer=self.analyzer))
        random = context.random(f"dual_encoder {self.fields}")
        # Only a tag that some post uses has a vector of its own, in a row after the subwords'.
        is_used, width = data.tag_use > 0, len(subwords.keys)
        own = tw.one_hot(np.where(is_used, is_used.cumsum() - 1, -1), int(is_used.sum()))
        tags = sparse.hstack([names, own * _WEIGHT_OF_OWN_VECTOR], "csr")
        table = random.standard_normal((tags.shape[1], self.dimensions), np.float32)
        table /= np.sqrt(self.dimensions)
        table[width:] *= _FIRST_OWN_LENGTH
        biases = (_WEIGHT_OF_USE * np.log1p(2 * data.tag_use)).astype(np.float32)
        self._train(table, texts, tags, biases, data, random)
        points = np.column_stack([_Points.of(tags, table).directions, biases / _SHARPNESS])
        points[~data.suggestible] = 0
        return DualEncoderModel(subwords, Vectors.of(table[:width]), Vectors.of(points))

    @one_blas_thread()
    def _train(
        self,
        table: tw.Floats,
        texts: tw.Matrix,
        tags: tw.Matrix,
        biases: tw.Floats,
        data: tw.Folksonomy,
        random: np.random.Generator,
    ) -> None:
        """A batch of texts is compared with all their tags, and with as many random ones."""
        truths = most_used_tags(data.resource_tags, data, _MOST_TAGS_OF_TEXT)
        resources = np.flatnonzero(tw.row_lengths(texts) * tw.row_lengths(truths))
        if not len(resources):
            return
        size = int(np.clip(_BATCH_SHARE * len(resources), _SMALLEST_BATCH, _LARGEST_BATCH))
        known = np.flatnonzero(data.listed | (data.tag_use > 0))
        uses = np.bincount(truths[resources].indices, minlength=len(data.tags))
        # A rival tag stands for the others like it that the batch lacks (Bengio and Senécal 2008).
        in_batch = -np.expm1(-size * (uses / len(resources) + 1 / len(known)))
        stands_for = (1 / in_batch).astype(np.float32)
        order = np.concatenate([random.permutation(resources) for _ in range(self.epochs)])
        squares = np.full(len(table), _FIRST_SQUARES, np.float32)
        for start in range(0, len(order), size):
            batch = order[start : start + size]
            truth = tw.pick_rows(truths, batch)
            sample = np.union1d(truth.indices, random.choice(known, size))
            x = _Points.of(tw.pick_rows(texts, batch), table)
            y = _Points.of(tw.pick_rows(tags, sample), table)
            logits = _SHARPNESS * x.directions @ y.directions.T
            logits += biases[sample]
            true = tw.row_of_entries(truth), sample.searchsorted(truth.indices)
            slopes = _slopes_of_loss(logits, true, tw.shares(truth).data, stands_for[sample])
            rate = _RATE * min(1, 2 * (1 - start / len(order)))
            x.descend(_SHARPNESS * (slopes @ y.directions), table, squares, rate)
            y.descend(_SHARPNESS * (slopes.T @ x.directions), table, squares, rate)


@attrs.frozen(kw_only=True)
class _Inputs(tw.ReadsText):
    """The subwords, and the resources and the tags as vectors over them."""

    def fit(
        self, data: tw.Folksonomy, context: tw.Context
    ) -> tuple[Subwords, tw.Matrix, tw.Matrix]:
        subwords = Subwords.of(self.documents(context), data)
        return subwords, subwords.of_resources(data), subwords.of_tags(data)


def _slopes_of_loss(
    logits: tw.Floats, true: tuple[tw.Codes, tw.Codes], weights: tw.Floats, stands_for: tw.Floats
) -> tw.Floats:
    """The gradient, in place of the logits. Each `true` tag competes only with the false ones."""
    rows, odds = true[0], np.exp(logits, out=logits)
    of_true = odds[true]
    odds *= stands_for
    odds[true] = 0
    of_rivals = odds.sum(axis=1)[rows]
    factors = weights / (of_true + of_rivals)
    odds *= np.bincount(rows, factors, len(odds)).astype(np.float32)[:, None]
    odds[true] = -factors * of_rivals
    return odds


class _Points(NamedTuple):
    """Weighted sums of a table's rows, as their `directions` and the `reciprocals` of lengths."""

    weights: tw.Matrix
    directions: tw.Floats
    reciprocals: tw.Floats

    @classmethod
    def of(cls, weights: tw.Matrix, table: np.ndarray) -> _Points:
        if weights.shape[1] > len(table):
            raise ValueError("this table lacks some rows")
        sums = np.zeros((weights.shape[0], table.shape[1]), np.float32)
        _add_rows(sums, arrays(weights, np.float32), table)
        reciprocals = tw.reciprocal(np.sqrt(np.vecdot(sums, sums))).astype(np.float32)[:, None]
        return cls(weights, sums * reciprocals, reciprocals)

    def descend(self, slopes: tw.Floats, table: tw.Floats, squares: tw.Floats, rate: float) -> None:
        """Move the table's rows against these gradients of the directions."""
        along = np.vecdot(slopes, self.directions)[:, None] * self.directions
        of_sums = (slopes - along) * self.reciprocals
        _step(table, squares, arrays(self.weights, np.float32), of_sums, rate)


@kernel
def _add_rows(sums: tw.Floats, weights: Rows, table: np.ndarray) -> None:
    for row in range(len(sums)):
        total = sums[row]
        for entry in range(weights.pointers[row], weights.pointers[row + 1]):
            vector, weight = table[weights.columns[entry]], weights.values[entry]
            for dimension in range(len(total)):
                total[dimension] += weight * np.float32(vector[dimension])


@kernel
def _step(
    table: tw.Floats, squares: tw.Floats, weights: Rows, slopes: tw.Floats, rate: float
) -> None:
    for row in range(len(slopes)):
        slope, square = slopes[row], np.float32(0)
        for dimension in range(len(slope)):
            square += slope[dimension] * slope[dimension]
        for entry in range(weights.pointers[row], weights.pointers[row + 1]):
            column, weight = weights.columns[entry], weights.values[entry]
            squares[column] += weight * weight * square
            vector, step = table[column], np.float32(rate * weight / np.sqrt(squares[column]))
            for dimension in range(len(slope)):
                vector[dimension] -= step * slope[dimension]
