import pytest

import tagweave as tw
from helpers import POSTS, post, scores


@pytest.mark.parametrize(
    ("name", "share"), [("folkrank", 3 / 5), ("pathrank", 3 / 5), ("content_folkrank", 3 / 6)]
)
def test_sizes_counts_the_users_and_items_that_have_posts(name, share):
    data = tw.read([*POSTS[:4], post("cy", "r2", "c", 5), post("dee", "r9", "c", 9)])
    context, query = tw.Context(data.subset(list(range(5)))), {"user": "ann", "resource": "r2"}
    found, expected = (
        tw.dense(context.fit(tw.resolve("recommender", spec)).score(tw.Queries.of([query], data)))
        for spec in (f"{name}(balance=sizes)", f"{name}(balance={share})")
    )
    assert found.any()
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("balance", ["1.5", "-0.1", "size"])
def test_another_balance_is_refused(small, balance):
    with pytest.raises(tw.SpecError, match="balance"):
        scores(small, f"folkrank(balance={balance})")
