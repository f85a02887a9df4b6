import shutil

import pytest

import tagweave as tw
from helpers import post
from tagweave.model import file as model_file
from tagweave_plugins.shared import embedding

hub = pytest.importorskip("huggingface_hub")

MODEL = "Xenova/all-MiniLM-L6-v2"
POSTS = [
    post("u", 1, "cooking", title="How to bake sourdough bread"),
    post("u", 2, "astronomy", title="The moons of Jupiter through a telescope"),
    post("u", 3, "personal_finance", title="Paying off a mortgage early"),
]


@pytest.fixture(scope="module", autouse=True)
def _downloaded():
    try:
        embedding.embedder(MODEL, download=True)
    except tw.TagweaveError as error:
        pytest.skip(str(error))


@pytest.fixture
def fetches(monkeypatch):
    """Starts with nothing opened or cached, and lists the downloads that are tried."""
    tried = []

    def fetch(model, name, local_files_only):
        if not local_files_only:
            tried.append(name)
        raise OSError("not to be had")

    def cut_off():
        monkeypatch.setattr(embedding, "_opened", {})
        monkeypatch.setattr(hub, "hf_hub_download", fetch)
        return tried

    return cut_off


@pytest.mark.parametrize("by", ["posts", "names", "regression"])
def test_meaning_without_a_shared_word(by, tmp_path, caplog):
    tw.train(POSTS, f"semantic(by={by})").save(tmp_path / "m.tw")
    model = tw.load(tmp_path / "m.tw")
    assert model.suggest(title="A recipe for pancakes")[0].tag == "cooking"
    assert model.suggest(title="Saving for retirement")[0].tag == "personal_finance"
    assert model.suggest() == []
    assert "fitting again" not in caplog.text


def test_a_known_word_leads_to_the_tag_that_it_means():
    posts = [{"title": "Paris or Tokyo", "tags": ["france", "japan", "rust"]}]
    model = tw.train(posts, "semantic(by=words)")
    assert model.suggest(title="A week in Tokyo")[0].tag == "japan"
    assert model.suggest(title="A week in Paris")[0].tag == "france"
    assert model.suggest(title="A week in Lyon") == []
    assert tw.train([{"tags": ["untitled"], "resource": "r"}], "semantic(by=words)").suggest() == []


def test_each_text_is_embedded_once(monkeypatch, synthetic):
    embedded, run = [], embedding.Embedder._run

    def counted(self, tokens):
        embedded.extend(map(tuple, tokens))
        return run(self, tokens)

    monkeypatch.setattr(embedding.Embedder, "_run", counted)
    model = tw.train(synthetic.subset(synthetic.time <= synthetic.time[250]), "auto(semantic=true)")
    assert len(embedded) == len(set(embedded)) > 200
    assert "semantic(by=names)" in model.shared.scorer.names


def test_a_model_from_a_folder(tmp_path):
    for name in "onnx/model.onnx", "tokenizer.json":
        shutil.copy(hub.hf_hub_download(MODEL, name, local_files_only=True), tmp_path)
    model = tw.train(POSTS, f"semantic(model={str(tmp_path)!r})")
    assert model.suggest(title="Saturn's rings")[0].tag == "astronomy"


def test_opening_a_model_downloads_nothing(tmp_path, fetches, monkeypatch):
    tw.train(POSTS, "semantic").save(tmp_path / "m.tw")
    tried = fetches()
    with pytest.raises(tw.TagweaveError, match="hf download"):
        tw.load(tmp_path / "m.tw").suggest(title="bread")
    monkeypatch.setattr(model_file, "versions", lambda component: {"tagweave": "99"})
    with pytest.raises(tw.TagweaveError, match="hf download"):
        tw.load(tmp_path / "m.tw")
    tw.train(POSTS).suggest(title="bread")
    assert tried == []
    with pytest.raises(tw.TagweaveError, match="not to be had"):
        tw.train(POSTS, "semantic")
    assert tried
