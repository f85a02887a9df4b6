"""Each formula, worked by hand on the posts in `helpers`."""

from math import log, sqrt

import pytest
from pytest import approx  # noqa: PT013

import tagweave as tw
from helpers import post, scores


def test_counting(small):
    assert scores(small, "popular") == approx({"a": 3 / 8, "b": 2 / 8, "c": 3 / 8})
    assert scores(small, "user_tags", user="ann") == approx({"a": 2 / 3, "b": 1 / 3})
    assert scores(small, "resource_tags", resource="r1") == approx({"a": 0.5, "b": 0.25, "c": 0.25})


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        # Of r1's users, cy shares nothing with ann, and c with bob, who gave it a and c.
        ("user_knn(k=2)", 2 / sqrt(6) / 2),
        ("user_knn(k=1, similarity=jaccard)", 1 / 3),
        ("user_knn(k=1, over=resources)", 1 / sqrt(3)),
    ],
)
def test_user_knn(small, spec, expected):
    assert scores(small, spec, user="cy", resource="r1") == approx({"a": expected, "c": expected})


def test_a_user_is_not_their_own_neighbour(small):
    assert scores(small, "user_knn(k=1)", user="ann", resource="r2") == approx({"b": 3 / sqrt(30)})


def test_item_knn(small):
    # Besides r1, bob posted r2 with b, and r3 with c.
    query = {"user": "bob", "resource": "r1"}
    to_r2, to_r3 = 3 / sqrt(12), 1 / sqrt(6)
    assert scores(small, "item_knn(k=3)", **query) == approx({"b": to_r2 / 3, "c": to_r3 / 3})
    assert scores(small, "item_knn(k=1)", **query) == approx({"b": to_r2})
    by_users = "item_knn(k=2, over=users, similarity=jaccard)"
    assert scores(small, by_users, **query) == approx({"b": 1 / 2, "c": 1 / 3 / 2})


def test_word_tags(small):
    red, rare = log(4 / 3) + 1, log(4 / 2) + 1
    red_in_r1, red_in_r2 = red / (red + rare), 2 * red / (2 * red + rare)
    red_tags = {"a": 2 * red_in_r1 + red_in_r2, "b": red_in_r1 + red_in_r2, "c": red_in_r1}
    assert scores(small, "word_tags", title="Red, unheard-of") == approx(red_tags)
    expected = {tag: red_in_r1 * weight for tag, weight in red_tags.items()}
    expected["c"] += (1 - red_in_r1) * 2
    assert scores(small, "word_tags", title="red owl") == approx(expected)


def test_folkrank():
    # Two triangles. In the query's, t = d (u + r) / 2 and u + r + t = 1, so t = d / (2 + d).
    # The uniform walk puts half of that on each triangle's tag.
    data, query = [post("u", "r", "t"), post("v", "s", "x")], {"user": "u", "resource": "r"}
    plain = scores(data, "folkrank(damping=0.5, differential=false)", **query)
    assert plain == approx({"t": 0.2}, rel=1e-3)
    assert scores(data, "folkrank(damping=0.5)", **query) == approx({"t": 0.1}, rel=1e-3)
    alone = scores(data, "folkrank(damping=0.5, balance=0.25)", user="u", resource="new")
    assert alone == approx({"t": 0.025}, rel=1e-3)


@pytest.mark.parametrize("balance", [0.5, 0.3])
def test_folkrank_has_nothing_to_say_to_one_person_about_a_new_resource(balance):
    data = [post(None, "r", "a b"), post(None, "s", "a")]
    assert scores(data, f"folkrank(balance={balance})", resource="new") == {}


def test_pathrank(small):
    # cy's first hop halves onto r3 and c. Then r3's way to c is closed, and c has no tag beside it.
    assert scores(small, "pathrank(damping=0.5, balance=1)", user="cy") == approx({"c": 0.25})
    # r2 has four edges of weight 1. Its second hop reaches c through bob, with 2 of his 8.
    expected = {"a": 0.5 / 4, "b": 0.5 / 4, "c": 0.5 / 4 * 0.5 * 2 / 8}
    assert scores(small, "pathrank(damping=0.5, balance=0)", resource="r2") == approx(expected)


def blocks(name, data):
    edges = tw.resolve("weighting", name).weigh(data, tw.Context(data))
    return {kinds: block.toarray() for kinds, block in edges.blocks.items()}


def test_weightings(small):
    assert blocks("cooccurrence", small)["user", "resource"][1].tolist() == [2, 1, 1]
    assert blocks("adapted", small)["user", "resource"][1].tolist() == [1, 1, 1]
    assert blocks("post_nodes", small)["post", "tag"][:2].tolist() == [[0.5, 0.5, 0], [1, 0, 0]]
    content = blocks("content", small)  # The words are fox, hen, owl and red.
    assert content["user", "word"][2].tolist() == [0, 0, 1, 0]
    assert content["tag", "word"][:, 2].tolist() == [0, 0, 2]


@pytest.mark.parametrize(
    ("preset", "weighting"),
    [("folkrank2", "adapted"), ("postrank", "post_nodes"), ("content_folkrank", "content")],
)
def test_presets(small, preset, weighting):
    query = {"user": "ann", "resource": "r3"}
    spelled_out = scores(small, f"folkrank(weighting={weighting}, damping=0.4)", **query)
    assert scores(small, f"{preset}(damping=0.4)", **query) == spelled_out != {}
