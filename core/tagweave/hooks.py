"""The pluggy hooks, for plugins that need more than an entry point per component."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import pluggy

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
