"""Which embedder to use where the user names only a model, or nothing at all."""

import re
from importlib.util import find_spec
from pathlib import Path

import tagweave as tw
from tagweave_plugins.embedders.files import MULTILINGUAL, absolute_if_folder
from tagweave_plugins.embedders.onnx import GRAPHS, Onnx
from tagweave_plugins.embedders.sentence_transformers import SentenceTransformers

_SPEC = re.compile(r"\s*\w+\s*(?:\(|$)")


def as_embedder(value: tw.Embedder | str | None) -> tw.Embedder | None:
    """Converts a parameter that takes an embedder, its spec, or a model's name or path."""
    if value is None:
        return None
    if not isinstance(value, str) or _SPEC.match(value):
        embedder: tw.Embedder = tw.resolve("embedder", value)
        return embedder
    model = absolute_if_folder(value)
    # Only sentence-transformers reads a model's own pooling, so it is preferred where it can run.
    only_onnx = any(Path(model, name).is_file() for name in GRAPHS) and not any(
        Path(model).glob("*.safetensors")
    )
    if only_onnx or model.startswith("Xenova/"):
        return Onnx(model=model)
    return SentenceTransformers(model=model)


def default_embedder(language: str) -> tw.Embedder:
    """A small English model or, for text in another language, a multilingual one."""
    if language == "english":
        return Onnx()
    if find_spec("sentence_transformers"):
        return SentenceTransformers(model=MULTILINGUAL)
    tw.notice(
        f"The text is in {language.title()}, but the embedding model is English. "
        "For a multilingual one, run: pip install sentence-transformers"
    )
    return Onnx()
