"""Everything that a cell's result depends on, so that it is reused only while that stands."""

import hashlib
import platform
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import tagweave as tw
from tagweave_plugins.experiments.cells import Cell, Setting

_first_seen: dict[str, str | None] = {}


def data_hash(parts: Iterable[tw.Folksonomy]) -> str:
    """The SHA-256 of some posts as they were read, whatever their file's name or row order."""
    digest = hashlib.sha256()
    for part in parts:
        frame = part.to_frame().sort_index(axis="columns")
        digest.update(frame.to_json(orient="split", date_format="iso", date_unit="us").encode())
    return digest.hexdigest()


def inputs_of(cell: Cell, setting: Setting, data: str) -> dict[str, Any]:
    """A cell's inputs, given the hash of its data. A version or code that is unknown is None."""
    recommenders = cell.contender.recommenders
    components: list[object] = [*recommenders]
    tuning = None
    if len(recommenders) > 1:
        validation = setting.validation
        tuning = {"metric": cell.metric, "split": validation and tw.spec_of(validation)}
        components += [tw.metric_at(cell.metric)[0], *([validation] if validation else [])]
    packages = {"tagweave", "tagweave_plugins"}
    packages |= {type(one).__module__.partition(".")[0] for one in tw.components_in(components)}
    return {
        "data": data,
        "split": setting.split,
        "seed": cell.seed,
        "candidates": [tw.spec_of(recommender) for recommender in recommenders],
        "tuning": tuning,
        "versions": _with_requirements(tw.versions(components)),
        "code": {package: _code_hash(package) for package in sorted(packages)},
    }


def _with_requirements(origins: dict[str, str | None]) -> dict[str, str | None]:
    versions = {"python": platform.python_version()}
    for origin in origins:
        versions |= _requirements(origin)
    return dict(sorted((versions | origins).items()))


@cache
def _requirements(origin: str) -> dict[str, str]:
    """The versions of the installed libraries that a distribution names, in extras too."""
    versions = {}
    for distribution in metadata.distributions(name=origin):
        for requirement in distribution.requires or []:
            name = re.split(r"[^\w.-]", requirement)[0]
            with suppress(metadata.PackageNotFoundError):
                versions[name] = metadata.version(name)
    return versions


def _code_hash(package: str) -> str | None:
    """The hash of a package's source, since a plugin under development keeps its version.

    Once the source has changed under this process, there is no telling which code it runs.
    """
    module = sys.modules.get(package)
    files = [file for folder in getattr(module, "__path__", []) for file in _sources(Path(folder))]
    digest = hashlib.sha256()
    for file in files or [Path(getattr(module, "__file__", None) or "")]:
        if file.is_file():
            digest.update(hashlib.sha256(file.read_bytes()).digest())
    found = digest.hexdigest()
    if _first_seen.setdefault(package, found) != found:
        _first_seen[package] = None
    return _first_seen[package]


def _sources(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("*") if file.suffix in (".py", ".so", ".pyd"))
