"""Finished runs on disk, each in a file that is named by the hash of its inputs."""

import gzip
import hashlib
import json
import zlib
from pathlib import Path
from typing import Any

import attrs
import pandas as pd

import tagweave as tw
from tagweave_plugins.experiments.runs import Record

_SAVED = ("recommender", "label", "fit_seconds", "query_seconds", "depth")


@attrs.frozen
class Store:
    """The saved runs of one results folder."""

    folder: Path

    @classmethod
    def within(cls, results: Path) -> "Store":
        """The store of a folder that is new, empty, or from an earlier run."""
        folder = results / "cells"
        try:
            if results.exists() and not folder.is_dir() and any(results.iterdir()):
                raise tw.TagweaveError(f"{results} holds other files; name a new folder")
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise tw.TagweaveError(f"cannot write in {results}: {error.strerror}") from error
        return cls(folder)

    def save(self, inputs: dict[str, Any], record: Record) -> None:
        result = {name: getattr(record.result, name) for name in _SAVED}
        result["answers"] = record.result.answers.to_dict("list")
        stored = attrs.asdict(record, recurse=False) | {"result": result, "inputs": inputs}
        with tw.atomic_write(self._path(inputs), private=True) as file:
            file.write(gzip.compress(json.dumps(stored).encode(), 1))

    def load(self, inputs: dict[str, Any]) -> Record | None:
        """The record of a run with just these inputs, if there is one that can be trusted."""
        path = self._path(inputs)
        if None in [*inputs["versions"].values(), *inputs["code"].values()] or not path.exists():
            return None
        try:
            stored = json.loads(gzip.decompress(path.read_bytes()))
            result = stored["result"]
            result["answers"] = pd.DataFrame(result["answers"])
            return Record(tw.Result(**result), stored["sweep"], stored["tune_seconds"])
        except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError):
            tw.notice(f"{path} is damaged, so that run is repeated")
            return None

    def _path(self, inputs: dict[str, Any]) -> Path:
        digest = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()
        return self.folder / f"{digest[:32]}.json.gz"
