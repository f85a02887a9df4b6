"""The pluggy hooks, for plugins that need more than an entry point per component."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pluggy

from tagweave.runtime.threads import Workers

if TYPE_CHECKING:
    from tagweave.context import Context
    from tagweave.contracts import Recommender
    from tagweave.data.folksonomy import Folksonomy
    from tagweave.data.queries import Queries
    from tagweave.data.source import Source
    from tagweave.evaluation.results import Result, Results
    from tagweave.model.ranking import Suggestion

hookspec = pluggy.HookspecMarker("tagweave")
hookimpl = pluggy.HookimplMarker("tagweave")


class Entry(NamedTuple):
    """A component that can be had by name. `origin` names its distribution."""

    kind: str
    name: str
    origin: str
    loader: Callable[[], Any]


@hookspec
def tagweave_components() -> Iterable[Entry]:  # type: ignore[empty-body]
    """Yield an `Entry`, or a plain tuple like one, for each component on offer."""


@hookspec
def tagweave_result(result: Result, dataset: str, split: str, seed: int) -> None:
    """Observe a result that `tagweave evaluate` or `tagweave run` has just measured."""


@hookspec(firstresult=True)
def tagweave_report(results: Results, path: Path, dataset: str, examples: bool) -> Path | None:
    """Write a report and return its path, or return None to leave it to another plugin.

    Without `examples`, the report must show nothing of any single post.
    """


@hookspec(firstresult=True)
def tagweave_workers(
    scheduler: str, function: Callable[[Any], Any]
) -> AbstractContextManager[Workers] | None:
    """Connect to a cluster whose workers apply `function`, or return None for another's address."""


@hookspec(firstresult=True)
def tagweave_processes(
    jobs: int, function: Callable[[Any], Any]
) -> AbstractContextManager[Workers] | None:
    """Start so many local processes that apply `function`."""


@hookspec(firstresult=True)
def tagweave_reasons(
    query: Queries,
    suggestions: list[Suggestion],
    posts: list[dict[str, Any]],
    parts: list[dict[str, float]],
) -> list[list[str]] | None:
    """Give each suggestion for one query its reasons, as short phrases that a person can read.

    `posts` are the newest with those tags that the user may see, and no other post may be quoted.
    Each has a `resource`, a `title`, a `time`, its `tags` as identities, and whether it is `mine`.
    `parts` has the named parts of each suggestion's score, the largest first.
    """


@hookspec(firstresult=True)
def tagweave_reader(kind: str, source: Source) -> Any:
    """Choose the `reader` or the `vocabulary_reader` of a source whose format was not named."""


@hookspec(firstresult=True)
def tagweave_save(
    path: Path, posts: Folksonomy, recommender: Recommender, personal: Recommender, context: Context
) -> Path | None:
    """Write a model and return its path. `context` has what was fitted on the public posts."""


@hookspec(firstresult=True)
def tagweave_load(
    path: Path, mapped: bool
) -> tuple[Folksonomy, Recommender, Recommender, Context] | None:
    """Give back what `tagweave_save` was given. What the context lacks is fitted again."""


@hookspec
def tagweave_fit(recommenders: Sequence[Recommender], context: Context) -> None:
    """Fit some of these on the context's workers, and add their models to `context.fitted`."""
