import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tagweave as tw
from helpers import post, posts


def test_projections(small):
    assert small.user_tags.toarray().tolist() == [[2, 1, 0], [1, 1, 2], [0, 0, 1]]
    assert small.resource_tags.toarray().tolist() == [[2, 1, 1], [1, 1, 0], [0, 0, 2]]
    assert small.user_resources.toarray().tolist() == [[1, 1, 0], [1, 1, 1], [0, 0, 1]]


def test_stats(small):
    expected = {"users": 3, "resources": 3, "tags": 3, "posts": 6, "assignments": 8}
    assert small.stats().items() >= (expected | {"posts_with_text": 3}).items()


def test_rows_of_one_user_and_resource_are_one_post():
    rows = [
        post("u", "r", "a", 5, title="later", description="only here"),
        post("u", "r", "b a", 2, title="earlier", private=True),
    ]
    (merged,) = tw.read(rows).to_frame().to_dict("records")
    assert merged == {
        "user": "u",
        "resource": "r",
        "tags": ["a", "b"],
        "time": pd.Timestamp(2, unit="s", tz="UTC"),
        "private": True,
        "title": "earlier",
        "description": "only here",
    }


def test_tags_have_one_identity_and_show_their_most_used_spelling():
    spellings = ["Café  Noir", " CAFÉ NOIR", "Café Noir", "cafe\u0301 noir", "ｃ++", "c#", "c"]
    data = tw.read([{"resource": n, "tags": [tag]} for n, tag in enumerate(spellings)])
    assert data.tags.names.tolist() == ["c", "c#", "c++", "café noir"]
    assert data.labels[-1] == "Café Noir"


def test_a_subset_keeps_codes_and_a_compact_one_drops_what_is_unused(small):
    subset = small.subset(small.user == 2)
    assert subset.tag_use.tolist() == [0, 0, 1]
    assert tw.Queries.of([{"user": "ann"}, {"user": "cy"}], subset).user.tolist() == [-1, 2]
    assert subset.compact().tags.names.tolist() == ["c"]


def test_core_by_hand(small):
    # Without cy, r3 has one post; without that, c has one; a and b remain.
    core = small.core(2).to_frame()
    assert core["tags"].tolist() == [["a", "b"], ["a"], ["a"], ["b"]]
    assert len(small.core(3)) == 0
    with pytest.raises(tw.SpecError, match="p of 1 or more"):
        small.core(0)


@given(posts(), st.integers(1, 3))
def test_a_core_is_a_fixed_point(rows, p):
    core = tw.read(rows).core(p)
    for counts in np.bincount(core.user), np.bincount(core.resource), core.tag_use:
        assert (counts >= p).all()
    pd.testing.assert_frame_equal(core.core(p).to_frame(), core.to_frame())


@given(posts(private=st.booleans()), st.randoms())
def test_the_order_of_rows_changes_nothing(rows, random):
    shuffled = [{**row, "tags": row["tags"][::-1]} for row in random.sample(rows, len(rows))]
    pd.testing.assert_frame_equal(tw.read(shuffled).to_frame(), tw.read(rows).to_frame())


@given(posts(private=st.booleans()))
def test_a_frame_reads_back_the_same(rows):
    frame = tw.read(rows).to_frame()
    pd.testing.assert_frame_equal(tw.read(frame).to_frame(), frame)
