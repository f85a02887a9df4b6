import numpy as np
import pytest

import tagweave as tw


def test_blocks_are_mirrored_and_a_new_kind_needs_no_more_than_its_name():
    blocks = {("user", "site"): [[2]], ("site", "tag"): [[3, 0]], ("tag", "tag"): [[0, 5], [0, 0]]}
    graph = tw.build_graph(tw.Edges(blocks, item=tw.ByResource("site")))
    assert graph.nodes.spans == {"user": (0, 1), "site": (1, 2), "tag": (2, 4)}
    expected = [[0, 2, 0, 0], [2, 0, 3, 0], [0, 3, 0, 5], [0, 0, 5, 0]]
    assert graph.weights.toarray().tolist() == expected
    assert graph.readout.toarray().tolist() == [[0, 0], [0, 0], [1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("blocks", "message"),
    [
        ({("user", "tag"): [[1]], ("resource", "tag"): [[1, 1]]}, "both 1 and 2 tag nodes"),
        ({("user", "tag"): [[1]], ("tag", "user"): [[1]]}, "given twice"),
        ({("user", "tag"): [[-1]]}, "negative"),
        ({("user", "tag"): [[np.nan]]}, "not finite"),
        ({("user", "tag"): [[1]]}, "no block has resource nodes"),
    ],
)
def test_faulty_blocks(blocks, message):
    with pytest.raises(tw.PluginError, match=message):
        tw.build_graph(tw.Edges(blocks))
