import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tagweave as tw
from helpers import POSTS, QUERIES, post, posts, specs


def tags(model, **query):
    return [tag for tag, _ in model.suggest(**query)]


def test_unknown_and_empty_queries_are_ordinary(small):
    model = tw.train(small)
    assert tags(model)
    assert tags(model, user="nobody", resource="nothing") == tags(model)
    assert tw.train(small, "folkrank").suggest_many([{}, {"user": "nobody"}]) == [[], []]
    assert model.suggest_many([]) == []


def test_a_misspelt_field_is_not_ignored(small):
    with pytest.raises(tw.DataError, match="did you mean 'title'"):
        tw.train(small, "popular").suggest(titl="fox")
    for rows in [{"id": 1, "usr": "ann"}], pd.DataFrame({"usr": ["ann"]}):
        with pytest.raises(tw.DataError, match="did you mean 'user'"):
            tw.train(small, "popular").suggest_many(rows)
    with pytest.raises(tw.DataError, match="did you mean 'min_score'"):
        tw.train(small, "popular").suggest(minscore=1)
    with pytest.raises(tw.DataError, match="did you mean 'title'"):
        tw.train(small, "popular", personal="word_tags(fields=titel)")


def test_frames_and_dicts_give_the_same_answers_in_order(synthetic):
    model = tw.train(synthetic, "hybrid(user_tags, word_tags)")
    frame = synthetic.to_frame()[:700]
    answers = model.suggest_many(frame)
    assert answers == model.suggest_many(iter(frame.to_dict("records")))
    assert answers[600] == model.suggest(**frame.iloc[600])
    assert model.suggest_many(frame.rename(columns={"user": "userId"})) == answers
    assert model.suggest_many(pd.DataFrame(index=[0])) == [[]]


@given(posts(), posts(st.just("secretive"), st.just(True)), specs)
def test_private_posts_change_nobody_elses_output(rows, private, spec):
    private = [{**row, "tags": [*row["tags"], "own"], "time": 9} for row in private]
    mine = [post("u1", "r9", "mine", private=True)]
    without, with_them = tw.train(rows + mine, spec), tw.train(rows + mine + private, spec)
    assert with_them.suggest_many(QUERIES) == without.suggest_many(QUERIES)
    assert with_them.explain(**QUERIES[1]) == without.explain(**QUERIES[1])


def test_private_posts_serve_their_owner():
    model = tw.train([*POSTS, post("ann", "r9", "Secret", title="diary", private=True)])
    parts = {tag: list(parts) for tag, _, parts in model.explain(user="ann", title="diary", n=2)}
    assert parts["Secret"] == ["personal"]
    assert "Secret" not in tags(model, user="ann", title="diary", tags=["secret"])
    assert "Secret" not in tags(model, user="ann", title="diary", deny=["secret"])
    assert "Secret" not in tags(model, user="bob", resource="r9", title="diary")


def test_a_site_where_every_post_is_private():
    model = tw.train([{**row, "private": True} for row in POSTS])
    assert tags(model, user="cy") == ["c"]
    assert tags(model, user="nobody") == []


def test_a_collection_without_users_is_one_persons():
    model = tw.train([{**row, "user": None, "private": True} for row in POSTS], "user_tags")
    assert sorted(tags(model)) == ["a", "b", "c"]
    with pytest.raises(tw.DataError, match="no user ids"):
        model.suggest(user="ann")


@given(posts(), specs)
def test_a_batch_equals_single_queries(rows, spec):
    model = tw.train(rows, spec)
    for query, batched in zip(QUERIES, model.suggest_many(QUERIES, n=9), strict=True):
        alone, batched = dict(model.suggest(n=9, **query)), dict(batched)
        for tag in alone | batched:
            error = abs(alone.get(tag, 0) - batched.get(tag, 0))
            assert error <= 4e-3 * max(alone.values())
