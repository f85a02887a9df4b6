import numpy as np
import pytest
from scipy import sparse

import tagweave as tw
from tagweave_plugins.shared.products import product, top_of_product


@pytest.mark.parametrize("seed", range(20))
def test_the_products_equal_scipys(seed):
    random = np.random.default_rng(seed)
    height, inner, width = random.choice([1, 7, 3000]), *random.integers(1, 12, 2)
    left, right = (
        sparse.csr_array(random.random(shape) * (random.random(shape) < random.random()))
        for shape in ((height, inner), (inner, width))
    )
    np.testing.assert_allclose(product(left, right).toarray(), (left @ right).toarray())
    assert (top_of_product(left, right, 3) != tw.top(left @ right, 3)).nnz == 0


def test_shapes_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match="shapes"):
        product(sparse.csr_array((1, 2)), sparse.csr_array((3, 1)))


def test_excluded_entries_make_way_in_every_block():
    ones = sparse.csr_array(np.ones((1500, 1)))
    best = top_of_product(ones, ones.T.tocsr(), 1, excluded=tw.one_hot(np.arange(1500) % 2, 1500))
    assert best.indices.tolist() == [1, 0] * 750
