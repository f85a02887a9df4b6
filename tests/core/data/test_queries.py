import pytest

import tagweave as tw
from helpers import post


def test_a_query_without_text_falls_back_on_the_earliest_post_with_any():
    data = tw.read(
        [
            post("a", "r", "x", 1),
            post("b", "r", "x", 2, title="second", author="Kim"),
            post("c", "r", "x", 3, title="third", description="long"),
        ]
    )
    rows = [{"resource": "r"}, {"resource": "r", "title": "own"}, {"resource": "new"}]
    queries = tw.Queries.of(rows, data)
    assert queries.texts(["title", "description", "author"]) == ["second\nKim", "own", ""]


def test_the_url_field_is_the_host_and_path(small):
    rows = [{"resource": "https://me:pw@x.org/caf%C3%A9?q=1#top"}, {"resource": "isbn:1"}]
    assert tw.Queries.of(rows, small).texts(["url"]) == ["x.org/café", ""]


def test_a_query_without_a_time_follows_the_newest_post(small):
    assert tw.Queries.of([{}, {"time": 2}], small).time.tolist() == [7, 2]


def test_a_bad_query_is_named(small):
    with pytest.raises(tw.DataError, match="query 300: time must be"):
        tw.train(small, "popular").suggest_many([{}] * 299 + [{"time": "soon"}])
