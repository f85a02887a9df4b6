"""BibTeX libraries, whose keywords are their owner's tags."""

import functools
import re
from collections import defaultdict
from typing import Any

import attrs
import pandas as pd

import tagweave as tw
from tagweave_plugins.formats.files import File, first_part, read_parts
from tagweave_plugins.formats.guessing import privacy, separators
from tagweave_plugins.formats.guessing.columns import native, table_of_records

_ENTRY = re.compile(r"(?:%[^\n]*\n\s*+)*+@\w+\s*[{(]")
# The converter is slow, and its time grows faster than the text. No abstract comes near this.
_LONGEST_LATEX = 50_000
_ADDED = ("added-at", "date-added", "creationdate", "timestamp")


@attrs.frozen
class BibTex:
    """BibTeX or BibLaTeX entries with `keywords`. A resource is known by its citation key."""

    def recognises(self, source: tw.Source) -> bool:
        return first_part(source, lambda f: f.name.endswith(".bib") or _ENTRY.match(f.head))

    def read(self, source: tw.Source) -> pd.DataFrame:
        return read_parts(source, _read)


def _read(source: tw.Source, file: File) -> pd.DataFrame:
    from bibtexparser import model
    from bibtexparser.entrypoint import parse_string

    numbers, records = [], []
    titles: dict[str, str] = {}
    for block in parse_string(file.text()).blocks:
        number = (block.start_line or 0) + 1
        # The parser sets aside an entry that repeats a key or a field, but it is still a post.
        entry = getattr(block, "ignore_error_block", None) or block
        if isinstance(entry, model.Entry):
            record = _record(entry, raw=entry is not block)
            if titles.setdefault(entry.key, record["title"]) != record["title"]:
                record["resource"] = f"{entry.key} {record['title']}"
            numbers.append(number)
            records.append(record)
        elif isinstance(entry, model.ParsingFailedBlock):
            source.reject(number, "not a valid BibTeX entry", file.unit())

    # An entry may have several fields of keywords. They are split as rows of their own.
    keywords = [text for record in records for text in record["tags"]]
    rule = functools.partial(separators.of_tag_lists, source, marks=",;")
    lists = iter(separators.split_tags(source, keywords, rule))
    for record in records:
        record["tags"] = [tag for _ in record["tags"] for tag in next(lists)]
    return native(source, table_of_records(records), file.index(numbers))


def _record(entry: Any, *, raw: bool) -> dict[str, Any]:
    fields = defaultdict(list)
    for field in entry.fields:
        value = str(field.value)
        fields[field.key.lower()].append(value[1:-1] if raw and value[:1] in '{"' else value)
    first = {name: values[0] for name, values in fields.items()}
    return {
        "resource": entry.key,
        "tags": [_plain(text) for text in fields["keywords"] + fields["keyword"]],
        "time": next((first[name] for name in _ADDED if name in first), None),
        "title": _plain(first.get("title", "")),
        "description": _plain(first.get("abstract", "")),
        "author": _plain(first.get("author", "")),
        "url": first.get("url"),
    } | {name: value for name, value in first.items() if privacy.is_flag(name)}


def _plain(latex: str) -> str:
    """LaTeX as the text that it prints."""
    if "\\" in latex and len(latex) <= _LONGEST_LATEX:
        # In a database these stand for themselves, whatever they would do in a document.
        escaped = re.sub(r"(?<!\\)([%&#])", r"\\\1", latex)
        try:
            return " ".join(_converter().latex_to_text(escaped).split())
        except Exception:
            # The converter fails in many ways on macros that lack arguments. Their words will do.
            pass
    return " ".join(re.sub("[{}]", "", latex).split())


@functools.cache
def _converter() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    return LatexNodes2Text()
