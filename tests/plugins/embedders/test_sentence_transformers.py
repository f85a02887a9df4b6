from importlib.util import find_spec

import numpy as np
import pytest

import tagweave as tw
from helpers import post
from tagweave_plugins.embedders import default, files
from tagweave_plugins.embedders.onnx import Onnx
from tagweave_plugins.embedders.sentence_transformers import SentenceTransformers

installed = find_spec("sentence_transformers") is not None
needs_package = pytest.mark.skipif(not installed, reason="sentence-transformers is not installed")


def test_the_default_suits_the_language(monkeypatch, caplog):
    monkeypatch.setattr(default, "find_spec", lambda name: True)
    assert default.default_embedder("english") == Onnx()
    assert default.default_embedder("finnish") == SentenceTransformers(model=files.MULTILINGUAL)
    monkeypatch.setattr(default, "find_spec", lambda name: None)
    assert default.default_embedder("finnish") == Onnx()
    assert "pip install sentence-transformers" in caplog.text


@pytest.mark.skipif(installed, reason="sentence-transformers is installed")
def test_the_missing_package_is_named():
    with pytest.raises(tw.PluginError, match="pip install sentence-transformers"):
        SentenceTransformers().embed(["bread"])


@needs_package
@pytest.mark.slow
def test_the_prefix_that_a_model_was_trained_with():
    model = "intfloat/e5-small-v2"
    own, bare = SentenceTransformers(model=model), SentenceTransformers(model=model, prefix="")
    vectors = own.embed(["bread", "", "word " * 10_000])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 0, 1], abs=1e-5)
    assert vectors[0] == pytest.approx(bare.embed(["query: bread"])[0], abs=1e-5)
    assert own.fingerprint() != bare.fingerprint()


@needs_package
@pytest.mark.slow
def test_another_language_and_no_network_afterwards(tmp_path, without_network):
    posts = [post("u", 1, "cooking", title="Bread"), post("u", 2, "astronomy", title="Stars")]
    spec = f"semantic(by=names, embedder=sentence_transformers(model={files.MULTILINGUAL!r}))"
    tw.train(posts, spec).save(path := tmp_path / "m.tw")
    output = without_network(f"print(tw.load({str(path)!r}).suggest(title='Tähtitaivas')[0].tag)")
    assert output == "astronomy\ntried: []\n"


def test_an_embedder_may_be_given_by_its_model(tmp_path):
    (tmp_path / "model.onnx").touch()
    meant = {
        "onnx": Onnx(),
        "onnx(revision=main)": Onnx(revision="main"),
        repr(files.ENGLISH): Onnx(),
        repr(str(tmp_path)): Onnx(model=tmp_path),
        "'all-mpnet-base-v2'": SentenceTransformers(),
        "'intfloat/e5-small-v2'": SentenceTransformers(model="intfloat/e5-small-v2"),
    }
    for written, embedder in meant.items():
        semantic = tw.resolve("recommender", f"semantic(embedder={written})")
        assert semantic.embedder == embedder
        assert tw.resolve("recommender", tw.spec_of(semantic)) == semantic
    with pytest.raises(tw.SpecError, match="onnx"):
        tw.resolve("recommender", "semantic(embedder=onx)")
