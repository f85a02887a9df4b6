"""What each kind of plugin does. A component is a frozen attrs class with one of these shapes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, ClassVar, Protocol

from tagweave.data.text import Analyzer

if TYPE_CHECKING:
    import pandas as pd

    from tagweave.context import Context
    from tagweave.data.folksonomy import Folksonomy
    from tagweave.data.queries import Queries
    from tagweave.data.source import Source
    from tagweave.data.sparse import Floats, Scores
    from tagweave.evaluation.folds import Fold
    from tagweave.evaluation.outcomes import Outcomes
    from tagweave.graph import Edges


class Scorer(Protocol):
    """A fitted recommender. It may also have any of these:

    - `probabilities = True`, if each score is the chance that the tag is right;
    - `explain(queries)`, which gives named parts of the scores;
    - `new_tags(queries)` and `is_new(tag)`, to propose tags that do not exist yet;
    - `to_state()`, `from_state(state)` and `is_current()`, to say how it is stored.
    """

    def score(self, queries: Queries) -> Scores:
        """Queries × tags, non-negative, zero for no opinion. Several threads may call at once."""


class Recommender(Protocol):
    def fit(self, data: Folksonomy, context: Context) -> Scorer:
        """Learn from `data`. The return annotation tells a model file which class to rebuild."""


class Weighting(Protocol):
    def weigh(self, data: Folksonomy, context: Context) -> Edges:
        """The weighted edges of a graph over `data`."""


class Reader(Protocol):
    """A reader of a general format sets `fallback = True`, to be asked after the others."""

    def recognises(self, source: Source) -> bool:
        """Whether the path and its content look like this format."""

    def read(self, source: Source) -> pd.DataFrame:
        """Rows in the native columns, indexed by where they stand in the source."""


class VocabularyReader(Protocol):
    """Reads a list of tags. It is chosen as a `Reader` is."""

    def recognises(self, source: Source) -> bool:
        """Whether the path and its content look like this format."""

    def entries(self, source: Source) -> pd.DataFrame:
        """A row per `tag`, which may also have a list of `aliases`, a `description` and an `id`."""


class Writer(Protocol):
    """Writes new files. It is chosen by the `suffixes` of their names, such as `.csv`."""

    suffixes: ClassVar[tuple[str, ...]]

    def write(self, rows: pd.DataFrame, file: IO[bytes]) -> None:
        """Write one record per row. The rows are in the native columns, and may have others."""


class Editor(Protocol):
    """Changes the tags in a source's own files. It has the name of that format's reader."""

    def unwritable(self, source: Source, tags: Iterable[str]) -> set[str]:
        """Those of the tags that would not read back from this source as they are."""

    def edit(self, source: Source, tags: Mapping[int, Sequence[str]]) -> dict[Path, bytes]:
        """The new content of each file that changes. Nothing is written.

        `tags` gives some items their whole new list, each by its position among the reader's rows.
        """


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> Floats:
        """Texts × dimensions, each row of length 1, or all zeros for an empty text."""

    def fingerprint(self) -> str:
        """A text that changes whenever the vectors may, such as a digest of the model's files."""


class Splitter(Protocol):
    def split(self, data: Folksonomy) -> Iterable[Fold]:
        """One or more pairs of training and test posts."""


class Metric(Protocol):
    def measure(self, outcomes: Outcomes) -> Floats:
        """One value, or one row of components, for each query."""

    def aggregate(self, means: Floats) -> Floats:
        """The figure, from the components' means along the last axis."""


# Each kind of component: its name, its contract, and the method by which its classes are known.
_KINDS: dict[str, tuple[object, str]] = {
    "recommender": (Recommender, "fit"),
    "weighting": (Weighting, "weigh"),
    "analyzer": (Analyzer, "words"),
    "embedder": (Embedder, "embed"),
    "reader": (Reader, "read"),
    "vocabulary_reader": (VocabularyReader, "entries"),
    "writer": (Writer, "write"),
    "editor": (Editor, "edit"),
    "splitter": (Splitter, "split"),
    "metric": (Metric, "measure"),
}
KIND_OF = {contract: kind for kind, (contract, _) in _KINDS.items()}
METHODS = {kind: method for kind, (_, method) in _KINDS.items()}
