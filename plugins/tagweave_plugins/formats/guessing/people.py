"""Whether a table without a column of users may still hold the posts of several people.

Read as one person's collection, it would serve everybody's private tags to all. So it is refused
until the user says which it is.
"""

import re

import pandas as pd

import tagweave as tw
from tagweave_plugins.formats.guessing.values import (
    Table,
    key_of,
    matching,
    notice_once,
    texts,
    words_of,
)

# In a folder of several tables, this column has the name of each row's file.
FILE_COLUMN = "@source_file"

_ID = "id|ids|uuid|key|no|number|login|handle|email"
_OWNER = re.compile(
    r".*(?:user|owner|member|account|login|person|tagger|customer|employee|student|tenant"
    r"|uploader|submitter|annotator|curator|reviewer|nickname|email(?:address)?)"
    rf"(?:{_ID}|name|displayname)?"
    rf"|.*(?:author|creator|contributor|poster|writer|profile|client|reader)(?:{_ID})"
    rf"|(?:created|added|posted|saved|tagged|submitted|uploaded|owned|bookmarked)?by(?:{_ID}|name)?"
    r"|who|mail|handle|nick|nutzer|besitzer|eigentumer|proprietaire|propietario"
)
# These name the owner of a post in a forum or a blog, and somebody else in a library.
_PERHAPS_OWNER = re.compile(
    r"(?:authors?|autor|auteur|creator|writer|contributor|assignee|reporter|profile|client)(?:name)?"
    r"|(?:full|display)?name"
)
_EMAIL = r"[^@\s]+@[^@\s]+\.\w+|"


def check_one_person(
    source: tw.Source, others: Table, *, private: bool, known: bool, trusted: bool
) -> None:
    """Refuse a table if one of its `others` columns may tell several people apart.

    Args:
        private: Some row is private, which makes any doubt a danger.
        known: The table's kind is known, so that an author is only an author.
        trusted: These are a program's own rows, which are refused only where there is danger.
    """
    for name, column in others.items():
        key = key_of(name)
        is_flag = words_of(name)[:1] in (["is"], ["has"])
        likely = bool(_OWNER.fullmatch(key) and not is_flag) or _holds_addresses(column)
        possible = not known and (_PERHAPS_OWNER.fullmatch(key) or (private and key.endswith("id")))
        if not (likely or possible or name == FILE_COLUMN):
            continue
        if len(set(texts(column).unique()) - {""}) < 2:
            continue
        if private or (likely and not trusted):
            raise tw.DataError(
                f"{source} may hold the posts of several people, told apart by {name!r}. If so, "
                f"give --column user={name}; if they are all one person's, give --column user="
            )
        notice_once(source, f"read as one person's; if not, give --column user={name}")


def _holds_addresses(column: pd.Series) -> bool:
    top = texts(column.head(100))
    return bool((top != "").any() and matching(top, _EMAIL).all())
