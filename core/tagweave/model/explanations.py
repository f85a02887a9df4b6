"""Why a tag was suggested: the parts of its score, and the posts that a user may be shown."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tagweave.context import score_parts
from tagweave.data.queries import Queries
from tagweave.data.rows import records_of
from tagweave.data.sparse import Codes, Scores, pick_rows, values_at
from tagweave.data.text import tag_key
from tagweave.model.fitted import Fitted
from tagweave.model.profiles import Profiles
from tagweave.model.ranking import Suggestion
from tagweave.registry.entries import registry

# For each tag, this many of the newest posts are evidence: of everyone's, and of the user's own.
_NEWEST = 50


class _Triple(NamedTuple):
    tag: str
    score: float
    parts: dict[str, float]


class Explanation(_Triple):
    """A suggestion with the named `parts` of its score, and `reasons` that a person can read."""

    new: bool = False
    reasons: Sequence[str] = ()

    def to_dict(self) -> dict[str, Any]:
        """The explanation as JSON has it. Only a new tag has the key `new`."""
        return (
            self._asdict() | {"reasons": list(self.reasons)} | ({"new": True} if self.new else {})
        )


def explain(
    suggestions: list[Suggestion],
    query: Queries,
    scores: Scores,
    shared: Fitted,
    profiles: Profiles,
    label: str,
) -> list[Explanation]:
    """Explain the answer to one query. `label` names the score of a scorer that has no parts."""
    keys = [tag_key(tag) for tag, _ in suggestions]
    named = (
        score_parts(shared.scorer, query) if hasattr(shared.scorer, "explain") else {label: scores}
    )
    codes = shared.data.tags.codes(keys)
    if profiles.visible is not None:
        codes[~profiles.visible[codes]] = -1
    values = {name: _at(part, codes) for name, part in named.items()}
    explanations = []
    for place, (suggestion, total) in enumerate(zip(suggestions, _at(scores, codes), strict=True)):
        # What the personal model adds is a part of its own, and what it takes shrinks all parts.
        scale = min(suggestion.score / total, 1) if total else 0
        parts = {name: value[place] * scale for name, value in values.items()}
        parts["new tag" if suggestion.new else "personal"] = suggestion.score - total
        ranked = sorted(parts.items(), key=lambda part: -part[1])
        explanation = Explanation(*suggestion, {name: value for name, value in ranked if value > 0})
        explanation.new = suggestion.new
        explanations.append(explanation)
    reasons = registry().manager.hook.tagweave_reasons(
        query=query.with_own_text(),
        suggestions=suggestions,
        posts=_evidence(query, keys, profiles),
        parts=[explanation.parts for explanation in explanations],
    )
    for place, explanation in enumerate(explanations):
        explanation.reasons = reasons[place] if reasons else []
    return explanations


def _at(scores: Scores, codes: Codes) -> list[float]:
    """The first row's scores for these tags, and 0 for the code -1."""
    found, known = np.zeros(len(codes)), codes >= 0
    found[known] = values_at(scores, np.zeros(known.sum(), int), codes[known])
    return list(found.tolist())


def _evidence(query: Queries, keys: list[str], profiles: Profiles) -> list[dict[str, Any]]:
    """The newest posts with these tags that are public now, or are the user's own.

    Posts that the user may not see are dropped before any are counted, so they leave no trace.
    """
    (user,), (resource,) = query.column("user"), query.column("resource")
    data, profile = profiles.trained, profiles.profile(user)
    mine = np.zeros(len(data), bool)
    mine[profile.kept] = True
    (resource_code,) = data.resources.codes([resource])
    chosen = [np.zeros(0, int)]
    for code in data.tags.codes(keys):
        posts = pick_rows(data.tag_posts, np.array([code])).indices
        public = posts[profiles.public[posts]]
        groups = public, public[data.resource[public] == resource_code], posts[mine[posts]]
        chosen += [group[-_NEWEST:] for group in groups]
    places = np.unique(np.concatenate(chosen))
    content, tags = data.content.take(places), pick_rows(data.post_tags, places)
    names = np.array(data.tags.names[tags.indices].tolist(), object)
    columns = {
        "mine": mine[places].tolist(),
        "resource": content.column("resource"),
        "title": content.column("title"),
        "time": data.time[places].tolist(),
        "tags": [set(row) for row in np.split(names, tags.indptr[1:])[:-1]],
    }
    return records_of(columns) + [
        {name: post.get(name, "") for name in columns}
        | {"mine": True, "tags": set(map(tag_key, post["tags"]))}
        for post in profile.learned[-10 * _NEWEST :]
    ]
