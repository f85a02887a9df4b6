"""The tags that members put forward for each query, and what each member says of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import tagweave as tw
from tagweave_plugins.shared.compiled import Rows, arrays, kernel

PER_MEMBER = 25
SHORTLIST = 40
# A candidate from beyond the shortlist has this rank, however many others were filtered out.
BEYOND = 2 * SHORTLIST
FEATURES_PER_MEMBER = 3


class Candidates(NamedTuple):
    """`votes` is queries × tags, with an entry for each candidate. `ranks` has each entry's."""

    votes: tw.Matrix
    ranks: tw.Codes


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
            lengths.append(tw.row_lengths(part))
    data = np.concatenate(values, dtype=np.float32)
    return tw.from_rows(data, np.concatenate(columns), np.concatenate(lengths), parts[0].shape[1])


def shortlist(scores: tw.Matrix, queries: tw.Queries) -> Candidates:
    """Each query's best tags by reciprocal rank fusion of the stacked scores, best first.

    The filters play no part here, so that they cannot change a tag's rank or its probability.
    """
    data = queries.data
    lists = arrays(scores, np.float32), arrays(queries.chosen, np.float32)
    votes, tags, lengths = _fuse(*lists, data.suggestible, data.tag_precedence)
    found = tw.from_rows(votes, tags, lengths, len(data.tags))
    return Candidates(found, np.arange(found.nnz) - found.indptr[:-1].repeat(lengths))


def extended(candidates: Candidates, scores: tw.Matrix, queries: tw.Queries) -> Candidates:
    """The shortlist, with more tags for each query of which the filters let too few pass.

    They are the allowed tags that the members score highest, and then the most used.
    """
    data, votes = queries.data, candidates.votes
    allowed = data.suggestible & (True if queries.allowed is None else queries.allowed)
    rows = tw.row_of_entries(votes)
    passing = np.bincount(rows, allowed[votes.indices], len(queries))
    is_short = passing < min(queries.n, int(allowed.sum()))
    if not is_short.any():
        return candidates

    taken, count = votes + queries.chosen, queries.n + SHORTLIST
    # An unused tag that no member scores is worth naming only to someone who asked for it.
    use = data.tag_use + (queries.filters.allow is not None) / 2
    most_used = tw.top(use[None] * 1e-15, count + tw.row_lengths(taken).max(), allowed=allowed)
    query = np.arange(scores.shape[0]) % len(queries)
    to_query = tw.one_hot(np.where(is_short[query], query, -1), len(queries)).T.tocsr()
    support = to_query @ tw.shares(scores) + tw.pick_rows(most_used, np.where(is_short, 0, -1))
    more = tw.top(support, count, precedence=data.tag_precedence, allowed=allowed, excluded=taken)

    order = np.argsort(np.append(rows, tw.row_of_entries(more)), kind="stable")
    values = np.append(votes.data, np.zeros(more.nnz))[order]
    tags = np.append(votes.indices, more.indices)[order]
    lengths = tw.row_lengths(votes) + tw.row_lengths(more)
    ranks = np.append(candidates.ranks, np.full(more.nnz, BEYOND))[order]
    return Candidates(tw.from_rows(values, tags, lengths, len(data.tags)), ranks)


def member_features(scores: tw.Matrix, candidates: tw.Matrix, members: int) -> tw.Floats:
    """Three features per candidate from each member.

    They are the member's score, that score as a share of its best for the query, and that best.
    """
    return _features(arrays(scores, np.float32), arrays(candidates), members, scores.shape[1])


@kernel
def _fuse(
    scores: Rows, chosen: Rows, suggestible: tw.Mask, precedence: tw.Codes
) -> tuple[tw.Floats, tw.Codes, tw.Codes]:
    queries = len(chosen.pointers) - 1
    members = (len(scores.pointers) - 1) // max(queries, 1)
    best_votes, best_tags = np.zeros(queries * SHORTLIST), np.zeros(queries * SHORTLIST, np.uint32)
    lengths, stored = np.zeros(queries, np.int32), 0
    votes, named = np.zeros(len(precedence)), np.zeros(members * PER_MEMBER, np.uint32)
    for query in range(queries):
        count = 0
        for row in range(query, members * queries, queries):
            entries = slice(scores.pointers[row], scores.pointers[row + 1])
            top = _best(scores.columns[entries], scores.values[entries], PER_MEMBER, precedence)
            for rank, tag in enumerate(top):
                if votes[tag] == 0 and suggestible[tag]:
                    named[count] = tag
                    count += 1
                votes[tag] += suggestible[tag] / (rank + 5)
        for entry in range(chosen.pointers[query], chosen.pointers[query + 1]):
            votes[chosen.columns[entry]] = 0
        totals = votes[named[:count]].astype(np.float32)
        for tag in _best(named[:count], totals, SHORTLIST, precedence):
            best_votes[stored], best_tags[stored] = votes[tag], tag
            stored += 1
            lengths[query] += 1
        for tag in named[:count]:
            votes[tag] = 0
    return best_votes[:stored], best_tags[:stored], lengths


@kernel
def _best(tags: tw.Codes, values: tw.Floats, most: int, precedence: tw.Codes) -> tw.Codes:
    """The tags with the highest positive values, best first, by insertion into a short list."""
    best, kept, size = np.zeros(most + 1, np.uint32), np.zeros(most + 1, np.float32), 0
    for entry in range(len(tags)):
        tag, value, place = tags[entry], values[entry], size
        if value <= 0 or value < kept[most - 1]:
            continue
        while place and (
            value > kept[place - 1]
            or (value == kept[place - 1] and precedence[tag] < precedence[best[place - 1]])
        ):
            best[place], kept[place] = best[place - 1], kept[place - 1]
            place -= 1
        best[place], kept[place], size = tag, value, min(size + 1, most)
    return best[:size]


@kernel
def _features(scores: Rows, candidates: Rows, members: int, tags: int) -> tw.Floats:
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
