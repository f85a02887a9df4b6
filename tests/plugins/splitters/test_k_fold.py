from hypothesis import given
from hypothesis import strategies as st

import tagweave as tw
from helpers import posts
from tagweave_plugins.splitters.k_fold import KFold


def pairs(data):
    return list(zip(data.user.tolist(), data.resource.tolist(), strict=True))


@given(posts(), st.integers(2, 5))
def test_each_post_is_tested_once_by_a_model_of_all_the_other_parts(rows, count):
    data = tw.read(rows)
    folds = list(KFold(folds=count).split(data))
    assert sorted(pair for fold in folds for pair in pairs(fold.test)) == sorted(pairs(data))
    for fold in folds:
        assert sorted(pairs(fold.train) + pairs(fold.test)) == sorted(pairs(data))
        assert abs(len(fold.test) - len(data) / count) < 1
