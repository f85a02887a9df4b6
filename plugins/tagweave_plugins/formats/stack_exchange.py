"""The questions in a Stack Exchange data dump."""

import re
from typing import Any

import attrs
import pandas as pd

import tagweave as tw
from tagweave_plugins.formats.files import File, find, first_part, read_parts
from tagweave_plugins.formats.guessing.columns import native, table_of

_POSTS = re.compile(r"(<[?!][^<]*)*+(\]>\s*)?<posts[\s/>]")
_FIELDS = ("user", "resource", "tags", "time", "title", "description")
_QUESTION = "1"
_CHUNK = 1 << 20


@attrs.frozen
class StackExchange:
    """A site's `Posts.xml`. Each question is a post, and one with no owner has a user to itself."""

    def recognises(self, source: tw.Source) -> bool:
        return bool(find(source, r"posts\.xml")) or first_part(
            source, lambda f: _POSTS.match(f.head)
        )

    def read(self, source: tw.Source) -> pd.DataFrame:
        file = find(source, r"posts\.xml")
        return _read(source, file) if file else read_parts(source, _read)


def _read(source: tw.Source, file: File) -> pd.DataFrame:
    from xml.parsers import expat

    from tagweave_plugins.formats.markup import Markup

    parser = expat.ParserCreate()
    numbers, rows = [], []

    def element(name: str, row: dict[str, str]) -> None:
        if name == "row" and row.get("PostTypeId") == _QUESTION:
            question = row.get("Id")
            user = row.get("OwnerUserId") or f"asker-of-{question}"
            tags = re.findall(r"[^<>|]+", row.get("Tags", ""))
            body = Markup(row.get("Body", "")).text()
            numbers.append(parser.CurrentLineNumber)
            rows.append((user, question, tags, row.get("CreationDate"), row.get("Title"), body))

    def refuse_entity(*_: Any) -> None:
        raise tw.DataError(f"{source} declares XML entities, which no dump does; they are refused")

    parser.StartElementHandler, parser.EntityDeclHandler = element, refuse_entity
    try:
        with file.open() as stream:
            while chunk := stream.read(_CHUNK):
                parser.Parse(chunk)
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        reason = f"not valid XML: {expat.ErrorString(error.code)}"
        raise tw.DataError(f"{source}, {file.unit()} {error.lineno}: {reason}") from error
    return native(source, table_of(_FIELDS, rows), file.index(numbers))
