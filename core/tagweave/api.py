"""The public names. Each is an attribute of `tagweave`, and plugins need no others."""

from tagweave.context import Context, score
from tagweave.contracts import Analyzer, Metric, Reader, Recommender, Scorer, Splitter, Weighting
from tagweave.data.cells import tag_key
from tagweave.data.content import url_text
from tagweave.data.folksonomy import Folksonomy
from tagweave.data.queries import Queries
from tagweave.data.reading import read, read_queries
from tagweave.data.source import Source
from tagweave.data.vocabulary import Vocabulary
from tagweave.errors import (
    DataError,
    ModelFileError,
    PluginError,
    SpecError,
    TagweaveError,
    unknown,
)
from tagweave.evaluation.metrics import Mean, Outcomes
from tagweave.evaluation.results import Result, Results, metric_at, observe
from tagweave.evaluation.splitters import Fold, newest_first
from tagweave.evaluation.trials import evaluate, prepare, trial
from tagweave.evaluation.warm_up import warm_up
from tagweave.executors import Executor
from tagweave.graph import ByResource, ByUser, ByWords, Edges, Encoder, Graph, Nodes, build_graph
from tagweave.hooks import Entry, Workers, hookimpl
from tagweave.hybrid import Hybrid, labels
from tagweave.matrices import (
    Codes,
    Floats,
    Mask,
    Matrix,
    Scores,
    dense,
    from_rows,
    one_hot,
    reciprocal,
    row_lengths,
    row_maxima,
    row_of_entries,
    row_sums,
    scale_rows,
    shares,
    total,
    unit_rows,
    values_at,
    with_values,
)
from tagweave.model import Explanation, Model, load, train
from tagweave.ranking import Suggestion, top
from tagweave.registry import register
from tagweave.runtime import (
    atomic_write,
    check_output,
    may_download,
    notice,
    parallel,
    progress,
    threads,
)
from tagweave.specs import components_in, members, nested, resolve, spec_of, versions
from tagweave.tfidf import Documents, ReadsText, TfIdfModel

__all__ = [
    "Analyzer",
    "ByResource",
    "ByUser",
    "ByWords",
    "Codes",
    "Context",
    "DataError",
    "Documents",
    "Edges",
    "Encoder",
    "Entry",
    "Executor",
    "Explanation",
    "Floats",
    "Fold",
    "Folksonomy",
    "Graph",
    "Hybrid",
    "Mask",
    "Matrix",
    "Mean",
    "Metric",
    "Model",
    "ModelFileError",
    "Nodes",
    "Outcomes",
    "PluginError",
    "Queries",
    "Reader",
    "ReadsText",
    "Recommender",
    "Result",
    "Results",
    "Scorer",
    "Scores",
    "Source",
    "SpecError",
    "Splitter",
    "Suggestion",
    "TagweaveError",
    "TfIdfModel",
    "Vocabulary",
    "Weighting",
    "Workers",
    "atomic_write",
    "build_graph",
    "check_output",
    "components_in",
    "dense",
    "evaluate",
    "from_rows",
    "hookimpl",
    "labels",
    "load",
    "may_download",
    "members",
    "metric_at",
    "nested",
    "newest_first",
    "notice",
    "observe",
    "one_hot",
    "parallel",
    "prepare",
    "progress",
    "read",
    "read_queries",
    "reciprocal",
    "register",
    "resolve",
    "row_lengths",
    "row_maxima",
    "row_of_entries",
    "row_sums",
    "scale_rows",
    "score",
    "shares",
    "spec_of",
    "tag_key",
    "threads",
    "top",
    "total",
    "train",
    "trial",
    "unit_rows",
    "unknown",
    "url_text",
    "values_at",
    "versions",
    "warm_up",
    "with_values",
]
