import numpy as np
import pytest

import tagweave as tw
from tagweave_plugins.shared import vectors
from tagweave_plugins.shared.vectors import Vectors


def unit(rows, seed=0):
    found = np.random.default_rng(seed).standard_normal((rows, 384), np.float32)
    return found / np.linalg.norm(found, axis=1, keepdims=True)


@pytest.mark.parametrize("queries", [0, 1, 3, 4, 50])
@pytest.mark.parametrize("rows", [0, 1, 2_500])
def test_products_are_close_to_those_of_the_floats(queries, rows):
    asked, stored = unit(queries, seed=1), unit(rows)
    products = Vectors.of(stored).products(asked)
    np.testing.assert_allclose(products, asked @ stored.T, atol=0.003)


def test_each_vector_has_its_own_scale():
    lengths = np.array([0, 1e-6, 1, 1e6])
    products = Vectors.of(unit(1) * lengths[:, None]).products(unit(1))
    np.testing.assert_allclose(products[0], lengths, rtol=0.003)


def test_a_query_scores_alike_alone_and_in_a_batch():
    stored, asked = Vectors.of(unit(100)), unit(10, seed=1)
    alone = np.vstack([stored.products(query[None]) for query in asked])
    np.testing.assert_allclose(stored.products(asked), alone, atol=1e-6)


def test_the_nearest_are_the_same_block_by_block(monkeypatch):
    stored, asked = Vectors.of(unit(100)), unit(21, seed=1)
    whole = tw.top(stored.products(asked), 5)
    monkeypatch.setattr(vectors, "_PRODUCTS_PER_BLOCK", 1_000)
    np.testing.assert_allclose(stored.nearest(asked, 5).toarray(), whole.toarray(), atol=1e-6)


def test_queries_of_another_width_are_refused():
    with pytest.raises(ValueError, match="cannot compare"):
        Vectors.of(unit(2)).products(unit(1)[:, :100])
