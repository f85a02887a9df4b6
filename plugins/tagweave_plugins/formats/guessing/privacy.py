"""Which rows are private, however a table spells it. Doubt never makes a row public."""

import functools
from collections.abc import Mapping
from typing import Any

import tagweave as tw
from tagweave_plugins.formats.guessing.values import key_of, words_of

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


def take_private(
    table: dict[str, Any], private: Mapping[str, Any], public: Mapping[str, Any]
) -> list[Any] | None:
    """Take the columns about privacy out of `table`, and give one that any of them makes true.

    `private` and `public` are those that the user has mapped, though a column called `shared` is
    never read backwards. A value that is unclear is passed on as text, for the core to refuse.
    """
    columns = [_verdicts(name, values, means_public(name)) for name, values in private.items()]
    columns += [_verdicts(n, v, means_public(n) or not is_flag(n)) for n, v in public.items()]
    for name in list(table):
        if is_flag(name) or _is_worded_flag(name, table[name]):
            columns.append(_verdicts(name, table.pop(name), means_public(name)))
        elif key_of(name) in _GENERAL:
            texts = {value for value in table[name] if isinstance(value, str)}
            if hiding := {text for text in texts if key_of(text) in _PRIVATE}:
                columns.append([isinstance(v, str) and v in hiding for v in table[name]])
    if len(columns) < 2:
        return columns[0] if columns else None
    rows = zip(*columns, strict=True)
    return [next((value for value in row if value is not False), False) for row in rows]


def means_public(name: str) -> bool:
    """Whether yes, in a column of this name, means that a row is public."""
    words = {*words_of(name), key_of(name).removeprefix("is")}
    public = bool(words & _SAYS_PUBLIC) and not words & (_SAYS_PRIVATE - {"privacy"})
    return public != bool(words & _NEGATIONS)


def _is_worded_flag(name: str, values: Any) -> bool:
    """Tell `Keep private?` from `private_notes`, by what the column holds."""
    if "privat" not in key_of(name) and not {*words_of(name)} & (_SAYS_PRIVATE | _SAYS_PUBLIC):
        return False
    clear = [_verdict(str(v), False) is not None for v in values if not tw.is_blank(v)]
    return bool(clear) and 2 * sum(clear) >= len(clear)


def _verdicts(name: str, values: Any, yes_is_public: bool) -> list[Any]:
    @functools.cache
    def judge(word: str) -> bool | str:
        verdict = _verdict(word, yes_is_public)
        return f"{name}={word}" if verdict is None else verdict

    return [judge(_word(value)) for value in values]


def _word(value: Any) -> str:
    return str(value) if isinstance(value, str | bool) or not tw.is_blank(value) else ""


def _verdict(word: str, yes_is_public: bool) -> bool | None:
    word = word.strip().casefold() or "no"
    if word in _YES or word in _NO:
        return (word in _YES) != yes_is_public
    if (key := key_of(word)) in _PRIVATE or word in _PUBLIC:
        return key in _PRIVATE
    return None
