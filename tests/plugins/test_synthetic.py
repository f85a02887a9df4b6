import numpy as np

import tagweave as tw
from tagweave_plugins.synthetic import generate


def test_it_is_seeded():
    assert generate(200, seed=1).equals(generate(200, seed=1))
    assert not generate(200, seed=1).equals(generate(200, seed=2))
    assert len(generate(1)) == 1


def test_a_few_users_and_resources_have_many_posts():
    data = tw.read(generate(5000))
    for counts in np.bincount(data.user), np.bincount(data.resource):
        assert counts.max() > 10 * np.median(counts)
