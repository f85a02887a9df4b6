"""What stands between the tags in a column of text. One rule is settled for the whole column."""

import re
from collections.abc import Callable, Collection, Iterable

import tagweave as tw
from tagweave_plugins.formats.guessing.values import notice_once

NEVER = ""
MARKS = ",;|\n，、；"
# Tags between spaces have the odd comma too. A mark this much rarer than spaces is such a stray.
_STRAY = 20
# From this many values of several words on, weak signs of lists are not enough.
_MANY = 30
# These stand inside phrases, and are hardly ever tags of their own.
_LINKING_WORDS = {"and", "&", "for", "in", "of", "on", "the", "to", "with", "und", "et", "de"}


def of_single_tags(texts: Collection[str]) -> str:
    """The separator in a column called `tag`, which has none unless most of its values do."""
    mark, count = _commonest(texts)
    return mark if 2 * count > len(texts) else NEVER


def of_tag_lists(
    source: tw.Source, texts: Collection[str], spaces_possible: Callable[[], bool]
) -> str:
    """The mark that most values have or, failing one, spaces if most values are lists of words."""
    mark, marked = _commonest(texts)
    spaced = sum(" " in text and mark not in text for text in texts)
    if spaced <= _STRAY * marked:
        return mark
    if not spaces_possible():
        return mark if marked else NEVER
    hashtags = all(word.startswith("#") for text in texts for word in text.split())
    if hashtags or (2 * spaced > len(texts) and _are_lists_of_words(source, texts)):
        notice_once(source, "split tags at spaces; --tag-separator , keeps the words together")
        return " "
    if not marked:
        notice_once(source, "read each cell as one tag; --tag-separator ' ' splits at spaces")
    return mark


def _are_lists_of_words(source: tw.Source, texts: Collection[str]) -> bool:
    """Tell lists such as `python web` from phrases such as `machine learning`.

    A phrase is short or has a linking word, and its words keep their places. Tags combine freely,
    so one that starts a list also stands alone, or further on in another.
    """
    cells = [text.lower().split() for text in texts if text.strip()]
    alone = {words[0] for words in cells if len(words) == 1}
    several = [words for words in cells if len(words) > 1]
    later = {word for words in several for word in words[1:]}
    free = alone | (later & {words[0] for words in several})

    def mostly_lists(enough: Callable[[Iterable[object]], bool]) -> bool:
        lists = sum(
            len(words) > 2 or enough(word in free or re.search("[#_:]", word) for word in words)
            for words in several
            if _LINKING_WORDS.isdisjoint(words[1:-1])
        )
        return 2 * lists >= len(several)

    if not mostly_lists(any):
        return False
    # Among many phrases, most have one word that moves about by chance.
    if len(several) < _MANY or mostly_lists(all):
        return True
    raise tw.DataError(
        f"{source}: cannot tell whether {' '.join(several[0])[:60]!r} is one tag or several; give "
        "--tag-separator ' ' to split at spaces, or --tag-separator , to keep the words together"
    )


def _commonest(texts: Collection[str]) -> tuple[str, int]:
    together = "".join(texts)
    counts = {m: sum(m in text for text in texts) if m in together else 0 for m in MARKS}
    return max(counts.items(), key=lambda item: item[1])
