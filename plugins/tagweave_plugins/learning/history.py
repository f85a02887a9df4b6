"""What the past of the user, the resource and the tag says about a candidate."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import attrs
import numpy as np

import tagweave as tw
from tagweave_plugins.shared.compiled import Rows, arrays, inline, kernel, signed, slots, subroutine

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
HISTORY_FEATURES = tuple(name for names in SIGNALS.values() for name in names)
_FEATURES = np.dtype([(name, np.float32) for name in HISTORY_FEATURES])
_OVERALL = len(SIGNALS["the tag's overall use"])
_LAG = HISTORY_FEATURES.index("lag")
_WINDOW = 200


@attrs.frozen(eq=False)
class History:
    """Features from the posts themselves.

    It holds the projections that it reads, so that a model file has them ready. `overall` has the
    features of each tag that no query changes.
    """

    data: tw.Folksonomy
    post_tags: tw.Matrix
    user_posts: tw.Matrix
    resource_posts: tw.Matrix
    tag_posts: tw.Matrix
    user_tags: tw.Matrix
    resource_tags: tw.Matrix
    overall: tw.Floats

    def __attrs_post_init__(self) -> None:
        # The kernel checks no index, and these parts may come from a stranger's file.
        data = self.data
        p, u, r, t = len(data), len(data.users), len(data.resources), len(data.tags)
        shapes = [(p, t), (u, p), (r, p), (t, p), (u, t), (r, t), (t, _OVERALL)]
        if [part.shape for part in attrs.astuple(self, recurse=False)[1:]] != shapes:
            raise ValueError("this history is of other posts")

    @classmethod
    def of(cls, data: tw.Folksonomy) -> History:
        lists = data.post_tags, data.user_posts, data.resource_posts, data.tag_posts
        return cls(data, *lists, data.user_tags, data.resource_tags, _overall(data))

    def features(self, queries: tw.Queries, candidates: tw.Matrix) -> tw.Floats:
        if queries.data is not self.data:
            raise ValueError("these queries are in the codes of other data")
        features = np.zeros(candidates.nnz + len(queries), _FEATURES)
        asked = queries.user, queries.resource, np.where(np.isnan(queries.time), 0, queries.time)
        _fill(features, slots(len(self.overall)), arrays(candidates), *asked, *self._posts)
        table = features.view(np.float32).reshape(-1, _FEATURES.itemsize // 4)
        table = table[np.arange(1, candidates.nnz + 1) + tw.row_of_entries(candidates)]
        table[:, -_OVERALL:] = self.overall[candidates.indices]
        return table

    def has_input(self, queries: tw.Queries, candidates: tw.Matrix) -> tw.Mask:
        """Candidates × signals: whether the signal has anything to go on."""
        rows, used = tw.row_of_entries(candidates), self.data.tag_use[candidates.indices] > 0
        user, resource = queries.user[rows] >= 0, queries.resource[rows] >= 0
        return np.column_stack([user & used, user & used, resource & used, used, used])

    def within_reach(self, queries: tw.Queries, highest: tw.Floats) -> tw.Queries:
        """The queries, none further in time from the posts than the `highest` features allow."""
        if not self.data.has_times:
            return queries
        time = self.data.assumed_time
        reach = float(highest[_LAG]) * (time[-1] - time[0] + 1)
        earliest, latest = time[0] - reach, time[-1] + reach
        if ((queries.time < earliest) | (queries.time > latest)).any():
            return queries.at(queries.time.clip(earliest, latest))
        return queries

    @cached_property
    def _posts(self) -> tuple[Any, ...]:
        data, matrices = self.data, attrs.astuple(self, recurse=False)[1:-1]
        time = data.assumed_time if data.has_times else np.zeros(len(data))
        return time, data.resource, *(arrays(matrix, np.float32) for matrix in matrices)


def _overall(data: tw.Folksonomy) -> tw.Floats:
    use = data.tag_use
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
    features: Any,
    slot: tw.Codes,
    candidates: Rows,
    users: tw.Codes,
    resources: tw.Codes,
    times: tw.Floats,
    time: tw.Floats,
    resource_of: tw.Codes,
    post_tags: Rows,
    user_posts: Rows,
    resource_posts: Rows,
    tag_posts: Rows,
    user_tags: Rows,
    resource_tags: Rows,
) -> None:
    """A candidate's `slot` is its record in `out`. Other tags land in a first, spare record."""
    for query in range(len(users)):
        user, resource, now = signed(users[query]), signed(resources[query]), times[query]
        tags = _row(candidates, query)
        out = features[candidates.pointers[query] + query :][: len(tags) + 1]
        for place in range(len(tags)):
            slot[tags[place]] = place + 1
        earlier = _count_up_to(time, now)
        if user >= 0:
            own = _row(user_posts, user)
            _last_posts(out, slot, own, post_tags, user_tags, user, time, now, earlier)
            _adoption(out, slot, own, post_tags, resource_of, resource_posts, resource_tags)
        if resource >= 0:
            _resource(out, slot, _row(resource_posts, resource), post_tags, time, now)
        for place in range(len(tags)):
            slot[tags[place]] = 0
            if len(time):
                uses = _row(tag_posts, signed(tags[place]))
                _recent_use(out[place + 1], uses, time, now, earlier)


@inline
def _row(matrix: Rows, row: int) -> tw.Codes:
    return matrix.columns[matrix.pointers[row] : matrix.pointers[row + 1]]


