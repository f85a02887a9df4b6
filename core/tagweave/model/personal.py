"""Personal models: fitted on one user's own posts, and blended with the shared one by tag name."""

from __future__ import annotations

import threading
from collections import OrderedDict

import attrs
import numpy as np

from tagweave.context import Context
from tagweave.contracts import Recommender
from tagweave.data.queries import Queries
from tagweave.data.sparse import Floats, Scores, dense, reciprocal, row_maxima, row_sums
from tagweave.data.text import tag_key
from tagweave.model.fitted import Fitted
from tagweave.model.profiles import Profile, Profiles
from tagweave.model.ranking import Filters, Suggestion

KEPT = 2048


@attrs.frozen(eq=False)
class PersonalModels:
    """Fits a user's model on first use, and keeps the most recently used ones."""

    recommender: Recommender
    context: Context
    _kept: OrderedDict[str, tuple[Profile | None, Profile, Fitted]] = attrs.field(
        factory=OrderedDict, init=False
    )
    _lock: threading.Lock = attrs.field(factory=threading.Lock, init=False)

    def __reduce__(self) -> tuple[type[PersonalModels], tuple[Recommender, Context]]:
        return PersonalModels, (self.recommender, self.context)

    def _fitted(self, user: str, profiles: Profiles) -> tuple[Profile, Fitted]:
        revision = profiles.revised.get(user)
        with self._lock:
            kept = self._kept.get(user)
        if kept is None or kept[0] is not revision:
            profile = profiles.profile(user)
            kept = revision, profile, Fitted.of(self.recommender, self.context.on(profile.posts))
        with self._lock:
            self._kept[user] = kept
            self._kept.move_to_end(user)
            if len(self._kept) > KEPT:
                self._kept.popitem(last=False)
        return kept[1:]

    def blend(
        self,
        answers: list[list[Suggestion]],
        queries: Queries,
        scores: Scores,
        profiles: Profiles,
        filters: Filters,
    ) -> list[list[Suggestion]]:
        """The shared model's answers, with what each user's unseen posts add to them."""
        rows_of: dict[str, list[int]] = {}
        if profiles.revised or profiles.with_private:
            for row, user in enumerate(queries.column("user")):
                if profiles.has_unseen(user):
                    rows_of.setdefault(user, []).append(row)
        for user, rows in rows_of.items():
            profile, own = self._fitted(user, profiles)
            asked = queries.take(rows, own.data)
            raised = _raised(scores[rows], dense(own.score(asked)), profile, profiles)
            for row, extra in zip(rows, own.rank(asked, raised, filters), strict=True):
                answers[row] = _merged(answers[row], extra, profiles)[: filters.n]
        return answers


def _raised(shared: Scores, own: Floats, profile: Profile, profiles: Profiles) -> Floats:
    """Queries × the user's tags: the new score of each tag that the personal model raises.

    The personal scores are brought to the shared ones' sum, times a trust that grows from 0 to 2
    with the user's posts. A tag moves towards its personal score as far as the user's uses of it
    are unseen. No score passes both 1 and the shared best.
    """
    codes = profiles.shared.tags.codes(profile.posts.tags.names.tolist())
    known = np.flatnonzero(codes >= 0)
    known = known[profiles.public_use[codes[known]] > 0]
    before = np.zeros(own.shape)
    before[:, known] = dense(shared[:, codes[known]])
    mass = row_sums(shared)
    scale = np.where(mass > 0, mass, 1) * reciprocal(own.sum(axis=1))
    earned = 2 * len(profile.posts) / (len(profile.posts) + 20)
    trust = np.full(len(codes), max(earned, 1))  # The shared model has no say on a tag it lacks.
    trust[known] = earned
    target = np.minimum(own * trust * scale[:, None], np.maximum(row_maxima(shared), 1)[:, None])
    gain = profile.novelty * (target - before)
    return np.where(gain > 0, before + gain, 0)


def _merged(
    shared: list[Suggestion], own: list[Suggestion], profiles: Profiles
) -> list[Suggestion]:
    by_key = {tag_key(suggestion.tag): suggestion for suggestion in shared + own}
    codes = profiles.shared.tags.codes(by_key)
    use = [profiles.shared.tag_use[code] if code >= 0 else 0 for code in codes]
    ranked = sorted(
        (-suggestion.score, -used, key)
        for (key, suggestion), used in zip(by_key.items(), use, strict=True)
    )
    return [by_key[key] for *_, key in ranked]
