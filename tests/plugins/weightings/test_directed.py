import pytest

import tagweave as tw
from helpers import post, scores


def directions(spec, data):
    edges = tw.resolve("weighting", spec).weigh(data, tw.Context(data))
    return {a[0] + b[0] for a, b in edges.by_direction()}


def test_no_edge_leads_back(small):
    assert directions("directed", small) == {"ur", "ru", "ut", "rt"}
    assert directions("directed(towards=[resource, tag])", small) == {"ur", "ut", "rt"}
    assert directions("directed(base=content, towards=word)", small) == {"uw", "tw", "ut", "tu"}


def test_weight_stops_at_a_node_that_no_edge_leaves():
    # Half of the user's weight goes to the tag at once, and half by way of the resource.
    spec = "folkrank(weighting=directed(towards=[resource, tag]), balance=1, differential=false)"
    found = scores([post("u", "r", "t")], spec, user="u")
    assert found == pytest.approx({"t": 0.3 * (0.7 / 2 + 0.7**2 / 2)}, rel=1e-3)


def test_an_unknown_kind_is_named(small):
    with pytest.raises(tw.SpecError, match=r"tags.*tag"):
        tw.train(small, "folkrank(weighting=directed(towards=tags))")
