import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import tagweave as tw
from helpers import post


def tags(model, **query):
    return [tag for tag, _ in model.suggest(**query)]


def test_ties_go_to_the_more_used_tag_and_then_by_name():
    model = tw.train([post("u", "r", "b z a"), post("v", "s", "z")], "user_tags")
    assert tags(model, user="u") == ["z", "a", "b"]


def test_filters_come_before_the_cut(small):
    model = tw.train(small, "popular")
    assert tags(model, n=2) == ["a", "c"]
    assert tags(model, n=2, tags=["A", "unheard of"]) == ["c", "b"]
    assert tags(model, n=1, deny=["a", "C"]) == ["b"]
    assert tags(model, n=1, allow=["B", "unheard of"]) == ["b"]
    assert tags(model, allow=[]) == []
    assert tags(model, min_score=0.375) == ["a", "c"]
    assert tags(model, n=10**30) == ["a", "c", "b"]


@pytest.mark.parametrize("bad", [{"n": 0}, {"n": 1.5}, {"min_score": np.nan}, {"deny": "a"}])
def test_bad_filters(small, bad):
    with pytest.raises(tw.SpecError, match=next(iter(bad))):
        tw.train(small, "popular").suggest(**bad)


@settings(max_examples=100)
@given(st.integers(0, 2**30), st.integers(1, 5), st.integers(1, 90), st.booleans())
def test_top_equals_a_full_sort(seed, n, width, as_sparse):
    random = np.random.default_rng(seed)
    scores = random.integers(0, 9, (40, width)) * (
        random.random((40, width)) < random.random((40, 1))
    )
    scores = scores * (random.random((40, 1)) < 0.8) / 8
    ties, allowed = random.permutation(width), random.random(width) < 0.9
    excluded = random.random((40, width)) < 0.03
    best = tw.top(
        sparse.csr_array(scores) if as_sparse else scores,
        n,
        precedence=ties,
        allowed=allowed,
        excluded=sparse.csr_array(excluded),
        min_score=0.25,
    )
    alone = tw.top(scores[:1], n, precedence=ties)
    assert (
        alone.indices.tolist() == tw.top(scores, n, precedence=ties).indices[: alone.nnz].tolist()
    )
    for row, values in enumerate(scores):
        eligible = np.flatnonzero((values >= 0.25) & allowed & ~excluded[row])
        expected = sorted(eligible, key=lambda tag: (-values[tag], ties[tag]))[:n]
        assert best.indices[best.indptr[row] : best.indptr[row + 1]].tolist() == expected
