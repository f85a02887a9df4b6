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


def with_an_import(own, imported, gap=1, tag="imported"):
    """One person's posts, a day apart, then the import, and the 50 items that come after it."""
    rows = (
        generate(2 * (own + imported))
        .drop(columns="user")[: own + imported + 50]
        .to_dict("records")
    )
    times = np.cumsum([86_400] * (own + 1) + [gap] * (imported - 1) + [86_400] * 50)
    for number, (row, time) in enumerate(zip(rows, times.tolist(), strict=True)):
        marks = [tag.format(number)] * (own <= number < own + imported)
        row |= {"resource": f"r{number}", "time": 1.5e9 + time, "tags": [*row["tags"], *marks]}
    return tw.read(rows[:-50]), [{"title": row["title"]} for row in rows[-50:]]


@pytest.mark.parametrize("years", [-3, 3])
def test_posts_of_one_hour_give_like_scores_years_away(years):
    posts = generate(2_400).drop(columns="user")[:1_400]
    posts = posts.assign(resource=posts.index, time=1.5e9 + posts.index)
    model, later = tw.train(posts[:1_200]), posts[1_200:].drop(columns="tags")
    near, far = (
        np.mean([best.score for best, *_ in model.suggest_many(rows)])
        for rows in (later, later.assign(time=1.5e9 + years * 365 * 86_400))
    )
    assert far == pytest.approx(near, abs=0.03)


def test_the_tag_of_an_import_does_not_spread_to_later_items():
    posts, later = with_an_import(700, 300)
    answers = tw.train(posts, "auto(effort=quick)").suggest_many(later)
    assert np.mean([dict(answer).get("imported", 0) for answer in answers]) < 0.3


@pytest.mark.parametrize(
    ("posts", "is_held_out"),
    [
        ({"own": 100, "imported": 50}, False),
        ({"own": 100, "imported": 50, "gap": 0}, False),
        ({"own": 100, "imported": 50, "gap": 60}, True),
        ({"own": 100, "imported": 50, "tag": "tag{}"}, True),
        ({"own": 5, "imported": 145}, True),
    ],
    ids=["import", "at one moment", "a new habit", "no shared tag", "little else"],
)
def test_only_an_import_is_kept_out_of_the_folds(posts, is_held_out):
    data, _ = with_an_import(**posts)
    numbers = holdout.assign_folds(data, 2, np.random.default_rng(0), 0.1, 100)
    assert numbers.max() == 2
    assert (numbers[-50:] < 2).any() == is_held_out
