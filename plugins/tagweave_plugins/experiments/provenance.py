"""Everything that a run's result depends on, so that it is reused only while that stands."""

import hashlib
import platform
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import tagweave as tw
from tagweave_plugins.experiments.datasets import Setting, seeded
from tagweave_plugins.experiments.runs import Place, Run

# The hash of each package when this process first ran it, or None once its source has changed.
_first_seen: dict[str, str | None] = {}


def inputs_of(
    runs: Iterable[Run], settings: Mapping[tuple[str, int], Setting]
) -> dict[Place, dict[str, Any]]:
    """Each run's inputs. A version or code that is unknown is None."""
    code_hash = cache(_code_hash)
    return {r.place: _inputs(r, settings[r.place.dataset, r.place.seed], code_hash) for r in runs}


def _inputs(run: Run, setting: Setting, code_hash: Callable[[str], str | None]) -> dict[str, Any]:
    recommenders = [candidate.recommender for candidate in run.contender.tuning.candidates]
    components: list[object] = [*recommenders]
    if tuning := run.contender.tuning.method:
        validation = seeded(setting.validation, run.place.seed)
        tuning = tuning | {"metrics": list(run.metrics), "split": tw.spec_of(validation)}
        components += [validation, *(tw.metric_at(name)[0] for name in run.metrics)]
    packages = {"tagweave", "tagweave_plugins"}
    packages |= {type(one).__module__.partition(".")[0] for one in tw.components_in(components)}
    return {
        "data": setting.hash,
        "split": setting.split,
        "seed": run.place.seed,
        "candidates": [tw.spec_of(recommender) for recommender in recommenders],
        "depth": run.depth,
        "new_tags": run.contender.new_tags,
        "tuning": tuning,
        "versions": _with_requirements(tw.versions(components)),
        "code": {package: code_hash(package) for package in sorted(packages)},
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
