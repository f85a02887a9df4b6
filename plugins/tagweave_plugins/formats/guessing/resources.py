"""Which column tells a table's things apart, so that no two of them become one post."""

import hashlib
import re

import numpy as np
import pandas as pd

import tagweave as tw
from tagweave_plugins.formats.guessing.values import (
    Table,
    as_column,
    changed,
    filled,
    first_filled,
    joined,
    key_of,
    matching,
    replaced,
    texts,
)

ROUNDED = r"\d([.,]\d+)?E\+\d\d"

_THINGS = (
    "post|question|entry|bookmark|note|link|page|story|paper|record|object|content|node|photo"
    "|image|video|track|song|album|film|recipe|game|app|ticket|issue|thread|topic"
)
# The names of columns that may identify a thing, the likeliest first. Two rows that differ in one
# of them are two things.
_CANDIDATES = [
    re.compile(pattern)
    for pattern in (
        r"(?!.*(?:image|img|cover|thumb|icon|avatar|photo|poster|logo|author|user|owner|profile))"
        r".+(?:url|uri|link)",
        "doi",
        "isbn(?:13)?",
        "path|filepath",
        "filename|file",
        "document|article|movie|slug",
        "uuid|guid|key|pmid|sku|asin|objectid",
        f"(?:{_THINGS})(?:id|uuid)",
        "id",
    )
]
# What people and databases write where a thing has no URL.
_NO_URL = r"(?i:#?n/?a|none|null|nan|unknown|tbd|[-–—?]+|\\N|https?://)"


def find(
    source: tw.Source, fields: Table, others: Table, *, row_per_post: bool
) -> tuple[pd.Series, str | None]:
    """Each row's resource, and the column that mainly gives it: `url`, one of `others`, or None.

    A row with nothing to identify it is left blank, for the core to know it by its text.
    """
    candidates = _candidates(fields, others)
    users = fields.get("user")
    if row_per_post and not source.as_queries and set(candidates) - {"url"}:
        candidates = _best_first(candidates, users, has_text=bool(_text_columns(fields)))
    length = len(next(iter((fields | others).values())))
    resources = first_filled(candidates.values()) if candidates else as_column([""] * length)
    main = next(iter(candidates), None)
    if source.as_queries:
        return resources, main

    reliable = filled(candidates["url"]) if main == "url" else np.zeros(length, bool)
    keys = [others[n] for n in others if row_per_post and n != main and _is_row_key(n)]
    if keys or not reliable.all():
        resources = _kept_apart(resources, fields, keys, reliable, row_per_post)
    return resources, main


def apart_if_rounded(fields: Table) -> pd.Series:
    """The resources, of which two with different texts are not one for being rounded alike."""
    ids: pd.Series = fields["resource"]
    if not _text_columns(fields):
        return ids
    # A spreadsheet puts zeros in place of the digits that it loses.
    rounded = matching(texts(ids), rf"\d{{10,}}000|{ROUNDED}")
    return _kept_apart(ids, fields, [], ~rounded, False) if rounded.any() else ids


def _is_row_key(name: str) -> bool:
    return any(pattern.fullmatch(key_of(name)) for pattern in _CANDIDATES)


def _candidates(fields: Table, others: Table) -> Table:
    found = {}
    if "url" in fields:
        found["url"] = changed(fields["url"], matching(texts(fields["url"]), _NO_URL), lambda _: "")
    for pattern in _CANDIDATES:
        for name in others:
            if name not in found and pattern.fullmatch(key_of(name)):
                values = texts(others[name])
                # Goodreads and others write ="0123" to keep a spreadsheet off a number.
                values = changed(values, matching(values, '=".*"'), lambda value: value[2:-1])
                if not matching(values, ROUNDED).any():
                    found[name] = values
    return found


def _best_first(candidates: Table, users: pd.Series | None, *, has_text: bool) -> Table:
    """The likeliest column that tells the rows apart, and then the others that mostly do.

    A URL, or an id that several users share, says more than a row's own key. So it is preferred
    even where it tells only half as many rows apart, and `_kept_apart` sees to the rest.
    """
    repeated = {name: _repeats(users, texts(column)) for name, column in candidates.items()}
    present = {name: filled(column) for name, column in candidates.items()}
    distinct = {name: int((present[name] & ~repeated[name]).sum()) for name in candidates}
    useful = [
        name
        for name in candidates
        if name == "url" or not has_text or 0 < present[name].sum() <= 2 * distinct[name]
    ]
    most = max((distinct[name] for name in useful), default=0)

    def falls_short(name: str) -> bool:
        return distinct[name] < (most / 2 if name == "url" or users is not None else most)

    return {name: candidates[name] for name in sorted(useful, key=falls_short)}


def _repeats(users: pd.Series | None, *columns: pd.Series, every: bool = False) -> tw.Mask:
    """Which rows have the user and the values of an earlier row or, with `every`, of any other."""
    keys = [*columns] if users is None else [texts(users), *columns]
    return (
        pd.DataFrame(dict(enumerate(keys))).duplicated(keep=False if every else "first").to_numpy()
    )


def mostly_distinct(users: pd.Series | None, resources: pd.Series) -> bool:
    """Whether few rows repeat a post, as they would in a table with one row for each tag."""
    names = texts(resources)
    return bool((_repeats(users, names) & (names != "")).mean() < 0.2)


def _text_columns(fields: Table) -> list[pd.Series]:
    return [fields[name] for name in ("title", "description") if name in fields]


def _kept_apart(
    resources: pd.Series,
    fields: Table,
    keys: list[pd.Series],
    reliable: tw.Mask,
    row_per_post: bool,
) -> pd.Series:
    """Give a resource of its own to each row that would be merged into a different thing.

    Rows differ if their keys do. They also differ if their texts do, unless their resource is
    `reliable`, as a URL is. And rows that have only their text to go by always differ, unless the
    table has a row for each tag.
    """
    names, users = texts(resources), fields.get("user")
    text = texts(joined(_text_columns(fields) or [as_column([""] * len(names))], "\n"))
    text = changed(text, ~text.str.isascii().to_numpy(bool), lambda t: tw.normalize("NFC", t))
    unnamed = np.asarray((names == "") & (text != "")) & row_per_post
    shared = _repeats(users, names, text.where(unnamed, ""), every=True)
    rows = np.flatnonzero(shared & (unnamed | np.asarray(names != "")))

    columns = [names, text.where(~reliable, ""), names if users is None else users, *keys]
    seen: dict[tuple[str, ...], dict[object, int]] = {}
    moved, new = np.zeros(len(names), bool), []
    for row, name, words, user, *key in zip(
        rows, *(texts(column.iloc[rows]).tolist() for column in columns), strict=True
    ):
        things = seen.setdefault((user, name) if name else (user, "", words), {})
        number = things.setdefault((words, *key) if name else row, len(things) + 1)
        if number > 1:
            moved[row] = True
            digest = hashlib.sha256(repr((words, *key) if name else (words, number)).encode())
            new.append(f"{name or 'text'}#{digest.hexdigest()[:12]}")
    return replaced(resources, moved, new)
