import pytest
from hypothesis import given
from hypothesis import strategies as st

import tagweave as tw
from helpers import post, posts


def split(spec, data):
    (fold,) = tw.resolve("splitter", spec).split(data)
    return fold


def pairs(data):
    return sorted(zip(data.user.tolist(), data.resource.tolist(), strict=True))


def test_by_hand(small):
    assert split("leave_last_out", small).test.time.tolist() == [2, 5]
    assert split("temporal(share=0.5)", small).test.time.tolist() == [4, 5, 6]
    assert split("temporal(share=0.5, limit=1)", small).test.time.tolist() == [6]
    assert split("leave_post_out", small).test.user.tolist() == [0, 1]


@pytest.mark.parametrize("name", ["leave_post_out", "leave_last_out", "temporal"])
def test_the_seed_breaks_ties(name):
    data = tw.read([post("u", n, "a", 1) for n in range(10)])
    assert len({split(f"{name}(seed={n})", data).test.resource[0] for n in range(9)}) > 3


def test_posts_without_times():
    data = tw.read([post("u", n, "a") for n in range(3)])
    with pytest.raises(tw.DataError, match="no times"):
        split("temporal", data)
    assert tw.evaluate(data, "popular").split == "leave_post_out(seed=0)"
    mostly_undated = tw.read([post("u", n, "a", n if n < 3 else None) for n in range(100)])
    results = tw.evaluate(mostly_undated, "popular")
    assert (results.split[:8], len(results[0].answers)) == ("shuffled", 10)


@given(
    posts(),
    st.sampled_from(["leave_post_out", "leave_last_out", "temporal(share=0.4)", "shuffled"]),
)
def test_a_split_partitions_the_posts(rows, spec):
    data = tw.read(rows)
    train, test = split(spec, data)
    assert sorted(pairs(train) + pairs(test)) == pairs(data)
    assert len(train) > 0
