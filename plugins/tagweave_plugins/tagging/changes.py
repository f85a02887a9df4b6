"""What is to change in each item: added guesses, a review's verdicts, and renamed tags."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import tagweave as tw
from tagweave_plugins.tagging.collection import Collection, Item
from tagweave_plugins.tagging.record import Entry, Key, Status, without


class Change(NamedTuple):
    """An item's new tags for each of its `rows`, and its entry for the time of the writing.

    `touched` holds the unconfirmed tags that come or go, which an undo must know.
    """

    item: Item
    rows: dict[int, list[str]]
    entry: Entry
    touched: list[str]

    @property
    def tags(self) -> list[str]:
        return without(chain.from_iterable(self.rows.values()), [])

    @property
    def added(self) -> list[str]:
        before = set(self.item.tags)
        return [tag for tag in self.tags if tag not in before]

    @property
    def removed(self) -> list[str]:
        after = set(self.tags)
        return [tag for tag in self.item.tags if tag not in after]


def plan(
    collection: Collection,
    guesses: Mapping[Key, Sequence[str]],
    unwritable: Callable[[Iterable[str]], set[str]],
) -> list[Change]:
    """The changes, in the source's order. A tag whose new name is unwritable keeps its old one."""
    used = {
        tag for item in collection.items.values() for tags in item.rows.values() for tag in tags
    }
    waiting = {
        tag
        for entry in collection.record.entries.values()
        for tag in entry.having(Status.ACCEPTED, Status.QUEUED)
    }
    names = {
        tag: collection.new_name(tag)
        for tag in used | waiting | set(chain.from_iterable(guesses.values()))
    }
    refused = unwritable({new for old, new in names.items() if new != old or old in waiting})
    if refused:
        shown = ", ".join(map(repr, sorted(refused)[:5])) + ", …" * (len(refused) > 5)
        tw.notice(f"This format cannot hold some tags, which are not written: {shown}")
    names = {old: old if new in refused else new for old, new in names.items()}
    changes = (
        _change(item, collection.entry(item), guesses.get(key, ()), names, refused)
        for key, item in collection.items.items()
    )
    return [change for change in changes if change.rows != change.item.rows]


def _change(
    item: Item, entry: Entry, fresh: Sequence[str], names: Mapping[str, str], refused: set[str]
) -> Change:
    def renamed(tags: Iterable[str], but: Iterable[str] = ()) -> list[str]:
        return without((names[tag] for tag in tags), but)

    withdrawn, written = entry.having(Status.WITHDRAWN), entry.having(Status.GUESSED)
    accepted, queued = entry.having(Status.ACCEPTED), entry.having(Status.QUEUED)
    rows = {}
    for position, tags in item.rows.items():
        untouched = not withdrawn and all(names[tag] == tag for tag in tags)
        rows[position] = tags if untouched else renamed(without(tags, withdrawn))
    added = renamed([*accepted, *queued, *fresh], but=[*refused, *chain(*rows.values())])
    # An item that stands in several rows gets its tags in each untagged one, or else in the first.
    for position in [position for position, tags in rows.items() if not tags] or list(rows)[:1]:
        rows[position] = rows[position] + added
    if rows == item.rows:
        return Change(item, rows, entry, [])

    own = renamed(without(item.tags, written + withdrawn) + accepted)
    still_there = [tag for tag in item.tags if not without([tag], written)]
    unconfirmed = renamed([*still_there, *queued, *fresh], but=own)
    come, gone = without(unconfirmed, written), without(written, unconfirmed)
    during = (
        entry.marking(accepted + queued, None)
        .marking(come + gone, Status.WRITING)
        .marking(renamed(queued), Status.QUEUED)
        .marking(own, None)
        .marking(renamed(accepted), Status.ACCEPTED)
    )
    return Change(item, rows, during, come + gone + withdrawn)
