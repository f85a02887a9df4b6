"""A conformance kit for recommenders and weightings. It needs the extra `testing`."""

try:
    import hypothesis  # noqa: F401
except ModuleNotFoundError as error:
    error.add_note("tagweave.testing needs tagweave to be installed with its extra `testing`")
    raise

from tagweave.testing.checks import ConformanceError, check_recommender, check_weighting
from tagweave.testing.strategies import folksonomies, queries

__all__ = ["ConformanceError", "check_recommender", "check_weighting", "folksonomies", "queries"]
