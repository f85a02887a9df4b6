"""What the past of the user, the resource and the tag says about a candidate."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import attrs
import numpy as np

import tagweave as tw
from tagweave_plugins.shared.compiled import Rows, arrays, kernel

# The features, under the names that explanations give them.
SIGNALS = {
    "the user's last posts": (
        "user_uses", "lately", "habit", "posts_ago", "seconds_ago",
        "user_posts", "tags_per_post", "pause", "variety",
    ),
    "the user's adoption of tags": (
        "offered", "adopted", "unprompted", "adoption", "copying", "copying_lately",
    ),
    "the resource's posts": (
        "share", "timely_share", "closeness", "share_of_post", "in_first", "in_last",
        "resource_posts", "nearest",
    ),
    "the tag's recent use": ("just_now", "these_days", "trend", "idle", "lag"),
    "the tag's overall use": ("use", "users", "user_again", "resources", "resource_again"),
}  # fmt: skip
_FEATURES = np.dtype([(name, np.float32) for names in SIGNALS.values() for name in names])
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
        features = np.zeros(candidates.nnz, _FEATURES)
        asked = queries.user, queries.resource, np.nan_to_num(queries.time)
        _fill(features, self._posts, asked, arrays(candidates))
        table = features.view(np.float32).reshape(-1, _FEATURES.itemsize // 4)
        table[:, -self._overall.shape[1] :] = self._overall[candidates.indices]
        return table

    def has_input(self, queries: tw.Queries, candidates: tw.Matrix) -> tw.Mask:
        """Candidates × signals: whether the signal has anything to go on."""
        rows, used = tw.row_of_entries(candidates), self.data.tag_use[candidates.indices] > 0
        user, resource = queries.user[rows] >= 0, queries.resource[rows] >= 0
        return np.column_stack([user & used, user & used, resource & used, used, used])

    @cached_property
    def _posts(self) -> _Posts:
        data = self.data
        time = np.nan_to_num(data.assumed_time)
        lists = data.post_tags, data.user_posts, data.resource_posts, data.tag_posts
        counts = data.resource_tags, data.user_tags
        return _Posts(time, data.resource, *(arrays(m, np.float32) for m in (*lists, *counts)))

    @cached_property
    def _overall(self) -> tw.Floats:
        data, use = self.data, self.data.tag_use
        columns: list[Any] = [use / max(len(data), 1)]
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
    features: Any, posts: _Posts, asked: tuple[tw.Codes, tw.Codes, tw.Floats], candidates: Rows
) -> None:
    user, resource, time = asked
    # A tag that is no candidate has the slot -1, and so lands in a last, spare record.
    slot = np.full(len(posts.of_tag.pointers) - 1, -1)
    for query in range(len(user)):
        tags = _row(candidates, query)
        out = np.zeros(len(tags) + 1, _FEATURES)
        for place, tag in enumerate(tags):
            slot[tag] = place
        earlier = int(np.searchsorted(posts.time, time[query], side="right"))
        if user[query] >= 0:
            _last_posts(out, slot, posts, user[query], time[query], earlier)
            _adoption(out, slot, posts, user[query])
        if resource[query] >= 0:
            _resource(out, slot, posts, resource[query], time[query])
        if len(posts.time):
            _recent_use(out, tags, posts, time[query], earlier)
        for place, tag in enumerate(tags):
            slot[tag] = -1
            features[candidates.pointers[query] + place] = out[place]


@kernel
def _row(matrix: Rows, row: int) -> tw.Codes:
    return matrix.columns[matrix.pointers[row] : matrix.pointers[row + 1]]


@kernel
def _last_posts(
    out: Any, slot: tw.Codes, posts: _Posts, user: int, now: float, earlier: int
) -> None:
    """Features of the user's posts before the query, in which newer posts count for more.

    Ages are stored as reciprocals, so that zero stands for never.
    """
    own, (pointers, columns, counts) = _row(posts.of_user, user), posts.user_tags
    for entry in range(pointers[user], pointers[user + 1]):
        out[slot[columns[entry]]].user_uses = counts[entry]
    before = own[: np.searchsorted(own, earlier)]
    fast, slow, weight, size = 1.0, 1.0, 1e-9, 0.0
    for back, post in enumerate(before[::-1][:_WINDOW]):
        for tag in _row(posts.tags, post):
            of = out[slot[tag]]
            of.lately += fast
            of.habit += slow
            of.posts_ago = max(of.posts_ago, 1 / (1 + back))
            of.seconds_ago = max(of.seconds_ago, 1 / (1 + now - posts.time[post]))
            size += slow
        weight, fast, slow = weight + slow, fast * 0.6, slow * 0.93
    for of in out:
        of.habit /= weight
        of.user_posts, of.tags_per_post = len(own), size / weight
        of.pause = 1 / (1 + now - posts.time[before[-1]]) if len(before) else 0
        of.variety = len(_row(posts.user_tags, user)) / len(own)


@kernel
def _adoption(out: Any, slot: tw.Codes, posts: _Posts, user: int) -> None:
    """How often the user took the tags that others gave the same resources."""
    pointers, columns, counts = posts.resource_tags
    copied = given = copied_lately = given_lately = 0.0
    for post in _row(posts.of_user, user)[-_WINDOW:]:
        resource = posts.resource[post]
        others = len(_row(posts.of_resource, resource)) - 1
        if not others:
            continue
        for entry in range(pointers[resource], pointers[resource + 1]):
            out[slot[columns[entry]]].offered += counts[entry] / others
        copied_lately, given_lately = copied_lately * 0.7, given_lately * 0.7
        for tag in _row(posts.tags, post):
            place = np.searchsorted(_row(posts.resource_tags, resource), tag)
            by_others, of = counts[pointers[resource] + place] - 1, out[slot[tag]]
            of.offered -= 1 / others
            of.adopted += by_others / others
            of.unprompted += by_others == 0
            copied, given = copied + (by_others > 0), given + 1
            copied_lately, given_lately = copied_lately + (by_others > 0), given_lately + 1
    for of in out:
        of.adoption = (of.adopted + 0.1) / (of.offered + 0.3)
        of.copying = (copied + 0.5) / (given + 1)
        of.copying_lately = (copied_lately + 0.25) / (given_lately + 0.5)


@kernel
def _resource(out: Any, slot: tw.Codes, posts: _Posts, resource: int, now: float) -> None:
    """The tag's share of the resource's posts, unweighted and weighted by closeness in time."""
    own = _row(posts.of_resource, resource)
    last, nearest, weight = own[0], 0.0, 0.0
    for post in own[-_WINDOW:]:
        closeness = (1 + abs(now - posts.time[post])) ** -0.3
        tags = _row(posts.tags, post)
        for tag in tags:
            of = out[slot[tag]]
            of.share += 1 / min(len(own), _WINDOW)
            of.timely_share += closeness
            of.closeness = max(of.closeness, closeness)
            of.share_of_post += 1 / len(tags) / min(len(own), _WINDOW)
        last = post if posts.time[post] <= now else last
        nearest, weight = max(nearest, closeness), weight + closeness
    for tag in _row(posts.tags, own[0]):
        out[slot[tag]].in_first = 1
    for tag in _row(posts.tags, last):
        out[slot[tag]].in_last = 1
    for of in out:
        of.timely_share /= weight
        of.resource_posts, of.nearest = len(own), nearest


@kernel
def _recent_use(out: Any, tags: tw.Codes, posts: _Posts, now: float, earlier: int) -> None:
    """The tag's share of everyone's posts around the query's time, against its share of all."""
    total = len(posts.time)
    for place, tag in enumerate(tags):
        uses, of = _row(posts.of_tag, tag), out[place]
        of.just_now = _share_around(uses, earlier, total // 200 + 1, total)
        of.these_days = _share_around(uses, earlier, total // 15 + 1, total)
        of.trend = of.these_days * total / max(len(uses), 1)
        before = np.searchsorted(uses, earlier)
        of.idle = (earlier - uses[before - 1]) / total if before else 2
        of.lag = (now - posts.time[-1]) / (posts.time[-1] - posts.time[0] + 1)


@kernel
def _share_around(uses: tw.Codes, post: int, reach: int, total: int) -> float:
    start, stop = max(post - reach, 0), min(post + reach, total)
    return float(np.searchsorted(uses, stop) - np.searchsorted(uses, start)) / (stop - start)
