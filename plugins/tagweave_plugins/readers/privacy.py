"""Which rows are private, however a table spells it. Doubt never makes a row public."""

from collections.abc import Mapping
from typing import Any

from tagweave_plugins.readers.values import blank, key_of, words_of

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
    never read backwards. A value that is unclear is passed on as it is, for the core to refuse.
    """
    columns = [_verdicts(values, means_public(name)) for name, values in private.items()]
    columns += [_verdicts(values, True) for values in public.values()]
    for name in list(table):
        if is_flag(name) or _is_worded_flag(name, table[name]):
            columns.append(_verdicts(table.pop(name), means_public(name)))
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
    clear = [isinstance(_verdict(v, False), bool) for v in values if not blank(v)]
    return bool(clear) and 2 * sum(clear) >= len(clear)


def _verdicts(values: Any, public: bool) -> list[Any]:
    known = {text: _verdict(text, public) for text in {v for v in values if isinstance(v, str)}}
    return [known[v] if isinstance(v, str) else _verdict(v, public) for v in values]


def _verdict(value: Any, yes_is_public: bool) -> Any:
    word = "no" if blank(value) else str(value).strip().casefold()
    if word in _YES or word in _NO:
        return (word in _YES) != yes_is_public
    if isinstance(value, str) and (key := key_of(word)) in _PRIVATE | _PUBLIC:
        return key in _PRIVATE
    return value
