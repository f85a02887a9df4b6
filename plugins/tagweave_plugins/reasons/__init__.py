"""Reasons that a person can read. Every command imports this, so the work comes only on use."""

from __future__ import annotations

from typing import Any

import tagweave as tw


@tw.hookimpl(trylast=True)
def tagweave_reasons(
    query: tw.Queries, suggestions: list[tw.Suggestion], posts: list[dict[str, Any]]
) -> list[list[str]]:
    from tagweave_plugins.reasons.evidence import Evidence

    evidence = Evidence(query, posts)
    return [evidence.reasons(suggestion) for suggestion in suggestions]
