"""The tags that members put forward for each query, and what each member says of them."""

from collections.abc import Sequence

import numpy as np

import tagweave as tw
from tagweave_plugins.shared.compiled import Rows, arrays, kernel

PER_MEMBER = 25
PER_QUERY = 40
FEATURES_PER_MEMBER = 3


def stacked(parts: Sequence[tw.Scores]) -> tw.Matrix:
    """The members' scores one above the other, so that one pass serves them all."""
    values, columns, lengths = [], [], []
    for part in parts:
        if isinstance(part, np.ndarray):
            values.append(part.ravel())
            columns.append(np.tile(np.arange(part.shape[1], dtype=np.int32), len(part)))
            lengths.append(np.full(len(part), part.shape[1]))
        else:
            values.append(part.data)
            columns.append(part.indices)
            lengths.append(part.indptr[1:] - part.indptr[:-1])
    data = np.concatenate(values, dtype=np.float32)
    return tw.from_rows(data, np.concatenate(columns), np.concatenate(lengths), parts[0].shape[1])


def nominate(scores: tw.Matrix, queries: tw.Queries) -> tw.Matrix:
    """Queries × tags: the best by reciprocal rank fusion of the stacked scores, best first."""
    use, precedence = queries.data.tag_use, queries.data.tag_precedence
    lists = tw.top(scores, PER_MEMBER, precedence=precedence)
    row = tw.row_of_entries(lists)
    rank = np.arange(lists.nnz) - lists.indptr[row]
    query = row % max(len(queries), 1)
    order = np.argsort(query, kind="stable")
    lengths = np.bincount(query, minlength=len(queries))
    votes = tw.from_rows(1 / (rank[order] + 5), lists.indices[order], lengths, len(use))
    votes.sum_duplicates()
    return tw.top(votes, PER_QUERY, precedence=precedence, allowed=use > 0, excluded=queries.chosen)


def opinions(scores: tw.Matrix, candidates: tw.Matrix, members: int) -> tw.Floats:
    """Candidates × (3 × members): each score, its share of the member's best, and that best."""
    return _opinions(arrays(scores, np.float32), arrays(candidates), members, scores.shape[1])


@kernel
def _opinions(scores: Rows, candidates: Rows, members: int, tags: int) -> tw.Floats:
    queries = len(candidates.pointers) - 1
    features = np.zeros((len(candidates.columns), members * FEATURES_PER_MEMBER), np.float32)
    spread = np.zeros(tags, np.float32)
    for row in range(members * queries):
        member, query = divmod(row, queries)
        entries = range(scores.pointers[row], scores.pointers[row + 1])
        best, column = np.float32(0), member * FEATURES_PER_MEMBER
        for entry in entries:
            spread[scores.columns[entry]] = scores.values[entry]
            best = max(best, scores.values[entry])
        for place in range(candidates.pointers[query], candidates.pointers[query + 1]):
            score = spread[candidates.columns[place]]
            features[place, column] = score
            features[place, column + 1] = score / best if best else 0
            features[place, column + 2] = best
        for entry in entries:
            spread[scores.columns[entry]] = 0
    return features
