import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tagweave as tw
from helpers import QUERIES, post, posts


def exact(data, folkrank, queries):
    """The definition, by a dense linear solve."""
    graph = tw.build_graph(folkrank.weighting.weigh(data, tw.Context(data)))
    nodes, damping = graph.nodes, folkrank.damping
    system = np.eye(len(nodes.degrees)) - damping * tw.shares(graph.weights).toarray().T
    scores = 0
    for end, share in (nodes.user, folkrank.balance), (nodes.item, 1 - folkrank.balance):
        preference = nodes.place(end, queries).toarray()
        if folkrank.differential:
            preference -= preference.sum(axis=1, keepdims=True) * nodes.uniform(end.kind).toarray()
        scores += share * np.linalg.solve(system, (1 - damping) * preference.T).T @ graph.readout
    return np.maximum(scores, 0)


def check(data, spec, rows):
    folkrank = tw.resolve("recommender", spec)
    model = tw.Context(data).fit(folkrank)
    expected = exact(data, folkrank, tw.Queries.of(rows, data))
    allowed = folkrank.tolerance * expected.max(axis=1, keepdims=True) + 1e-13
    alone = np.vstack([model.score(tw.Queries.of([row], data)) for row in rows])
    for scores in model.score(tw.Queries.of(rows, data)), alone:
        assert (abs(scores - expected) <= allowed).all()
        assert not scores[expected == 0].any()


WEIGHTINGS = ["cooccurrence", "adapted", "post_nodes", "content"]


@pytest.mark.parametrize("weighting", WEIGHTINGS)
@given(
    rows=posts(),
    damping=st.sampled_from([0.7, 0.7, 0.1, 0.5, 0.9, 0.99]),
    balance=st.sampled_from([0.5, 0, 0.3, 1]),
    differential=st.booleans(),
    tolerance=st.sampled_from([1e-3, 1e-3, 1e-8]),
)
def test_the_solver_equals_a_dense_solve(
    weighting, rows, damping, balance, differential, tolerance
):
    parameters = f"{damping=}, {balance=}, {differential=}, {tolerance=}"
    check(tw.read(rows), f"folkrank(weighting={weighting}, {parameters})", QUERIES)


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_several_blocks_on_a_subset_with_unused_codes(synthetic, weighting):
    rows = synthetic.to_frame()[::15].to_dict("records")
    check(synthetic.subset(np.arange(700)), f"folkrank(weighting={weighting})", rows)


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_rounding_is_not_mistaken_for_a_score(synthetic, weighting):
    alone = tw.read(synthetic.to_frame().drop(columns="user"))
    assert tw.train(alone, f"folkrank(weighting={weighting}, balance=0.3)").suggest() == []


def test_a_hub_with_many_equal_edges_keeps_its_accuracy():
    data = tw.read([post("u", n, "a") for n in range(150_000)] + [post("v", "r", "b")])
    (quick,) = tw.train(data, "folkrank").suggest(user="u")
    (careful,) = tw.train(data, "folkrank(tolerance=1e-9)").suggest(user="u")
    assert quick.score == pytest.approx(careful.score, rel=1e-3)
