import attrs
import pytest
from pytest import approx  # noqa: PT013

import tagweave as tw
from helpers import post, scores

QUERY = {"user": "ann", "resource": "r1"}  # user_tags: 2/3, 1/3, 0; resource_tags: 1/2, 1/4, 1/4


def test_weighted_sum(small):
    spec = "hybrid(user_tags, resource_tags, weights=[3, 1])"
    assert scores(small, spec, **QUERY) == approx({"a": 5 / 8, "b": 5 / 16, "c": 1 / 16})


def test_normalising_by_the_maximum(small):
    spec = "hybrid(user_tags, resource_tags, normalize=max)"
    assert scores(small, spec, **QUERY) == approx({"a": 1, "b": 1 / 2, "c": 1 / 4})


def test_equal_sums_tie_and_go_to_the_more_used_tag():
    own = [post("ann", f"r{n}", tag) for n, tag in enumerate("abbbxxxxxx")]
    others = [post(f"u{n}", "asked", tag) for n, tag in enumerate("aayyyyyyyy")]
    model = tw.train([*own, *others, post("bob", "r", "b")], "hybrid(user_tags, resource_tags)")
    assert model.suggest(user="ann", resource="asked")[2:] == [("b", 0.15), ("a", 0.15)]


def test_nesting_and_a_silent_member(small):
    spec = "hybrid(hybrid(user_tags, resource_tags), popular)"
    expected = {"a": 1 / 3 + 3 / 16, "b": 1 / 6 + 1 / 8, "c": 3 / 16}
    assert scores(small, spec, user="ann") == approx(expected)


def test_explain_gives_each_members_part(small):
    best = tw.train(small, "hybrid(user_tags, resource_tags, user_tags)").explain(**QUERY)[0]
    assert best.parts == approx(
        {"user_tags #1": 2 / 9, "user_tags #2": 2 / 9, "resource_tags": 1 / 6}
    )
    assert sum(best.parts.values()) == approx(best.score)


def test_a_context_fits_equal_components_once_and_forgets_on_other_data(small):
    context = tw.Context(small)
    model = context.fit(tw.resolve("recommender", "hybrid(word_tags, content_folkrank, word_tags)"))
    assert model.members[0] is model.members[2]
    assert model.members[0].tfidf is model.members[1].nodes.item.tfidf
    other = context.on(small.subset(small.user == 0))
    assert other.fit(tw.resolve("recommender", "word_tags")) is not model.members[0]


@pytest.mark.usefixtures("fresh_registry")
def test_a_sweep_asks_each_member_once_and_equals_separate_trials(synthetic):
    asked = []

    @tw.register
    @attrs.frozen
    class Counted:
        def fit(self, data, context):
            inner = context.fit(tw.resolve("recommender", "word_tags"))
            return type("M", (), {"score": lambda _, q: asked.append(len(q)) or inner.score(q)})()

    _, folds, _ = tw.prepare(synthetic)
    swept = tw.Hybrid([Counted(), "user_tags"]).sweep([[1, 0], [1, 1], [0, 1]], folds)
    assert sum(asked) == len(folds[0].test)
    for result in swept:
        assert result.metrics == tw.evaluate(synthetic, result.recommender)[0].metrics


def test_tuned_weights_favour_the_member_that_is_right(synthetic, small):
    spec = "hybrid(popular, word_tags, weights=tuned)"
    assert tw.train(synthetic, spec).shared.scorer.weights[1] > 0.5
    assert tw.train(small, spec).shared.scorer.weights == (0.5, 0.5)
