import numpy as np
import pytest
from scipy import sparse

import tagweave as tw
from tagweave_plugins.shared.compiled import slots
from tagweave_plugins.shared.products import product, top_of_product, top_of_rows


@pytest.mark.parametrize("seed", range(20))
def test_the_products_equal_scipys(seed):
    random = np.random.default_rng(seed)
    height, inner, width = random.choice([1, 7, 3000]), *random.integers(1, 12, 2)
    left, right = (
        sparse.csr_array(random.random(shape) * (random.random(shape) < random.random()))
        for shape in ((height, inner), (inner, width))
    )
    np.testing.assert_allclose(product(left, right).toarray(), (left @ right).toarray())


@pytest.mark.parametrize("seed", range(20))
def test_the_best_of_a_product_are_those_of_the_core_in_the_same_order(seed):
    random = np.random.default_rng(seed)
    height, inner, width, k = random.integers(1, 40, 4)
    left, right, excluded = (
        sparse.csr_array(random.integers(-1, 3, shape) * (random.random(shape) < 0.3) * 1.0)
        for shape in ((height, inner), (inner, width), (height, width))
    )
    precedence = random.permutation(width).astype(np.int32)
    for found, expected in (
        (top_of_rows(right, k), tw.top(right, k)),
        (
            top_of_product(left, right, k, precedence, excluded),
            tw.top(left @ right, k, precedence=precedence, excluded=excluded),
        ),
    ):
        assert found.indptr.tolist() == expected.indptr.tolist()
        assert found.indices.tolist() == expected.indices.tolist()
        assert found.data.tolist() == expected.data.tolist()
    assert not slots(width).any()


def test_shapes_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match="shapes"):
        product(sparse.csr_array((1, 2)), sparse.csr_array((3, 1)))


def test_what_would_lead_the_kernel_out_of_its_arrays_is_refused():
    ones = sparse.csr_array(np.ones((2, 2)))
    with pytest.raises(ValueError, match="by rows"):
        product(ones, ones.tocsc())
    with pytest.raises(ValueError, match="best -1"):
        top_of_rows(ones, -1)
    with pytest.raises(ValueError, match="shapes"):
        top_of_rows(ones, 1, precedence=np.zeros(1, np.int32))
