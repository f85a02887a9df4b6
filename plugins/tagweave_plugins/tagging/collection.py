"""A source's items, with the owner's tags told apart from tagweave's guesses."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import attrs

import tagweave as tw
from tagweave_plugins.tagging.in_place import Stamp, stamps
from tagweave_plugins.tagging.record import Entry, Key, Record, Status, without


@attrs.define
class Item:
    """A bookmark, note or reference. `rows` has the tags of each row that it stands in."""

    key: Key
    fields: dict[str, Any]
    rows: dict[int, list[str]] = attrs.field(factory=dict)

    @property
    def tags(self) -> list[str]:
        return without([tag for tags in self.rows.values() for tag in tags], [])

    @property
    def title(self) -> str:
        return str(self.fields.get("title", ""))


@attrs.frozen(eq=False)
class Collection:
    """What was read from `path`, the stamps that its files had before that, and its record.

    Tags are given out under their new names, if the `vocabulary` or a review renames them.
    """

    path: Path
    reading: dict[str, Any]
    stamps: dict[Path, Stamp | None]
    table: tw.Items
    items: dict[Key, Item]
    record: Record
    vocabulary: tw.TagVocabulary

    @classmethod
    def read(
        cls, path: Path, reading: dict[str, Any], record: Record, vocabulary: tw.TagVocabulary
    ) -> Collection:
        """Read a source, and bring its record up to date with it, in memory."""
        before = stamps(path)
        table = tw.read_items(path, **reading)
        items: dict[Key, Item] = {}
        names = list(table.rows.columns)
        for position, *values in table.rows.itertuples(name=None):
            fields = dict(zip(names, values, strict=True))
            key, tags = (fields["user"], fields["resource"]), fields.pop("tags")
            if fields["resource"]:
                item = items.setdefault(key, Item(key, fields))
                item.rows[position] = tags
                item.fields["private"] = bool(item.fields["private"] or fields["private"])
        if record.entries:
            present = {key: item.tags for key, item in items.items()}
            record.follow_moves({key: item.title for key, item in items.items()}, present)
            record.settle(present)
        return cls(path, reading, before, table, items, record, vocabulary)

    def read_again(self) -> Collection:
        return Collection.read(self.path, self.reading, self.record, self.vocabulary)

    def is_current(self) -> bool:
        """Whether no file of the source has been changed, added or removed since it was read."""
        return stamps(self.path) == self.stamps

    def new_name(self, tag: str) -> str:
        tag = self.vocabulary.canonical(tag)
        return self.record.merges.get(tw.tag_key(tag), tag)

    def renamed(self, tags: Iterable[str]) -> list[str]:
        return without(map(self.new_name, tags), [])

    def entry(self, item: Item) -> Entry:
        return self.record.entries.get(item.key) or Entry(item.title)

    def own_tags(self, item: Item) -> list[str]:
        """The tags that the owner gave or accepted, which are the only ones to learn from."""
        entry = self.entry(item)
        kept = without(item.tags, entry.having(Status.GUESSED, Status.WITHDRAWN))
        return self.renamed(kept + entry.having(Status.ACCEPTED))

    def guesses(self, item: Item) -> list[str]:
        """The unconfirmed tags that the item has, or is about to get."""
        guesses = self.renamed(self.entry(item).having(Status.GUESSED, Status.QUEUED))
        return without(guesses, self.own_tags(item)) if guesses else []

    def rejected(self, item: Item) -> list[str]:
        return self.renamed(self.entry(item).having(Status.REJECTED, Status.WITHDRAWN))

    def is_untagged(self, item: Item) -> bool:
        return not (self.own_tags(item) or self.guesses(item))

    def posts(self, items: Iterable[Item]) -> list[dict[str, Any]]:
        """A post for each of these items that has tags of the owner's."""
        return [item.fields | {"tags": tags} for item in items if (tags := self.own_tags(item))]

    def count(self, status: Status) -> int:
        """How many tags of the items have this status."""
        entries = self.record.entries.items()
        return sum(len(entry.having(status)) for key, entry in entries if key in self.items)
