"""What the query and the earlier posts say for a tag, whichever recommender suggested it."""

import math
import re
import textwrap
import time
from collections import Counter
from functools import cached_property
from typing import Any, TypeAlias

import attrs

import tagweave as tw
from tagweave_plugins.analyzers.words import Standard

Post: TypeAlias = dict[str, Any]

_MOST_REASONS = 3
_MOST_WORDS = 3
# The evidence has only the newest posts of a much used tag, so they cannot be counted.
_MANY = 20
_LONGEST_TEXT = 5_000
# Two titles are alike if the cosine of their words, weighted by rarity, reaches this.
_LIKENESS = 0.25
_FIELDS = {"title": "the title", "description": "the text", "url": "the address"}
_UNITS = {"year": 365, "month": 30, "week": 7}
_WORD = re.compile(r"[^\W_]+[+#]*")
_ANALYZER = Standard()


@attrs.frozen(eq=False)
class Evidence:
    """One query, and the posts with the suggested tags that its user may see."""

    query: tw.Queries
    posts: list[Post]

    def reasons(self, suggestion: tw.Suggestion) -> list[str]:
        """The strongest kinds of evidence first."""
        key = tw.tag_key(suggestion.tag)
        posts = [post for post in self.posts if key in post["tags"]]
        found = [
            "a new tag" if suggestion.new else None,
            self._same_resource(posts),
            self._named_in_text(key) or self._described_in_text(key),
            self._similar_post(posts),
            self._goes_with_chosen(posts),
            self._last_use(posts),
        ]
        return list(filter(None, found))[:_MOST_REASONS] or [self._general_use(key, len(posts))]

    def _same_resource(self, posts: list[Post]) -> str | None:
        (resource,) = self.query.column("resource")
        same = [post for post in posts if post["resource"] == resource]
        if any(post["mine"] for post in same):
            return "you gave it to this before"
        if len(same) > 1:
            return "several people gave it to this"
        return "someone else gave it to this" if same else None

    def _named_in_text(self, key: str) -> str | None:
        entry = self.query.data.vocabulary.entries.get(key)
        for name in key, *(entry.aliases if entry else ()):
            stems = _ANALYZER.words(name)
            for field, spelled in self._spellings.items():
                if stems and all(stem in spelled for stem in stems):
                    words = " ".join(dict.fromkeys(spelled[stem] for stem in stems))
                    words = words if len(stems) <= len(_WORD.findall(name)) else name
                    return f'{_FIELDS[field]} has "{words}"'
        return None

    def _described_in_text(self, key: str) -> str | None:
        entry = self.query.data.vocabulary.entries.get(key)
        spelled = self._spellings["description"] | self._spellings["title"]
        stems = _ANALYZER.words(entry.description[:_LONGEST_TEXT]) if entry else []
        words = list(dict.fromkeys(f'"{spelled[stem]}"' for stem in stems if stem in spelled))
        return f"its description has {', '.join(words[:_MOST_WORDS])}" if words else None

    def _similar_post(self, posts: list[Post]) -> str | None:
        # Of equally similar posts the newest is quoted, and max takes the first that it meets.
        best = max(reversed(posts), key=lambda post: self._likeness[post["title"]], default=None)
        if best is None or self._likeness[best["title"]] < _LIKENESS:
            return None
        title = textwrap.shorten(best["title"], 60, placeholder="…")
        title = best["title"][:59] + "…" if title == "…" else title
        return f'you gave it to "{title}"' if best["mine"] else f'a similar post has it: "{title}"'

    def _goes_with_chosen(self, posts: list[Post]) -> str | None:
        (chosen,) = self.query.column("tags")
        together = Counter(tag for post in posts for tag in post["tags"])
        counts = {tag: together[self.query.data.vocabulary.key(tag)] for tag in chosen}
        best = max(counts, key=counts.__getitem__, default=None)
        if best is None or counts[best] < max(2, len(posts) / 10):
            return None
        return f'it often goes with "{best}"'

    def _last_use(self, posts: list[Post]) -> str | None:
        times = [post["time"] for post in posts if post["mine"]]
        if not times:
            return None
        (asked,) = self.query.column("time")
        now = time.time() if math.isnan(float(asked)) else float(asked)
        earlier = [moment for moment in times if moment <= now]
        return f"you used it {_ago(now - max(earlier))}" if earlier else "you have used it"

    def _general_use(self, key: str, posts: int) -> str:
        if posts > 1:
            return f"{'many' if posts >= _MANY else posts} posts have it"
        if posts:
            return "one post has it"
        # The evidence lacks the posts that other users have saved since the last fit.
        listed = key in self.query.data.vocabulary.entries
        return "it is in the vocabulary" if listed else "a recent post has it"

    @cached_property
    def _spellings(self) -> dict[str, dict[str, str]]:
        """For each field of the query, the word that each of its stems came from."""
        spellings: dict[str, dict[str, str]] = {field: {} for field in _FIELDS}
        for field, spelled in spellings.items():
            for word in _WORD.findall(self.query.texts([field])[0][:_LONGEST_TEXT]):
                # A script without spaces gives many stems, each of which is its own spelling.
                stems = _ANALYZER.words(word)
                for stem in stems:
                    spelled.setdefault(stem, word if len(stems) == 1 else stem)
        return spellings

    @cached_property
    def _likeness(self) -> dict[str, float]:
        """The cosine of each post's title with the query's title, or else with its text."""
        titles = {p["title"]: set(_ANALYZER.words(p["title"][:_LONGEST_TEXT])) for p in self.posts}
        frequency = Counter(word for words in titles.values() for word in words)

        def weight(words: set[str]) -> float:
            return sum(math.log(1 + len(titles) / max(frequency[word], 1)) for word in words)

        own = set(self._spellings["title"] or self._spellings["description"])
        own_weight = weight(own)
        return {
            title: weight(own & words) / math.sqrt(own_weight * weight(words)) if own & words else 0
            for title, words in titles.items()
        }


def _ago(seconds: float) -> str:
    days = int(seconds // 86_400)
    for unit, length in _UNITS.items():
        if days >= length:
            return f"{days // length} {unit}s ago" if days >= 2 * length else f"a {unit} ago"
    return f"{days} days ago" if days > 1 else "a day ago" if days else "in the last day"
