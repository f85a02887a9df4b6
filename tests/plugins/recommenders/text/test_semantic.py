import gc
import pickle
import weakref
import zlib

import attrs
import numpy as np
import pytest

import tagweave as tw
from helpers import post
from tagweave_plugins.recommenders.text.semantic import Semantic

WAYS = ["posts", "names", "words", "regression"]
POSTS = [post("u", 1, "bread", title="baking bread"), post("u", 2, "moon", title="the moon")]
embedded, version = [], ["1"]


@attrs.frozen
class Hashed:
    """Each word has a dimension of its own, but for collisions."""

    def embed(self, texts):
        embedded.extend(texts)
        vectors = np.zeros((len(texts), 101), np.float32)
        for row, text in enumerate(texts):
            for word in text.lower().split():
                vectors[row, zlib.crc32((word + version[0]).encode()) % 101] += 1
        return vectors * tw.reciprocal(np.linalg.norm(vectors, axis=1))[:, None]

    def fingerprint(self):
        return version[0]


@pytest.fixture(autouse=True)
def _registered(fresh_registry):
    tw.register(Hashed)
    embedded.clear()
    version[0] = "1"


def test_each_text_is_embedded_once_across_the_folds(synthetic):
    members = ", ".join(f"semantic(by={by}, embedder=hashed)" for by in WAYS)
    tw.train(synthetic.subset(np.arange(250)), f"learned({members}, trees=2)")
    texts = list(filter(None, embedded))
    assert len(texts) == len(set(texts)) > 200


@pytest.mark.parametrize("by", ["posts", "regression"])
def test_only_the_old_posts_of_common_tags_are_left_out(by):
    posts = [post("u", "rare", "rare", title="seldom", time=1)]
    posts += [post("u", n, "common", title=f"text{n}", time=2 + n) for n in range(300)]
    posts += [post("u", n, "common", time=2 + n) for n in range(300, 600)]
    for last, first in (1, 100), (250, 50), (None, 0):
        embedded.clear()
        model = tw.train(posts, f"semantic({by=}, {last=}, embedder=hashed)")
        wanted = {"seldom", *(f"text{n}" for n in range(first, 300))}
        assert set(embedded) - {"rare", "common"} == wanted
        assert "rare" in [found.tag for found in model.suggest(title="seldom")]


def test_no_text_outlives_its_model_and_no_query_is_kept():
    model = tw.train(POSTS, "semantic(embedder=hashed)")
    for _ in range(2):
        model.suggest(title="a secret")
    assert embedded.count("a secret") == 2
    holder = weakref.ref(model.shared.scorer.embedder)
    del model
    gc.collect()
    assert holder() is None
    tw.train(POSTS, "semantic(embedder=hashed)")
    assert embedded.count("the moon") == 2


@pytest.mark.parametrize(
    ("title", "tag"), [("web design", "Web_Design"), ("kubernetes", "k8s"), ("ocean liners", "T7")]
)
def test_listed_tags_are_known_by_name_alias_and_description(title, tag):
    listed = [
        {"tag": "Web_Design"},
        {"tag": "k8s", "aliases": ["kubernetes", "kube"]},
        {"tag": "T7", "description": "Ferries and ocean liners"},
    ]
    model = tw.train(recommender="semantic(by=names, embedder=hashed)", vocabulary=listed)
    assert model.suggest(title=title)[0].tag == tag


@pytest.mark.parametrize("by", WAYS)
def test_nothing_to_go_on(by):
    spec = f"semantic(by={by}, embedder=hashed)"
    assert tw.train(recommender=spec, vocabulary=[{"tag": "a"}]).suggest() == []
    assert tw.train([{"tags": ["untitled"], "resource": "r"}], spec).suggest() == []
    private = [post("u", 1, "a", title="b", private=True), post("v", 1, "a", private=True)]
    assert tw.train(private, spec).suggest(title="b") == []


def test_a_copy_in_another_process_refuses_a_changed_embedder():
    sent = pickle.dumps(tw.train(POSTS, "semantic(embedder=hashed)"))
    assert pickle.loads(sent).suggest(title="moon")[0].tag == "moon"
    version[0] = "2"
    with pytest.raises(tw.TagweaveError, match="hashed has changed"):
        pickle.loads(sent).suggest(title="moon")


def test_an_embedder_that_breaks_its_contract(monkeypatch):
    monkeypatch.setattr(Hashed, "embed", lambda self, texts: np.zeros(3))
    with pytest.raises(tw.PluginError, match="one row"):
        tw.train(POSTS, "semantic(embedder=hashed)")


def test_model_and_embedder_exclude_each_other():
    with pytest.raises(ValueError, match="not both"):
        Semantic(model="owner/other", embedder=Hashed())
