"""Going through posts in order, to see which phrases became tags and which were passed over."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

import tagweave as tw
from tagweave_plugins.learning.new_tags.features import text_features
from tagweave_plugins.learning.new_tags.lexicon import Lexicon
from tagweave_plugins.learning.new_tags.phrases import Phrase, Text, find_phrases, texts_of, tokens

# Only the newest posts are replayed, up to this many posts or this much text.
_MOST_POSTS, _MOST_CHARACTERS = 1000, 300_000
# A post's weight in the rate of coining falls by this factor with each later post.
_DECAY = 0.98
# A collection that starts with this many tags is expected to coin half as often as an empty one.
_TAGS_THAT_HALVE_COINING = 30


class Examples(NamedTuple):
    """One row per phrase: its features, whether it became a tag, and its post's place."""

    features: tw.Floats
    coined: tw.Mask
    post: tw.Codes


class Replay:
    """What a collection has done so far: the tags that it has, and the phrases that it left unused.

    A tag is coined when it is first used on a post that has it as a phrase of its text.

    Attributes:
        names: The names of the features, in order.
        joined: The tags that were coined by running several words together, such as `webdesign`.
    """

    def __init__(self, lexicon: Lexicon, tags: Iterable[str]) -> None:
        self.joined: list[str] = []
        self._lexicon = lexicon
        self._tags: set[str] = set()
        self._tag_words: Counter[str] = Counter()
        self._passed_over: Counter[str] = Counter()
        self._site_posts: Counter[str] = Counter()
        self._site_coined: Counter[str] = Counter()
        self._posts = self._plurals = self._singulars = self._several_words = 0
        self._recent_posts = self._recent_coined = 0.0
        for tag in tags:
            self._add_tag(tag)
        self._first_rate = 1 / (1 + len(self._tags) / _TAGS_THAT_HALVE_COINING)
        sample = Text("sample", "", "")
        self.names = list(
            chain(*next(self._features(sample, find_phrases(sample, lexicon), set())))
        )

    def candidates(self, text: Text) -> tuple[list[Phrase], tw.Floats]:
        """The phrases of a text that are not tags yet, and phrases × features."""
        phrases, tags_in_title = [], set()
        for phrase in find_phrases(text, self._lexicon):
            if phrase.key not in self._tags and phrase.letters not in self._tags:
                phrases.append(phrase)
            elif phrase.occurrences[0].field == "title":
                tags_in_title.add(phrase.key)
        rows = self._features(text, phrases, tags_in_title)
        values = chain.from_iterable(part.values() for row in rows for part in row)
        return phrases, np.fromiter(values, np.float32).reshape(-1, len(self.names))

    def run(self, texts: Sequence[Text], tags: Sequence[Sequence[str]]) -> Examples:
        """Take in these posts, and return what was known of each phrase before its post."""
        blocks = [np.zeros((0, len(self.names)), np.float32)]
        coined, posts = [], []
        for place, (text, given) in enumerate(zip(texts, tags, strict=True)):
            phrases, features = self.candidates(text)
            blocks.append(features)
            posts += [place] * len(phrases)
            coined += self._add_phrases(text, phrases, given) if any(text) else []
            for tag in given:
                self._add_tag(tag)
        return Examples(np.vstack(blocks), np.array(coined, bool), np.array(posts, np.int32))

    def _features(
        self, text: Text, phrases: list[Phrase], tags_in_title: set[str]
    ) -> Iterator[tuple[dict[str, float], ...]]:
        """For each phrase, the features of its post, of its text and of its history."""
        rate = (self._recent_coined + self._first_rate) / (self._recent_posts + 1)
        expected_on_site = self._site_posts[text.host] * rate
        of_post = {
            "constant": 1.0,
            "rate of coining": math.log(rate),
            "rate on this site": math.log(
                (self._site_coined[text.host] + 1) / (expected_on_site + 1)
            ),
            "tags so far": math.log((len(self._tags) + 10) / 100),
            "tags in the title": math.log1p(len(tags_in_title)),
            "candidates": math.log((len(phrases) + 1) / 30),
        }
        title_words = len(text.title.split())
        for phrase in phrases:
            yield of_post, text_features(phrase, self._lexicon, title_words), self._history(phrase)

    def _history(self, phrase: Phrase) -> dict[str, float]:
        """The features of a phrase that come from the earlier posts."""
        words, last = phrase.words, phrase.words[-1]
        several = len(words) > 1
        passed = self._passed_over[phrase.key]
        plural_odds = math.log((self._plurals + 2) / (self._singulars + 2))
        several_share = (self._several_words + 2) / (len(self._tags) + 10)
        return {
            "passed over": math.log1p(passed),
            "never passed over": (passed == 0) * math.log1p(self._posts) / 5,
            "share passed over": math.sqrt(passed / (self._posts + 5)),
            "words passed over": several
            * math.log1p(max(self._passed_over[w.stem] for w in words)),
            "part of a tag": not several and last.stem in self._tag_words,
            "has a tag in it": several and any(word.stem in self._tags for word in words),
            "ends like a tag": several * math.log1p(self._tag_words[last.stem]),
            "habit of plurals": (last.is_plural - last.is_singular) * plural_odds,
            "habit of several words": several * math.log(several_share / 0.2),
        }

    def _add_phrases(self, text: Text, phrases: list[Phrase], tags: Sequence[str]) -> list[bool]:
        """Count one post's phrases, and say which of them became tags."""
        by_letters = {_letters(tokens(tag)): tag for tag in tags}
        coined = [phrase.letters in by_letters for phrase in phrases]
        for phrase in phrases:
            tag = by_letters.get(phrase.letters, "")
            if len(phrase.words) > 1 and tag.isalpha() and tag.lower() != tag.upper():
                self.joined.append(tag)
        self._passed_over.update({phrase.key for phrase in phrases})
        self._posts += 1
        self._recent_posts = _DECAY * self._recent_posts + 1
        self._recent_coined = _DECAY * self._recent_coined + sum(coined)
        if text.host:
            self._site_posts[text.host] += 1
            self._site_coined[text.host] += sum(coined)
        return coined

    def _add_tag(self, tag: str) -> None:
        letters = _letters(written := tokens(tag))
        if not letters or letters in self._tags:
            return
        words = [self._lexicon.word(token) for token in written]
        self._tags |= {letters, "".join(word.stem for word in words)}
        self._plurals += words[-1].is_plural
        self._singulars += words[-1].is_singular
        if len(words) > 1:
            self._several_words += 1
            self._tag_words.update(word.stem for word in words)


def _letters(words: list[str]) -> str:
    return "".join(words).lower()


def replay_newest(data: tw.Folksonomy, lexicon: Lexicon) -> tuple[Replay, Examples]:
    """Replay a collection's newest posts, starting from the tags that it had before them."""
    newest = np.arange(len(data))[-_MOST_POSTS:]
    texts = texts_of(data.subset(newest))
    lengths = np.array([sum(map(len, text)) for text in texts], int)
    first = np.count_nonzero(np.cumsum(lengths[::-1]) > _MOST_CHARACTERS)
    replayed = data.subset(newest[first:])
    earlier = data.listed | (data.tag_use > replayed.tag_use)
    aliases = [alias for aliases in data.tag_aliases for alias in aliases]
    replay = Replay(lexicon, [*data.labels[earlier], *aliases])
    labels = data.labels[replayed.written.indices].tolist()
    tags = [labels[start:stop] for start, stop in pairwise(replayed.written.indptr)]
    return replay, replay.run(texts[first:], tags)
