"""The text in a piece of HTML."""

import re
from html import escape
from html.parser import HTMLParser

_INLINE = {"a", "b", "code", "em", "i", "kbd", "s", "span", "strong", "sub", "sup", "u"}
_HIDDEN = {"script", "style"}
# What only looks like markup: an ampersand that starts no entity, as in the URL `?a=1&copy=2`, and
# a `<` that starts no whole tag or comment, for whose end the parser would search again and again.
_LITERAL = re.compile(
    r"""&(?!\#?\w++;)
      | <(?! /?[a-z] (?: [^<>"']++ | "[^"]*+" | '[^']*+' )*+ >
           | /?[a-z] [^<>=]*+ (?: ="[^"<>]*+" [^<>=]*+ )*+ >
           | !-- [^<>]*? --> )""",
    re.IGNORECASE | re.VERBOSE,
)


class Markup(HTMLParser):
    """Collects `pieces` of text, and for the first link its attributes and where its text ends."""

    # A `<script>` or `<title>` that a title merely mentions must not swallow what follows it.
    CDATA_CONTENT_ELEMENTS = RCDATA_CONTENT_ELEMENTS = ()  # type: ignore[misc]

    def __init__(self, html: str) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.link: dict[str, str | None] | None = None
        self.link_end: int | None = None
        self._hidden = False
        self.feed(_LITERAL.sub(lambda match: escape(match[0]), html))
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a" and self.link is None:
            self.link = dict(attrs)
        self._hidden = tag in _HIDDEN
        self._boundary(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag == "a" and self.link_end is None:
            self.link_end = len(self.pieces)
        self._hidden = False
        self._boundary(tag)

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self.pieces.append(data)

    def _boundary(self, tag: str) -> None:
        if tag not in _INLINE:
            self.pieces.append(" ")

    def text(self, start: int = 0, end: int | None = None) -> str:
        return " ".join("".join(self.pieces[start:end]).split())
