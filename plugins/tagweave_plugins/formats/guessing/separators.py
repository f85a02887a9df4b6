"""What stands between the tags in a column of text. One rule is settled for the whole column."""

from collections.abc import Callable, Collection

import tagweave as tw
from tagweave_plugins.formats.guessing.values import notice_once

NEVER = ""
MARKS = ",;|\n，、；"
# Tags between spaces have the odd comma too. A mark this much rarer than spaces is such a stray.
_STRAY = 20


def of_single_tags(texts: Collection[str]) -> str:
    """The separator in a column called `tag`, which has none unless most of its values do."""
    mark, count = _commonest(texts)
    return mark if 2 * count > len(texts) else NEVER


def of_tag_lists(
    source: tw.Source, texts: Collection[str], spaces_possible: Callable[[], bool]
) -> str:
    """The mark that most values have or, failing one, spaces if most values have several words."""
    mark, marked = _commonest(texts)
    spaced = sum(" " in text and mark not in text for text in texts)
    if spaced <= _STRAY * marked:
        return mark
    if not spaces_possible():
        return mark if marked else NEVER
    if 2 * spaced > len(texts):
        notice_once(source, "split tags at spaces; --tag-separator , keeps the words together")
        return " "
    if not marked:
        notice_once(source, "read each cell as one tag; --tag-separator ' ' splits at spaces")
    return mark


def _commonest(texts: Collection[str]) -> tuple[str, int]:
    together = "".join(texts)
    counts = {m: sum(m in text for text in texts) if m in together else 0 for m in MARKS}
    return max(counts.items(), key=lambda item: item[1])
