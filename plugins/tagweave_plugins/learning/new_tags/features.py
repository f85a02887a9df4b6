"""What a text and the language at large say about a phrase."""

import math
import re

from tagweave_plugins.learning.new_tags.lexicon import Lexicon
from tagweave_plugins.learning.new_tags.phrases import Phrase

_ADJECTIVE = re.compile(r"(?:ed|ly|al|ble|ive|ous|ful|est|ic|ian|ese|ish)$")
# English words that are common in titles and questions, but seldom say what they are about.
_GENERIC = """
    advanced advice alternative answer anyone approach article available basic beginner best better
    blog build case chapter cheap complete cool create day different documentation download easy
    edition example experience file find first free full get getting good great guide help home
    homepage idea info information intro introduction issue kind know learn list look main make
    month need new note official one online option overview page part people place possible post
    practical problem project question quick really reason recommendation resource review simple
    site someone something start started suggestion thing time top two type understanding use using
    version via view vs want way website week welcome wiki without work world year
    january february march april may june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday
"""
_GENERIC_WORDS = frozenset(_GENERIC.split())


def text_features(phrase: Phrase, lexicon: Lexicon, title_words: int) -> dict[str, float]:
    """Where the phrase stands, how it is written, and what kind of words it has."""
    words, places, last = phrase.words, phrase.occurrences, phrase.words[-1]
    fields = {place.field for place in places}
    title, prose = "title" in fields, [p for p in places if p.field in ("title", "description")]
    first, several = places[0], len(words) > 1
    rarest, commonest = min(w.zipf for w in words), max(w.zipf for w in words)
    generic = [w.text in _GENERIC_WORDS or w.other_number in _GENERIC_WORDS for w in words]
    written = "".join(phrase.written)
    bounded = any(p.after_stop and p.before_stop for p in places)
    whole_name = any(p.whole_name for p in prose)
    capitalised = any(p.capitalised for p in prose)
    repeats = math.log(len(prose) or 1)
    other_share = lexicon.zipf(last.other_number) - last.zipf if last.other_number else 0
    return {
        "in the title": title,
        "in the description": "description" in fields,
        "in the host": "host" in fields,
        "in the path": "path" in fields,
        "in the title and host": title and "host" in fields,
        "in the title and path": title and "path" in fields,
        "in the title and description": title and "description" in fields,
        "only in the description": fields == {"description"},
        "repeats": repeats,
        "title length": title * math.log(max(title_words, 1) / 6),
        "starts the title": title and first.segment == first.position == 0,
        "later segment of the title": title and first.segment > 0,
        "later segment elsewhere": (not title) * math.log1p(first.segment),
        "fills a segment of the title": title and first.fills_segment,
        "fills a segment of the path": any(p.fills_segment and p.field == "path" for p in places),
        "after a stop": any(p.after_stop for p in places),
        "before a stop": any(p.before_stop for p in places),
        "between stops": bounded,
        "capitalised": capitalised,
        "whole name": whole_name,
        "part of a name": capitalised and not whole_name,
        "all capitals": written.isupper(),
        "inner capital": not several and not written[1:].islower() and written != written.upper(),
        "two words": len(words) == 2,
        "three words": len(words) == 3,
        "several words, between stops": several and bounded,
        "several words, whole name": several and whole_name,
        "several words, repeated": several * math.log(len(places)),
        "several words, commonest": several * (commonest - 4.5),
        "hyphenated": any(p.hyphenated for p in places),
        "stop word inside": any(w.is_stop for w in words),
        "generic": all(generic),
        "starts with a generic word": several and generic[0],
        "ends with a generic word": several and generic[-1],
        "unlisted": rarest == 0,
        "rare": rarest < 2.5,
        "frequency above 3": max(rarest - 3, 0),
        "frequency above 4": max(rarest - 4, 0),
        "frequency above 5": max(rarest - 5, 0),
        "digits": any(map(str.isdigit, written)),
        "two letters": len(written) == 2,
        "length": math.log(len(written) / len(words) / 6),
        "countable": bool(last.other_number),
        "plural": last.is_plural,
        "countable name": bool(last.other_number) and capitalised,
        "several words, countable": several and bool(last.other_number),
        "several words, capitalised": several and all(text[0].isupper() for text in phrase.written),
        "inflected": phrase.inflected,
        "inflected to plural": phrase.inflected and last.is_plural,
        "other number is commoner": other_share,
        "verb": max(last.verb_zipf - last.zipf + 1.5, 0) if last.verb_zipf else 0,
        "starts with a verb": several and words[0].verb_zipf > max(words[0].zipf - 1, 0),
        "ends in -ing": last.text.endswith("ing"),
        "ends like an adjective": last.zipf > 2.5 and bool(_ADJECTIVE.search(last.text)),
    }
