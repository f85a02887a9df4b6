"""The embedder to use where the user names none."""

from importlib.util import find_spec

import tagweave as tw
from tagweave_plugins.embedders.files import MULTILINGUAL
from tagweave_plugins.embedders.onnx import Onnx
from tagweave_plugins.embedders.sentence_transformers import SentenceTransformers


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
