"""Hashes of posts, by which saved runs and imported rankings are matched with their data."""

import hashlib
from collections.abc import Iterable

import tagweave as tw


def data_hash(parts: Iterable[tw.Folksonomy]) -> str:
    """The SHA-256 of some posts as they were read, whatever their file's name or row order."""
    digest = hashlib.sha256()
    for part in parts:
        frame = part.to_frame().sort_index(axis="columns")
        digest.update(frame.to_json(orient="split", date_format="iso", date_unit="us").encode())
        if part.vocabulary:
            digest.update(repr((part.vocabulary.closed, part.vocabulary.entries)).encode())
    return digest.hexdigest()
