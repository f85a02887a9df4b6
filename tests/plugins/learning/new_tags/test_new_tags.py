import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tagweave as tw
from helpers import post
from tagweave_plugins.learning.new_tags import model
from tagweave_plugins.learning.new_tags.lexicon import Lexicon
from tagweave_plugins.learning.new_tags.model import NewTagsModel
from tagweave_plugins.learning.new_tags.phrases import Text, find_phrases, texts_of
from tagweave_plugins.learning.new_tags.replay import Replay
from tagweave_plugins.learning.regression import most_probable_weights
from tagweave_plugins.shared.spelling import NearCopies

PLACES = """Lisbon Oslo Kyoto Nairobi Quito Hanoi Tallinn Dakar Lima Perth Cusco Bergen Porto
    Seville Krakow Tbilisi Almaty Busan Osaka Leipzig"""
NAMES = PLACES.split()
TITLE = "A short history of Machine Learning"


def collection(pairs):
    return tw.read(
        [post("u", i, "x", title=t) | {"tags": tags} for i, (t, tags) in enumerate(pairs)]
    )


def propose(data, language="english", **query):
    return NewTagsModel(data, language).new_tags(tw.Queries.of([query], data))[0]


EMPTY = collection([("", ["x"])]).subset([]).compact()


def test_with_no_posts_the_subject_comes_first():
    found = propose(
        EMPTY, title="Getting started with Haskell", url="https://www.haskell.org/a.html"
    )
    assert next(iter(found)) == "haskell"
    assert not {"with", "www", "org", "html"} & set(found)
    assert propose(EMPTY) == {}


@pytest.mark.parametrize(
    ("tags", "spelled"),
    [
        (["web_design", "open_source"], "machine_learning"),
        (["web-design", "open-source"], "machine-learning"),
        (["web design", "open source"], "machine learning"),
        (["webdesign", "opensource"], "machinelearning"),
        (["WebDesign", "OpenSource"], "MachineLearning"),
        (["Web Design", "Open Source"], "Machine Learning"),
    ],
)
def test_the_collection_s_spelling_is_followed(tags, spelled):
    data = collection([("On web design", tags[:1]), ("Why open source wins", tags[1:])])
    assert spelled in propose(data, title=TITLE)


@pytest.mark.parametrize(
    "existing", ["Machine_Learning", "machinelearning", "machine-learnings", "machine-lerning"]
)
def test_no_near_copy_of_a_tag_an_alias_or_a_chosen_tag(existing):
    def is_offered(data, **query):
        return any(map(NearCopies([existing]).of, propose(data, title=TITLE, **query)))

    data = collection([("Deep sea fishing", ["deep-sea"])])
    assert is_offered(data)
    assert not is_offered(data, tags=[existing])
    assert not is_offered(collection([("Deep sea fishing", ["deep-sea", existing])]))
    listed = tw.read_vocabulary([{"tag": "ml", "aliases": [existing]}])
    assert not is_offered(data.with_vocabulary(listed))


def test_the_collection_s_own_evidence_takes_over():
    titles = [f"Notes from {name} in winter" for name in NAMES]
    coining = collection(
        [(title, [name.lower()]) for title, name in zip(titles, NAMES, strict=True)]
    )
    fixed = collection([(title, ["travel"]) for title in titles])
    query = {"title": "Notes from Zagreb in winter"}
    assert propose(coining, **query)["zagreb"] > 0.5
    assert "winter" not in propose(coining, **query)
    assert sum(propose(fixed, **query).values()) < 0.1
    long_fixed = collection([(f"{title} {i}", ["travel"]) for i in range(15) for title in titles])
    assert propose(long_fixed, **query) == {}


def test_a_habit_of_plurals_is_followed():
    nouns = ["train", "hotel", "visa", "beach", "museum", "airport", "ticket", "island"]
    plurals = [noun + ("es" if noun == "beach" else "s") for noun in nouns]
    for tags, expected in (plurals, "ferries"), (nouns, "ferry"):
        data = collection([(f"Which {n} is best?", [t]) for n, t in zip(nouns, tags, strict=True)])
        assert {"ferry", "ferries"} & set(propose(data, title="Which ferry is best?")) == {expected}


