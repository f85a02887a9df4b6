"""From a spec and a grid of values to the recommenders among which tuning chooses."""

import math
from collections.abc import Mapping
from contextlib import suppress
from itertools import product
from string import Template
from typing import Any, NamedTuple

import tagweave as tw

MOST_CANDIDATES = 1_000


class Candidate(NamedTuple):
    """One point of a grid, and the recommender that it gives."""

    point: dict[str, Any]
    recommender: tw.Recommender


def candidates(spec: str, grid: Mapping[str, Any]) -> tuple[Candidate, ...]:
    """Every combination of the grid's values. An empty grid gives the spec itself."""
    for name, values in grid.items():
        if not (isinstance(values, list) and values):
            raise tw.SpecError(f"the grid's {name} must be a list of one or more values")
    if (size := math.prod(map(len, grid.values()))) > MOST_CANDIDATES:
        raise tw.SpecError(f"the grid has {size:,} points, and {MOST_CANDIDATES:,} is the most")
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    return tuple(Candidate(point, _at(point, spec)) for point in points)


def seeded(spec: str, seed: int) -> tw.Splitter:
    """The splitter of a spec with this seed, unless it takes none or the spec gives its own."""
    splitter: tw.Splitter = tw.resolve("splitter", spec)
    with suppress(tw.SpecError):
        splitter = tw.resolve("splitter", spec, {"seed": str(seed)})
    return splitter


def _at(point: dict[str, Any], spec: str) -> tw.Recommender:
    """A value goes where the spec says `$name`, and otherwise to the outermost component."""
    template = Template(spec)
    arguments = {name: point[name] for name in point if name not in template.get_identifiers()}
    spec = template.safe_substitute({name: written(value) for name, value in point.items()})
    recommender: tw.Recommender = tw.resolve("recommender", spec)
    if isinstance(recommender, tw.Hybrid) and "alpha" in arguments:
        alpha = arguments.pop("alpha")
        if len(recommender.members) != 2 or type(alpha) not in (int, float) or not 0 <= alpha <= 1:
            raise tw.SpecError("alpha is from 0 to 1, and weighs the second of two members")
        arguments["weights"] = [round(1 - alpha, 12), alpha]
    if arguments:
        recommender = tw.resolve(
            "recommender", spec, {name: written(value) for name, value in arguments.items()}
        )
    return recommender


def written(value: Any) -> str:
    """A TOML value in a spec's syntax. Text is taken to be in that syntax already."""
    return f"[{', '.join(map(written, value))}]" if isinstance(value, list) else str(value)
