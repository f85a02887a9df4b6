"""The graph builder: from a weighting's blocks of edges to one undirected graph."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
from scipy import sparse

from tagweave.data.queries import Queries
from tagweave.data.sparse import (
    Floats,
    Matrix,
    from_rows,
    row_lengths,
    row_of_entries,
    row_sums,
    shares,
)
from tagweave.data.tfidf import TfIdfModel
from tagweave.errors import PluginError


@attrs.frozen(eq=False)
class Encoder:
    """Places queries on the nodes of one `kind`. Subclass it for a new way to do so."""

    kind: str

    def place(self, queries: Queries) -> Matrix:
        """Queries × nodes of this kind, non-negative. The graph scales each row to sum to 1."""
        raise NotImplementedError


@attrs.frozen(eq=False)
class ByUser(Encoder):
    """Places a query on its user."""

    kind: str = "user"

    def place(self, queries: Queries) -> Matrix:
        return queries.users


@attrs.frozen(eq=False)
class ByResource(Encoder):
    """Places a query on its resource."""

    kind: str = "resource"

    def place(self, queries: Queries) -> Matrix:
        return queries.resources


@attrs.frozen(eq=False)
class ByWords(Encoder):
    """Spreads a query over the words of its text, by their Tf-Idf."""

    tfidf: TfIdfModel
    kind: str = "word"

    def place(self, queries: Queries) -> Matrix:
        return self.tfidf.vectors(queries)


@attrs.frozen(eq=False)
class Edges:
    """What a weighting returns.

    `blocks` maps a pair of node kinds to the sparse weights between them. `user` and `item`
    place a query on nodes. `readout` is a kind and a matrix of its nodes × tags, which turns
    their weights into scores; without it, a tag scores the weight of its own `tag` node.
    """

    blocks: Mapping[tuple[str, str], Any]
    user: Encoder = attrs.field(default=ByUser(), kw_only=True)
    item: Encoder = attrs.field(default=ByResource(), kw_only=True)
    readout: tuple[str, Any] | None = attrs.field(default=None, kw_only=True)


@attrs.frozen(eq=False)
class Nodes:
    """The nodes of a graph: each kind's range, their degrees, and how queries land on them."""

    spans: dict[str, tuple[int, int]]
    degrees: Floats
    user: Encoder
    item: Encoder

    def place(self, encoder: Encoder, queries: Queries, weight: float = 1) -> Matrix:
        """Queries × all nodes. A row sums to `weight`, or is empty if its nodes have no edges."""
        placed = encoder.place(queries).tocsr()
        nodes = placed.indices + self.spans[encoder.kind][0]
        keep = (self.degrees[nodes] > 0) & (placed.data > 0)
        rows, values = row_of_entries(placed)[keep], placed.data[keep]
        values = values / np.bincount(rows, values)[rows] * weight
        lengths = np.bincount(rows, minlength=len(queries))
        return from_rows(values, nodes[keep], lengths, len(self.degrees))

    def uniform(self, kind: str) -> Matrix:
        """One row that is spread evenly over the nodes of a kind that have an edge."""
        start, stop = self.spans[kind]
        nodes = start + np.flatnonzero(self.degrees[start:stop])
        return shares(from_rows(np.ones(len(nodes)), nodes, [len(nodes)], len(self.degrees)))


@attrs.frozen(eq=False)
class Graph:
    """Symmetric `weights` (nodes × nodes), and the `readout` (nodes × tags) that gives scores."""

    nodes: Nodes
    weights: Matrix
    readout: Matrix


def build_graph(edges: Edges) -> Graph:
    """Number the nodes kind by kind, in order of mention, and mirror each block."""
    blocks: dict[tuple[str, str], Matrix] = {}
    sizes: dict[str, int] = {}
    for (a, b), given in edges.blocks.items():
        block = _checked(given, f"the block ({a}, {b})")
        for kind, size in zip((a, b), block.shape, strict=True):
            if sizes.setdefault(kind, size) != size:
                raise PluginError(f"the blocks have both {sizes[kind]} and {size} {kind} nodes")
        if (a, b) in blocks:
            raise PluginError(f"the edges between {a} and {b} are given twice")
        blocks[a, b] = block
        blocks[b, a] = block.maximum(block.T).tocsr() if a == b else block.T.tocsr()

    read_kind, matrix = edges.readout or ("tag", sparse.eye_array(sizes.get("tag", 1)))
    for kind in (edges.user.kind, edges.item.kind, read_kind):
        if kind not in sizes:
            raise PluginError(f"no block has {kind} nodes; the kinds are {', '.join(sizes)}")
    readout = _checked(matrix, "the readout")
    if readout.shape[0] != sizes[read_kind]:
        raise PluginError(f"the readout needs a row for each of the {read_kind} nodes")

    def stacked(parts: Mapping[tuple[str, str], Matrix], widths: Mapping[str, int]) -> Matrix:
        grid = [
            [parts.get((a, b), sparse.csr_array((sizes[a], widths[b]))) for b in widths]
            for a in sizes
        ]
        return sparse.csr_array(sparse.block_array(grid, format="csr"))

    weights = stacked(blocks, sizes)
    ends = np.cumsum(list(sizes.values())).tolist()
    spans = {kind: (end - sizes[kind], end) for kind, end in zip(sizes, ends, strict=True)}
    nodes = Nodes(spans, row_sums(weights), edges.user, edges.item)
    return Graph(nodes, weights, stacked({(read_kind, "tag"): readout}, {"tag": readout.shape[1]}))


def _checked(given: Any, what: str) -> Matrix:
    matrix = sparse.csr_array(given, dtype=float, copy=True)
    if not (np.isfinite(matrix.data).all() and (matrix.data >= 0).all()):
        raise PluginError(f"{what} has weights that are negative or not finite")
    matrix.eliminate_zeros()
    return from_rows(matrix.data, matrix.indices, row_lengths(matrix), matrix.shape[1])
