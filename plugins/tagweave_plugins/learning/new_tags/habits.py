"""How a collection spells its tags: what joins their words, their capitals and their accents."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

import attrs
import regex

import tagweave as tw
from tagweave_plugins.learning.new_tags.phrases import UNSPACED, Phrase

# Until a collection shows its habit, each separator counts as this much of one tag.
_PRIOR_SEPARATORS = {"-": 0.4, " ": 0.25, "_": 0.2, "": 0.15}
_SEPARATOR = regex.compile(r"(?<=\p{L}{2})[-_ .](?=\p{L}{2})")
# In WebDesign or webDesign, but not in iPhone.
_CAMEL_HUMP = regex.compile(r"(?<=\p{L}\p{Ll}{2})(?=\p{Lu}\p{Ll}{2})")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
# A habit of capitals is absent below the first share of the tags, and a rule above the second.
_SELDOM, _USUALLY = 0.15, 0.7
_TAGS_THAT_SHOW_ACCENTS = 30
_ACCENTS = regex.compile(r"(?<=\p{Latin})\p{M}+")


@attrs.frozen
class Habits:
    """The commonest `separator` with its share, and the shares of the tags that have capitals."""

    separator: str
    separator_share: float
    first_word_capitals: float
    later_word_capitals: float
    all_capitals: float
    only_ascii: bool

    @classmethod
    def of(cls, tags: Sequence[str], joined: Iterable[str]) -> Habits:
        """The habits of these tags. Those in `joined` are known to be words run together."""
        separators = Counter({"": len({*joined, *filter(_CAMEL_HUMP.search, tags)})})
        separators.update(found[0] for tag in tags if (found := _SEPARATOR.search(tag)))
        weights = {s: separators[s] + _PRIOR_SEPARATORS.get(s, 0) for s in ("-", " ", "_", "", ".")}
        separator = max(weights, key=weights.__getitem__)
        cased = [tag for tag in tags if tag.lower() != tag.upper()]
        later = [w for tag in cased for w in _SEPARATOR.split(_CAMEL_HUMP.sub(" ", tag))[1:]]
        return cls(
            separator,
            separator_share=weights[separator] / sum(weights.values()),
            first_word_capitals=_share([tag[0].isupper() for tag in cased]),
            later_word_capitals=_share([word[0].isupper() for word in later]),
            all_capitals=_share([tag.isupper() for tag in cased if len(tag) > 4]),
            only_ascii=len(tags) >= _TAGS_THAT_SHOW_ACCENTS and all(map(str.isascii, tags)),
        )

    def spell(self, phrase: Phrase) -> tuple[str, float]:
        """The phrase as a tag of this collection, and the chance that it is joined that way."""
        is_name = any(place.capitalised for place in phrase.occurrences)
        words = [
            self._cased(word, self.later_word_capitals if i else self.first_word_capitals, is_name)
            for i, word in enumerate(phrase.written)
        ]
        if self.only_ascii:
            words = [tw.normalize("NFC", _ACCENTS.sub("", tw.normalize("NFD", w))) for w in words]
        if len(words) == 1 or _UNSPACED.search(phrase.letters):
            return "".join(words), 1.0
        return self.separator.join(words), self.separator_share

    def _cased(self, word: str, capitals: float, is_name: bool) -> str:
        if self.all_capitals > _USUALLY:
            return word.upper()
        keeps_capitals = self.first_word_capitals > _SELDOM
        if keeps_capitals and (is_name or word[1:] != word[1:].lower()) and not word.islower():
            return word
        return word.capitalize() if capitals > _USUALLY else word.lower()


def _share(flags: list[bool]) -> float:
    return sum(flags) / max(len(flags), 1)
