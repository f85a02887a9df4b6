"""From cells of text to lists of tags. One rule is settled for a whole column."""

import ast
import re
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import pairwise
from typing import Any

import orjson
import pandas as pd

import tagweave as tw

NEVER = ""
MARKS = ",;|\n，、"
# Tags between spaces have the odd comma too. A mark this much rarer than spaces is such a stray.
_STRAY = 20
# So many cells, taken evenly from a longer column, are enough to settle its rule.
_SAMPLE = 100_000

_LIST = re.compile(r"""\[\s*(["'\d].*)?\]""", re.DOTALL)
_ANGLED = re.compile(r"(<[^<>]+>)+")


def split_tags(
    source: tw.Source, cells: list[Any], separator: str | Callable[[set[str]], str]
) -> list[Any]:
    """Each cell as a list. `separator` is the format's own, or finds it from the distinct cells."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    rule = separator if source.tag_separator is None else source.tag_separator
    if isinstance(rule, str):
        lists = _split(texts, rule)
    else:
        filled = list(filter(None, texts))
        sample = set(map(str.strip, filled[:: len(filled) // _SAMPLE + 1])) - {""}
        notation = _notation(sample)
        lists = list(map(notation, texts)) if notation else _split(texts, rule(sample))
    if len(texts) == len(cells):
        return lists
    split, listed = iter(lists), pd.api.types.is_list_like
    return [next(split) if isinstance(c, str) else c if listed(c) else [c] for c in cells]


def _split(texts: list[str], separator: str) -> list[list[str]]:
    if separator == NEVER:
        return [[text] if text else [] for text in texts]
    if separator == " ":
        return list(map(str.split, texts))
    if len(texts) > _SAMPLE:
        with suppress(UnicodeError):
            return _split_many(texts, separator)
    return [text.split(separator) for text in texts]


def _split_many(texts: list[str], separator: str) -> list[list[str]]:
    """Split so that all the uses of a tag share one string, which saves time and memory later."""
    import pyarrow
    from pyarrow import compute

    cells = pyarrow.array([text or None for text in texts], pyarrow.large_string())
    lists = compute.split_pattern(cells, separator)
    coded = compute.ascii_trim_whitespace(lists.values).dictionary_encode()
    tags = coded.dictionary.to_numpy(zero_copy_only=False)[coded.indices.to_numpy()].tolist()
    return [tags[start:end] for start, end in pairwise(lists.offsets.to_numpy().tolist())]


def _notation(texts: set[str]) -> Callable[[str], Any] | None:
    """How to read cells that spell out a list, as JSON, Python and Stack Exchange do."""
    if 2 * sum(text[0] == "[" and bool(_LIST.fullmatch(text)) for text in texts) > len(texts):
        return _literal
    if texts and all(map(_ANGLED.fullmatch, texts)):
        return lambda cell: cell.strip()[1:-1].split("><")
    return None


def _literal(cell: str) -> Any:
    """The list that a cell spells. Anything else stays text, for the core to refuse."""
    try:
        return orjson.loads(cell.strip() or "[]")
    except orjson.JSONDecodeError:
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            # NumPy prints no commas, and Python would join its items into one.
            return ast.literal_eval(re.sub(r"(?<=[^\s,\[]')\s+(?=')", ",", cell.strip()))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return cell


def of_single_tags(texts: set[str]) -> str:
    """The separator in a column called `tag`, which has none unless most of its cells do."""
    mark, count = _commonest(texts, MARKS)
    return mark if 2 * count > len(texts) else NEVER


def of_tag_lists(
    source: tw.Source,
    texts: set[str],
    marks: str = MARKS,
    spaces_possible: Callable[[], bool] = lambda: True,
) -> str:
    """The mark that most cells have or, failing one, spaces if most cells have several words."""
    mark, marked = _commonest(texts, marks)
    spaced = sum(" " in text and mark not in text for text in texts)
    if spaced <= _STRAY * marked:
        return mark
    if not spaces_possible():
        return mark if marked else NEVER
    if 2 * spaced > len(texts):
        tw.notice(f"{source}: split tags at spaces; --tag-separator , keeps the words together")
        return " "
    if not marked:
        tw.notice(f"{source}: read each cell as one tag; --tag-separator ' ' splits at spaces")
    return mark


def _commonest(texts: set[str], marks: Iterable[str]) -> tuple[str, int]:
    together = "".join(texts)
    counts = {m: sum(m in text for text in texts) if m in together else 0 for m in marks}
    return max(counts.items(), key=lambda item: item[1])
