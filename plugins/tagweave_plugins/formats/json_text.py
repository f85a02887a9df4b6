"""Changing one member of a JSON object where it stands in a text."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tagweave_plugins.formats.editing import Change
from tagweave_plugins.formats.guessing.tags import Notation
from tagweave_plugins.formats.rewriting import rewritten

_DECODER = json.JSONDecoder(strict=False)
_NEXT_TOKEN = re.compile(r"[^\s,:]")


class Member(NamedTuple):
    """An object's member or a list's item, whose value lies between `start` and `end`.

    `gap` is the text between the last value and its key, and `colon` that after the key.
    """

    key: str | None
    start: int
    end: int
    gap: str
    colon: str


def members(text: str, start: int) -> Iterator[Member]:
    """What is in the valid object or list that opens at this offset."""
    end = start + 1
    while text[place := _next_token(text, end)] not in "]}":
        key, gap, colon = None, text[end:place], ""
        if text[start] == "{":
            key, end = _DECODER.raw_decode(text, place)
            place = _next_token(text, end)
            colon = text[end:place]
        _, end = _DECODER.raw_decode(text, place)
        yield Member(key, place, end, gap, colon)


def _next_token(text: str, start: int) -> int:
    token = _NEXT_TOKEN.search(text, start)
    return token.start() if token else len(text)


def setting(text: str, start: int, key: str, value: str | Sequence[str], markers: str) -> Change:
    """The change that gives the object at this offset a text, or a list of tags, under a key."""
    start = _next_token(text, start)
    inside = list(members(text, start))
    last = inside[-1] if inside else Member(None, start + 1, start + 1, "", ": ")
    member = {member.key: member for member in inside}.get(key)
    old = text[member.start : member.end] if member else ""
    comma = ", " if last.colon.endswith(" ") else ","
    if not isinstance(value, str):
        notation = Notation(",", listed=True, markers=markers)
        new = rewritten(old, value, notation, f'["a"{comma}"b"]')
    elif old.startswith('"') and value.startswith(was := _DECODER.decode(old)):
        # The old text keeps its escapes, such as Pinboard's \/ and \u00e9.
        new = old[:-1] + _string(value[len(was) :])[1:]
    else:
        new = _string(value)
    if member:
        return Change(member.start, member.end, new)
    gap = last.gap if len(inside) != 1 else comma
    return Change(last.end, last.end, f"{gap}{_string(key)}{last.colon}{new}")


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
