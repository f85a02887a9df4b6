"""Which rows are private, however a table spells it. Doubt never makes a row public."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from tagweave_plugins.formats.guessing.values import Table, as_column, key_of, texts, words_of

_SAYS_PRIVATE = {"private", "privacy", "privat", "prive", "privee", "privado", "privato"}
_SAYS_PRIVATE |= {"hidden", "secret", "confidential", "protected", "restricted", "unlisted"}
_SAYS_PUBLIC = {"public", "shared", "visible", "visibility", "publico", "publique", "offentlich"}
_NEGATIONS = {"not", "non"}

_PRIVATE = _SAYS_PRIVATE | {"friends", "followers", "internal", "onlyme", "personal"}
_PUBLIC = {"public", "shared", "visible", "everyone", "publico", "publique", "offentlich"}
_YES = {"true", "t", "yes", "y", "1", "1.0", "x", "on", "✓", "✔"}
_NO = {"false", "f", "no", "n", "0", "0.0", "off"}
# A spreadsheet writes its booleans in the language that it runs in.
_YES |= {"wahr", "ja", "vrai", "oui", "verdadero", "verdadeiro", "vero", "waar", "si", "sí"}
_NO |= {"falsch", "nein", "faux", "non", "falso", "onwaar", "nee"}

# These columns serve many purposes, and matter only where they hold a word such as `private`.
_GENERAL = {"status", "poststatus", "state", "access", "accesslevel", "audience", "scope"}
_GENERAL |= {"sharing", "permission", "permissions"}


def is_flag(name: str) -> bool:
    """Whether a column of this name is about privacy, whatever it holds."""
    return key_of(name).removeprefix("is") in _SAYS_PRIVATE | _SAYS_PUBLIC


def says_private(fields: Mapping[str, Any]) -> bool:
    """Whether one of these fields plainly says so, as `visibility: friends` does."""

    def says(name: str, value: object) -> bool:
        if not isinstance(value, str | bool):
            return False
        if is_flag(name):
            return _verdict(str(value), means_public(name)) is True
        return key_of(name) in _GENERAL and key_of(str(value)) in _PRIVATE

    return any(says(name, value) for name, value in fields.items())


def take_private(table: Table, private: Mapping[str, Any], public: Mapping[str, Any]) -> Any:
    """Take the columns about privacy out of `table`, and give one array for all, or else None.

    A row is True if any column says that it is private, and None if none says anything. A value
    that is unclear is passed on as text, for the core to refuse. `private` and `public` are the
    columns that the user has mapped, though one called `shared` is never read backwards.
    """
    columns = [_verdicts(name, values, means_public(name)) for name, values in private.items()]
    columns += [_verdicts(n, v, means_public(n) or not is_flag(n)) for n, v in public.items()]
    for name in list(table):
        if is_flag(name) or _is_worded_flag(name, table[name]):
            columns.append(_verdicts(name, table.pop(name), means_public(name)))
        elif key_of(name) in _GENERAL:
            codes, words = _words(table[name])
            if any(hiding := [key_of(word) in _PRIVATE or None for word in words]):
                columns.append(np.array(hiding, object)[codes])
        elif any(nested := _nested_verdicts(table[name])):
            columns.append(np.array(nested, object))
    if not columns:
        return None
    verdicts = columns[0]
    for column in columns[1:]:
        stands = verdicts.astype(bool) | pd.isna(column)
        verdicts = np.where(stands, verdicts, column)
    return verdicts


def _nested_verdicts(values: Any) -> list[bool | None]:
    """JSON may say one level down that a row is private, as in `"settings": {"private": true}`."""
    if isinstance(values, pd.Series) and values.dtype != object:
        return []
    objects = [value if isinstance(value, dict) else {} for value in values]
    names = {name for fields in objects for name in fields if isinstance(name, str)}
    names = {name for name in names if is_flag(name) or key_of(name) in _GENERAL}
    if not names:
        return []
    return [says_private({n: f[n] for n in names & f.keys()}) or None for f in objects]


def means_public(name: str) -> bool:
    """Whether yes, in a column of this name, means that a row is public."""
    words = {*words_of(name), key_of(name).removeprefix("is")}
    public = bool(words & _SAYS_PUBLIC) and not words & (_SAYS_PRIVATE - {"privacy"})
    return public != bool(words & _NEGATIONS)


def _is_worded_flag(name: str, values: Any) -> bool:
    """Tell `Keep private?` from `private_notes`, by what the column holds."""
    if "privat" not in key_of(name) and not {*words_of(name)} & (_SAYS_PRIVATE | _SAYS_PUBLIC):
        return False
    codes, words = _words(values)
    given = np.array([bool(word) for word in words], bool)[codes]
    clear = np.array([_verdict(word, False) is not None for word in words], bool)[codes]
    return bool(0 < given.sum() <= 2 * (given & clear).sum())


def _words(values: Any) -> tuple[Any, list[str]]:
    """Each value's place among the distinct ones, and those as text."""
    codes, words = texts(as_column(values)).factorize()
    return codes, list(map(str, words))


def _verdicts(name: str, values: Any, yes_is_public: bool) -> Any:
    def judge(word: str) -> bool | str | None:
        if not word:
            # A row that is not said to be public is private. The reverse does not hold.
            return True if yes_is_public else None
        verdict = _verdict(word, yes_is_public)
        return f"{name}={word}" if verdict is None else verdict

    codes, words = _words(values)
    return np.array([judge(word) for word in words], object)[codes]


def _verdict(word: str, yes_is_public: bool) -> bool | None:
    word = word.casefold()
    if word in _YES or word in _NO:
        return (word in _YES) != yes_is_public
    if (key := key_of(word)) in _PRIVATE or word in _PUBLIC:
        return key in _PRIVATE
    return None
