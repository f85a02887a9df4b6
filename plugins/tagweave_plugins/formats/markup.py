"""What HTML and XML files have in common: their text, entities and declared encodings."""

import re
from html import escape, unescape
from html.parser import HTMLParser

from tagweave_plugins.formats.file import File

# Only a whole entity counts, so that the URL `?a=1&copy=2` keeps its ampersand.
ENTITY = r"&\#?\w{1,32};"

_INLINE = {"a", "b", "code", "em", "i", "kbd", "s", "span", "strong", "sub", "sup", "u"}
_HIDDEN = {"script", "style"}
# What only looks like markup: an ampersand that starts no entity, and a `<` that starts no whole
# tag or comment, for whose end the parser would search again and again.
_LITERAL = re.compile(
    rf"""(?!{ENTITY})&
      | <(?! /?[a-z] (?: [^<>"']++ | "[^"]*+" | '[^']*+' )*+ >
           | /?[a-z] [^<>=]*+ (?: ="[^"<>]*+" [^<>=]*+ )*+ >
           | !-- [^<>]*? --> )""",
    re.IGNORECASE | re.VERBOSE,
)
_DECLARATION = re.compile(
    r"""<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE
)
# As in a browser, these names stand for larger encodings. A declaration that could be read as
# ASCII was not written in UTF-16, whatever it says.
_MEANT = {"iso-8859-1": "windows-1252", "gb2312": "gb18030", "shift_jis": "cp932"}
_MEANT |= {"euc-kr": "cp949", "us-ascii": "utf-8", "utf-16": "utf-8"}


def declared_encoding(file: File) -> str:
    """The encoding that an HTML or XML file names near its start, or else UTF-8."""
    declared = _DECLARATION.search(file.head, 0, 1024)
    name = declared[1].lower() if declared else "utf-8"
    return _MEANT.get(name, name)


def unescaped(text: str) -> str:
    """The text with characters in place of its entities."""
    return re.sub(ENTITY, lambda entity: unescape(entity[0]), text) if "&" in text else text


def text_of(html: str) -> str:
    """The text that a piece of HTML shows, on one line."""
    parser = _TextParser()
    parser.feed(_LITERAL.sub(lambda match: escape(match[0]), html))
    parser.close()
    return " ".join("".join(parser.pieces).split())


class _TextParser(HTMLParser):
    # A `<script>` or `<title>` that a text merely mentions must not swallow what follows it.
    CDATA_CONTENT_ELEMENTS = RCDATA_CONTENT_ELEMENTS = ()  # type: ignore[misc]

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._hidden = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_endtag(tag)
        self._hidden = tag in _HIDDEN

    def handle_endtag(self, tag: str) -> None:
        self._hidden = False
        if tag not in _INLINE:
            self.pieces.append(" ")

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self.pieces.append(data)
