"""From a file or a list, through a vocabulary reader, to a vocabulary."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import attrs
import pandas as pd

from tagweave.data.folksonomy import Folksonomy
from tagweave.data.source import Source
from tagweave.data.vocabulary import TagVocabulary
from tagweave.errors import DataError, SpecError
from tagweave.registry.entries import registry
from tagweave.registry.reading import Readable, read
from tagweave.registry.specs import resolve

Listable: TypeAlias = (
    str | os.PathLike[str] | pd.DataFrame | Iterable[str | Mapping[str, Any]] | TagVocabulary
)


def read_vocabulary(
    data: Listable, *, closed: bool = False, format: str | None = None, **options: Any
) -> TagVocabulary:
    """Read a vocabulary from a path, a DataFrame, dicts or a list of names.

    The reader of a path is chosen from its name and content, unless `format` names one. The other
    options are those of `read`, such as `encoding`.
    """
    if isinstance(data, TagVocabulary):
        return attrs.evolve(data, closed=closed or data.closed)
    if isinstance(data, pd.DataFrame):
        source = Source(frame=data, **options)
    elif isinstance(data, str | os.PathLike):
        source = Source(path=Path(data), **options)
        if not Path(data).exists():
            raise DataError(f"{source}: no such file or folder")
    else:
        return TagVocabulary.of(data, closed)
    entries = _reader(source, format).entries(source)
    if entries.empty and source.path:
        raise DataError(f"{source} lists no tags")
    try:
        return TagVocabulary.of(entries, closed)
    except DataError as error:
        raise DataError(f"{source}: {error}") from None


def read_listed(
    data: Readable | Folksonomy | None, vocabulary: Listable | None, closed: bool
) -> Folksonomy:
    """Read posts and put them under a vocabulary. Either may be left out."""
    if data is None and vocabulary is None:
        raise DataError("give posts to learn from, a vocabulary, or both")
    listed = None if vocabulary is None else read_vocabulary(vocabulary)
    posts = Folksonomy.empty() if data is None else read(data)
    if listed is None and not closed:
        return posts
    listed = read_vocabulary(posts.vocabulary if listed is None else listed, closed=closed)
    if listed.closed and not listed:
        raise SpecError("closed needs a vocabulary to keep to")
    return posts.with_vocabulary(listed)


def _reader(source: Source, format: str | None) -> Any:
    kind = "vocabulary_reader"
    if format:
        return resolve(kind, format)
    readers = [resolve(kind, name) for name in registry().names(kind)]
    for reader in sorted(readers, key=lambda reader: getattr(reader, "fallback", False)):
        if reader.recognises(source):
            return reader
    raise DataError(f"{source} is in no known format for a vocabulary")
