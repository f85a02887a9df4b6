"""Embedding the texts of a collection, each once however often the collection is fitted on."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

import tagweave as tw


@attrs.frozen(eq=False)
class CheckedEmbedder:
    """An embedder, and the fingerprint that it had when a model was fitted with it."""

    embedder: tw.Embedder
    fingerprint: str

    @classmethod
    def of(cls, embedder: tw.Embedder, data: tw.Folksonomy) -> CheckedEmbedder:
        """The one that all models of this collection share, so that its weights are loaded once."""
        memo, key = data.content.memo, (cls, type(embedder), repr(embedder))
        if key not in memo:
            memo.setdefault(key, cls(embedder, embedder.fingerprint()))
        shared: CheckedEmbedder = memo[key]
        return shared

    def is_current(self) -> bool:
        """Whether the embedder still gives the vectors that it gave then."""
        return self._fingerprint_now == self.fingerprint

    @cached_property
    def _fingerprint_now(self) -> str:
        return self.embedder.fingerprint()

    def embed(self, texts: Sequence[str], data: tw.Folksonomy, *, keep: bool) -> tw.Floats:
        """Texts × dimensions. With `keep`, the vectors are remembered for as long as `data` lives.

        The texts of queries are not to be kept: there is no end to them, and they may be private.
        """
        if not self.is_current():
            name = tw.spec_of(self.embedder, defaults=False)
            raise tw.TagweaveError(f"the embedder {name} has changed since training; train again")
        kept: dict[str, tw.Floats] = data.content.memo.setdefault(self, {})
        new = [text for text in dict.fromkeys(texts) if text not in kept]
        found = dict(zip(new, self._vectors(new), strict=True)) if new else {}
        if keep:
            kept.update(found)
        rows = [found[text] if text in found else kept[text] for text in texts]
        return np.array(rows) if rows else self._vectors([""])[:0]

    def _vectors(self, texts: list[str]) -> tw.Floats:
        vectors = np.asarray(self.embedder.embed(texts), np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
            name = type(self.embedder).__name__
            raise tw.PluginError(f"{name} must give one row of finite numbers for each text")
        return vectors
