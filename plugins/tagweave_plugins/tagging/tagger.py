"""Proposing tags for a collection's items, and choosing those that keep the promise."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import attrs
import numpy as np

import tagweave as tw
from tagweave_plugins.shared.spelling import NearCopies
from tagweave_plugins.tagging.advice import first_steps
from tagweave_plugins.tagging.collection import Collection
from tagweave_plugins.tagging.folds import in_an_inbox
from tagweave_plugins.tagging.held_out import Examiner
from tagweave_plugins.tagging.item import Item
from tagweave_plugins.tagging.privacy import Privacy, Use
from tagweave_plugins.tagging.promise import Proposals
from tagweave_plugins.tagging.record import Key, Status, without
from tagweave_plugins.tagging.trials import key_of
from tagweave_plugins.tagging.verdict import Answers, Verdict, are_right

Scored = TypeVar("Scored", tw.Suggestion, tw.Explanation)

# How many suggestions are asked for. It leaves room for those that an item must not get.
_ASKED = 10
# A model of a vocabulary alone scores a tag below this if nothing in the item speaks for it.
_LEAST_MATCH = 0.05


class Guesses(NamedTuple):
    """The tags to add to each item. The other fields are about the untagged items alone."""

    tags: dict[Key, list[tw.Suggestion]]
    threshold: float | None = None
    expected: float | None = None
    highest_promise: float = 0.0


class Explained(NamedTuple):
    """A proposal whose `score` is its chance, with `reasons` that a person can read."""

    tag: str
    score: float
    new: bool
    reasons: Sequence[str]


@attrs.frozen(eq=False)
class Tagger:
    """A model, with what is known of how far to trust it, and of what may be written.

    The scores that it gives are chances by the `verdict`. `unwritable` picks out the tags that the
    output's format cannot hold.
    """

    collection: Collection
    model: tw.Model
    verdict: Verdict
    unwritable: Callable[[Iterable[str]], set[str]]
    new_tags: bool

    @classmethod
    def of(
        cls,
        collection: Collection,
        basis: tw.Model | tw.Recommender,
        unwritable: Callable[[Iterable[str]], set[str]],
        new_tags: bool,
        tested: bool = True,
    ) -> Tagger:
        """Fit a recommender on the owner's tags, or take a model, and have it `tested`."""
        rows = collection.posts(collection.items.values())
        examiner, verdict = _examiner(collection, new_tags), Verdict()
        if (
            np.mean(in_an_inbox(examiner.waiting, [row.get("folder", "") for row in rows]) or 0)
            > 0.5
        ):
            # A model that leans on folders would be worse for most of the items that it is to tag.
            rows = [{name: row[name] for name in row if name != "folder"} for row in rows]
        posts = tw.read(rows) if rows else tw.Folksonomy.empty()
        if isinstance(basis, tw.Model):
            model = _without_guesses(basis, collection)
            if collection.vocabulary:
                model = model.refit(vocabulary=collection.vocabulary)
            verdict, on_source = examiner.judge(model, posts) if tested else (verdict, True)
            if not on_source:
                tw.notice(
                    f"{collection.origin} has too few tagged items to test the model on, so the "
                    "precision is measured on the model's own posts, and holds for items like them."
                )
        elif not (rows or collection.vocabulary):
            raise tw.DataError(first_steps(collection))
        elif tested:
            model, verdict = examiner.train(posts.with_vocabulary(collection.vocabulary), basis)
        else:
            model = tw.train(posts.with_vocabulary(collection.vocabulary), basis)
        return cls(collection, model, verdict, unwritable, new_tags)

    def propose(self, items: Sequence[Item]) -> Answers:
        """For each item, the tags that it lacks and may get, best first."""
        return list(map(_best_first, self._with_chances(items, self._answers(items))))

    def suggestions(self, rows: list[dict[str, Any]]) -> Answers:
        """What the model itself says of some rows, whether or not it may be written."""
        return _ask(self.model, rows, self.new_tags)

    def explain(self, item: Item) -> list[Explained]:
        """The proposals for one item with their reasons, as if it had no guesses yet."""
        query = _query(self.model, item.fields | {"tags": self.collection.own_tags(item)})
        answer = self.model.explain(**query, n=_ASKED, new_tags=self.new_tags)
        unwritable = self.unwritable([tag for tag, *_ in answer])
        answer = self._permitted(item, answer, unwritable, self.privacy())
        [chances] = self._with_chances([item], [[tw.Suggestion(e.tag, e.score) for e in answer]])
        pairs = zip(chances, answer, strict=True)
        return [Explained(tag, chance, each.new, each.reasons) for (tag, chance), each in pairs]

    def complete(self, item: Item, prefix: str) -> list[str]:
        """The tags that start with a text, with those that suit the item first."""
        query = _query(self.model, item.fields)
        tags = [tag for tag, _ in self.model.suggest(**query, n=_ASKED, prefix=prefix)]
        return without(tags, self.privacy().barred(item, tags))

    def taught(self, items: Sequence[Item]) -> Tagger:
        """A tagger that has also learned the owner's tags for these items."""
        if not items:
            return self
        posts, known = self.collection.posts(items), self.model.posts
        rows = [_query(self.model, post) | {"private": post["private"]} for post in posts]
        if len(known) and not known.one_person:
            rows = [row for row in rows if row["user"]]
        return attrs.evolve(self, model=self.model.learn(rows)) if rows else self

    def checked_on(self, sample: Sequence[Item]) -> Tagger:
        """A tagger whose chances heed the owner's verdicts on items that it has not learned."""
        answers = _ask(self.model, [item.fields for item in sample], self.new_tags)
        right = are_right(answers, map(self.collection.own_tags, sample))
        calibration = self.verdict.calibration.including(self._proposals(sample, answers), right)
        return attrs.evolve(self, verdict=self.verdict._replace(calibration=calibration))

    def guess(self, untagged: Sequence[Item], tagged: Sequence[Item], precision: float) -> Guesses:
        """Choose as many tags for the untagged items as the promise allows.

        A tagged item gains only those tags that are each as likely as `precision`.
        """
        calibration, answers = self.verdict.calibration, self._answers(untagged)
        proposals = self._proposals(untagged, answers)
        choice = calibration.choose(proposals, precision)
        chosen = iter(choice.chosen)
        kept = [[s for s in each if next(chosen)] for each in self._with_chances(untagged, answers)]
        least = precision if calibration.can_promise else np.inf
        kept += [[s for s in answer if s.score >= least] for answer in self.propose(tagged)]
        tags = _by_item([*untagged, *tagged], kept)
        return Guesses(
            tags, choice.threshold, choice.expected, calibration.highest_promise(proposals)
        )

    def best(self, items: Sequence[Item], count: int) -> Guesses:
        """So many tags for each item, however unlikely. Its earlier guesses count among them."""
        rooms = (max(count - len(self.collection.guesses(item)), 0) for item in items)
        least = 0 if len(self.model.posts) else _LEAST_MATCH
        answers = self._answers(items, max(_ASKED, 2 * count))
        answers = [[each for each in answer if each.score >= least] for answer in answers]
        return Guesses(_by_item(items, [a[:room] for a, room in zip(answers, rooms, strict=True)]))

    def _answers(self, items: Sequence[Item], count: int = _ASKED) -> Answers:
        answers = _ask(self.model, list(map(self._row, items)), self.new_tags, count)
        unwritable = self.unwritable({tag for tag, _ in chain.from_iterable(answers)})
        pairs, privacy = zip(items, answers, strict=True), self.privacy()
        return [self._permitted(item, answer, unwritable, privacy) for item, answer in pairs]

    def _proposals(self, items: Sequence[Item], answers: Answers) -> Proposals:
        keys = (key_of(item.fields) for item in items)
        return self.verdict.doubts.proposals(keys, answers)

    def _with_chances(self, items: Sequence[Item], answers: Answers) -> Answers:
        chances = iter(self.verdict.calibration.chances(self._proposals(items, answers)).tolist())
        return [[each._replace(score=next(chances)) for each in answer] for answer in answers]

    def _row(self, item: Item) -> dict[str, Any]:
        tags = self.collection.own_tags(item) + self.collection.guesses(item)
        return item.fields | {"tags": tags}

    def _permitted(
        self, item: Item, answer: list[Scored], unwritable: set[str], privacy: Privacy
    ) -> list[Scored]:
        collection = self.collection
        names = [collection.new_name(proposal.tag) for proposal in answer]
        barred = collection.rejected(item) + collection.own_tags(item) + privacy.barred(item, names)
        identities = set(map(tw.tag_key, barred))
        return [
            proposal
            for proposal, name in zip(answer, names, strict=True)
            if proposal.tag not in unwritable and tw.tag_key(name) not in identities
        ]

    def privacy(self) -> Privacy:
        """The source's private tags, and those of a given model that the source does not use."""
        return self.collection.privacy_with({}, self._model_uses)

    @cached_property
    def _model_uses(self) -> set[Use]:
        """The uses of the tags that only private posts of the model have."""
        posts = self.model.posts
        if not posts.private.any():
            return set()
        public = posts.subset(~posts.private).tag_use > 0
        codes = np.flatnonzero(~public & ~posts.listed)
        users, tags = posts.user_tags[:, codes].nonzero()
        pairs = zip(posts.labels[codes[tags]], posts.users.names[users], strict=True)
        return {Use(tag, "" if posts.one_person else user, True) for tag, user in pairs}


