"""Parts of the test posts, on which recommenders may compare differently than on the whole."""

import numpy as np

import tagweave as tw

NEWNESS = "whether the training posts have the resource or the user"
ACTIVITY = "how many training posts the user has, for known users"
POPULARITY = "how many training posts have the true tags, at the median of a post's tags"

_BANDS = {"under 10": (0, 10), "10–99": (10, 100), "100–999": (100, 1000), "1,000+": (1000, np.inf)}


def slices(result: tw.Result) -> dict[str, dict[str, tw.Mask]]:
    """For each way of slicing, its parts by name. None is empty, and none is the whole."""
    known = {side: result.answers[f"known_{side}"].to_numpy(bool) for side in ("resource", "user")}
    activity = np.concatenate([_activity(outcomes) for outcomes in result.outcomes])
    popularity = np.concatenate([_popularity(outcomes) for outcomes in result.outcomes])
    ways = {
        NEWNESS: {
            f"{word} {side}s": rows == wanted
            for side, rows in known.items()
            for word, wanted in (("known", True), ("new", False))
        },
        ACTIVITY: _banded("user's posts", activity),
        POPULARITY: _banded("tag use", popularity),
    }
    proper = {
        way: {name: rows for name, rows in parts.items() if rows.any() and not rows.all()}
        for way, parts in ways.items()
    }
    return {way: parts for way, parts in proper.items() if len(parts) > 1}


def _banded(name: str, counts: tw.Floats) -> dict[str, tw.Mask]:
    return {
        f"{name} {band}": (low <= counts) & (counts < top) for band, (low, top) in _BANDS.items()
    }


def _activity(outcomes: tw.Outcomes) -> tw.Floats:
    """Each query's user's number of training posts, or NaN for a new user."""
    return np.asarray(
        np.append(tw.row_lengths(outcomes.train.user_posts), np.nan)[outcomes.queries.user]
    )


def _popularity(outcomes: tw.Outcomes) -> tw.Floats:
    use, tags = np.append(outcomes.train.tag_use, 0), outcomes.train.tags
    return np.array([np.median(use[tags.codes(truth)]) for truth in outcomes.truth])
