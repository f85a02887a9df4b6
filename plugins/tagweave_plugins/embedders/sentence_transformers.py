"""Sentence embeddings through the library sentence-transformers, which runs on PyTorch."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import numpy as np

import tagweave as tw
from tagweave_plugins.embedders import files

_TEXTS_PER_STEP = 64
_CHARACTERS_PER_TOKEN = 20
# The E5 models were trained with this prefix, but say so only in their documentation.
_E5, _E5_PREFIX = re.compile(r"\be5-(?:small|base|large)\b"), "query: "


def _with_owner(model: str | Path) -> str:
    """As in the library, a name without an owner is one of its own models."""
    name = files.absolute_if_folder(model)
    return name if len(Path(name).parts) > 1 else f"sentence-transformers/{name}"


class _Network(NamedTuple):
    """A model in memory. Its tokenizer has state, so one thread uses it at a time."""

    encoder: Any
    digest: str
    lock: threading.Lock


@attrs.frozen(kw_only=True)
class SentenceTransformers:
    """Any model of sentence-transformers, with its own pooling. Install that package to use it.

    Args:
        model: A folder, or a name on Hugging Face, such as `intfloat/e5-small-v2`.
        revision: The commit, tag or branch on Hugging Face.
        prefix: What is put before each text. By default it is the model's own prompt, if any.
        device: Where PyTorch runs, such as `cpu` or `cuda`. By default, a GPU if there is one.
    """

    model: str = attrs.field(
        default="sentence-transformers/all-mpnet-base-v2", converter=_with_owner
    )
    revision: str | None = None
    prefix: str | None = None
    device: str | None = None

    def embed(self, texts: Sequence[str]) -> tw.Floats:
        encoder = self._network.encoder
        most = _CHARACTERS_PER_TOKEN * min(encoder.max_seq_length or 512, 8192)
        # Texts of a like length go together, so that little of the work is padding.
        rows = sorted((row for row, text in enumerate(texts) if text), key=lambda r: len(texts[r]))
        vectors = np.zeros((len(texts), self._width), np.float32)
        with tw.progress("Embedding", len(rows)) as advance:
            for start in range(0, len(rows), _TEXTS_PER_STEP):
                step = rows[start : start + _TEXTS_PER_STEP]
                vectors[step] = self._encode([texts[row][:most] for row in step])
                advance(len(step))
        return vectors

    def fingerprint(self) -> str:
        return f"{self._network.digest} {self._prompt!r}"

    def _encode(self, texts: list[str]) -> Any:
        with self._network.lock:
            return self._network.encoder.encode(
                texts, prompt=self._prompt, normalize_embeddings=True, show_progress_bar=False
            )

    @cached_property
    def _width(self) -> int:
        return len(self._encode(["width"])[0])

    @cached_property
    def _prompt(self) -> str:
        """Texts are compared with their like here, so all of them get the prompt for queries."""
        if self.prefix is not None:
            return self.prefix
        encoder = self._network.encoder
        declared: str | None = encoder.prompts.get(encoder.default_prompt_name or "query")
        return declared or (_E5_PREFIX if _E5.search(Path(self.model).name) else "")

    @cached_property
    def _network(self) -> _Network:
        try:
            files.turn_off_telemetry()
            from sentence_transformers import SentenceTransformer
        except ImportError as error:
            message = f"this embedder needs a package: pip install sentence-transformers ({error})"
            raise tw.PluginError(message) from error

        def load(revision: str | None, local_only: bool) -> _Network:
            marks = ["modules.json", "config.json"]
            folder = files.find_file(self.model, marks, revision, local_only).parent
            with _without_progress_bars() if local_only else nullcontext():
                encoder = SentenceTransformer(
                    self.model, device=self.device, revision=revision, local_files_only=local_only
                )
            return _Network(encoder, files.digest(_model_files(folder)), threading.Lock())

        return files.open_model(self.model, self.revision, load)


@contextmanager
def _without_progress_bars() -> Iterator[None]:
    """transformers would otherwise draw one on stderr whenever it reads weights from disk."""
    logging = import_module("transformers.utils.logging")
    were_shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if were_shown:
            logging.enable_progress_bar()


def _model_files(folder: Path) -> list[Path]:
    """The weights, vocabularies and settings, without notes or copies for other runtimes."""
    suffixes = {".safetensors", ".bin", ".json", ".txt", ".model"}
    found = [*folder.glob("*"), *folder.glob("[0-9]*_*/*")]
    return sorted(path for path in found if path.suffix in suffixes and path.is_file())
