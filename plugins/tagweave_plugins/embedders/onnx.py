"""Sentence embeddings through ONNX Runtime."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import attrs
import numpy as np

import tagweave as tw
from tagweave_plugins.embedders import files

GRAPHS = ("onnx/model.onnx", "model.onnx")
_MOST_TOKENS = 256
_MOST_CHARACTERS = 20 * _MOST_TOKENS
_TOKENS_PER_BATCH = 1024


@attrs.frozen(kw_only=True)
class Onnx:
    """The mean of a text's token vectors, from an ONNX model. It needs the extra `semantic`.

    Args:
        model: A folder with `model.onnx` and `tokenizer.json`, or a name on Hugging Face.
        revision: The commit, tag or branch on Hugging Face. The default model's is pinned.
    """

    model: str = attrs.field(default=files.ENGLISH, converter=files.absolute_if_folder)
    revision: str | None = None

    def embed(self, texts: Sequence[str]) -> tw.Floats:
        network = self._network
        tokens = {row: network.tokens(text) for row, text in enumerate(texts) if text}
        batches = list(_batches(tokens))
        vectors = np.zeros((len(texts), network.width), np.float32)
        with tw.progress("Embedding", len(tokens)) as advance:
            results = tw.parallel(lambda rows: network.run([tokens[row] for row in rows]), batches)
            for rows, result in zip(batches, results, strict=True):
                vectors[rows] = result
                advance(len(rows))
        return vectors

    def fingerprint(self) -> str:
        return self._network.digest

    @cached_property
    def _network(self) -> "_Network":
        try:
            files.turn_off_telemetry()
            import onnxruntime
            import tokenizers  # noqa: F401
        except ImportError as error:
            message = f"embeddings need the extra `semantic` of tagweave: {error}"
            raise tw.PluginError(message) from error
        onnxruntime.disable_telemetry_events()  # The program may have imported it already.

        def load(revision: str | None, local_only: bool) -> _Network:
            graph = files.find_file(self.model, GRAPHS, revision, local_only)
            tokenizer = files.find_file(self.model, ["tokenizer.json"], revision, local_only)
            return _Network(graph, tokenizer)

        return files.open_model(self.model, self.revision, load, f"{GRAPHS[0]} tokenizer.json")


def _batches(tokens: dict[int, list[int]]) -> Iterator[list[int]]:
    """Rows whose texts are equally long. They need no padding, so no batch sways a vector."""
    by_length = sorted(tokens, key=lambda row: len(tokens[row]))
    for length, group in groupby(by_length, lambda row: len(tokens[row])):
        rows, size = list(group), _TOKENS_PER_BATCH // max(length, 1)
        yield from (rows[start : start + size] for start in range(0, len(rows), size))


class _Network:
    """A model in memory, with the digest of the files that it was read from."""

    def __init__(self, graph: Path, tokenizer: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        # A large model keeps its weights beside the graph, in model.onnx_data.
        self.digest = files.digest([*sorted(graph.parent.glob(f"{graph.name}*")), tokenizer])
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        truncation = {"max_length": _MOST_TOKENS, "strategy": "LongestFirst", "stride": 0}
        settings = json.loads(tokenizer.read_bytes())
        settings |= {"padding": None, "truncation": truncation | {"direction": "Right"}}
        parsed: Any = Tokenizer.from_str(json.dumps(settings))
        # sentence-transformers installs tokenizers 0.x, which has no step of compiling.
        self._tokenizer = getattr(parsed, "compile", lambda: parsed)()
        self.width = self.run([self.tokens("width")]).shape[1]

    def tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text[:_MOST_CHARACTERS]).ids)

    def run(self, tokens: list[list[int]]) -> tw.Floats:
        ids = np.array(tokens, np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        wanted = {one.name: inputs[one.name] for one in self._session.get_inputs()}
        pooled = self._session.run(None, wanted)[0].mean(axis=1)
        return np.asarray(pooled / np.linalg.norm(pooled, axis=1, keepdims=True))
