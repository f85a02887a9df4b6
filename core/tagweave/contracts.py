"""What each kind of plugin does. A component is a frozen attrs class with one of these shapes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import pandas as pd

    from tagweave.context import Context
    from tagweave.data.folksonomy import Folksonomy
    from tagweave.data.queries import Queries
    from tagweave.data.source import Source
    from tagweave.evaluation.metrics import Outcomes
    from tagweave.evaluation.splitters import Fold
    from tagweave.graph import Edges
    from tagweave.matrices import Floats, Scores


class Scorer(Protocol):
    """A fitted recommender. It may also have `explain(queries) -> dict[str, Scores]`."""

    def score(self, queries: Queries) -> Scores:
        """Queries × tags, non-negative, zero for no opinion. Several threads may call at once."""


class Recommender(Protocol):
    def fit(self, data: Folksonomy, context: Context) -> Scorer:
        """Learn from `data`. The return annotation tells a model file which class to rebuild."""


class Weighting(Protocol):
    def weigh(self, data: Folksonomy, context: Context) -> Edges:
        """The weighted edges of a graph over `data`."""


class Analyzer(Protocol):
    def words(self, text: str) -> list[str]:
        """The words of a text, in order."""


class Reader(Protocol):
    """A reader of a general format sets `fallback = True`, to be asked after the others."""

    def recognises(self, source: Source) -> bool:
        """Whether the path and its content look like this format."""

    def read(self, source: Source) -> pd.DataFrame:
        """Rows in the native columns, indexed by where they stand in the source."""


class Splitter(Protocol):
    def split(self, data: Folksonomy) -> Iterable[Fold]:
        """One or more pairs of training and test posts."""


class Metric(Protocol):
    def measure(self, outcomes: Outcomes) -> Floats:
        """One value, or one row of components, for each query."""

    def aggregate(self, means: Floats) -> Floats:
        """The figure, from the components' means along the last axis."""


KIND_OF: dict[object, str] = {
    contract: contract.__name__.lower()
    for contract in (Recommender, Weighting, Analyzer, Reader, Splitter, Metric)
}
