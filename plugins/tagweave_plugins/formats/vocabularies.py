"""Vocabularies as people write them: a table with a row per tag, or a plain list."""

import csv
import re
from typing import Any, ClassVar

import attrs
import orjson
import pandas as pd

import tagweave as tw
from tagweave_plugins.formats.file import File
from tagweave_plugins.formats.files import first_part, required_parts
from tagweave_plugins.formats.guessing.values import key_of

# Each field's usual names, the likeliest first.
_NAMES = {
    "tag": ["tag", "tags", "tagname", "label", "preflabel", "term", "keyword", "subject", "name"],
    "aliases": ["aliases", "alias", "synonyms", "synonym", "altlabels", "altlabel"],
    "description": ["description", "definition", "scopenote", "excerpt"],
    "id": ["id", "uri", "identifier"],
}
_TABLES = (".parquet", ".xlsx", ".xlsm", ".xls", ".ods", ".jsonl", ".ndjson")
_DELIMITER = re.compile(r"[,;\t|]")
_JSON_LIST = re.compile(r'\[\s*["\]]')
_SEPARATORS = "|;\n,"


@attrs.frozen
class Table:
    """A table with the column `tag`, and perhaps `aliases`, `description` and `id`."""

    def recognises(self, source: tw.Source) -> bool:
        return first_part(source, _is_table)

    def entries(self, source: tw.Source) -> pd.DataFrame:
        from tagweave_plugins.formats.delimited import read_table

        # Telling the table's reader of these columns helps it to find the header.
        own = {name: name for name in ("aliases", "id")}
        table, index = read_table(attrs.evolve(source, columns=own), required_parts(source)[0])
        names = _column_names(source, list(table))
        cells = {field: list(table[name]) for field, name in names.items()}
        if "aliases" in cells:
            cells["aliases"] = _alias_lists(source, cells["aliases"], index)
        rows = pd.DataFrame(cells, index, dtype=object)
        for place in rows.index[rows["tag"].map(tw.is_blank)]:
            source.reject(place, "there is no tag", str(index.name))
        return rows[~rows["tag"].map(tw.is_blank)]


def _is_table(file: File) -> bool:
    if file.name.endswith(_TABLES) or re.match(r'(\[\s*)?\{\s*"', file.head):
        return True
    if _JSON_LIST.match(file.head):
        return False
    is_csv = file.name.endswith((".csv", ".tsv"))
    lines = [list(map(key_of, _DELIMITER.split(line))) for line in file.head.splitlines()[:50]]
    # In a plain list, a line that says `name` or `label` is a tag.
    headers = [keys for place, keys in enumerate(lines) if len(keys) > 1 or (is_csv and not place)]
    return any(key in _NAMES["tag"] for keys in headers[:3] for key in keys)


def _column_names(source: tw.Source, columns: list[str]) -> dict[str, str]:
    by_key = {key_of(name): name for name in columns}
    names = {}
    for field, keys in _NAMES.items():
        if name := next((by_key[key] for key in keys if key in by_key), None):
            names[field] = name
    if "tag" not in names:
        raise tw.DataError(f"{source} has no column `tag`, only {', '.join(columns[:20])}")
    if others := [name for name in columns if name not in names.values()]:
        tw.notice(f"{source}: a vocabulary has no use for the columns {', '.join(others[:20])}")
    return names


def _alias_lists(source: tw.Source, cells: list[Any], index: pd.Index) -> list[Any]:
    """Each cell as a list. It may spell one in JSON, or else has a separator that is no space."""
    lists = []
    for place, cell in zip(index, cells, strict=True):
        if not isinstance(cell, str):
            lists.append(cell if pd.api.types.is_list_like(cell) else [cell])
        elif not cell.lstrip().startswith("["):
            lists.append(cell.split(next((s for s in _SEPARATORS if s in cell), ",")))
        else:
            try:
                lists.append(orjson.loads(cell))
            except orjson.JSONDecodeError:
                source.reject(place, 'the aliases are not a list like ["a", "b"]', str(index.name))
                lists.append([])
    return lists


@attrs.frozen
class PlainList:
    """One tag on each line, or a JSON list of tags. A line that starts with `# ` is a comment."""

    fallback: ClassVar[bool] = True

    def recognises(self, source: tw.Source) -> bool:
        return first_part(source, lambda file: not file.head.startswith(("<", "{")))

    def entries(self, source: tw.Source) -> pd.DataFrame:
        return pd.DataFrame({"tag": [t for f in required_parts(source) for t in _tags(source, f)]})


def _tags(source: tw.Source, file: File) -> list[Any]:
    if _JSON_LIST.match(file.head):
        try:
            return list(orjson.loads(file.text()))
        except orjson.JSONDecodeError as error:
            raise tw.DataError(f"{file.path}, line {error.lineno}: not valid JSON") from error
    tags = []
    for number, line in file.numbered():
        if line.startswith("# "):
            continue
        is_csv = file.name.endswith(".csv")
        cells = next(csv.reader([line[:100_000]])) if is_csv else line.split("\t")
        if len(filled := list(filter(str.strip, cells))) > 1:
            reason = "several columns need a header, such as tag,aliases,description"
            source.reject(number, reason, file.unit())
        else:
            tags += filled
    return tags
