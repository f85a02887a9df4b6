"""What the past of the user, the resource and the tag says about a candidate."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import attrs
import numpy as np

import tagweave as tw
from tagweave_plugins.compiled import Rows, arrays, kernel

# Each signal's name, and its number of features, in the order of the columns.
SIGNALS = {
    "the user's last posts": 9,
    "the user's adoption of tags": 6,
    "the resource's posts": 8,
    "the tag's recent use": 5,
    "the tag's overall use": 5,
}
_USER, _ADOPTION, _RESOURCE, _RECENT, _OVERALL, _END = np.cumsum([0, *SIGNALS.values()]).tolist()
_WINDOW = 200


class _Posts(NamedTuple):
    time: tw.Floats
    resource: tw.Codes
    tags: Rows
    of_user: Rows
    of_resource: Rows
    of_tag: Rows
    resource_tags: Rows
    user_tags: Rows


@attrs.frozen(eq=False)
class History:
    """Features from the posts themselves. It stores nothing that they do not hold."""

    data: tw.Folksonomy

    def features(self, queries: tw.Queries, candidates: tw.Matrix) -> tw.Floats:
        if queries.data is not self.data:
            raise ValueError("these queries are in the codes of other data")
        features = np.zeros((candidates.nnz, _END), np.float32)
        features[:, _OVERALL:] = self._overall[candidates.indices]
        asked = queries.user, queries.resource, np.nan_to_num(queries.time)
        _fill(features, self._posts, asked, arrays(candidates))
        return features

    @cached_property
    def _posts(self) -> _Posts:
        data = self.data
        time = np.nan_to_num(np.fmax(data.time, np.fmin.reduce(data.time)))
        lists = data.post_tags, data.user_posts, data.resource_posts, data.post_tags.T.tocsr()
        counts = data.resource_tags, data.user_tags
        return _Posts(time, data.resource, *(arrays(m, np.float32) for m in (*lists, *counts)))

    @cached_property
    def _overall(self) -> tw.Floats:
        data, use = self.data, self.data.tag_use
        columns: list[Any] = [use / len(data)]
        for counts, posts in (
            (data.user_tags, data.user_posts),
            (data.resource_tags, data.resource_posts),
        ):
            # How often a tag's user or resource has it again, given that it has it once.
            others = np.repeat(tw.row_lengths(posts) - 1, tw.row_lengths(counts))
            again = np.bincount(counts.indices, counts.data * (counts.data - 1), len(use))
            chances = np.bincount(counts.indices, counts.data * others, len(use))
            columns += [np.bincount(counts.indices, minlength=len(use)), again / (chances + 2)]
        return np.column_stack(columns).astype(np.float32)


@kernel
def _fill(
    features: tw.Floats,
    posts: _Posts,
    asked: tuple[tw.Codes, tw.Codes, tw.Floats],
    candidates: Rows,
) -> None:
    user, resource, time = asked
    # A tag that is no candidate has the slot -1, and so lands in a last, spare row.
    slot = np.full(len(posts.of_tag.pointers) - 1, -1)
    for query in range(len(user)):
        start, stop = candidates.pointers[query], candidates.pointers[query + 1]
        tags = candidates.columns[start:stop]
        own = np.zeros((len(tags) + 1, _OVERALL), np.float32)
        for place, tag in enumerate(tags):
            slot[tag] = place
        if user[query] >= 0:
            _user(own[:, _USER:], slot, posts, user[query], time[query])
            _adoption(own[:, _ADOPTION:], slot, tags, posts, user[query])
        if resource[query] >= 0:
            _resource(own[:, _RESOURCE:], slot, posts, resource[query], time[query])
        _recent(own[:, _RECENT:], tags, posts, time[query])
        for place, tag in enumerate(tags):
            slot[tag] = -1
            for column in range(_OVERALL):
                features[start + place, column] = own[place, column]


@kernel
def _row(matrix: Rows, row: int) -> tw.Codes:
    return matrix.columns[matrix.pointers[row] : matrix.pointers[row + 1]]


@kernel
def _user(out: tw.Floats, slot: tw.Codes, posts: _Posts, user: int, now: float) -> None:
    own = _row(posts.of_user, user)
    for entry in range(posts.user_tags.pointers[user], posts.user_tags.pointers[user + 1]):
        out[slot[posts.user_tags.columns[entry]], 0] = posts.user_tags.values[entry]
    earlier = int(np.searchsorted(own, np.searchsorted(posts.time, now, side="right")))
    fast, slow, weight, size = 1.0, 1.0, 1e-9, 0.0
    for back in range(min(earlier, _WINDOW)):
        post = own[earlier - 1 - back]
        for tag in _row(posts.tags, post):
            row = out[slot[tag]]
            row[1] += fast
            row[2] += slow
            row[3] = max(row[3], 1 / (1 + back))
            row[4] = max(row[4], 1 / (1 + now - posts.time[post]))
            size += slow
        weight, fast, slow = weight + slow, fast * 0.6, slow * 0.93
    for row in out:
        row[2] /= weight
        row[5], row[6] = len(own), size / weight
        row[7] = 1 / (1 + now - posts.time[own[earlier - 1]]) if earlier else 0
        row[8] = len(_row(posts.user_tags, user)) / len(own)


@kernel
def _adoption(out: tw.Floats, slot: tw.Codes, tags: tw.Codes, posts: _Posts, user: int) -> None:
    """How the user's last posts stand to what others gave the same resources."""
    pointers, columns, counts = posts.resource_tags
    offered_and_taken = taken = 0.0
    copies = shared = 0.0
    for post in _row(posts.of_user, user)[-_WINDOW:]:
        resource = posts.resource[post]
        others = len(_row(posts.of_resource, resource)) - 1
        if not others:
            continue
        given = columns[pointers[resource] : pointers[resource + 1]]
        for entry in range(pointers[resource], pointers[resource + 1]):
            out[slot[columns[entry]], 0] += counts[entry] / others
        copies, shared = copies * 0.7, shared * 0.7
        for tag in _row(posts.tags, post):
            count = counts[pointers[resource] + np.searchsorted(given, tag)] - 1
            row = out[slot[tag]]
            row[0] -= 1 / others
            row[1] += count / others
            row[2] += count == 0
            offered_and_taken += count > 0
            taken += 1
            copies += count > 0
            shared += 1
    for row in out:
        row[3] = (row[1] + 0.1) / (row[0] + 0.3)
        row[4], row[5] = (offered_and_taken + 0.5) / (taken + 1), (copies + 0.25) / (shared + 0.5)