@pytest.mark.parametrize(
    ("language", "title", "expected"),
    [
        ("finnish", "Rautakausi ja sen tutkimus", "rautakausi"),
        ("japanese", "ブラウザのテストについて", "ブラウザ"),
        ("chinese", "我们的数据库", "数据库"),
        ("russian", "Байкал и его история", "байкал"),
        ("xh", "Node.js, C++", "node.js"),
    ],
)
def test_other_languages(language, title, expected):
    found = propose(EMPTY, language, title=title)
    assert expected in found
    assert not {"ja", "の", "的", "и"} & set(found)


def test_only_the_start_of_a_long_text_is_read():
    long = "a" + "\u0315\u0316" * 50_000 + " word" * 100_000
    query = {"title": long, "description": "x" * 10**6, "url": "http://a.org/" + "b/" * 10**5}
    (text,) = texts_of(tw.Queries.of([query], EMPTY))
    assert sum(map(len, text)) <= 1100
    (cut,) = texts_of(tw.Queries.of([{"title": "ab " * 99 + "Haskell"}], EMPTY))
    assert "Has" not in cut.title


def test_phrases_do_not_cross_punctuation():
    text = Text("Rust, Haskell - Darwin's finches", "", "")
    found = {phrase.letters for phrase in find_phrases(text, Lexicon("english"))}
    assert {"rust", "haskell", "darwin", "finches", "finch"} <= found
    assert not {"rusthaskell", "haskelldarwin", "s"} & found


@given(
    st.lists(
        st.sampled_from([*"-_.'/#+ßİ²\u0301日本", *["blog", "Blogs", "web", "Design", "2"], " "]),
        max_size=12,
    )
)
def test_proposals_are_probabilities_of_distinct_new_tags(pieces):
    data = collection([("My blog", ["blog", "web_design"])])
    found = propose(data, title="".join(pieces))
    known = NearCopies(["blog", "web_design"])
    for tag, chance in found.items():
        assert 0 < chance < 1
        assert not known.of(tag)
        known.add(tag)


def test_nothing_is_learned_or_carried_until_it_is_asked_for(monkeypatch):
    data = collection([("My blog", ["blog"])])
    with monkeypatch.context() as patch:
        patch.delattr(model, "Lexicon")
        fitted = tw.Context(data).fit(model.NewTags())
    queries = tw.Queries.of([{"title": TITLE}], data)
    answer = fitted.new_tags(queries)
    assert pickle.loads(pickle.dumps(fitted)).new_tags(queries) == answer != [{}]


def test_the_prior_has_exactly_the_features():
    assert list(model.read_prior()) == Replay(Lexicon("english"), []).names


def test_the_regression_finds_planted_weights():
    random, planted = np.random.default_rng(0), np.array([-2.0, 1.0, 0.0])
    features = np.column_stack([np.ones(20_000), random.normal(size=(20_000, 2))])
    labels = random.random(20_000) < 1 / (1 + np.exp(-features @ planted))
    found = most_probable_weights(features, labels, mean=np.full(3, 3.0), precision=np.ones(3))
    assert found == pytest.approx(planted, abs=0.1)


def test_a_collection_without_accents_gets_none():
    plain = [("", [name]) for name in [*NAMES, *(f"{name}-airport" for name in NAMES)]]
    assert "Valparaiso" in propose(collection(plain), title="A week in Valparaíso")
    assert "Valparaíso" in propose(
        collection([*plain, ("", ["Bogotá"])]), title="A week in Valparaíso"
    )


def test_through_a_model_that_is_saved_learns_and_has_private_posts(tmp_path, caplog):
    posts = [
        post("ann", 1, "web_design", title="Ten rules of web design"),
        post("bob", 2, "erlang", title="A tour of Erlang"),
        post("bob", 3, "machine-learnings", title="Meeting Zanzibar", private=True),
    ]
    tw.train(posts).save(tmp_path / "m.tw")
    trained = tw.load(tmp_path / "m.tw")

    def new(model, **query):
        return {found.tag for found in model.suggest(**query, n=50, new_tags=True) if found.new}

    assert "machine_learning" in new(trained, user="ann", title=TITLE)
    assert "machine_learning" not in new(trained, user="bob", title=TITLE)
    assert new(trained, user="ann", resource=posts[2]["resource"]) == set()
    learned = trained.learn([post("ann", 4, "MachineLearning")])
    assert "machine_learning" not in new(learned, user="ann", title=TITLE)
    assert not any(found.new for found in trained.suggest(title=TITLE))
    assert "again" not in caplog.text