def _query(model: tw.Model, row: dict[str, Any]) -> dict[str, Any]:
    """The fields of a row that the model can use."""
    posts = model.shared.data
    names = ["resource", "time", "tags", "title", "description", "url", "folder"]
    names += posts.content.fields
    names += [] if posts.one_person else ["user"]
    return {name: row[name] for name in names if name in row}


def _ask(
    model: tw.Model, rows: list[dict[str, Any]], new_tags: bool, count: int = _ASKED
) -> Answers:
    return model.suggest_many([_query(model, row) for row in rows], count, new_tags=new_tags)


def _examiner(collection: Collection, new_tags: bool) -> Examiner:
    """Items with guesses count as waiting, so that a second run judges as the first one did."""
    waiting, sample = [], []
    for item in collection.items.values():
        entry, tags = collection.record.entries.get(item.key), collection.own_tags(item)
        if entry and entry.sampled:
            sample.append(item.fields | {"tags": tags})
        elif not tags:
            waiting.append(item.fields)
    return Examiner(partial(_ask, new_tags=new_tags), waiting, sample)


def _best_first(answer: list[tw.Suggestion]) -> list[tw.Suggestion]:
    return sorted(answer, key=lambda suggestion: -suggestion.score)


def _by_item(items: Sequence[Item], answers: Answers) -> dict[Key, list[tw.Suggestion]]:
    pairs = zip(items, answers, strict=True)
    return _coined_once({item.key: _best_first(answer) for item, answer in pairs if answer})


