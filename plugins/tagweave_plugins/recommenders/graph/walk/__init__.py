"""The random walk behind FolkRank, solved for many queries side by side."""

from tagweave_plugins.recommenders.graph.walk.solver import Walk

__all__ = ["Walk"]
