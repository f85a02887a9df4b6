"""Vocabularies, completion and new tags, as a model's user meets them."""

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tagweave as tw
from helpers import POSTS, QUERIES, post, posts

LISTED = [{"tag": "Alpha", "aliases": ["a", "first"], "id": "x:1"}, {"tag": "unused"}]


@attrs.frozen(eq=False)
class EverythingModel:
    def score(self, queries):
        return np.full(queries.shape, 0.5)

    def new_tags(self, queries):
        return [dict.fromkeys(title.split(), 0.75) for title in queries.column("title")]


@attrs.frozen
class Everything:
    """Scores every tag alike, and proposes each word of the title."""

    needs_posts = False

    def fit(self, data, context) -> EverythingModel:
        return EverythingModel()


def tags(model, n=99, **query):
    return [tag for tag, _ in model.suggest(n=n, **query)]


def test_aliases_and_ids_stand_for_their_tag_everywhere():
    model = tw.train(POSTS, "popular", vocabulary=LISTED)
    assert tags(model) == ["Alpha", "c", "b"]
    for name in "first", "X:1", "alpha":
        assert tags(model, allow=[name]) == ["Alpha"]
        assert tags(model, deny=[name]) == tags(model, tags=[name]) == ["c", "b"]
    learned = model.learn([post("dee", "r1", "first x:1")])
    assert learned.tag_counts()["Alpha"] == 4
    assert learned.refit().posts.to_frame().query("user == 'dee'")["tags"].item() == ["Alpha"]


def test_a_vocabulary_is_saved_and_may_be_replaced(tmp_path):
    tw.train(POSTS, "popular", vocabulary=LISTED, closed=True).save(tmp_path / "m.tw")
    model = tw.load(tmp_path / "m.tw")
    assert model.vocabulary == tw.read_vocabulary(LISTED, closed=True)
    assert tags(model) == ["Alpha"]
    merging = [{"tag": "z", "aliases": ["alpha", "b"]}]
    assert tags(model.refit(vocabulary=merging)) == ["z"]
    assert tags(model.refit(vocabulary=tw.read_vocabulary(merging))) == ["z", "c"]


@given(posts(private=st.booleans()), posts(private=st.booleans()))
def test_nothing_outside_a_closed_list_is_ever_suggested(rows, later):
    options = {"vocabulary": LISTED, "closed": True, "personal": Everything()}
    model = tw.train(rows, Everything(), **options).learn(later)
    for asked in {}, {"new_tags": True}, {"prefix": ""}:
        for answer in model.suggest_many(QUERIES, 99, **asked):
            assert {tag for tag, _ in answer} == {"Alpha", "unused"}


@pytest.mark.parametrize("user", ["ann", None])
def test_a_model_of_a_vocabulary_alone_learns_with_or_without_users(user, tmp_path):
    tw.train(None, Everything(), vocabulary=LISTED).save(tmp_path / "m.tw")
    model = tw.load(tmp_path / "m.tw")
    assert tags(model, user=user) == ["Alpha", "unused"]
    assert "x" in tags(model.learn([post(user, "r", "x")]).refit(), user=user)
    assert tw.train(None, "popular", vocabulary=LISTED).suggest() == []


def test_mistakes():
    with pytest.raises(tw.DataError, match="posts to learn from, a vocabulary, or both"):
        tw.train()
    with pytest.raises(tw.SpecError, match="closed needs a vocabulary"):
        tw.train(POSTS, closed=True)


def test_completion_is_by_the_model_and_then_by_use():
    rows = [post("u", 1, "cat"), *(post("v", n, "car") for n in range(3)), post("v", 4, "cab dog")]
    model = tw.train(rows, "user_tags", vocabulary=[{"tag": "auto", "aliases": ["Carriage"]}])
    assert model.suggest(user="u", prefix="CA") == [("cat", 1), ("car", 0), ("cab", 0), ("auto", 0)]
    assert tags(model, user="u", prefix="ca", tags=["car"], deny=["cab"]) == ["cat", "auto"]
    assert tags(model, user="u", prefix="ca", min_score=0.1) == ["cat"]
    assert tags(model, 2, user="u", prefix="ca") == ["cat", "car"]


def test_completion_and_counts_show_only_a_users_own_private_tags():
    rows = [*POSTS, post("ann", "r8", "confession c", private=True), post("cy", "r7", "coy")]
    model = tw.train(rows, "resource_tags", personal="resource_tags")
    model = model.learn([post("cy", "r7", "coy", private=True)])
    assert [tags(model, user=u, prefix="co") for u in ("ann", "bob", "cy")] == [
        ["confession"],
        [],
        ["coy"],
    ]
    assert model.tag_counts("bob") == {"a": 3, "c": 3, "b": 2}
    assert model.tag_counts("ann") == {"c": 4, "a": 3, "b": 2, "confession": 1}


def test_new_tags_come_only_when_asked_for_and_are_marked():
    model = tw.train(POSTS, Everything(), vocabulary=LISTED)
    assert "fresh" not in tags(model, title="fresh")
    first, second = model.suggest(title="fresh B first", new_tags=True, n=2)
    assert first.to_dict() == {"tag": "fresh", "score": 0.75, "new": True}
    assert second.to_dict() == {"tag": "Alpha", "score": 0.5}
    (explained,) = model.explain(title="fresh", new_tags=True, n=1)
    assert (explained.new, explained.parts) == (True, {"new tag": 0.75})
    for barred in (
        {"deny": ["Fresh"]},
        {"allow": ["b"]},
        {"tags": ["fresh"]},
        {"min_score": 0.8},
        {"prefix": "b"},
    ):
        assert "fresh" not in tags(model, title="fresh", new_tags=True, **barred)


def test_a_new_tag_is_from_the_querys_own_text_and_is_not_one_of_the_users_own():
    rows = [*POSTS, post("ann", "r8", "mine", private=True)]
    model = tw.train(rows, Everything(), personal=Everything())
    assert not any(one.new for one in model.suggest(resource="r1", new_tags=True))
    for user, new in ("ann", []), ("bob", ["mine"]):
        found = model.suggest(user=user, title="mine", new_tags=True, n=9)
        assert [one.tag for one in found if one.new] == new
