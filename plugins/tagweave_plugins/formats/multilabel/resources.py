"""Ids for rows that have none of their own."""

import hashlib

from tagweave_plugins.formats.common.items import Item
from tagweave_plugins.shared.feature_text import FIELD


def with_resources(items: list[Item]) -> list[Item]:
    """Name each row by a digest of its file's features, and by its number.

    So no row of a test file passes for a training row, whatever the two files are called.
    """
    digest = hashlib.sha256()
    for item in items:
        digest.update(f"{item.get(FIELD)}\n{item.get('description')}\n".encode())
    file, digits = digest.hexdigest()[:12], len(str(len(items)))
    for number, item in enumerate(items, 1):
        item.record["resource"] = f"{file}-{number:0{digits}}"
    return items
