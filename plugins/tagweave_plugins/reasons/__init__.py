"""Reasons that a person can read. Every command imports this, so the work comes only on use."""

from __future__ import annotations

from typing import Any

import tagweave as tw

# The name of a language model's part of a score. No post is evidence for what it knows.
LANGUAGE_MODEL = "language model"


@tw.hookimpl(trylast=True)
def tagweave_reasons(
    query: tw.Queries,
    suggestions: list[tw.Suggestion],
    posts: list[dict[str, Any]],
    parts: list[dict[str, float]],
) -> list[list[str]]:
    from tagweave_plugins.reasons.evidence import Evidence

    evidence = Evidence(query, posts)
    reasons = [evidence.reasons(suggestion) for suggestion in suggestions]
    for phrases, largest_first in zip(reasons, parts, strict=True):
        if next(iter(largest_first), None) == LANGUAGE_MODEL:
            phrases.insert(0, "the language model chose it")
    return reasons