def _without_guesses(model: tw.Model, collection: Collection) -> tw.Model:
    """The model, fitted again if it was trained on the source after guesses were written there."""
    entries, changed = collection.record.entries, False
    rows: list[Any] = model.posts.to_frame().to_dict("records") if entries else []
    for row in rows:
        if entry := entries.get(key_of(row)):
            guesses = entry.having(Status.GUESSED, Status.WITHDRAWN, Status.REJECTED)
            own = without(row["tags"], guesses)
            changed, row["tags"] = changed or own != row["tags"], own
    if not changed:
        return model
    tw.notice("The model has learned unconfirmed guesses, so it is fitted again without them.")
    rows = [row for row in rows if row["tags"]]
    return tw.train(rows or None, model.recommender, vocabulary=model.vocabulary)


def _coined_once(tags: dict[Key, list[tw.Suggestion]]) -> dict[Key, list[tw.Suggestion]]:
    """Give new tags that nearly copy each other, such as blog and blogs, the first's spelling."""
    index, coined = NearCopies([]), list[str]()

    def spelled(suggestion: tw.Suggestion) -> tw.Suggestion:
        if not suggestion.new:
            return suggestion
        if places := index.of(suggestion.tag):
            return type(suggestion)(coined[places[0]], suggestion.score)
        index.add(suggestion.tag)
        coined.append(suggestion.tag)
        return suggestion

    return {key: list(map(spelled, suggestions)) for key, suggestions in tags.items()}
