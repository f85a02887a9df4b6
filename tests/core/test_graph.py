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


def test_a_pair_given_both_ways_is_directed_and_the_others_are_mirrored():
    blocks = {("user", "tag"): [[1, 2]], ("tag", "user"): [[3], [0]], ("resource", "user"): [[4]]}
    graph = tw.build_graph(tw.Edges(blocks))
    expected = [[0, 1, 2, 4], [3, 0, 0, 0], [0, 0, 0, 0], [4, 0, 0, 0]]
    assert graph.weights.toarray().tolist() == expected
    assert graph.directed
    assert graph.nodes.degrees.tolist() == [7, 3, 0, 4]
    assert graph.transitions.sum(axis=1) == pytest.approx([1, 1, 0, 1])
    assert graph.nodes.of_kind("tag").tolist() == [1, 2]


def test_directed_edges_are_never_mirrored():
    blocks = {("user", "tag"): [[1, 0]], ("tag", "tag"): [[0, 5], [0, 0]]}
    graph = tw.build_graph(tw.Edges(blocks, item=tw.ByUser(), directed=True))
    assert graph.weights.toarray().tolist() == [[0, 1, 0], [0, 0, 5], [0, 0, 0]]
    assert graph.directed


@pytest.mark.parametrize("scale", [5e-324, 1e-300, 1, 1e307])
def test_transitions_do_not_depend_on_the_scale(scale):
    graph = tw.build_graph(tw.Edges({("user", "tag"): [[scale, 3 * scale]]}, item=tw.ByUser()))
    assert not graph.directed
    expected = [[0, 0.25, 0.75], [1, 0, 0], [1, 0, 0]]
    assert graph.transitions.toarray() == pytest.approx(np.array(expected))


@pytest.mark.parametrize(
    ("blocks", "message"),
    [
        ({("user", "tag"): [[1]], ("resource", "tag"): [[1, 1]]}, "both 1 and 2 tag nodes"),
        ({("user", "tag"): [[1, 1]], ("tag", "user"): [[1, 1]]}, "both 2 and 1 tag nodes"),
        ({("user", "tag"): [[-1]]}, "negative"),
        ({("user", "tag"): [[np.nan]]}, "not finite"),
        ({("user", "tag"): [[1e308, 1e308]], ("user", "resource"): [[1]]}, "add up to more"),
        ({("user", "tag"): [[1]]}, "no block has resource nodes"),
    ],
)
def test_faulty_blocks(blocks, message):
    with pytest.raises(tw.PluginError, match=message):
        tw.build_graph(tw.Edges(blocks))
