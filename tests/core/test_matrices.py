import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import tagweave as tw

RIGHT = sparse.csr_array(np.array([[0, 2.0, 3], [0, 0, 0], [5, 0, 7], [0, 1, 0]]))


@given(st.lists(st.lists(st.integers(0, 3), unique=True, max_size=2), max_size=4))
def test_a_product_equals_the_dense_one_whether_or_not_it_only_picks_rows(rows):
    columns = [column for row in rows for column in row]
    left = tw.from_rows(np.arange(len(columns)) + 0.5, columns, list(map(len, rows)), 4)
    expected = left.toarray() @ RIGHT.toarray()
    assert np.array_equal((left @ RIGHT).toarray(), expected)
    assert np.array_equal(left @ RIGHT.toarray(), expected)


@pytest.mark.parametrize("codes", [[2], [2, -1, 0]])
def test_picked_rows_keep_their_order_and_share_nothing(codes):
    picked = tw.one_hot(np.array(codes), 4) @ RIGHT
    assert picked.indices[:2].tolist() == [0, 2]
    assert not np.shares_memory(picked.data, RIGHT.data)
    assert not np.shares_memory(picked.indices, RIGHT.indices)


def test_shapes_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match="mismatch"):
        tw.one_hot(np.array([0]), 3) @ RIGHT