@subroutine
def _count_up_to(values: Any, limit: float) -> int:
    """How many of some sorted values are at most `limit`. numba's own takes a second to compile."""
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if values[middle] <= limit else (low, middle)
    return low


@subroutine
def _last_posts(
    out: Any,
    slot: tw.Codes,
    own: tw.Codes,
    post_tags: Rows,
    user_tags: Rows,
    user: int,
    time: tw.Floats,
    now: float,
    earlier: int,
) -> None:
    """Features of the user's posts, in which those nearer to the query's time count for more.

    For an old item, a post that came after it counts like one that came as long before it. Ages
    are stored as reciprocals, so that zero stands for never.
    """
    pointers, columns, counts = user_tags
    for entry in range(pointers[user], pointers[user + 1]):
        out[slot[columns[entry]]].user_uses = counts[entry]
    after = _count_up_to(own, earlier - 1)
    before = after - 1
    fast, slow, weight, size, pause = 1.0, 1.0, 1e-9, 0.0, 0.0
    for back in range(min(len(own), _WINDOW)):
        if after == len(own) or (before >= 0 and now - time[own[before]] <= time[own[after]] - now):
            post, before = signed(own[before]), before - 1
        else:
            post, after = signed(own[after]), after + 1
        closeness = 1 / (1 + abs(now - time[post]))
        pause = max(pause, closeness)
        for tag in _row(post_tags, post):
            of = out[slot[tag]]
            of.lately += fast
            of.habit += slow
            if of.posts_ago == 0:
                of.posts_ago, of.seconds_ago = 1 / (1 + back), closeness
            size += slow
        weight, fast, slow = weight + slow, fast * 0.6, slow * 0.93
    for of in out:
        of.habit /= weight
        of.user_posts, of.tags_per_post = len(own), size / weight
        of.pause = pause
        of.variety = (pointers[user + 1] - pointers[user]) / len(own)


@subroutine
def _adoption(
    out: Any,
    slot: tw.Codes,
    own: tw.Codes,
    post_tags: Rows,
    resource_of: tw.Codes,
    resource_posts: Rows,
    resource_tags: Rows,
) -> None:
    """How often the user took the tags that others gave the same resources."""
    pointers, columns, counts = resource_tags
    copied = given = copied_lately = given_lately = 0.0
    for post in own[-_WINDOW:]:
        resource = signed(resource_of[post])
        others = len(_row(resource_posts, resource)) - 1
        if not others:
            continue
        for entry in range(pointers[resource], pointers[resource + 1]):
            out[slot[columns[entry]]].offered += counts[entry] / others
        copied_lately, given_lately = copied_lately * 0.7, given_lately * 0.7
        for tag in _row(post_tags, signed(post)):
            place = _count_up_to(_row(resource_tags, resource), signed(tag))
            by_others = counts[pointers[resource] + place - 1] - 1 if place else 0
            of = out[slot[tag]]
            of.offered -= 1 / others
            of.adopted += by_others / others
            of.unprompted += by_others == 0
            copied, given = copied + (by_others > 0), given + 1
            copied_lately, given_lately = copied_lately + (by_others > 0), given_lately + 1
    for of in out:
        of.adoption = (of.adopted + 0.1) / (of.offered + 0.3)
        of.copying = (copied + 0.5) / (given + 1)
        of.copying_lately = (copied_lately + 0.25) / (given_lately + 0.5)


@subroutine
def _resource(
    out: Any, slot: tw.Codes, own: tw.Codes, post_tags: Rows, time: tw.Floats, now: float
) -> None:
    """The tag's share of the resource's posts, unweighted and weighted by closeness in time."""
    if not len(own):
        return
    last, nearest, weight, newest = own[0], 0.0, 0.0, own[-_WINDOW:]
    for post in newest:
        closeness = (1 + abs(now - time[post])) ** -0.3
        tags = _row(post_tags, signed(post))
        for tag in tags:
            of = out[slot[tag]]
            of.share += 1 / len(newest)
            of.timely_share += closeness
            of.closeness = max(np.float64(of.closeness), closeness)
            of.share_of_post += 1 / len(tags) / len(newest)
        last = post if time[post] <= now else last
        nearest, weight = max(nearest, closeness), weight + closeness
    for tag in _row(post_tags, signed(own[0])):
        out[slot[tag]].in_first = 1
    for tag in _row(post_tags, signed(last)):
        out[slot[tag]].in_last = 1
    for of in out:
        of.timely_share /= weight
        of.resource_posts, of.nearest = len(own), nearest


@subroutine
def _recent_use(of: Any, uses: tw.Codes, time: tw.Floats, now: float, earlier: int) -> None:
    """The tag's share of everyone's posts around the query's time, against its share of all."""
    total = len(time)
    of.just_now = _share_around(uses, earlier, total // 200 + 1, total)
    of.these_days = _share_around(uses, earlier, total // 15 + 1, total)
    of.trend = of.these_days * total / max(len(uses), 1)
    before = _count_up_to(uses, earlier - 1)
    of.idle = (earlier - uses[before - 1]) / total if before else 2
    if before < len(uses):
        of.idle = min(of.idle, (uses[before] + 1 - earlier) / total)
    of.lag = max(now - time[-1], time[0] - now, 0) / (time[-1] - time[0] + 1)


@subroutine
def _share_around(uses: tw.Codes, post: int, reach: int, total: int) -> float:
    start, stop = max(post - reach, 0), min(post + reach, total)
    return (_count_up_to(uses, stop - 1) - _count_up_to(uses, start - 1)) / (stop - start)