@kernel
def _resource(out: tw.Floats, slot: tw.Codes, posts: _Posts, resource: int, now: float) -> None:
    own = _row(posts.of_resource, resource)
    last, nearest, weight = own[0], 0.0, 0.0
    for post in own[-_WINDOW:]:
        closeness = (1 + abs(now - posts.time[post])) ** -0.3
        tags = _row(posts.tags, post)
        for tag in tags:
            row = out[slot[tag]]
            row[0] += 1 / min(len(own), _WINDOW)
            row[1] += closeness
            row[2] = max(row[2], closeness)
            row[3] += 1 / len(tags) / min(len(own), _WINDOW)
        last = post if posts.time[post] <= now else last
        nearest, weight = max(nearest, closeness), weight + closeness
    for tag in _row(posts.tags, own[0]):
        out[slot[tag], 4] = 1
    for tag in _row(posts.tags, last):
        out[slot[tag], 5] = 1
    for row in out:
        row[1] /= weight
        row[6], row[7] = len(own), nearest


@kernel
def _recent(out: tw.Floats, tags: tw.Codes, posts: _Posts, now: float) -> None:
    """The tag's share of the posts around the query's time, against its share of all."""
    total = len(posts.time)
    here = int(np.searchsorted(posts.time, now, side="right"))
    for place, tag in enumerate(tags):
        uses, row = _row(posts.of_tag, tag), out[place]
        for column, reach in enumerate((total // 200 + 1, total // 15 + 1)):
            start, stop = max(here - reach, 0), min(here + reach, total)
            row[column] = (np.searchsorted(uses, stop) - np.searchsorted(uses, start)) / (
                stop - start
            )
        row[2] = row[1] * total / len(uses)
        before = np.searchsorted(uses, here)
        row[3] = (here - uses[before - 1]) / total if before else 2
        row[4] = (now - posts.time[-1]) / (posts.time[-1] - posts.time[0] + 1)
