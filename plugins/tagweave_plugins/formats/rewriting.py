"""One row's tags, written anew in the notation of their column. Those that stay keep their text."""

from collections.abc import Sequence
from functools import partial

from tagweave_plugins.formats.bookmarks import NO_TAG
from tagweave_plugins.formats.editing import changed, is_one_clean_line, list_changes, plan_of
from tagweave_plugins.formats.guessing import lists
from tagweave_plugins.formats.guessing.separators import MARKS
from tagweave_plugins.formats.guessing.tags import Notation


def can_hold(notation: Notation, tag: str) -> bool:
    """Whether a tag would read back from text in this notation."""
    if not is_one_clean_line(tag) or notation.is_marker(tag):
        return False
    if notation.listed:
        return True
    if notation.opening:
        # Org mode's tags have no spaces.
        signs = notation.opening + notation.closing + " " * (notation.opening == ":")
        return not any(sign in tag for sign in signs) and not tag.startswith(('"', "'"))
    # Where the separator is guessed, any other mark could tip the guess.
    marks = [notation.separator, *(MARKS if notation.guessed else "")]
    like_a_list = tag.startswith(("[", "{", "(", "<", '"')) or lists.parse(tag)
    return not any(mark in tag for mark in marks) and (notation.strict or not like_a_list)


def example_among(texts: Sequence[str], notation: Notation) -> str:
    """The text whose style new tags will follow: the first with two tags, or else with the most."""
    fitting = (text for text in texts if not notation.listed or notation.literal(text))
    return max(fitting, key=lambda text: min(len(notation.spans(text)), 2), default="")


def rewritten(text: str, tags: Sequence[str], notation: Notation, example: str) -> str:
    """The text with these tags in place of its own. Markers stay, but for one that means none."""
    literal = notation.literal(text)
    if notation.listed and not (literal and literal.spans):
        text = text if literal else example or "[]"
        if literal := notation.literal(text):
            text = text[: literal.start] + text[literal.end :]
            literal = notation.literal(text)
    elif notation.opening:
        text = text.strip() or notation.opening + notation.closing

    spans = notation.spans(text)
    plan = plan_of([span.tag for span in spans if not notation.is_marker(span.tag)], tags)
    if tags and notation.is_marker(NO_TAG):
        plan.replaced[NO_TAG] = None
    between = _between(text, notation) or _between(example, notation)
    if literal:
        model = notation.literal(example)
        quote = literal.quote or (model.quote if model and model.spans else '"')
        indent = text[literal.start : spans[0].start] if spans else ""
        if len(spans) == 1 and "\n" in indent:
            between = f",{indent}"
        spell = partial(lists.spelled, quote=quote)
        return changed(text, list_changes(spans, plan, spell, between or ",", literal.start))
    between = between or {",": ", ", ";": "; "}.get(notation.separator, notation.separator)
    text = changed(text, list_changes(spans, plan, str, between, len(notation.opening)))
    return "" if text == notation.opening + notation.closing else text


def _between(text: str, notation: Notation) -> str:
    """What the text has between its first two tags, if that is a separator and only spaces."""
    spans = notation.spans(text)
    between = text[spans[0].end : spans[1].start] if len(spans) > 1 else ""
    return between if between.strip() in ("", ",", notation.separator) else ""
