"""Getting answers: many items in a request, each answer kept at once, and none asked twice."""

from __future__ import annotations

import hashlib
import json
import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import attrs

import tagweave as tw
from tagweave_plugins.llm import cache
from tagweave_plugins.llm.budget import Budget, current_budget
from tagweave_plugins.llm.endpoint import CONTEXT, Endpoint, tokens_in
from tagweave_plugins.llm.prompt import numbered
from tagweave_plugins.llm.replies import Answer, read_answers, schema
from tagweave_plugins.shared.counting import counted

_MOST_ITEMS = 50
# What an item's answer takes of the context, and the share that is left for a model's thoughts.
_TOKENS_PER_ANSWER, _SPARE_SHARE = 70, 0.1
_HOSTED_REQUESTS_AT_ONCE = 4
# Halving a request down to one item that is refused takes seven failures in a row.
_MOST_FAILURES_IN_A_ROW = 12

# Threads take turns, so that no two pay for the same item and a local server has no queue.
_turn = threading.Lock()


class Question(NamedTuple):
    """One item's `text`, the `common` part that must precede it, and its `key` in the cache.

    A `private` item shares no request with a public one, so it cannot leak into that one's tags.
    """

    key: str
    common: str
    text: str
    private: bool = False


def key_of(endpoint: Endpoint, *parts: object) -> str:
    """The cache's key for an answer that depends on the model and on these parts."""
    return hashlib.sha256(json.dumps([endpoint.url, endpoint.model, parts]).encode()).hexdigest()


def estimate(endpoint: Endpoint, questions: Iterable[Question]) -> tuple[int, int]:
    """How many items and tokens asking would send, given the answers that are there already."""
    requests = list(_requests(unsettled(questions), endpoint.context))
    tokens = sum(tokens_in("".join(_prompt(request))) for request in requests)
    return sum(map(len, requests)), tokens


def unsettled(questions: Iterable[Question]) -> list[Question]:
    """The distinct questions that have been neither answered nor refused."""
    distinct = {question.key: question for question in questions}
    settled = cache.recall(distinct)
    return [question for key, question in distinct.items() if key not in settled]


def recall(keys: Iterable[str]) -> dict[str, Answer]:
    """The answers that are there without asking, by their questions' keys."""
    return {key: answer for key, answer in cache.recall(keys).items() if answer is not None}


def ask(endpoint: Endpoint, questions: Sequence[Question]) -> dict[str, Answer]:
    """The answers by their questions' keys. A notice counts those that the model did not give."""
    with _turn:
        budget, remaining = current_budget(), unsettled(questions)
        allowed = budget.take(question.key for question in remaining)
        if waiting := [question for question in remaining if question.key in allowed]:
            with tw.progress(f"Asking {endpoint.model}", len(waiting)) as advance:
                _Asker(endpoint, budget, advance).send_all(waiting)
    keys = {question.key for question in questions}
    answers = recall(keys)
    if missing := len(keys) - len(answers):
        items = counted(missing, "item")
        tw.notice(f"{endpoint} refused {items}, or gave no answer that could be read.")
    return answers


@attrs.define
class _Asker:
    endpoint: Endpoint
    budget: Budget
    advance: Callable[[int], None]
    failures_in_a_row: int = 0
    is_stopped: bool = False

    def send_all(self, questions: list[Question]) -> None:
        """The first request goes alone. It finds any mistake, and fills the provider's cache."""
        first, *others = _requests(questions, self.endpoint.context)
        self._send(first)
        if not self.endpoint.is_hosted:
            for request in others:
                self._send(request)
            return
        with ThreadPoolExecutor(_HOSTED_REQUESTS_AT_ONCE) as pool:
            try:
                list(pool.map(self._send, others))
            finally:  # Requests that are under way are paid for, so the pool waits for them.
                self.is_stopped = True

    def _send(self, request: list[Question]) -> None:
        """Keep the answers that the reply has, and ask for the others again in two halves."""
        if self.is_stopped or not self.budget.is_open:
            return
        try:
            left = self._unanswered(request)
        except tw.TagweaveError:
            self.is_stopped = True
            raise
        if len(request) == 1:
            left = []
        self.advance(len(request) - len(left))
        for half in filter(None, [left[: len(left) // 2], left[len(left) // 2 :]]):
            self._send(half)

    def _unanswered(self, request: list[Question]) -> list[Question]:
        common, particular = _prompt(request)
        reply = self.endpoint.complete(common, particular, schema(len(request)))
        is_cut = reply.seems_cut(common + particular)
        answers = {} if is_cut else read_answers(reply.text, len(request))
        self.budget.count(reply, len(answers))
        cache.remember({request[place].key: answer for place, answer in answers.items()})
        if reply.refused and len(request) == 1 and not answers:
            cache.remember({request[0].key: None})
        self.failures_in_a_row = 0 if answers else self.failures_in_a_row + 1
        # One such count may be chance, but not when the request's first half has one too.
        if is_cut and self.failures_in_a_row > 1:
            raise tw.TagweaveError(
                f"{self.endpoint} read only {reply.prompt_tokens:,} tokens of a prompt; give it a "
                f"context of {self.endpoint.context:,} tokens, or set {CONTEXT} to what it has"
            )
        if self.failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
            last = "a refusal" if reply.refused else repr(reply.text[:100])
            raise tw.TagweaveError(
                f"{self.endpoint} gave no usable answer to {self.failures_in_a_row} requests in a "
                f"row, of which the last got {last}; its earlier answers are kept"
            )
        return [question for place, question in enumerate(request) if place not in answers]


def _prompt(request: Sequence[Question]) -> tuple[str, str]:
    return request[0].common, numbered(question.text for question in request)


def _requests(questions: Iterable[Question], context: int) -> Iterator[list[Question]]:
    """Runs of questions that share their common part, and fit the context with their answers."""
    groups = defaultdict(list)
    for question in questions:
        groups[question.common, question.private].append(question)
    for (common, _), group in groups.items():
        room = (1 - _SPARE_SHARE) * context - tokens_in(common)
        most = math.ceil(len(group) / math.ceil(len(group) / _MOST_ITEMS))
        request, used = list[Question](), 0
        for question in group:
            size = tokens_in(question.text) + _TOKENS_PER_ANSWER
            if request and (len(request) == most or used + size > room):
                yield request
                request, used = [], 0
            request.append(question)
            used += size
        yield request
