"""Bookmarks in the HTML that Netscape began, and that nearly every service and browser exports."""

import re
from collections.abc import Iterator
from itertools import pairwise

import attrs
import pandas as pd

import tagweave as tw
from tagweave_plugins.formats.files import File, first_part, read_parts
from tagweave_plugins.formats.guessing import privacy, separators
from tagweave_plugins.formats.guessing.columns import native, table_of_records

_MARKS = re.compile(r"netscape-bookmark|<dt>\s*<(a|h3)\b|<title>pocket export", re.IGNORECASE)
_TERM = re.compile(r"<dt\b[^<>]*>\s*(?P<link><a\s)?|</?dl\b|\Z", re.IGNORECASE)
_ITEM = re.compile(r"<li\b[^<>]*>\s*(?P<link><a\s)?|</?ul\b|\Z", re.IGNORECASE)


@attrs.frozen
class Netscape:
    """Bookmark HTML from Delicious, Firefox, Shaarli, linkding, Pinboard, Pocket and others."""

    def recognises(self, source: tw.Source) -> bool:
        return first_part(source, lambda f: f.head.startswith("<") and _MARKS.search(f.head))

    def read(self, source: tw.Source) -> pd.DataFrame:
        return read_parts(source, _read)


def _read(source: tw.Source, file: File) -> pd.DataFrame:
    from tagweave_plugins.formats.markup import Markup

    numbers, records = [], []
    for number, html in _bookmarks(file.text()):
        markup = Markup(html)
        if not (link := markup.link) or markup.link_end is None:
            source.reject(number, "the link is not closed", file.unit())
            continue
        record = {
            "url": link.get("href"),
            "tags": link.get("tags"),
            "time": link.get("add_date") or link.get("time_added"),
            "title": markup.text(0, markup.link_end),
            "description": markup.text(markup.link_end) or link.get("description"),
        }
        flags = {n: v or "private" for n, v in link.items() if privacy.is_flag(n)}
        numbers.append(number)
        records.append(record | flags)
    if source.needs_tags and records and not any(record["tags"] for record in records):
        raise tw.DataError(
            f"{source} has no tags on any of its {len(records):,} bookmarks, so there is nothing "
            "to learn from (most browsers export only folders, which are not tags)"
        )

    def separator(texts: set[str]) -> str:
        # The format has commas, and only old exports spaces: pairs of words are no proof of that.
        return separators.of_tag_lists(
            source, texts, ",", lambda: any(len(text.split()) > 2 for text in texts)
        )

    return native(source, table_of_records(records), file.index(numbers), separator)


def _bookmarks(html: str) -> Iterator[tuple[int, str]]:
    """Each bookmark's line and HTML. Parsed apart, the stray markup of one cannot hide the next."""
    boundary = _TERM if re.search(r"<dt\b", html, re.IGNORECASE) else _ITEM
    line, counted = 1, 0
    for this, following in pairwise(boundary.finditer(html)):
        if this["link"]:
            start = this.start("link")
            line, counted = line + html.count("\n", counted, start), start
            yield line, html[start : following.start()]
