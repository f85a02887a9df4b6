"""The conformance kit, which checks a plugin against its contract. It needs the extra `testing`."""

try:
    import hypothesis  # noqa: F401
except ModuleNotFoundError as error:
    error.add_note("tagweave.testing needs tagweave to be installed with its extra `testing`")
    raise

from tagweave.testing.checks import ConformanceError, check_recommender
from tagweave.testing.components import check_embedder, check_metric, check_writer
from tagweave.testing.graphs import (
    check_graph_recommender,
    check_weighting,
    exact_folkrank,
    exact_pathrank,
)
from tagweave.testing.models import check_member, check_storage
from tagweave.testing.strategies import folksonomies, queries

__all__ = [
    "ConformanceError",
    "check_embedder",
    "check_graph_recommender",
    "check_member",
    "check_metric",
    "check_recommender",
    "check_storage",
    "check_weighting",
    "check_writer",
    "exact_folkrank",
    "exact_pathrank",
    "folksonomies",
    "queries",
]
