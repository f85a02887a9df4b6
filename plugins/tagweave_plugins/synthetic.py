"""Synthetic posts of any size, for demonstrations and timings. They say nothing of accuracy."""

import numpy as np
import pandas as pd

import tagweave as tw

_TOPICS = [
    "python code testing library debugging typing packaging compiler script framework editor api",
    "cooking recipe bread soup baking dinner vegetarian spices pasta sourdough kitchen dessert",
    "travel train hiking island museum budget visa camping coast itinerary mountains ferry",
    "music guitar jazz piano album concert chords vinyl synthesizer lyrics rhythm choir",
    "science physics biology climate genome telescope experiment fossil quantum ocean cells orbit",
    "garden compost seeds tomatoes pruning soil bees orchard roses greenhouse herbs harvest",
    "design typography colour layout icons sketch poster grid logo palette illustration fonts",
    "history medieval empire archive maps ancient revolution castle trade letters ruins dynasty",
    "fitness running cycling yoga marathon stretching swimming strength sleep recovery rowing pace",
    "money savings taxes pension inflation mortgage stocks banking insurance salary rent ledger",
]
_HABITS = "toread later work ideas reference favourite howto inspiration project share"
_FILLERS = "guide notes introduction review basics tips lessons overview questions handbook"
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
_START, _SPAN = 1_577_836_800, 5 * 365 * 86_400
_ERAS = 4


def generate(
    posts: int = 5_000,
    *,
    users: int | None = None,
    tags: int | None = None,
    fresh: float = 0.6,
    text: bool = True,
    seed: int = 0,
) -> pd.DataFrame:
    """Up to `posts` synthetic posts in the native columns; a user posts a resource only once.

    Users, resources and tags follow power laws. A `fresh` share of the posts bring a new
    resource. A post's tags come from its resource, from its user's own vocabulary, which drifts
    in time, and from the long tail of its topic.
    """
    random = np.random.default_rng(seed)
    users = users or max(posts // 100, min(posts // 5, 150), 1)
    topics = len(_TOPICS)
    depth = max((tags or posts // 5) // topics, 12)
    words = _vocabulary(depth)
    moment = np.sort(random.random(posts))
    era = (moment * _ERAS).astype(int)
    user = _power_law(random, users, posts, shift=3)

    # Copying an earlier post's resource makes the popular ones more popular (Simon's model).
    source = np.arange(posts)
    repeats = random.random(posts) >= fresh
    source[repeats] = (source * random.random(posts) ** 2).astype(int)[repeats]
    while (source != source[source]).any():
        source = source[source]
    interests = random.integers(topics, size=(users, 2))
    topic = interests[user, (random.random(posts) < moment).astype(int)][source]
    about = _power_law(random, depth, (posts, 4), shift=1)[source]

    rank = np.column_stack([about, _power_law(random, depth, (posts, 2), shift=20)])
    habits = random.choice(np.array(_HABITS.split(), object), (users, _ERAS))[user, era]
    own = _power_law(random, depth, (users, _ERAS, topics), shift=2)[user, era, topic]
    offered = np.column_stack([words[topic[:, None], rank], words[topic, own], habits])
    taken = random.random(offered.shape) < [1, 0.6, 0.4, 0.2, 0.25, 0.25, 0.45, 0.45]
    frame = pd.DataFrame(
        {
            "user": [f"user{code}" for code in user.tolist()],
            "resource": [f"item{code}" for code in source.tolist()],
            "tags": [list(dict.fromkeys(r[k])) for r, k in zip(offered, taken, strict=True)],
            "time": _START + (moment * _SPAN).astype(int),
        }
    )
    if text:
        filler = random.choice(np.array(_FILLERS.split(), object), posts)[source]
        a, b, c = words[topic[:, None], about[:, [0, 2, 3]]].T
        frame["title"] = [title.capitalize() for title in a + " " + filler + ": " + b + " and " + c]
    return frame.drop_duplicates(["user", "resource"], ignore_index=True)


def _power_law(
    random: np.random.Generator, choices: int, shape: int | tuple[int, ...], shift: float
) -> tw.Codes:
    """Ranks below `choices`, drawn with probability near 1 / (rank + shift)."""
    ranks = shift * ((choices + shift) / shift) ** random.random(shape) - shift
    return np.asarray(ranks, int).clip(0, choices - 1)


def _vocabulary(depth: int) -> np.ndarray:
    """Topics × `depth` words: real ones first, then pronounceable inventions."""
    words = np.empty((len(_TOPICS), depth), object)
    for topic, line in enumerate(_TOPICS):
        real = line.split()
        invented = range(len(real) * len(_TOPICS) + topic, depth * len(_TOPICS), len(_TOPICS))
        words[topic] = real + [_invent(number) for number in invented]
    return words


def _invent(number: int) -> str:
    rest, syllable = divmod(number, len(_SYLLABLES))
    return _SYLLABLES[syllable] + (_invent(rest) if rest else "")
