import attrs
import numpy as np
import pytest

import tagweave as tw
from helpers import POSTS, post


@pytest.mark.usefixtures("fresh_registry")
def test_a_recommender_never_sees_a_test_posts_tags():
    seen = []

    @attrs.frozen
    class Spy:
        def fit(self, data, context):
            seen.extend([*data.tags.names, *data.spellings.names])
            return self

        def score(self, queries):
            seen.extend(tag for tags in queries.column("tags") for tag in tags)
            assert queries.chosen.nnz == 0
            return np.ones(queries.shape)

    result = tw.evaluate([*POSTS, post("ann", "r3", "a unseen", 9)], Spy())[0]
    assert set(seen) == {"a", "b", "c"}
    assert result["recall@10"] == 0.5


def test_a_test_post_is_taken_out_of_the_training_posts(caplog):
    results = tw.evaluate(POSTS, "user_tags", test=[post("cy", "r3", "c")])
    assert results[0]["coverage"] == 0
    assert "1 training posts are also test posts" in caplog.text


def test_results(synthetic):
    results = tw.evaluate(synthetic, ["popular", "item_knn(k=3)"], split="leave_post_out(seed=1)")
    frame = results.to_frame()
    assert frame.index.tolist() == ["popular", "item_knn(k=3)"]
    assert frame["recommender"].iloc[1] == "item_knn(k=3, over=tags, similarity=cosine, last=None)"
    assert frame["f1@5"].iloc[0] == results[0]["f1@5"] > 0
    assert "<table" in results._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"core": 5}, "5-core of these posts is empty"),
        ({"test": POSTS}, "every training post is also a test post"),
        ({"test": POSTS, "split": "temporal"}, "not both"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(tw.TagweaveError, match=message):
        tw.evaluate(POSTS, "popular", **options)


VOCABULARY = [{"tag": "a", "aliases": ["alpha"]}, {"tag": "c"}]


def test_test_posts_aliases_map_to_their_tags():
    test = [post("ann", "r9", "Alpha a")]
    _, folds, _ = tw.prepare(POSTS, test=test)
    component = tw.resolve("recommender", "user_tags")
    assert tw.trial(component, folds)["recall@1"] == 0.5
    assert tw.trial(component, folds, vocabulary=VOCABULARY)["recall@1"] == 1
    assert tw.evaluate(POSTS, component, test=test, vocabulary=VOCABULARY)[0]["recall@1"] == 1


def test_a_tag_outside_a_closed_vocabulary_is_a_miss():
    options = {"test": [post("ann", "r9", "a b")], "vocabulary": VOCABULARY}
    assert tw.evaluate(POSTS, "user_tags", **options)[0]["recall@5"] == 1
    assert tw.evaluate(POSTS, "user_tags", **options, closed=True)[0]["recall@5"] == 0.5
    with pytest.raises(tw.SpecError, match="closed needs a vocabulary"):
        tw.evaluate(POSTS, "user_tags", closed=True)


@attrs.frozen
class Coining:
    needs_posts = False

    def fit(self, data, context):
        return self

    def score(self, queries):
        return np.full(queries.shape, 0.5)

    def new_tags(self, queries):
        return [{title: 0.9} for title in queries.column("title")]


def test_new_tags_count_only_when_asked_for():
    test = [post("ann", "r9", "heron", title="Heron")]
    assert tw.evaluate(POSTS, Coining(), test=test)[0]["recall@5"] == 0
    assert tw.evaluate(POSTS, Coining(), test=test, new_tags=True)[0]["recall@1"] == 1


def test_a_vocabulary_alone():
    results = tw.evaluate(None, Coining(), test=[post("ann", "r", "alpha")], vocabulary=VOCABULARY)
    assert results[0].metrics["recall@2"] == results[0].metrics["catalogue_coverage@2"] == 1
