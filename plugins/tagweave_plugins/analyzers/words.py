"""Analyzers: from a text to its words."""

import functools
import re
from collections.abc import Callable
from itertools import chain, pairwise

import attrs
import regex
import Stemmer
import stopwords

import tagweave as tw

_UNSPACED = r"[[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]"
# A word may hold apostrophes, and may end as c++ and c# do, unless that joins it to another.
_WORD = r"{0}+(?:'{0}+)*(?:\+\+|#(?!{0}))?"
_TOKEN = regex.compile(rf"(?:{_UNSPACED}\p{{M}}*)+|{_WORD.format(_LETTER)}", regex.V1)
_ASCII_TOKEN = re.compile(_WORD.format("[a-z0-9]"))
_UNSPACED_CHARACTER = regex.compile(rf"{_UNSPACED}\p{{M}}*", regex.V1)
_PLAIN_WORD = regex.compile(r"[\p{L}\p{N}\p{M}]+")
_NGRAM_WORD = regex.compile(r"[\p{L}\p{N}\p{M}+#]+")
_LONGEST_STEMMED = 60


class _SplitsAtSpaces:
    def pieces(self, text: str) -> list[str]:
        """No word spans a space, slash or hyphen, so what is between two is analysed only once."""
        return text.replace("/", " ").replace("-", " ").split()


@attrs.frozen
class Plain(_SplitsAtSpaces):
    """Lower-cases a text and splits it into words."""

    def words(self, text: str) -> list[str]:
        return _PLAIN_WORD.findall(text.lower())


@attrs.frozen(kw_only=True)
class Standard(_SplitsAtSpaces):
    """Drops stop words and stems with Snowball.

    `c`, `c++` and `c#` stay apart. Chinese, Japanese, Thai and other scripts without spaces
    become single characters and overlapping pairs, and Latin words inside them stay words.

    Args:
        language: The language of the stop words and the stemmer, by its English name.
    """

    language: str = attrs.field(default="english")

    @language.validator
    def _is_known(self, _: object, language: str) -> None:
        if language not in Stemmer.algorithms():
            raise ValueError(tw.unknown("language", language, Stemmer.algorithms()))

    def words(self, text: str) -> list[str]:
        return list(chain.from_iterable(map(_analysis(self.language), self.pieces(text))))


@attrs.frozen(kw_only=True)
class Ngrams:
    """Every run of `n` characters, which finds words inside compounds, URLs and misspellings.

    Args:
        n: The length of each run.
    """

    n: int = attrs.field(default=4, validator=[attrs.validators.ge(2), attrs.validators.le(10)])

    def words(self, text: str) -> list[str]:
        spaced = f" {' '.join(_NGRAM_WORD.findall(_folded(text)))} "
        return [spaced[start : start + self.n] for start in range(len(spaced) - self.n + 1)]


def _folded(text: str) -> str:
    return tw.normalize("NFKC", text).lower().replace("’", "'")


@functools.cache
def _analysis(language: str) -> Callable[[str], tuple[str, ...]]:
    """What each piece of a text becomes in a language."""
    stop = frozenset(map(_folded, stopwords.safe_get_stopwords(language)))

    @functools.lru_cache(1 << 18)
    def analyse(piece: str) -> tuple[str, ...]:
        piece = _folded(piece)
        tokens = (_ASCII_TOKEN if piece.isascii() else _TOKEN).findall(piece)
        return tuple(chain.from_iterable(map(words_of, tokens)))

    def words_of(token: str) -> tuple[str, ...]:
        if not token.isascii() and (characters := _UNSPACED_CHARACTER.findall(token)):
            return (*characters, *(a + b for a, b in pairwise(characters)))
        if token in stop:
            return ()
        # A stemmer has state, so threads cannot share one. Making one costs next to nothing.
        stemmable = len(token) <= _LONGEST_STEMMED
        return (Stemmer.Stemmer(language, 0).stemWord(token) if stemmable else token,)

    return analyse
