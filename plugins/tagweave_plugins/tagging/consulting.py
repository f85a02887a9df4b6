"""`tag --llm`: a language model is measured on held-out items, and then asked about the others."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import TypeAlias

import attrs

import tagweave as tw
from tagweave_plugins.llm import asking
from tagweave_plugins.llm.advised import AdvisedModel
from tagweave_plugins.llm.adviser import Adviser, Asked, not_sent
from tagweave_plugins.llm.asking import Question
from tagweave_plugins.llm.blend import MOST_HELD_OUT, Blend, Case, Chances, judge, least_sure
from tagweave_plugins.llm.consent import agreed
from tagweave_plugins.llm.endpoint import Endpoint
from tagweave_plugins.llm.matching import Matcher, by_code
from tagweave_plugins.llm.replies import Answer
from tagweave_plugins.tagging.folds import lots
from tagweave_plugins.tagging.item import Item
from tagweave_plugins.tagging.promise import FEWEST_TESTED
from tagweave_plugins.tagging.record import Key
from tagweave_plugins.tagging.tagger import Tagger
from tagweave_plugins.tagging.trials import Row, are_among, key_of
from tagweave_plugins.tagging.verdict import Answers, Tested

# A held-out item is tested on as many proposals as a waiting one gets.
_PROPOSALS = 10

# The tested items that a language model is measured on, each with the question about it.
HeldOut: TypeAlias = list[tuple[Tested, Question]]


@attrs.frozen(kw_only=True)
class Consultant:
    """The options: which `model` to ask, about what `share` of the items, and with what leave."""

    model: str
    share: float = 1.0
    private: bool = False
    yes: bool = False

    def __attrs_post_init__(self) -> None:
        if not 0 < self.share <= 1:
            raise tw.SpecError(f"--llm-share is above 0 and at most 1, not {self.share:g}")
        Endpoint.of(self.model)  # A missing address is told before the long work.

    def advise(self, tagger: Tagger, wanted: Sequence[Item], promising: bool) -> Tagger:
        """The tagger with the model's answers for these items, if it helps. It asks no more.

        A run that is `promising` a precision buys no answers on which it could not test that.
        """
        if not getattr(tagger.model.shared.scorer, "probabilities", False):
            raise tw.SpecError("--llm needs a recommender that gives probabilities, such as auto")
        return _Consultation(self, tagger, set(wanted)).advised(promising)


@attrs.frozen(eq=False, slots=False)
class _Consultation:
    options: Consultant
    tagger: Tagger
    wanted: set[Item]

    def advised(self, promising: bool) -> Tagger:
        name, endpoint = self.options.model, Endpoint.of(self.options.model)
        waiting = [question for item, question in self._chosen if item in self.wanted]
        if not waiting:
            return self.tagger
        held_out, passed_over = self._held_out()
        if promising and len(held_out) < FEWEST_TESTED:
            tw.notice(
                f"{name} is not asked, as too few tagged items can be sent to test a promise on. "
                "--best and --review use it without one."
            )
            return self.tagger
        questions = [question for _, question in held_out]
        planned = [] if self._has_failed(held_out) else questions + waiting
        with agreed([(name, question) for question in planned], self.options.yes):
            answered = _answered(held_out, asking.ask(endpoint, questions))
            blend, blended, sentence = judge(name, self._cases(answered))
            tw.notice(sentence)
            if blend is None:
                return self.tagger
            found = asking.ask(endpoint, waiting)
        tested = [
            one._replace(answer=_best(chances))
            for (one, _), chances in zip(answered, blended, strict=True)
        ]
        # The promise is tested on the same mix of asked and other items as it is made for.
        advised = len(self._chosen) - sum(question.key not in found for question in waiting)
        others_per_asked = len(self._items) / max(advised, 1) - 1
        tested += passed_over[: round(others_per_asked * max(len(tested), 1))]
        tagger = attrs.evolve(self.tagger, model=self._model_with(blend))
        untagged = [item.fields for item in self._items if not tagger.collection.own_tags(item)]
        verdict = tagger.verdict.resting_on(tested, tagger.suggestions(untagged))
        return attrs.evolve(tagger, verdict=verdict)

    def _has_failed(self, held_out: HeldOut) -> bool:
        """Whether an earlier run's answers show that it does not help, so nothing will be sent."""
        name, questions = self.options.model, [question for _, question in held_out]
        if asking.unsettled(questions):
            return False
        answered = _answered(held_out, asking.recall(question.key for question in questions))
        blend, _, _ = judge(name, self._cases(answered))
        return blend is None

    def _model_with(self, blend: Blend) -> tw.Model:
        """It also has the answers of earlier runs, so that a second one judges as the first did."""
        found = asking.recall(question.key for _, question in self._chosen)
        answers = {self._key(i.fields): found[q.key] for i, q in self._chosen if q.key in found}
        model = self.tagger.model
        assert model.shared.scorer is not None
        scorer = AdvisedModel(model.shared.scorer, Asked(answers), blend, self._data)
        return attrs.evolve(model, shared=attrs.evolve(model.shared, scorer=scorer))

    @property
    def _data(self) -> tw.Folksonomy:
        return self.tagger.model.shared.data

    @cached_property
    def _items(self) -> list[Item]:
        """Items with guesses count towards the share, or each run would ask about further ones."""
        collection = self.tagger.collection
        return [
            item
            for item in collection.items.values()
            if item in self.wanted
            or not (collection.own_tags(item) or collection.entry(item).reviewed)
        ]

    @cached_property
    def _chosen(self) -> list[tuple[Item, Question]]:
        items, own_tags = self._items, self.tagger.collection.own_tags
        rows = [item.fields | {"tags": own_tags(item)} for item in items]
        answers = self.tagger.suggestions(rows)
        questions = self._questions(self._data, rows, answers)
        if withheld := questions.count(None):
            advice = " --llm-private sends those that are private."
            tw.notice(not_sent(withheld) + ("" if self.options.private else advice))
        chosen = self._neediest(questions, answers)
        return [(items[place], question) for place, question in chosen.items()]

    def _held_out(self) -> tuple[HeldOut, list[Tested]]:
        """The tested items to ask about, and those that may stand for items that are not asked.

        They are drawn by lot, so that a run on a collection that has grown draws mostly the same.
        """
        tested, questions = self.tagger.verdict.tested, list[Question | None]()
        for _, run in groupby(tested, lambda one: id(one.data)):
            data, rows, answers, _ = zip(*run, strict=True)
            questions += self._questions(data[0], rows, answers)
        chosen = self._neediest(questions, [one.answer for one in tested], FEWEST_TESTED)
        drawn = lots(" ".join(key_of(one.row)) for one in tested).argsort()
        # What a review has judged tells most about the waiting items, and was mostly asked then.
        order = sorted(drawn.tolist(), key=lambda place: not tested[place].is_sampled)
        asked = sorted([place for place in order if place in chosen][:MOST_HELD_OUT])
        others = sorted(order, key=lambda place: (place in chosen, place in asked))
        return [(tested[p], chosen[p]) for p in asked], [tested[place] for place in others]

    def _neediest(
        self, questions: Sequence[Question | None], answers: Answers, fewest: int = 0
    ) -> dict[int, Question]:
        """The share of the questions about which the recommender is the least sure, by place."""
        askable = [(place, question) for place, question in enumerate(questions) if question]
        scores = [[score for _, score in answers[place]] for place, _ in askable]
        share = max(self.options.share, fewest / max(len(askable), fewest, 1))
        return dict(askable[number] for number in least_sure(scores, share))

    def _questions(
        self, data: tw.Folksonomy, rows: Sequence[Row], answers: Sequence[list[tw.Suggestion]]
    ) -> list[Question | None]:
        """An answer is kept for this source and its vocabulary, whatever is tagged later."""
        collection = self.tagger.collection
        scope = repr([collection.origin.folder.resolve(), sorted(data.vocabulary.entries)])
        # A model file may have learned an item while it was still public.
        marked = attrs.evolve(data, private=data.private | are_among(data, self._hidden))
        adviser = Adviser(self.options.model, marked, scope, self._private_tags)
        plain = [
            {name: row.get(name) for name in ("resource", "title", "description", "url")}
            | {"user": key[0], "private": row["private"] or key in self._hidden}
            for row, key in zip(rows, map(self._key, rows), strict=True)
        ]
        known = set(data.labels)
        guesses = by_code([{t: p for t, p in answer if t in known} for answer in answers], data)
        queries = tw.Queries.of(plain, adviser.data)
        return adviser.questions(queries, guesses, private_too=self.options.private)

    @cached_property
    def _hidden(self) -> set[Key]:
        items = self.tagger.collection.items.values()
        return {self._key(item.fields) for item in items if item.fields["private"]}

    @cached_property
    def _private_tags(self) -> tuple[str, ...]:
        """A vocabulary may list one, and a fold may lack the posts that show it to be private."""
        return tuple(self.tagger.privacy().owners)

    def _key(self, row: Row) -> Key:
        """The user and the resource, as the model is told them."""
        return "" if self._data.one_person else row.get("user", ""), row["resource"]

    def _cases(self, answered: Sequence[tuple[Tested, Answer]]) -> list[Case]:
        matchers = {one.data: Matcher(one.data) for one, _ in answered}
        cases = []
        for one, answer in answered:
            coined = [suggestion.tag for suggestion in one.answer if suggestion.new]
            votes = matchers[one.data].opinion(answer, coined).items()
            opinion = {tag: vote for tag, vote in votes if self.tagger.new_tags or not vote.is_new}
            cases.append(Case(dict(one.answer), opinion, set(map(tw.tag_key, one.row["tags"]))))
        return cases


def _answered(held_out: HeldOut, found: dict[str, Answer]) -> list[tuple[Tested, Answer]]:
    return [(one, found[question.key]) for one, question in held_out if question.key in found]


def _best(chances: Chances) -> list[tw.Suggestion]:
    ranked = sorted(chances.items(), key=lambda pair: -pair[1])
    return [tw.Suggestion(*pair) for pair in ranked[:_PROPOSALS]]
