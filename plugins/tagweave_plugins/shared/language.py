"""Which language a collection is written in.

A language goes by its English name in lower case, as Snowball's stemmers do. One that has no name
in the table here goes by its ISO 639 code.
"""

import functools
from typing import Any

import numpy as np
import Stemmer

import tagweave as tw
from tagweave_plugins.analyzers.words import Standard

_CODES = {
    "arabic": "ar", "armenian": "hy", "basque": "eu", "bengali": "bn", "bulgarian": "bg",
    "catalan": "ca", "chinese": "zh", "croatian": "hr", "czech": "cs", "danish": "da",
    "dutch": "nl", "english": "en", "esperanto": "eo", "estonian": "et", "finnish": "fi",
    "french": "fr", "german": "de", "greek": "el", "hebrew": "he", "hindi": "hi",
    "hungarian": "hu", "icelandic": "is", "indonesian": "id", "irish": "ga", "italian": "it",
    "japanese": "ja", "korean": "ko", "latvian": "lv", "lithuanian": "lt", "macedonian": "mk",
    "malay": "ms", "nepali": "ne", "norwegian": "no", "persian": "fa", "polish": "pl",
    "portuguese": "pt", "romanian": "ro", "russian": "ru", "serbian": "sr", "sesotho": "st",
    "slovak": "sk", "slovenian": "sl", "spanish": "es", "swedish": "sv", "tamil": "ta",
    "thai": "th", "turkish": "tr", "ukrainian": "uk", "urdu": "ur", "vietnamese": "vi",
    "yiddish": "yi",
}  # fmt: skip
_NAMES = {code: name for name, code in _CODES.items()}
_WORD_LIST_CODES = {"norwegian": "nb", "croatian": "sh", "serbian": "sh"}
_SAMPLED_TEXTS, _CHARACTERS_PER_TEXT = 60, 200
_LEAST_CONFIDENCE = 0.5


def language_of(data: tw.Folksonomy) -> str:
    """The language of a sample of the posts, filled up with listed tags where they are few.

    It is English where the text does not tell.
    """
    fields = ("title", "description")
    with_text = np.flatnonzero(data.content.has(fields))
    texts = data.content.take(with_text[_spread(len(with_text))]).texts(fields)
    listed = np.flatnonzero(data.listed)
    for tag in listed[_spread(len(listed))][: max(_SAMPLED_TEXTS - len(texts), 0)]:
        texts.append(f"{data.labels[tag]} {data.tag_descriptions[tag]}")
    sample = "\n".join(text[:_CHARACTERS_PER_TEXT] for text in texts)
    if not sample:
        return "english"
    code, confidence = _identifier().classify(sample)
    known = confidence >= _LEAST_CONFIDENCE and code != "zxx"  # That code means "no language".
    return _NAMES.get(code, str(code)) if known else "english"


def language_named(name: str) -> str:
    """The language that a user means by a name or a code, such as `Finnish` or `fi`."""
    language = _NAMES.get(name.lower(), name.lower())
    if language not in _CODES and language not in _identifier().labels:
        raise ValueError(tw.unknown("language", name, _CODES))
    return language


def iso_code(language: str) -> str:
    """The ISO 639 code of a language, such as `fi` for `finnish`."""
    return _CODES.get(language, language)


def analyzer_for(language: str) -> Standard:
    """The standard analyzer. A language that has no stemmer gets English, for its loan words."""
    return Standard(language=language if language in Stemmer.algorithms() else "english")


def word_frequencies(language: str) -> dict[str, float]:
    """The share of each common word in the language at large. English stands in for a rare one."""
    import wordfreq

    code = _WORD_LIST_CODES.get(language, iso_code(language))
    listed = code if code in _with_word_lists() else "en"
    frequencies: dict[str, float] = wordfreq.get_frequency_dict(listed, "small")
    return frequencies


@functools.cache
def _with_word_lists() -> frozenset[str]:
    import wordfreq

    return frozenset(wordfreq.available_languages("small"))


def _spread(count: int) -> slice:
    return slice(None, None, count // _SAMPLED_TEXTS + 1)


@functools.cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
