"""Text as users write it: its normal forms, the identity of a tag, and how to show it safely."""

import re
import unicodedata
from typing import Literal, Protocol
from urllib.parse import unquote

_URL = re.compile(r"(?:[a-z][a-z0-9+.-]*://(?:[^/?#@]*@)?|(?=www\.))([^?#]*)", re.IGNORECASE)
# Control characters, those that reorder the text around them, and those that no encoding holds.
_INVISIBLE = re.compile(
    r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# Thirty characters in a row that may be combining marks, before another such. No mark counts as a
# letter in Python's patterns, except the two half-width sound marks of Japanese.
_MARK = r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f])"
_LONG_RUN_OF_MARKS = re.compile(rf"{_MARK}{{30}}(?={_MARK})")


class Analyzer(Protocol):
    """It may also have `pieces(text)`, which cuts a text into parts that can be analysed apart."""

    def words(self, text: str) -> list[str]:
        """The words of a text, in order."""


def normalize(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    """`unicodedata.normalize`, in time that is linear in the length of the text.

    Normalising sorts each run of combining marks, in quadratic time. No language needs more than
    thirty in a row (Unicode's annex 15), so a longer run is normalised in pieces of that length.
    """
    if unicodedata.is_normalized(form, text):
        return text
    cuts = [run.end() for run in _LONG_RUN_OF_MARKS.finditer(text)]
    pieces = zip([0, *cuts], [*cuts, None], strict=True)
    return "".join(unicodedata.normalize(form, text[start:stop]) for start, stop in pieces)


def tag_key(tag: str) -> str:
    """A tag's identity: NFKC, case-folded, with its spaces collapsed."""
    return " ".join(normalize("NFKC", normalize("NFKC", tag).casefold()).split())


def url_text(address: str) -> str:
    """The host and path of a URL. Anything else gives no text."""
    match = _URL.match(address)
    return unquote(match[1]) if match else ""


def visible(text: str) -> str:
    """The text with escapes in place of characters that could style or reorder a display."""
    return _INVISIBLE.sub(lambda match: ascii(match[0])[1:-1], text)
