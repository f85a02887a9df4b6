"""What bookmark services put among a person's tags: their own markers, and private tags."""

import re

# linkding has spelled its marker in two ways. The others are Diigo's and Delicious's.
NO_TAG = "no_tag"
MARKERS = ("linkding:archived", "linkding:bookmarks.archived", NO_TAG, "system:unfiled")
_DOT_NET = re.compile(r"\.net(?![a-z])", re.IGNORECASE)


def is_tag(name: str, hides_dot_tags: bool) -> bool:
    """Whether a name is read as a tag. Pinboard and Shaarli hide those that start with a dot."""
    return name not in MARKERS and not (hides_dot_tags and name.startswith("."))


def may_be_private(tag: str) -> bool:
    """Whether a tag makes its bookmark private, in a file that does not name its service."""
    return tag.startswith(".") and not _DOT_NET.match(tag)
