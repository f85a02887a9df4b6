"""An experiment file, checked whole before any data is read."""

import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from string import Template
from typing import Any

import attrs

import tagweave as tw
from tagweave_plugins.experiments import schema
from tagweave_plugins.experiments.tuning import Grid, Search

_TRIALS = 30


@attrs.frozen(kw_only=True)
class Dataset:
    """Where some posts are, and how test and validation posts are cut from them."""

    name: str
    paths: tuple[Path, ...]
    test: Path | None
    vocabulary: Path | None
    protocol: schema.ProtocolKeys
    reading: dict[str, Any]

    @property
    def sizes(self) -> list[int | None]:
        """The numbers of training posts of a learning curve, or just None for all of them."""
        return [*self.protocol.sizes] if self.protocol.sizes else [None]

    def split_at(self, size: int | None) -> str | None:
        """The spec of the split, with a learning curve's size in place of `$size`."""
        split = self.protocol.split
        return Template(split).safe_substitute(size=size) if split and size else split


@attrs.frozen
class Contender:
    """A row of the results: one recommender, or the best of several on validation posts."""

    name: str
    datasets: tuple[str, ...]
    tuning: Grid | Search
    new_tags: bool


@attrs.frozen
class Imported:
    """A row of the results whose rankings another program made."""

    name: str
    datasets: tuple[str, ...]
    paths: tuple[Path, ...]


@attrs.frozen(kw_only=True)
class Experiment:
    """What to compare, and on what. Tuning optimises the first of the `metrics`."""

    path: Path
    source: str
    title: str
    datasets: tuple[Dataset, ...]
    contenders: tuple[Contender | Imported, ...]
    seeds: tuple[int, ...]
    baseline: str
    metrics: tuple[str, ...]
    examples: bool

    @property
    def inputs(self) -> list[Path]:
        """Every file and folder that the experiment reads."""
        named = [path for d in self.datasets for path in (*d.paths, d.test, d.vocabulary) if path]
        imported = [path for c in self.contenders if isinstance(c, Imported) for path in c.paths]
        return [self.path, *named, *imported]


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
        keys = schema.checked(table)
        if not (keys.datasets and keys.recommenders):
            raise tw.SpecError("name at least one dataset and one recommender")
        datasets = tuple(_dataset(name, keys, path.parent) for name in keys.datasets)
        contenders = tuple(_contender(name, keys, path.parent) for name in keys.recommenders)
        for name in keys.datasets.keys() - {d for c in contenders for d in c.datasets}:
            raise tw.SpecError(f"no recommender runs on the dataset {name!r}")
        if (baseline := keys.baseline or contenders[0].name) not in keys.recommenders:
            raise tw.SpecError(tw.unknown("baseline", baseline, keys.recommenders))
        if min(keys.seeds) < 0:
            raise tw.SpecError("seeds must be 0 or more")
        for metric in keys.metrics:
            tw.metric_at(metric)
    return Experiment(
        path=path,
        source=source,
        title=keys.title or path.stem,
        datasets=datasets,
        contenders=contenders,
        seeds=tuple(keys.seeds),
        baseline=baseline,
        metrics=tuple(keys.metrics),
        examples=keys.examples,
    )


@contextmanager
def within(place: str) -> Iterator[None]:
    """Say where a mistake was made."""
    try:
        yield
    except tw.TagweaveError as error:
        raise type(error)(f"{place}: {error}") from error


def _given(keys: Any, group: type) -> dict[str, Any]:
    """Those of a group's keys that the file gives."""
    values = {name: getattr(keys, name) for name in attrs.fields_dict(group)}
    return {name: value for name, value in values.items() if value is not None}


def _dataset(name: str, experiment: schema.ExperimentKeys, folder: Path) -> Dataset:
    own = experiment.datasets[name]
    with within(f"dataset {name!r}"):
        if own.test and own.split:
            raise tw.SpecError("give a split or test posts, not both")
        given = _given(experiment, schema.ProtocolKeys) | _given(own, schema.ProtocolKeys)
        protocol = schema.ProtocolKeys(**given | ({"split": None} if own.test else {}))
        if (protocol.closed or protocol.vocabulary_format) and not protocol.vocabulary:
            raise tw.SpecError("closed and vocabulary_format go with a vocabulary")
        if min(protocol.sizes or [1]) < 1:
            raise tw.SpecError("sizes must be 1 or more")
        dataset = Dataset(
            name=name,
            paths=tuple(_path(path, folder) for path in own.path),
            test=_path(own.test, folder) if own.test else None,
            vocabulary=_path(protocol.vocabulary, folder) if protocol.vocabulary else None,
            protocol=protocol,
            reading=_given(own, schema.ReadingKeys),
        )
        for spec in filter(None, [protocol.validation, *map(dataset.split_at, dataset.sizes)]):
            tw.resolve("splitter", spec)
        return dataset


def _contender(name: str, experiment: schema.ExperimentKeys, folder: Path) -> Contender | Imported:
    own = experiment.recommenders[name]
    with within(f"recommender {name!r}"):
        datasets = tuple(own.datasets or experiment.datasets)
        for stranger in set(datasets) - set(experiment.datasets):
            raise tw.SpecError(tw.unknown("dataset", stranger, experiment.datasets))
        if own.spec is None:
            return Imported(name, datasets, tuple(_path(p, folder) for p in own.rankings or ()))
        tuning = (
            Search.of(own.spec, own.search, own.trials or _TRIALS, own.sampler or "tpe")
            if own.search
            else Grid.of(own.spec, own.grid)
        )
        new_tags = experiment.new_tags if own.new_tags is None else own.new_tags
        return Contender(name, datasets, tuning, new_tags)


def _path(text: str, folder: Path) -> Path:
    for variable in Template(text).get_identifiers():
        if not os.environ.get(variable):
            raise tw.SpecError(f"{text} needs the environment variable {variable} to be set")
    # A relative folder in a variable is meant from where the user stands, as in a shell.
    expanded = Path(Template(text).safe_substitute(os.environ)).expanduser()
    return expanded if text.startswith("$") else folder / expanded
