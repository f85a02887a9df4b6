import pytest
from hypothesis import given
from hypothesis import strategies as st

import tagweave as tw
from helpers import specs
from tagweave_plugins.recommenders.graph.folkrank import FolkRank
from tagweave_plugins.recommenders.neighbours.collaborative import ItemKnn


def parse(spec):
    return tw.resolve("recommender", spec)


def test_a_spec_is_the_component_that_python_would_build():
    spec = "hybrid(folkrank(weighting=post_nodes, damping=0.5), item_knn(k=3), weights=[4, 1])"
    members = [FolkRank(weighting="post_nodes", damping=0.5), ItemKnn(k=3)]
    assert parse(spec) == tw.Hybrid(members, weights=[4, 1])


def test_defaults_are_filled_in_or_left_out():
    assert tw.spec_of(ItemKnn(k=3)) == "item_knn(k=3, over=tags, similarity=cosine, last=None)"
    assert tw.spec_of(ItemKnn(k=3), defaults=False) == "item_knn(k=3)"


def test_a_fields_type_decides_what_a_bare_word_is():
    parsed = parse("word_tags(fields=plain, analyzer=plain)")
    assert parsed.fields == ("plain",)
    assert parsed.analyzer == tw.resolve("analyzer", "plain")
    assert parse("folkrank(differential=false)").differential is False


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("folkrnk", "unknown recommender 'folkrnk'; did you mean 'folkrank'"),
        ("folkrank(dampng=0.5)", "unknown parameter 'dampng'; did you mean 'damping'"),
        ("folkrank(weighting=popular)", "'popular'; that is the name of a recommender"),
        ("post_nodes", "unknown recommender 'post_nodes'; that is the name of a weighting"),
        ("popuser", "it is called 'user_tags' here"),
        ("hybrid(folkrank, KNN_RT)", "it is called 'item_knn' here"),
        ("doc_tags", "it is called 'resource_tags' here"),
        ("folkrank(damping=1.5)", "'damping' must be <= 0.99"),
        ("folkrank(damping=high)", "damping must be a number"),
        ("folkrank(damping=1e999)", "damping must be a number"),
        ("item_knn(k=2.5)", "k must be a whole number"),
        ("item_knn(k=True)", "k must be a whole number"),
        ("item_knn(k=1, k=2)", "twice|repeated"),
        ("item_knn(3)", "only as name=value"),
        ("item_knn(over=words)", "over must be tags or users"),
        ("word_tags(analyzer=standard(language=germn))", "did you mean 'german'"),
        ("hybrid()", "members"),
        ("hybrid(popular, weights=[1, 2])", "list of 1 numbers"),
        ("hybrid(popular, weights=[0])", "not all 0"),
        ("llm(model=llama3.2:3b)", "needs quotes, as in 'llama3.2:3b'"),
        ("llm(model=openai/gpt-oss)", "needs quotes, as in 'openai/gpt-oss'"),
        ("hybrid(popular", "not a valid recommender spec"),
        ("", "not a valid recommender spec"),
        ("__import__('os').system('true')", "expected the name of a recommender"),
        ("item_knn(k=print(1))", "k must be a whole number"),
        ("hybrid(" * 2000 + ")" * 2000, "nested"),
    ],
    ids=lambda value: value[:40],
)
def test_mistakes(spec, message):
    with pytest.raises(tw.SpecError, match=message):
        parse(spec)


def test_an_error_points_at_its_place():
    with pytest.raises(tw.SpecError) as error:
        parse("hybrid(popular, item_knn(kk=1))")
    _, shown, caret = str(error.value).splitlines()
    assert shown[caret.index("^") :].startswith("kk=1")


@given(specs, st.booleans())
def test_specs_round_trip(spec, defaults):
    component = parse(spec)
    assert parse(tw.spec_of(component, defaults=defaults)) == component


@given(st.sampled_from(["None", "true", "class", "a b", "é", "ﬁ", "'"]) | st.text())
def test_any_text_survives_as_a_parameter(text):
    component = parse(f"word_tags(fields=[{text!r}])")
    assert parse(tw.spec_of(component)).fields == (text,)
