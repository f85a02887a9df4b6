"""JSON Lines, which is the native format, and JSON documents, Pinboard's among them."""

import re
from collections.abc import Iterable
from typing import Any, ClassVar

import attrs
import orjson
import pandas as pd

import tagweave as tw
from tagweave_plugins.formats.files import File, first_part, read_parts
from tagweave_plugins.formats.guessing.columns import Table, fields_in, native, table_of_records

_OBJECT_PER_LINE = re.compile(r"\{[^\r\n]*\}[ \t]*[\r\n]\s*\{")
_LIST = re.compile(r"\[\s*[{\]]")
_OBJECT = re.compile(r'\{\s*["}]')
_PINBOARD = ('"href"', '"extended"')


@attrs.frozen
class JsonLines:
    """One JSON object per line."""

    def recognises(self, source: tw.Source) -> bool:
        return first_part(source, _is_lines)

    def read(self, source: tw.Source) -> pd.DataFrame:
        return read_parts(source, _read_lines)


def _is_lines(file: File) -> bool:
    if file.name.endswith((".jsonl", ".ndjson")):
        return not _LIST.match(file.head)
    return bool(_OBJECT_PER_LINE.match(file.head))


def _read_lines(source: tw.Source, file: File) -> pd.DataFrame:
    def values() -> Iterable[tuple[int, Any]]:
        for number, line in file.numbered():
            try:
                yield number, orjson.loads(line)
            except orjson.JSONDecodeError as error:
                source.reject(number, f"not valid JSON: {error.msg}", file.unit())

    return native(source, *_table(source, file, values(), "line"))


@attrs.frozen
class Json:
    """A JSON list of objects, bare or as the one such list in an object."""

    fallback: ClassVar[bool] = True

    def recognises(self, source: tw.Source) -> bool:
        return first_part(
            source,
            lambda f: f.name.endswith(".json") or _LIST.match(f.head) or _OBJECT.match(f.head),
        )

    def read(self, source: tw.Source) -> pd.DataFrame:
        return read_parts(source, lambda _, file: native(source, *_document(source, file)))


@attrs.frozen
class Pinboard:
    """Pinboard's JSON export. What is not `shared` is private."""

    def recognises(self, source: tw.Source) -> bool:
        return first_part(
            source, lambda f: _LIST.match(f.head) and all(key in f.head for key in _PINBOARD)
        )

    def read(self, source: tw.Source) -> pd.DataFrame:
        return read_parts(source, _read_pinboard)


def _read_pinboard(source: tw.Source, file: File) -> pd.DataFrame:
    table, index = _document(source, file)
    names = {"description": "title", "extended": "description"}
    kept = {names.get(n, n): cells for n, cells in table.items() if n not in ("meta", "hash")}
    return native(source, kept, index, " ")


def _document(source: tw.Source, file: File) -> tuple[Table, pd.Index]:
    try:
        document = orjson.loads(file.text())
    except orjson.JSONDecodeError as error:
        place = f"{file.unit()} {error.lineno}"
        raise tw.DataError(f"{source}, {place}: not valid JSON: {error.msg}") from error
    if isinstance(document, dict) and "tags" not in fields_in(source, document):
        lists = [v for v in document.values() if isinstance(v, list) and v and type(v[0]) is dict]
        if len(lists) == 1:
            # What the outer object says of all its posts, such as that they are private, holds.
            said = {
                name: value
                for name, value in document.items()
                if fields_in(source, [name]) & {"user", "private"}
            }
            document = [said | item if isinstance(item, dict) else item for item in lists[0]]
    items = document if isinstance(document, list) else [document]
    return _table(source, file, enumerate(items, 1), "item")


def _table(
    source: tw.Source, file: File, values: Iterable[tuple[int, Any]], word: str
) -> tuple[Table, pd.Index]:
    numbers, records = [], []
    for number, value in values:
        if isinstance(value, dict):
            numbers.append(number)
            records.append(value)
        else:
            source.reject(number, "not a JSON object", file.unit(word))
    return table_of_records(records), file.index(numbers, word)
