import json
import pickle
import shutil

import numpy as np
import pytest

import tagweave as tw
from helpers import post
from tagweave_plugins.embedders import files
from tagweave_plugins.embedders.onnx import Onnx

QUANTISED = "onnx/model_quantized.onnx"
# Those of one length could share a batch.
TEXTS = ["bread", "", "the moons of Jupiter", "word " * 10_000, "toast", "a loaf of bread", "7"]
POSTS = [
    post("u", 1, "cooking", title="How to bake sourdough bread"),
    post("u", 2, "astronomy", title="The moons of Jupiter through a telescope"),
    post("u", 3, "personal_finance", title="Paying off a mortgage early"),
]


@pytest.fixture(scope="module", autouse=True)
def embedder():
    try:
        (default := Onnx()).fingerprint()
    except tw.TagweaveError as error:
        pytest.skip(str(error))
    return default


@pytest.fixture
def folder(tmp_path):
    (path := tmp_path / "encoder").mkdir()
    shutil.copy(downloaded(QUANTISED), path / "model.onnx")
    shutil.copy(downloaded("tokenizer.json"), path)
    return path


@pytest.fixture(scope="module")
def full():
    (embedder := Onnx(graph="onnx/model.onnx")).fingerprint()
    return embedder


def downloaded(name):
    return files.find_file(files.ENGLISH, [name], files._PINNED[files.ENGLISH], True)


def test_a_vector_depends_on_its_text_alone(embedder, full, folder):
    for one in embedder, full, Onnx(model=folder):
        vectors = one.embed(TEXTS)
        assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 0, 1, 1, 1, 1, 1], abs=1e-5)
        assert np.vstack([one.embed([text]) for text in TEXTS]) == pytest.approx(vectors, abs=1e-5)
        assert pickle.loads(pickle.dumps(one)).embed(TEXTS) == pytest.approx(vectors)


def test_many_texts_keep_their_order(embedder):
    texts = [str(number**2) for number in range(150, 0, -1)]
    assert (embedder.embed(texts) == np.vstack([embedder.embed([text]) for text in texts])).all()


def test_the_quantised_weights_are_close_to_the_full_ones(embedder, full):
    texts = list(filter(None, TEXTS))
    assert (embedder.embed(texts) * full.embed(texts)).sum(axis=1).min() > 0.95
    assert embedder.fingerprint() != full.fingerprint()
    assert (embedder._network._takes_batches, full._network._takes_batches) == (False, True)


def test_a_graph_that_the_model_lacks(folder):
    with pytest.raises(tw.TagweaveError, match=r"it has no other\.onnx"):
        Onnx(model=folder, graph="other.onnx").embed(["bread"])


@pytest.mark.parametrize("by", ["posts", "names", "regression"])
def test_meaning_without_a_shared_word(by, tmp_path, caplog):
    tw.train(POSTS, f"semantic(by={by})").save(tmp_path / "m.tw")
    model = tw.load(tmp_path / "m.tw")
    assert model.suggest(title="A recipe for pancakes")[0].tag == "cooking"
    assert model.suggest(title="Saving for retirement")[0].tag == "personal_finance"
    assert model.suggest() == []
    assert caplog.text == ""


def test_a_known_word_leads_to_the_tag_that_it_means():
    posts = [{"title": "Paris or Tokyo", "tags": ["france", "japan", "rust"]}]
    model = tw.train(posts, "semantic(by=words)")
    assert model.suggest(title="A week in Tokyo")[0].tag == "japan"
    assert model.suggest(title="A week in Paris")[0].tag == "france"
    assert model.suggest(title="A week in Lyon") == []


@pytest.mark.parametrize("spec", ["model='encoder'", "embedder=onnx(model='./encoder')"])
def test_a_relative_folder_works_from_another_directory(spec, folder, monkeypatch, caplog):
    monkeypatch.chdir(folder.parent)
    tw.train(POSTS, f"semantic({spec})").save("m.tw")
    monkeypatch.chdir(folder)
    assert tw.load("../m.tw").suggest(title="Saturn's rings")[0].tag == "astronomy"
    assert caplog.text == ""


def test_changed_files_are_noticed(folder, tmp_path):
    spec, query = f"semantic(by=names, model={str(folder)!r})", {"title": "Saturn's rings"}
    before = tw.train(POSTS, spec)
    before.save(tmp_path / "m.tw")
    settings = json.loads((folder / "tokenizer.json").read_bytes())
    codes = settings["model"]["vocab"]
    codes["cooking"], codes["astronomy"] = codes["astronomy"], codes["cooking"]
    (folder / "tokenizer.json").write_text(json.dumps(settings))
    assert before.suggest(**query)[0].tag == "astronomy"
    assert tw.load(tmp_path / "m.tw").suggest(**query)[0].tag == "cooking"
    shutil.rmtree(folder)
    with pytest.raises(tw.TagweaveError, match=r"folder .* does not exist"):
        tw.load(tmp_path / "m.tw")


def test_nobody_is_contacted_once_the_model_is_here(without_network):
    program = """
import os, huggingface_hub.constants
sys.addaudithook(
    lambda event, arguments: event == "import" and arguments[0] == "onnxruntime"
    and print("telemetry off:", os.environ.get("ORT_DISABLE_TELEMETRY"))
)
print(tw.resolve("embedder", "onnx").embed(["bread"]).shape)
"""
    assert without_network(program) == "telemetry off: 1\n(1, 384)\ntried: []\n"


def test_opening_a_model_downloads_nothing(tmp_path, without_network):
    tw.train(POSTS, "semantic").save(path := tmp_path / "m.tw")
    output = without_network(f"tw.load({str(path)!r})", HF_HUB_CACHE=str(tmp_path / "empty"))
    assert f"hf download {files.ENGLISH} {QUANTISED} tokenizer.json --revision 751b" in output
    assert "tried: []" in output


@pytest.mark.usefixtures("full")
@pytest.mark.parametrize("offline", ["0", "1"])
def test_the_full_weights_stand_in_without_a_download(offline, tmp_path, without_network):
    tw.train(POSTS, "semantic").save(path := tmp_path / "m.tw")
    for name in "onnx/model.onnx", "tokenizer.json":
        cache = next(p for p in downloaded(name).parents if p.name.startswith("models--")).parent
        (link := tmp_path / downloaded(name).relative_to(cache)).parent.mkdir(
            parents=True, exist_ok=True
        )
        link.symlink_to(downloaded(name))
    model = f"tw.train({POSTS!r}, 'semantic')" if offline == "1" else f"tw.load({str(path)!r})"
    program = f"print({model}.suggest(title='Saturn')[0].tag)"
    output = without_network(program, HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE=offline)
    assert output.startswith("astronomy\ntried: []\n")
