"""Boosted trees: grown by LightGBM, then kept and walked as plain arrays.

So a model file holds nothing for a native parser, answering needs no LightGBM, and the walk
can say which features moved the score.
"""

from __future__ import annotations

import os
from typing import Any

import attrs
import numpy as np

import tagweave as tw
from tagweave_plugins.shared.compiled import kernel

_SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.06,
    "num_leaves": 31,
    "max_depth": 8,
    "min_data_in_leaf": 50,
    "lambda_l2": 10,
    "feature_fraction": 0.4,
    "max_bin": 63,
    "bin_construct_sample_cnt": 30_000,
    "use_missing": False,
    "force_col_wise": True,
    "deterministic": True,
    "verbose": -1,
}
_DEPTH = 8
_BLOCK = 64


@attrs.frozen(eq=False)
class Forest:
    """All nodes in one list, each after its parent.

    From a node, a row goes to `left`, or to the node after that if its `feature` is above the
    `threshold`. A leaf leads to itself. `value` is the mean output below a node.
    """

    roots: tw.Codes
    left: tw.Codes
    feature: tw.Codes
    threshold: tw.Floats
    value: tw.Floats

    def __attrs_post_init__(self) -> None:
        size = len(self.left)
        if {part.shape for part in attrs.astuple(self, recurse=False)[1:]} != {(size,)}:
            raise ValueError("the arrays of this forest differ in length")
        reach = np.append(self.left.astype(int) + (self.threshold != np.inf), self.roots)
        if min(self.left.min(), self.feature.min(), reach.min()) < 0 or reach.max() >= size:
            raise ValueError("a node of this forest leads nowhere")

    @classmethod
    def grow(
        cls,
        features: tw.Floats,
        labels: tw.Mask,
        offsets: tw.Floats,
        trees: int,
        seed: int,
        **changes: Any,
    ) -> Forest:
        """Trees whose sum, added to `offsets`, gives the log-odds of the labels.

        The `changes` are to LightGBM's settings.
        """
        # By default OpenMP's threads spin while they wait for each other. On a machine whose cores
        # are busy that is fifty times as slow. The setting is read as LightGBM is imported.
        os.environ.setdefault("GOMP_SPINCOUNT", "1000")
        import lightgbm

        settings = _SETTINGS | {"seed": seed, "num_threads": tw.threads()}
        settings["extra_trees"] = labels.sum() < 10_000  # Random splits overfit less.
        rows = lightgbm.Dataset(features, labels, init_score=offsets)
        with tw.progress("Growing trees", trees) as advance:
            booster = lightgbm.train(
                settings | changes, rows, trees, callbacks=[lambda _: advance(1)]
            )
        return cls.of(booster)

    @classmethod
    def of(cls, booster: Any) -> Forest:
        nodes = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
        roots, table = np.arange(len(nodes)), []
        for place, node in enumerate(nodes):  # The list grows as it is read.
            if "leaf_value" in node:
                table.append((place, 0, np.inf, node["leaf_value"]))
            else:
                split = node["split_feature"], node["threshold"]
                table.append((len(nodes), *split, node["internal_value"]))
                nodes += node["left_child"], node["right_child"]
        left, feature, threshold, value = np.array(table).T
        return cls(roots, left.astype(np.uint32), feature.astype(np.uint32), threshold, value)

    def predict(self, features: tw.Floats) -> tw.Floats:
        if features.shape[1] <= self.feature.max():
            raise ValueError("this forest was grown on more features")
        sums, nodes = np.zeros(len(features)), np.zeros(_BLOCK, np.uint32)
        trees = self.roots, self.left, self.feature, self.threshold, self.value
        _predict(features, *trees, nodes, sums)
        return sums

    def contributions(self, features: tw.Floats) -> tw.Floats:
        """Rows × features: how far the splits on each feature moved the output (Saabas 2014)."""
        moved = np.zeros(features.shape)
        rows, node = np.arange(len(features))[:, None], np.tile(self.roots, (len(features), 1))
        for _ in range(_DEPTH):
            feature = self.feature[node]
            child = self.left[node] + (features[rows, feature] > self.threshold[node])
            np.add.at(moved, (rows, feature), self.value[child] - self.value[node])
            node = child
        return moved


@kernel
def _predict(
    features: tw.Floats,
    roots: tw.Codes,
    left: tw.Codes,
    feature: tw.Codes,
    threshold: tw.Floats,
    value: tw.Floats,
    nodes: tw.Codes,
    sums: tw.Floats,
) -> None:
    """A block of rows descends in step, so that the processor never waits on one row's branch."""
    for start in range(0, len(features), _BLOCK):
        block, out = features[start : start + _BLOCK], sums[start : start + _BLOCK]
        for root in roots:
            for row in range(len(block)):
                nodes[row] = root
            for _ in range(_DEPTH):
                for row in range(len(block)):
                    node = nodes[row]
                    nodes[row] = left[node] + (block[row, feature[node]] > threshold[node])
            for row in range(len(block)):
                out[row] += value[nodes[row]]
