import numpy as np
import pytest

import tagweave as tw
from tagweave_plugins.learning import holdout
from tagweave_plugins.synthetic import generate


@pytest.mark.parametrize("seed", range(5))
def test_each_fold_holds_out_the_newest_and_each_users_last_of_what_is_left(seed):
    left = data = tw.read(generate(300, users=12, seed=seed).assign(time=lambda f: f.index))
    numbers = holdout.assign_folds(data, 4, np.random.default_rng(seed), share=0.5, most=20)
    assert numbers.max() == 4
    for number in range(4):
        fold, posts = holdout.fold(data, numbers, number), left.to_frame().assign(at=left.time)
        of_users = posts.groupby("user")["at"].agg(["max", "size"]).query("size > 1")["max"]
        assert set(fold.test.time) == {*left.time[-20:], *of_users}
        assert set(fold.train.time) == set(left.time) - set(fold.test.time)
        left = fold.train


def test_too_few_posts_give_no_fold(small):
    assert not holdout.assign_folds(small, 3, np.random.default_rng(0), 0.5, 100).any()
