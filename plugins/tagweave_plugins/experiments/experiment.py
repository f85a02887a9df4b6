"""An experiment file, checked whole before any data is read."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from string import Template
from typing import Any

import attrs
import pandas as pd

import tagweave as tw
from tagweave_plugins.experiments.comparison import METRICS
from tagweave_plugins.experiments.grids import Candidate, candidates

_PROTOCOL = {"split": str, "validation": str, "core": int}
_READING = {
    "format": str,
    "columns": dict,
    "tag_separator": str,
    "day_first": bool,
    "skip_bad_rows": bool,
}
_DATASET = {"path": (str, list), "test": str, **_PROTOCOL, **_READING}
_RECOMMENDER = {"spec": str, "grid": dict, "datasets": list}
_EXPERIMENT = {
    "title": str,
    "datasets": dict,
    "recommenders": (dict, list),
    "seeds": list,
    "baseline": str,
    "metrics": list,
    "examples": bool,
    **_PROTOCOL,
}
_TYPES = {
    str: "text",
    int: "a whole number",
    bool: "true or false",
    list: "a list",
    dict: "a table",
}


@attrs.frozen(kw_only=True)
class Dataset:
    """Where some posts are, and how test and validation posts are cut from them."""

    name: str
    paths: tuple[Path, ...]
    test: Path | None
    core: int
    split: str | None
    validation: str | None
    reading: dict[str, Any]

    def read(self) -> tuple[tw.Folksonomy, tw.Folksonomy | None]:
        """The posts of all the paths together, and the given test posts."""
        parts = [tw.read(path, **self.reading) for path in self.paths]
        if len(parts) > 1:
            parts = [tw.read(pd.concat([part.to_frame() for part in parts], ignore_index=True))]
        return parts[0], tw.read(self.test, **self.reading) if self.test else None


@attrs.frozen
class Contender:
    """A row of the results: one recommender, or the best of several on validation posts."""

    name: str
    candidates: tuple[Candidate, ...]
    datasets: tuple[str, ...]

    @property
    def recommenders(self) -> list[tw.Recommender]:
        return [candidate.recommender for candidate in self.candidates]


@attrs.frozen(kw_only=True)
class Experiment:
    """What to compare, and on what. Tuning maximises the first of the `metrics`."""

    title: str
    datasets: tuple[Dataset, ...]
    contenders: tuple[Contender, ...]
    seeds: tuple[int, ...]
    baseline: str
    metrics: tuple[str, ...]
    examples: bool
    source: str


def read_experiment(path: str | os.PathLike[str]) -> Experiment:
    """Read a TOML file. The paths in it are relative to it, and may use environment variables."""
    path = Path(path)
    try:
        source = path.read_text(encoding="utf-8-sig")
        table = tomllib.loads(source)
    except OSError as error:
        raise tw.SpecError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise tw.SpecError(f"{path} is not valid TOML: {error}") from error
    with within(str(path)):
        _check(table, _EXPERIMENT, "datasets", "recommenders")
        shared = {key: table[key] for key in _PROTOCOL if key in table}
        datasets = [
            _dataset(n, given, shared, path.parent) for n, given in table["datasets"].items()
        ]
        contenders = _contenders(table["recommenders"], list(table["datasets"]))
        for name in table["datasets"].keys() - {d for c in contenders for d in c.datasets}:
            raise tw.SpecError(f"no recommender runs on the dataset {name!r}")
        names = [contender.name for contender in contenders]
        if (baseline := table.get("baseline", names[0])) not in names:
            raise tw.SpecError(tw.unknown("baseline", baseline, names))
        if min(seeds := _items(table.get("seeds", [0]), int, "seeds")) < 0:
            raise tw.SpecError("seeds must be 0 or more")
        for metric in (metrics := _items(table.get("metrics", METRICS), str, "metrics")):
            tw.metric_at(metric)
    return Experiment(
        title=table.get("title", path.stem),
        datasets=tuple(datasets),
        contenders=tuple(contenders),
        seeds=seeds,
        baseline=baseline,
        metrics=metrics,
        examples=table.get("examples", True),
        source=source,
    )


@contextmanager
def within(place: str) -> Iterator[None]:
    """Say where a mistake was made."""
    try:
        yield
    except tw.TagweaveError as error:
        raise type(error)(f"{place}: {error}") from error


def _dataset(name: str, given: Any, shared: dict[str, Any], folder: Path) -> Dataset:
    with within(f"dataset {name!r}"):
        own = given if isinstance(given, dict) else {"path": given}
        _check(own, _DATASET, "path")
        if "test" in own and "split" in own:
            raise tw.SpecError("give a split or test posts, not both")
        table = shared | own
        for key in table.keys() & {"split", "validation"}:
            tw.resolve("splitter", table[key])
        paths = [own["path"]] if isinstance(own["path"], str) else own["path"]
        return Dataset(
            name=name,
            paths=tuple(_path(path, folder) for path in _items(paths, str, "path")),
            test=_path(own["test"], folder) if "test" in own else None,
            core=table.get("core", 1),
            split=None if "test" in own else table.get("split"),
            validation=table.get("validation"),
            reading={key: own[key] for key in _READING if key in own},
        )


def _path(text: str, folder: Path) -> Path:
    for variable in Template(text).get_identifiers():
        if not os.environ.get(variable):
            raise tw.SpecError(f"{text} needs the environment variable {variable} to be set")
    # A relative folder in a variable is meant from where the user stands, as in a shell.
    expanded = Path(Template(text).safe_substitute(os.environ)).expanduser()
    return expanded if text.startswith("$") else folder / expanded


def _contenders(given: Any, datasets: list[str]) -> list[Contender]:
    if isinstance(given, list):
        given = {spec: spec for spec in _items(given, str, "recommenders")}
    contenders = []
    for name, value in given.items():
        with within(f"recommender {name!r}"):
            table = value if isinstance(value, dict) else {"spec": value}
            _check(table, _RECOMMENDER, "spec")
            wanted = _items(table.get("datasets", datasets), str, "datasets")
            for stranger in set(wanted) - set(datasets):
                raise tw.SpecError(tw.unknown("dataset", stranger, datasets))
            found = candidates(table["spec"], table.get("grid", {}))
            contenders.append(Contender(name, found, wanted))
    return contenders


def _check(table: Mapping[str, Any], types: Mapping[str, Any], *required: str) -> None:
    for key, value in table.items():
        if key not in types:
            raise tw.SpecError(tw.unknown("key", key, types))
        allowed = types[key] if isinstance(types[key], tuple) else [types[key]]
        if type(value) not in allowed:
            raise tw.SpecError(f"{key} must be {' or '.join(_TYPES[one] for one in allowed)}")
    for key in required:
        if not table.get(key):
            raise tw.SpecError(f"{key} is missing or empty")


def _items(values: Any, kind: type, key: str) -> tuple[Any, ...]:
    if not values or any(type(value) is not kind for value in values):
        raise tw.SpecError(f"{key} must have one or more items, each {_TYPES[kind]}")
    if len(set(values)) < len(values):
        raise tw.SpecError(f"{key} has the same item twice")
    return tuple(values)
