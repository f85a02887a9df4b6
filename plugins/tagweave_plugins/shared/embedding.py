"""Sentence embeddings through ONNX Runtime."""

import functools
import os
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

import tagweave as tw

_GRAPHS = ("onnx/model.onnx", "model.onnx")
_TOKENS = 256
_TOKENS_PER_BATCH = 1024


class Embedder:
    """Mean-pooled unit vectors. It remembers the texts that it was told to `keep`."""

    def __init__(self, graph: Path, tokenizer: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        settings = Tokenizer.from_file(tokenizer)
        settings.padding, settings.truncation = None, Truncation(max_length=_TOKENS)
        self._tokenizer = settings.compile()
        self._kept: dict[str, tw.Floats] = {}
        self._width = self._run([self._tokenizer.encode("width").ids]).shape[1]

    def embed(self, texts: Sequence[str], *, keep: bool = False) -> tw.Floats:
        """Texts × dimensions. An empty text is all zeros."""
        new = [text for text in dict.fromkeys(texts) if text and text not in self._kept]
        tokens = {text: self._tokenizer.encode(text[: 20 * _TOKENS]).ids for text in new}
        # Texts of one length need no padding, so none is wasted and no batch sways a vector.
        batches = []
        for length, group in groupby(
            sorted(new, key=lambda t: len(tokens[t])), lambda t: len(tokens[t])
        ):
            alike, size = list(group), _TOKENS_PER_BATCH // max(length, 1)
            batches += [alike[start : start + size] for start in range(0, len(alike), size)]
        found = self._kept if keep else {}
        with tw.progress("Embedding", len(new)) as advance:
            results = tw.parallel(lambda batch: self._run([tokens[t] for t in batch]), batches)
            for batch, vectors in zip(batches, results, strict=True):
                found.update(zip(batch, vectors, strict=True))
                advance(len(batch))
        vectors = np.zeros((len(texts), self._width), np.float32)
        for row, text in enumerate(texts):
            if text:
                vectors[row] = found[text] if text in found else self._kept[text]
        return vectors

    def _run(self, tokens: list[list[int]]) -> Any:
        ids = np.array(tokens, np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        wanted = {one.name: inputs[one.name] for one in self._session.get_inputs()}
        pooled = self._session.run(None, wanted)[0].mean(axis=1)
        return pooled / np.linalg.norm(pooled, axis=1, keepdims=True)


_opened: dict[str, Embedder] = {}


def embedder(model: str, *, download: bool) -> Embedder:
    """The embedder for a folder, or for a model's name on Hugging Face."""
    if model not in _opened:
        try:
            graph, tokenizer = (
                _find(model, _GRAPHS, download),
                _find(model, ["tokenizer.json"], download),
            )
            _opened[model] = Embedder(graph, tokenizer)
        except ImportError as error:
            message = f"embeddings need the extra `semantic` of tagweave: {error}"
            raise tw.PluginError(message) from error
    return _opened[model]


def _find(model: str, names: Sequence[str], download: bool) -> Path:
    from huggingface_hub import hf_hub_download

    fetch = functools.partial(hf_hub_download, model)
    problem = "it is not in that folder"
    if Path(model).is_dir():
        if present := [path for name in names if (path := Path(model, name)).is_file()]:
            return present[0]
    else:
        for local in (True, False) if download else (True,):
            for name in names:
                try:
                    return Path(fetch(name, local_files_only=local))
                except Exception as error:  # The hub's errors have no common base.
                    problem = str(error).splitlines()[0]
        if not download:
            problem = f"opening a model downloads nothing, so run: hf download {model} {names[0]}"
    raise tw.TagweaveError(f"cannot get {names[0]} of the embedding model {model}: {problem}")
