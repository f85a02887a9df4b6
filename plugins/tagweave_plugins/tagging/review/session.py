"""A review in progress: the items to go through, the owner's decisions, and taking them back."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import attrs

import tagweave as tw
from tagweave_plugins.tagging.collection import Collection, Item
from tagweave_plugins.tagging.duplicates import duplicate_groups
from tagweave_plugins.tagging.record import Entry, Key, Record, Status, without
from tagweave_plugins.tagging.tagger import Tagger

_SHOWN_REASONS, _SHOWN_NEXT, _COMPLETIONS, _SHOWN_TEXT = 2, 4, 8, 400
_EARLIER_GUESS = "an earlier run added it, and nobody has confirmed it"
_FEWEST_PROPOSALS, _MOST_PROPOSALS, _SHARE_OF_BEST = 3, 6, 0.1


class Step(NamedTuple):
    """What a decision replaced. It was about the item or the group of duplicates at `place`."""

    view: str
    place: int
    entries: dict[Key, Entry]
    merges: dict[str, str]
    distinct: list[list[str]]


@attrs.define(eq=False, slots=False)
class Session:
    """Each decision is saved in the record's `folder` at once. It is for one thread at a time.

    `queue` has the items in the order shown. A proposal from `ticked_from` up is more likely right
    than wrong, and one from `sure_from` up is as likely as the precision that was asked for.
    """

    first_tagger: Tagger
    folder: Path
    queue: list[Item]
    ticked_from: float
    sure_from: float
    steps: list[Step] = attrs.field(factory=list)

    @classmethod
    def of(cls, tagger: Tagger, folder: Path, precision: float, everything: bool) -> Session:
        """Queue the items that have no tags of the owner's, or have guesses, the surest first."""
        collection = tagger.collection
        items = [
            item
            for item in collection.items.values()
            if everything
            or collection.entry(item).reviewed
            or collection.guesses(item)
            or not collection.own_tags(item)
        ]
        answers = attrs.evolve(tagger, new_tags=False).propose(items)
        best = [answer[0].score if answer else 0 for answer in answers]
        ranked = sorted(
            range(len(items)), key=lambda i: (not collection.entry(items[i]).reviewed, -best[i])
        )
        ticked_from, sure_from = map(tagger.calibration.lowest_score, (0.5, precision))
        return cls(tagger, folder, [items[place] for place in ranked], ticked_from, sure_from)

    @property
    def collection(self) -> Collection:
        return self.first_tagger.collection

    @property
    def record(self) -> Record:
        return self.collection.record

    # What the page shows

    def progress(self) -> dict[str, Any]:
        done = [self.collection.entry(item).reviewed for item in self.queue]
        return {
            "items": {"total": len(done), "done": sum(done)},
            "groups": {"total": len(self.groups), "done": sum(map(self._is_settled, self.groups))},
            "can_undo": bool(self.steps),
        }

    def item(self, place: int | None, after: int = -1) -> dict[str, Any] | None:
        """The item at a place, or the next undecided one, with the few that follow it."""
        waiting = [i for i, it in enumerate(self.queue) if not self.collection.entry(it).reviewed]
        if (place := _next(waiting, after) if place is None else place) is None:
            return None
        item = self._at(self.queue, place)
        entry = self.collection.entry(item)
        following = [self.queue[i] for i in waiting if i > place][:_SHOWN_NEXT]
        settled = entry.having(Status.GUESSED, Status.WITHDRAWN, Status.ACCEPTED)
        return {
            "place": place,
            "title": item.title[:_SHOWN_TEXT],
            "resource": item.key[1],
            "url": item.fields.get("url") or item.key[1],
            "description": item.fields.get("description", "")[:_SHOWN_TEXT],
            "private": item.fields["private"],
            "done": entry.reviewed,
            "tags": self.collection.renamed(without(item.tags, settled)),
            "proposals": self._proposals(item),
            "following": [(other.title or other.key[1])[:_SHOWN_TEXT] for other in following],
        }

    def group(self, place: int | None, after: int = -1) -> dict[str, Any] | None:
        """The group of duplicates at a place, or the next undecided one."""
        waiting = [i for i, group in enumerate(self.groups) if not self._is_settled(group)]
        if (place := _next(waiting, after) if place is None else place) is None:
            return None
        group = self._at(self.groups, place)
        tags = [
            {"tag": tag, "posts": posts, "becomes": self.record.merges.get(tw.tag_key(tag))}
            for tag, posts in group.items()
        ]
        return {"place": place, "done": self._is_settled(group), "tags": tags}

    def completions(self, place: int, prefix: str) -> list[str]:
        """The tags that start with a text: those that suit the item, then the most used."""
        found = self.tagger.complete(self._at(self.queue, place), prefix)
        return self.collection.renamed(found)[:_COMPLETIONS]

    @cached_property
    def tagger(self) -> Tagger:
        """The tagger, taught what has been accepted since the review began.

        It leaves new tags to the first tagger, since learning to coin them again takes a second.
        """
        decided = dict.fromkeys(key for step in self.steps for key in step.entries)
        items = [self.collection.items[key] for key in decided]
        accepted = [item for item in items if self.collection.entry(item).having(Status.ACCEPTED)]
        return attrs.evolve(self.first_tagger, new_tags=False).taught(accepted)

    @cached_property
    def open_proposals(self) -> list[tuple[Item, list[tw.Suggestion]]]:
        """The present proposals for each undecided item, without new tags."""
        items = [item for item in self.queue if not self.collection.entry(item).reviewed]
        return list(zip(items, self.tagger.propose(items), strict=True))

    @cached_property
    def groups(self) -> list[dict[str, int]]:
        """The source's groups of duplicates, each with its tags' counts, most used first."""
        items = self.collection.items.values()
        if not (rows := [item.fields | {"tags": item.tags} for item in items if item.tags]):
            return []
        posts = tw.read(rows).with_vocabulary(self.collection.vocabulary)
        return [
            {posts.labels[code]: int(posts.tag_use[code]) for code in group}
            for group in duplicate_groups(posts)
            if posts.listed[group].sum() < 2  # A vocabulary has already told its own tags apart.
        ]

    # Decisions

    def decide(self, place: int, accepted: Sequence[str], rejected: Sequence[str]) -> None:
        """Confirm some tags for an item, and reject others for good."""
        item = self._at(self.queue, place)
        if accepted:
            accepted = tw.parse_posts([{"resource": item.key[1], "tags": accepted}])[0]["tags"]
        if refused := self.tagger.unwritable(without(accepted, item.tags)):
            raise tw.DataError(f"this format cannot hold the tag {min(refused)!r}")
        entry, new_name = self.collection.entry(item), self.collection.new_name
        # Earlier decisions and guesses may stand under names that have since been merged away.
        earlier = without(entry.tags, entry.having(Status.REJECTED))
        kept = [tag for tag in earlier if not without([new_name(tag)], accepted)]
        dropped = without([*earlier, *without(rejected, item.tags)], [*kept, *accepted])
        entry = (
            entry.marking(dropped, Status.WITHDRAWN)
            .marking(without(dropped, item.tags), Status.REJECTED)
            .marking([*kept, *accepted], Status.ACCEPTED)
        )
        self._take_step("items", place, {item.key: attrs.evolve(entry, reviewed=True)})

    def accept_from(self, score: float) -> None:
        """Add every proposal from a score up. Nobody has seen them, so they remain guesses."""
        entries = {}
        for item, answer in self.open_proposals:
            if tags := [tag for tag, given in answer if given >= score]:
                entry = self.collection.entry(item).marking(tags, Status.QUEUED)
                entries[item.key] = attrs.evolve(entry, reviewed=True)
        if entries:
            first = next(place for place, item in enumerate(self.queue) if item.key in entries)
            self._take_step("items", first, entries)

    def merge(self, place: int, kept: str | None, merged: Sequence[str]) -> None:
        """Rename some tags of a group to the `kept` one. The rest are different tags."""
        group = self._at(self.groups, place)
        if merged and (kept is None or not {kept, *merged} <= group.keys()):
            raise tw.DataError("those tags are not in this group")
        if merged and kept and self.tagger.unwritable([kept]):
            raise tw.DataError(f"this format cannot hold the tag {kept!r}")
        keys = sorted(map(tw.tag_key, group))
        merges = {key: tag for key, tag in self.record.merges.items() if key not in keys}
        merges |= {tw.tag_key(tag): kept for tag in merged if kept and tag != kept}
        distinct = [other for other in self.record.distinct if not set(other) <= set(keys)]
        if len(remaining := [key for key in keys if key not in merges]) > 1:
            distinct.append(remaining)
        self._take_step("groups", place, {}, merges, distinct)

    def undo(self) -> Step:
        """Take back the last decision, and give it."""
        if not self.steps:
            raise tw.DataError("there is nothing to undo")
        self._become(self.steps[-1])
        return self.steps.pop()

    def _take_step(
        self,
        view: str,
        place: int,
        entries: dict[Key, Entry],
        merges: dict[str, str] | None = None,
        distinct: list[list[str]] | None = None,
    ) -> None:
        old = {key: self.collection.entry(self.collection.items[key]) for key in entries}
        before = Step(view, place, old, self.record.merges, self.record.distinct)
        merges = before.merges if merges is None else merges
        distinct = before.distinct if distinct is None else distinct
        self._become(Step(view, place, entries, merges, distinct))
        self.steps.append(before)

    def _become(self, step: Step) -> None:
        # It is saved first, so that a decision that cannot be saved is not made either.
        entries = self.record.entries | step.entries
        Record(entries, step.merges, step.distinct).save(self.folder)
        self.record.entries = entries
        self.record.merges, self.record.distinct = step.merges, step.distinct
        for derived in "tagger", "open_proposals":
            vars(self).pop(derived, None)

    def _proposals(self, item: Item) -> list[dict[str, Any]]:
        """What the item has been given already, and then what the model would add."""
        collection, entry = self.collection, self.collection.entry(item)
        answer = self.tagger.explain(item)
        if self.first_tagger.new_tags:
            answer += [each for each in self.first_tagger.explain(item) if each.new]
        explained = {collection.new_name(each.tag): each for each in reversed(answer)}
        guesses = collection.guesses(item)
        given = collection.renamed(entry.having(Status.ACCEPTED)) + guesses
        ranked = sorted(explained, key=lambda tag: -explained[tag].score)
        others = _worth_showing({tag: explained[tag] for tag in without(ranked, given)})
        proposals = []
        for rank, tag in enumerate(given + others):
            found = explained.get(tag)
            likely = found is not None and found.score >= self.ticked_from
            first = rank == 0 and collection.is_untagged(item)
            reasons = [_EARLIER_GUESS] * (tag in guesses and not entry.reviewed)
            proposals.append(
                {
                    "tag": tag,
                    "score": found.score if found else None,
                    "new": bool(found and found.new),
                    "reasons": [*reasons, *(found.reasons if found else [])][:_SHOWN_REASONS],
                    "ticked": tag in given or (not entry.reviewed and (likely or first)),
                }
            )
        return proposals

    def _is_settled(self, group: Iterable[str]) -> bool:
        remaining = sorted(set(map(tw.tag_key, group)) - self.record.merges.keys())
        return len(remaining) < 2 or remaining in self.record.distinct

    @staticmethod
    def _at(things: Sequence[Any], place: int) -> Any:
        if not 0 <= place < len(things):
            raise tw.DataError(f"there is no number {place + 1} to review")
        return things[place]


def _next(waiting: list[int], after: int) -> int | None:
    """The first waiting place after another, or failing that the first of all."""
    return next((place for place in waiting if place > after), waiting[0] if waiting else None)


def _worth_showing(ranked: dict[str, tw.Explanation]) -> list[str]:
    """The first few tags, further ones that are not far behind the best, and the best new tag."""
    floor = _SHARE_OF_BEST * max((each.score for each in ranked.values()), default=0)
    close = sum(each.score >= floor for each in ranked.values())
    shown = list(ranked)[: min(max(close, _FEWEST_PROPOSALS), _MOST_PROPOSALS)]
    return without(shown + [tag for tag, each in ranked.items() if each.new][:1], [])
