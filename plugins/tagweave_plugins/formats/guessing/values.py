"""Small questions about the names and cells of a table."""

import re

import tagweave as tw


def words_of(name: str) -> list[str]:
    """The words of a column's name, in lower case and without accents."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    bare = re.sub(r"[\u0300-\u036f]", "", tw.normalize("NFKD", spaced))
    return re.findall(r"[^\W_]+", bare.casefold())


def key_of(name: str) -> str:
    """What `userId`, `user_id` and `User ID` have in common."""
    return name if name.isascii() and name.isalpha() and name.islower() else "".join(words_of(name))
