import numpy as np
import pytest

import tagweave as tw
from helpers import post
from tagweave_plugins.learning.candidates import PER_MEMBER, SHORTLIST, shortlist
from tagweave_plugins.shared.products import stacked


@pytest.mark.parametrize("seed", range(5))
def test_the_shortlist_is_the_reciprocal_rank_fusion(seed):
    random = np.random.default_rng(seed)
    data = tw.read([post("u", n, f"t{random.integers(90)}") for n in range(300)])
    queries = tw.Queries.of([{}, {"tags": data.labels[:9].tolist()}], data)
    parts = [random.integers(4, size=queries.shape).astype(float) for _ in range(3)]
    votes = np.zeros(queries.shape)
    for part in parts:
        best = tw.top(part, PER_MEMBER, precedence=data.tag_precedence)
        votes += tw.with_values(
            best, np.tile(1 / np.arange(5, PER_MEMBER + 5, dtype=np.float32), 2)
        ).toarray()
    expected = tw.top(votes, SHORTLIST, precedence=data.tag_precedence, excluded=queries.chosen)
    found = shortlist(stacked(parts), queries).votes
    assert found.indices.tolist() == expected.indices.tolist()
    assert found.data == pytest.approx(expected.data)
