import pytest

import tagweave as tw
from helpers import post, scores


def test_word_tags_by_counts_alone(small):
    # red is half of r1's words and two thirds of r2's. owl is all of r3's.
    expected = {"a": (2 / 2 + 2 / 3) / 2, "b": (1 / 2 + 2 / 3) / 2, "c": (1 / 2 + 2) / 2}
    assert scores(small, "word_tags(terms=tf)", title="red owl") == pytest.approx(expected)


def test_the_content_weighting_by_counts_alone(small):
    edges = tw.resolve("weighting", "content(terms=tf)").weigh(small, tw.Context(small))
    # The words are fox, hen, owl and red, and ann posted r1 and r2.
    assert edges.blocks["user", "word"].toarray()[0] == pytest.approx([1 / 2, 1 / 3, 0, 7 / 6])
    query = {"user": "ann", "title": "red owl"}
    preset = scores(small, "content_folkrank(terms=tf)", **query)
    assert preset == scores(small, "folkrank(weighting=content(terms=tf))", **query)
    assert preset != scores(small, "content_folkrank", **query)


def test_a_huge_post_counts_only_for_its_most_used_tags():
    words, tags = (" ".join(f"{letter}{n}" for n in range(1000)) for letter in "wt")
    data = tw.read([post("u", "huge", tags, title=words), post("u", "r", "t999", title="fox")])
    found = dict(tw.train(data, "word_tags").suggest(title="w1", n=1000))
    assert len(found) == 100
    assert found["t999"] == pytest.approx(1 / 1000)
    edges = tw.resolve("weighting", "content").weigh(data, tw.Context(data))
    assert edges.blocks["tag", "word"].nnz == 100 * 1000 + 1
